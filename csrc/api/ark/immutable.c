/* Tuples, bytes and coded values. */
#include "api/ark/tuples.h"

napi_status ark_get_tag(napi_env env, ark_kind kind, napi_value name_handle, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_REQUIRE(kind == ark_kind_tuple || kind == ark_kind_coded, napi_invalid_arg);
    API_CELL(string, name, name_handle, ark_kind_string, napi_string_expected);
    API_RETURN_HANDLE(result, cell_value(immutable_tag(env, kind, name)));
}

napi_status ark_create_tuple(napi_env env, napi_value tag_handle, size_t count,
                             const napi_value *items, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (items || count == 0));
    API_NEW_TUPLE(t, tag_handle, count);
    for (size_t i = 0; i < count; i++) {
        API_VALUE(item, items[i]);
        slot_init(&t->items[i], item);
    }
    API_RETURN_HANDLE(result, tuple_finish(env, t));
}

napi_status ark_get_tuple_length(napi_env env, napi_value handle, size_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_has_items, v, handle, napi_object_expected);
    API_RETURN(result, ((const tuple *)value_cell(v))->length);
}

napi_status ark_get_tuple_item(napi_env env, napi_value handle, size_t index, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_has_items, v, handle, napi_object_expected);
    const tuple *t = value_cell(v);
    API_RETURN_HANDLE(result, index < t->length ? tuple_at(t, index) : VALUE_UNDEFINED);
}

napi_status ark_create_bytes(napi_env env, const void *data, size_t length, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (data || length == 0));
    API_RETURN_HANDLE(result, cell_value(bytes_new(env, data, length)));
}

napi_status ark_get_bytes(napi_env env, napi_value handle, const void **data, size_t *length) {
    API_ENTER(env);
    API_NOT_NULL(data && length);
    API_CELL(bytes, b, handle, ark_kind_bytes, napi_object_expected);
    *data = b->data;
    API_RETURN(length, b->length);
}
