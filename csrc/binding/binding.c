/* Roots and unboxed values, for language bindings. */
#include "binding/field.h"
#include "containers/array/array.h"

static value live_handle_value(napi_env env, napi_value handle) {
    value v = handle_value(env, handle);
    return v != VALUE_EMPTY ? v
                            : throw_type_error(env, ark_cause_stale_handle,
                                               "Stale handle: its scope has closed, it was "
                                               "deleted, or it belongs to another env");
}

value datum_other_value(napi_env env, const ark_datum *datum) {
    switch (datum->type) {
    case ark_datum_undefined: return VALUE_UNDEFINED;
    case ark_datum_null: return VALUE_NULL;
    case ark_datum_boolean: return boolean_value(datum->as.boolean);
    case ark_datum_integer:
        return integer_is_safe(datum->as.integer) ? integer_value(env, datum->as.integer)
                                                  : bigint_from_int64(env, datum->as.integer);
    case ark_datum_utf8:
        return cell_value(string_new(env, datum->as.text.bytes, datum->as.text.length, 0));
    case ark_datum_handle: return live_handle_value(env, datum->as.handle);
    default: return VALUE_REMOVED;
    }
}

bool datum_set_other(napi_env env, value v, ark_datum *result) {
    if (result->kind == ark_kind_integer) {
        result->type = ark_datum_integer;
        result->as.integer = value_integer(v);
        return true;
    }
    result->type = ark_datum_handle;
    result->as.handle = handle_new(env, v);
    return result->as.handle != NULL;
}

napi_status ark_check_stack(napi_env env) {
    API_ENTER(env);
    API_TRY(stack_check(env));
    return api_ok(env);
}

napi_status ark_root_create(napi_env env, napi_value handle, ark_root *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    if (!value_is_sendable(v))
        return api_fail(env, napi_object_expected, ark_cause_not_sendable, NULL);
    ark_root root = root_for(env, v);
    API_TRY(root);
    API_RETURN(result, root);
}

napi_status ark_root_get_value(napi_env env, ark_root root, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_RETURN_HANDLE(result, root_value(root));
}

void ark_root_release(ark_root root) {
    if (root != NULL) root_release((slot *)root);
}

uint64_t ark_root_identity(ark_root root) { return root != NULL ? root_value(root) : 0; }

napi_status ark_datum_from_value(napi_env env, napi_value handle, ark_datum *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN_DATUM(result, v);
}

napi_status ark_datum_to_value(napi_env env, const ark_datum *datum, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(datum && result);
    API_DATUM(v, datum);
    API_RETURN_HANDLE(result, v);
}

napi_status ark_root_get_field(napi_env env, ark_root root, ark_field field, ark_datum *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && field && result);
    API_ROOT_OBJECT(o, root);
    value v = field_get(env, o, field);
    API_RETURN_DATUM(result, UNLIKELY(v == VALUE_UNDEFINED) && !object_has(env, o, field->key)
                                 ? VALUE_REMOVED
                                 : v);
}

napi_status ark_root_set_field(napi_env env, ark_root root, ark_field field,
                               const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && field && datum);
    API_ROOT_OBJECT(o, root);
    API_DATUM(v, datum);
    API_TRY(field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}

napi_status root_set_ascii(napi_env env, ark_root root, ark_field field, ark_text text) {
    API_ENTER_INSPECTING(env);
    API_ROOT_OBJECT(o, root);
    value v = cell_value(string_new(env, text.bytes, text.length, STRING_ASCII));
    API_TRY(v && field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}

INLINE value datum_source(napi_env env, const void *values, size_t index) {
    return datum_value(env, (const ark_datum *)values + index);
}

napi_status ark_root_new_record(napi_env env, ark_root sendable_class, size_t count,
                                const ark_datum *values, ark_root *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(sendable_class && result && (values || count == 0));
    value f = root_value(sendable_class);
    API_REQUIRE(value_is_sendable_class(f), napi_function_expected);
    const shape *s = class_instance_shape(value_cell(f));
    bool has_only_fields = s->words == 1 + class_field_count(s);
    object *fresh = LIKELY(has_only_fields) ? object_allocate(env, s) : object_new(env, s);
    ark_root root;
    API_TRY(fresh && record_fill(env, fresh, count, datum_source, values, NUMBERS_EXACT) &&
            (root = root_for(env, cell_value(fresh))));
    API_RETURN(result, root);
}

napi_status ark_root_array_length(napi_env env, ark_root root, size_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_TRY(array_get_length(env, a, result));
    return api_ok(env);
}

napi_status ark_root_array_get(napi_env env, ark_root root, int64_t index, ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_RETURN_DATUM(result, array_get(env, a, index));
}

napi_status ark_root_array_set(napi_env env, ark_root root, int64_t index, const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && datum);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_DATUM(v, datum);
    API_TRY(array_set(env, a, index, v, ELEMENT_MUST_EXIST));
    return api_ok(env);
}

napi_status ark_root_array_push(napi_env env, ark_root root, const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && datum);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_DATUM(v, datum);
    API_TRY(array_push(env, a, v));
    return api_ok(env);
}
