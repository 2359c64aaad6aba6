/* The Buffers of Node.js. */
#include "api/device.h"
#include "builtins/node_buffer.h"

static napi_status create(napi_env env, size_t length, const void *content, void **data,
                          napi_value *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    buffer_view *v;
    API_TRY(locals_reserve(env, 1) &&
            (v = node_buffer_new(env, buffer_new(env, length, content, true), 0, length)));
    if (data != NULL) *data = buffer_escape(env, view_buffer(v)).bytes;
    API_RETURN_HANDLE(result, cell_value(v));
}

napi_status napi_create_buffer(napi_env env, size_t length, void **data, napi_value *result) {
    API_DEVICE_BUFFER_SIZE(length);
    API_DEVICE_ARGUMENT_FIRST(AS_NODE, data, "a place for the address of the bytes");
    return create(env, length, NULL, data, result);
}

napi_status napi_create_buffer_copy(napi_env env, size_t length, const void *data,
                                    void **result_data, napi_value *result) {
    API_DEVICE_BUFFER_SIZE(length);
    API_DEVICE_ARGUMENT_FIRST(AS_NODE, result_data, "a place for the address of the copy");
    API_CHECK_ENV(env);
    API_NOT_NULL(data || length == 0);
    return create(env, length, data, result_data, result);
}

napi_status napi_create_external_buffer(napi_env env, size_t length, void *data,
                                        napi_finalize finalize, void *hint, napi_value *result) {
    API_DEVICE_BUFFER_SIZE(length);
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result && (data || length == 0));
    native_data owned = owned_bytes(data, length, finalize, hint);
    array_buffer *b;
    API_TRY(locals_reserve(env, 1) && (b = buffer_new_external(env, owned, length, true)));
    buffer_view *v = node_buffer_new(env, b, 0, length);
    if (v == NULL) buffer_cancel_finalizer(b);
    API_RETURN_HANDLE(result, cell_value(v));
}

napi_status node_api_create_buffer_from_arraybuffer(napi_env env, napi_value handle, size_t offset,
                                                    size_t length, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer, napi_arraybuffer_expected);
    API_REQUIRE(object_is_local(b), napi_arraybuffer_expected);
    API_RETURN_HANDLE(result, cell_value(node_buffer_new(env, b, offset, length)));
}

static bool is_view(value v) {
    return value_is(v, ark_kind_typed_array) || value_is(v, ark_kind_data_view);
}

napi_status napi_is_buffer(napi_env env, napi_value handle, bool *result) {
    return api_test(env, is_view, handle, result);
}

napi_status napi_get_buffer_info(napi_env env, napi_value handle, void **data, size_t *length) {
    API_ENTER(env);
    API_VALUE_IF(is_view, view, handle, napi_invalid_arg);
    const buffer_view *v = value_cell(view);
    span items = data != NULL ? view_escape(env, v) : view_span(v);
    if (data != NULL) *data = items.bytes;
    if (length != NULL) *length = items.length << element_shift(view_type(v));
    return api_ok(env);
}
