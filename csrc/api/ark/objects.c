/* Prototypes, functions, fields and native fields. */
#include "api/napi/descriptors.h"
#include "ark/facade.h"
#include "ark/sendable.h"
#include "object/annex.h"
#include "object/field.h"
#include "object/frozen_class.h"
#include "object/number.h"
#include "object/property.h"

napi_status ark_set_prototype(napi_env env, napi_value target, napi_value prototype) {
    API_ENTER_GUARDED(env);
    API_VALUE(above, prototype);
    API_OBJECT(o, target);
    API_REQUIRE(above == VALUE_NULL || value_is_object(above), napi_object_expected);
    API_TRY(object_set_prototype(env, o, above));
    return api_ok(env);
}

napi_status ark_is_frozen(napi_env env, napi_value target, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_OBJECT(o, target);
    API_RETURN(result, cell_has(o, CELL_FROZEN) || record_is_frozen(o));
}

napi_status ark_create_function(napi_env env, napi_value name, const ark_native_body *body,
                                bool sendable, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(body && body->callback && result);
    API_VALUE_OR(its_name, name, api_name(env, NULL, 0));
    API_REQUIRE(name == NULL || value_is(its_name, ark_kind_string), napi_string_expected);
    function *f = function_new(
        env, its_name, (function_body){.callback = body->callback, .data = body->data}, !sendable);
    API_TRY(f && locals_reserve(env, 1) &&
            function_own_data(
                env, f, (native_data){body->data, body->finalize, body->hint, body->native_size}));
    API_RETURN_HANDLE(result, cell_value(f));
}

static bool is_accessor_half(value v) { return v == VALUE_UNDEFINED || value_is_function(v); }

napi_status ark_create_accessor(napi_env env, napi_value getter, napi_value setter,
                                napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_OR(get, getter, VALUE_UNDEFINED);
    API_VALUE_OR(set, setter, VALUE_UNDEFINED);
    API_REQUIRE(is_accessor_half(get) && is_accessor_half(set), napi_function_expected);
    API_RETURN_HANDLE(result, accessor_new(env, get, set));
}

napi_status ark_field_create(napi_env env, const char *utf8name, size_t length, ark_field *result) {
    API_ENTER(env);
    API_NOT_NULL(utf8name && result);
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    ark_field field = field_new(env, utf8name, api_text_length(utf8name, length));
    API_TRY(field);
    API_RETURN(result, field);
}

void ark_field_delete(ark_field field) {
    if (field != NULL) field_free(field);
}

napi_status ark_field_get(napi_env env, napi_value target, ark_field field, napi_value *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(field && result);
    API_OBJECT(o, target);
    API_RETURN_HANDLE(result, field_get(env, o, field));
}

napi_status ark_field_set(napi_env env, napi_value target, ark_field field, napi_value content) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(field && content);
    API_OBJECT(o, target);
    API_VALUE(v, content);
    API_TRY(field_set(env, o, field, v, NUMBERS_LOOSE));
    return api_ok(env);
}

napi_status ark_field_get_double(napi_env env, napi_value target, ark_field field, double *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(field && result);
    API_OBJECT(o, target);
    value v = field_get(env, o, field);
    API_TRY(v);
    API_REQUIRE(value_is_number(v), napi_number_expected);
    API_RETURN(result, value_number(v));
}

napi_status ark_field_set_double(napi_env env, napi_value target, ark_field field, double number) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(field);
    API_OBJECT(o, target);
    API_TRY(field_set(env, o, field, double_value(number), NUMBERS_LOOSE));
    return api_ok(env);
}

napi_status ark_field_get_int64(napi_env env, napi_value target, ark_field field, int64_t *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(field && result);
    API_OBJECT(o, target);
    value v = field_get(env, o, field);
    if (LIKELY(value_is_small_integer(v))) API_RETURN(result, value_integer(v));
    API_TRY(v);
    API_REQUIRE(value_is_number(v) || value_is(v, ark_kind_bigint), napi_number_expected);
    API_TRY(value_as_int64(v, result) ||
            throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                        "The field's value is not a whole number that 64 bits hold"));
    return api_ok(env);
}

/* The form in which the field holds the integer exactly. */
static value integer_for_field(napi_env env, const object *o, ark_field field, int64_t integer) {
    const property *p = object_is_local(o) ? NULL : shape_find(env, object_shape(o), field->key);
    unsigned sorts = p != NULL ? declared_sorts(p->mask, p->refinements) : SORTS_SENDABLE;
    if (!(sorts & SORT_INTEGER)) return bigint_from_int64(env, integer);
    if ((sorts & SORT_BIGINT) || integer_is_safe(integer)) return exact_integer_value(env, integer);
    value rounded = double_value((double)integer);
    int64_t held;
    if (!(p->refinements & ark_refine_integer) && value_as_int64(rounded, &held) && held == integer)
        return rounded;
    return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                       "The field takes no BigInt, and a number cannot hold %lld exactly",
                       (long long)integer);
}

napi_status ark_field_set_int64(napi_env env, napi_value target, ark_field field, int64_t integer) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(field);
    API_OBJECT(o, target);
    if (LIKELY(integer_is_small(integer) &&
               field_try_set(env_mutator(env), o, field, small_integer_value(integer))))
        return api_ok(env);
    value v = integer_for_field(env, o, field, integer);
    API_TRY(v && field_set(env, o, field, v, NUMBERS_LOOSE));
    return api_ok(env);
}

napi_status ark_set_native_field_count(napi_env env, napi_value target, uint32_t count) {
    API_ENTER(env);
    API_OBJECT(o, target);
    API_REQUIRE(count <= MAX_NATIVE_FIELDS, napi_invalid_arg);
    API_TRY(object_set_native_field_count(env, o, count));
    return api_ok(env);
}

napi_status ark_get_native_field_count(napi_env env, napi_value target, uint32_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_OBJECT(o, target);
    API_RETURN(result, object_native_field_count(o));
}

napi_status ark_set_native_field(napi_env env, napi_value target, uint32_t index, void *pointer,
                                 napi_finalize finalize, void *hint, size_t native_size) {
    API_ENTER(env);
    API_OBJECT(o, target);
    API_TRY(object_set_native_field(env, o, index,
                                    (native_data){pointer, finalize, hint, native_size}));
    return api_ok(env);
}

napi_status ark_get_native_field(napi_env env, napi_value target, uint32_t index, void **result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_OBJECT(o, target);
    API_RETURN(result, object_native_field(o, index));
}
