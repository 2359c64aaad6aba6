/* The Buffers of OpenHarmony: local ArrayBuffers that have their own `toString`. */
#include "api/device.h"
#include "ark/facade.h"
#include "builtins/node_buffer.h"
#include "containers/buffer/buffer.h"
#include "object/builtin.h"
#include "object/property.h"
#include "object/unicode.h"

static bool is_buffer(value v) {
    return value_is(v, ark_kind_array_buffer) && object_is_local(value_cell(v));
}

static value to_latin1(napi_env env, const call *c) {
    if (!is_buffer(c->receiver))
        return throw_type_error(env, ark_cause_bad_argument,
                                "toString needs a Buffer as its receiver");
    span all = buffer_span(value_cell(c->receiver));
    return cell_value(
        string_from_latin1(env, all.bytes != NULL ? (const char *)all.bytes : "", all.length));
}

static value build_to_string(napi_env env, intrinsic *self) {
    (void)self;
    return builtin_function(env, "toString", to_latin1, NULL);
}

/* NULL is a failure passing through. */
static bool give_to_string(napi_env env, array_buffer *b) {
    static intrinsic method = {.build = build_to_string};
    return b != NULL && object_define_named(env, (object *)b, "toString",
                                            intrinsic_get(env, &method), napi_default_jsproperty);
}

napi_status ark_make_buffer(napi_env env, napi_value arraybuffer) {
    API_ENTER_GUARDED(env);
    API_VALUE_IF(is_buffer, v, arraybuffer, napi_arraybuffer_expected);
    API_TRY(give_to_string(env, value_cell(v)));
    return api_ok(env);
}

static napi_status create(napi_env env, size_t length, const void *content, void **data,
                          napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    array_buffer *b;
    API_TRY(locals_reserve(env, 1) &&
            give_to_string(env, b = buffer_new(env, length, content, true)));
    if (data != NULL) *data = buffer_escape(env, b).bytes;
    API_RETURN_HANDLE(result, cell_value(b));
}

napi_status ark_ohos_create_buffer(napi_env env, size_t length, void **data, napi_value *result) {
    API_DEVICE_BUFFER_SIZE(length);
    API_DEVICE_ARGUMENT_FIRST(AS_OPENHARMONY, data, "a place for the address of the bytes");
    return create(env, length, NULL, data, result);
}

napi_status ark_ohos_create_buffer_copy(napi_env env, size_t length, const void *data,
                                        void **result_data, napi_value *result) {
    API_DEVICE_BUFFER_SIZE(length);
    API_DEVICE_ARGUMENT_FIRST(AS_OPENHARMONY, result_data, "a place for the address of the copy");
    API_CHECK_ENV(env);
    API_NOT_NULL(data || length == 0);
    return create(env, length, data, result_data, result);
}

napi_status ark_ohos_create_external_buffer(napi_env env, size_t length, void *data,
                                            napi_finalize finalize, void *hint,
                                            napi_value *result) {
    API_DEVICE_BUFFER_SIZE(length);
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result && (data || length == 0));
    native_data owned = owned_bytes(data, length, finalize, hint);
    array_buffer *b;
    API_TRY(locals_reserve(env, 1) && (b = buffer_new_external(env, owned, length, true)));
    bool is_whole = give_to_string(env, b);
    if (!is_whole) buffer_cancel_finalizer(b);
    API_TRY(is_whole);
    API_RETURN_HANDLE(result, cell_value(b));
}

/* Python's bytes arrive as a Buffer of Node.js, which must pass for one here too. */
static bool is_either_buffer(value v) {
    return is_buffer(v) || (value_is(v, ark_kind_typed_array) && is_node_buffer(value_cell(v)));
}

napi_status ark_ohos_is_buffer(napi_env env, napi_value handle, bool *result) {
    return api_test(env, is_either_buffer, handle, result);
}

napi_status ark_ohos_get_buffer_info(napi_env env, napi_value handle, void **data, size_t *length) {
    API_ENTER(env);
    API_DEVICE_NEEDS(data && length, napi_invalid_arg,
                     "places for both the address and the length");
    API_VALUE_IF(is_either_buffer, v, handle, napi_arraybuffer_expected);
    span all = is_buffer(v) ? buffer_escape(env, value_cell(v)) : view_escape(env, value_cell(v));
    if (data != NULL) *data = all.bytes;
    if (length != NULL) *length = all.length;
    return api_ok(env);
}
