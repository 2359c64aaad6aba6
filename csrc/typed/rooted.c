/* What a root holds, its fields and its elements. */
#include "binding/field.h"
#include "containers/array/item.h"
#include "object/class.h"
#include "typed/any.h"

ark_kind ark_root_peek_kind(ark_root root) {
    return root != NULL ? value_kind(root_value(root)) : ark_kind_undefined;
}

uint64_t ark_root_peek_identity(ark_root root) { return root_identity(root); }

ark_any_bytes ark_root_peek_text(ark_root root) {
    if (root == NULL || !value_is(root_value(root), ark_kind_string)) return (ark_any_bytes){0};
    const string *text = value_cell(root_value(root));
    return (ark_any_bytes){text->bytes, string_length(text)};
}

bool ark_root_peek_instance(ark_root root, ark_root sendable_class) {
    if (root == NULL || sendable_class == NULL || !value_is_object(root_value(root))) return false;
    value wanted = root_value(sendable_class);
    const function *candidate = object_shape(value_cell(root_value(root)))->class_function;
    for (; candidate != NULL; candidate = value_cell(slot_load(&candidate->parent)))
        if (LIKELY(cell_value(candidate) == wanted)) return true;
    return false;
}

bool ark_root_peek_field(ark_root root, ark_field field, ark_any *result) {
    if (UNLIKELY(root == NULL || field == NULL)) return false;
    value v = root_try_get(root, field);
    return v != VALUE_EMPTY && any_set_immediate(v, result);
}

double ark_root_peek_double(ark_root root, ark_field field) {
    value v = LIKELY(root != NULL && field != NULL) ? root_try_get(root, field) : VALUE_EMPTY;
    return LIKELY(value_is_double(v)) ? value_double(v) : __builtin_nan("");
}

INLINE bool poke(napi_env env, ark_root root, ark_field field, value v) {
    return LIKELY(env != NULL && root != NULL && field != NULL) &&
           root_try_set(env, root, field, v);
}

bool ark_root_poke_double(napi_env env, ark_root root, ark_field field, double number) {
    value v = double_value(number);
    if (!value_is_double(v)) __builtin_unreachable(); /* so the store need not classify it */
    return poke(env, root, field, v);
}

bool ark_root_poke_integer(napi_env env, ark_root root, ark_field field, int64_t integer) {
    return integer_is_small(integer) && poke(env, root, field, small_integer_value(integer));
}

napi_status ark_root_read_field(napi_env env, ark_root root, ark_field field, ark_any *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && field && result);
    API_ROOT_OBJECT(o, root);
    value v = field_get(env, o, field);
    API_TRY(v);
    if (UNLIKELY(!process_accepts(v))) /* it came from a getter */
        return api_fail(env, napi_object_expected, ark_cause_not_sendable, NULL);
    API_RETURN_ANY(result, v);
}

napi_status ark_root_write_field(napi_env env, ark_root root, ark_field field, const ark_any *any) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && field && any);
    API_ROOT_OBJECT(o, root);
    API_ANY(v, any);
    API_TRY(field_set(env, o, field, v, NUMBERS_EXACT));
    return api_ok(env);
}

INLINE value any_source(napi_env env, const void *values, size_t index) {
    return any_value(env, (const ark_any *)values + index);
}

napi_status ark_root_make_record(napi_env env, ark_root sendable_class, size_t count,
                                 const ark_any *values, ark_root *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(sendable_class && result && (values || count == 0));
    value f = root_value(sendable_class);
    API_REQUIRE(value_is_sendable_class(f), napi_function_expected);
    object *fresh = object_new(env, class_instance_shape(value_cell(f)));
    ark_root root;
    API_TRY(fresh && record_fill(env, fresh, count, any_source, values, NUMBERS_EXACT) &&
            (root = root_for(env, cell_value(fresh))));
    API_RETURN(result, root);
}

#define API_ROOT_ARRAY(name, root, pointer)                                                        \
    API_ENTER_GUARDED(env);                                                                        \
    API_NOT_NULL((root) && (pointer));                                                             \
    API_ROOT_CELL(array, name, root, ark_kind_array, napi_array_expected)

napi_status ark_root_count_elements(napi_env env, ark_root root, size_t *result) {
    API_ROOT_ARRAY(a, root, result);
    API_TRY(array_get_length(env, a, result));
    return api_ok(env);
}

napi_status ark_root_read_element(napi_env env, ark_root root, int64_t index, ark_any *result) {
    API_ROOT_ARRAY(a, root, result);
    API_RETURN_ANY(result, array_item_get(env, a, index));
}

napi_status ark_root_write_element(napi_env env, ark_root root, int64_t index, const ark_any *any) {
    API_ROOT_ARRAY(a, root, any);
    API_ANY(v, any);
    API_TRY(array_item_set(env, a, index, v));
    return api_ok(env);
}

napi_status ark_root_append_element(napi_env env, ark_root root, const ark_any *any) {
    API_ROOT_ARRAY(a, root, any);
    API_ANY(v, any);
    API_TRY(array_item_append(env, a, v));
    return api_ok(env);
}

napi_status ark_root_take_element(napi_env env, ark_root root, int64_t index, ark_any *result) {
    API_ROOT_ARRAY(a, root, result);
    /* The root comes first, since nothing may fail once the element is gone. */
    ark_root room = root_for(env, VALUE_UNDEFINED);
    API_TRY(room);
    value v = index == -1 ? array_item_pop(env, a) : array_item_take(env, a, index);
    if (v != VALUE_EMPTY && !any_set_rootless(v, result)) {
        root_store((slot *)room, v);
        API_RETURN(result, ((ark_any){.type = ark_any_root, .content.root = room}));
    }
    root_drop(room);
    API_TRY(v);
    return api_ok(env);
}
