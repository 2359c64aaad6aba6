/* For system components: tests of a value's sort, and a few conversions. */
#include "api/api.h"
#include "api/ohos/shortcuts.h"
#include "builtins/globals.h"
#include "builtins/weak_map.h"
#include "containers/buffer/typed_array.h"
#include "containers/map/map_class.h"
#include "napi/ohos/system.h"
#include "object/boxed.h"
#include "object/property.h"
#include "object/unicode.h"

static bool is_local_view(value v, element_type type) {
    return value_is(v, ark_kind_typed_array) && !value_is_sendable(v) &&
           view_type(value_cell(v)) == type;
}

static bool is_box_of(value v, napi_valuetype type) {
    return value_is(v, ark_kind_boxed) && value_type(boxed_content(value_cell(v))) == type;
}

/* Defines napi_is_`sort` by a condition on `v`. */
#define API_PREDICATE(sort, condition)                                                             \
    static bool is_##sort(value v) { return condition; }                                           \
    napi_status napi_is_##sort(napi_env env, napi_value handle, bool *result) {                    \
        return api_test(env, is_##sort, handle, result);                                           \
    }

API_PREDICATE(set_iterator, map_iterator_class(v) == map_class(ark_kind_set, true))
API_PREDICATE(big_int64_array, is_local_view(v, napi_bigint64_array))
API_PREDICATE(big_uint64_array, is_local_view(v, napi_biguint64_array))
API_PREDICATE(reg_exp, value_is_pattern(v))
API_PREDICATE(weak_map, value_is_weak_map(v))
API_PREDICATE(weak_set, value_is_weak_set(v))
API_PREDICATE(boolean_object, is_box_of(v, napi_boolean))
API_PREDICATE(number_object, is_box_of(v, napi_number))
API_PREDICATE(string_object, is_box_of(v, napi_string))
API_PREDICATE(symbol_object, is_box_of(v, napi_symbol))

napi_status napi_create_string_utf8_with_replacement(napi_env env, const char *str, size_t length,
                                                     napi_value *result) {
    napi_status status = api_check_text(env, str);
    return status != napi_ok ? status : napi_create_string_utf8(env, str, length, result);
}

napi_status napi_encode(napi_env env, napi_value src, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(string, s, src, ark_kind_string, napi_string_expected);
    size_t length = string_length(s);
    if (length == 0) API_RETURN_HANDLE(result, VALUE_UNDEFINED);
    array_buffer *b = buffer_new(env, length, NULL, true);
    API_TRY(b);
    string_write_utf8(s, (char *)buffer_span(b).bytes, length);
    API_RETURN_HANDLE(result, cell_value(typed_array_new(env, napi_uint8_array, b, 0, length)));
}

static value own_data(napi_env env, object *o, value key) {
    if (!object_has_own(env, o, key)) return VALUE_UNDEFINED;
    object *holder;
    const property *p = object_lookup(env, o, key, &holder);
    if (p != NULL &&
        value_is(slot_load(property_slot(holder, object_shape(holder), p)), ark_kind_accessor) &&
        holder == o)
        return VALUE_UNDEFINED;
    return key_is_index(key) ? object_get_element(env, o, (uint32_t)value_integer(key))
                             : object_get(env, o, key);
}

napi_status napi_get_own_property_descriptor(napi_env env, napi_value target, const char *utf8name,
                                             napi_value *result) {
    API_ENTER(env);
    env->keeping_calls++;
    API_NOT_NULL(utf8name && result);
    API_OBJECT(o, target);
    value key = key_from_c_string(env, utf8name);
    API_TRY(key);
    API_RETURN_HANDLE(result, own_data(env, o, key));
}
