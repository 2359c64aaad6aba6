/* OpenHarmony's variants that differ from the standard functions only in arguments or status. */
#include "api/device.h"
#include "containers/buffer/buffer.h"

/* Gives `instead` where the standard function found a wrong type. */
static napi_status restate(napi_env env, napi_status status, napi_status instead) {
    bool wrong_type = status != napi_ok && env != NULL &&
                      env->last_error.engine_error_code == ark_cause_bad_argument;
    return wrong_type ? api_fail(env, instead, ark_cause_bad_argument, NULL) : status;
}

napi_status ark_ohos_get_property_names(napi_env env, napi_value target, napi_value *result) {
    return napi_get_all_property_names(env, target, napi_key_own_only, napi_key_all_properties,
                                       napi_key_numbers_to_strings, result);
}

napi_status ark_ohos_create_function(napi_env env, const char *utf8name, size_t length,
                                     napi_callback cb, void *data, napi_value *result) {
    (void)length;
    return napi_create_function(env, utf8name != NULL ? utf8name : "defaultName", NAPI_AUTO_LENGTH,
                                cb, data, result);
}

napi_status ark_ohos_get_new_target(napi_env env, napi_callback_info cbinfo, napi_value *result) {
    napi_status status = napi_get_new_target(env, cbinfo, result);
    if (status != napi_ok || *result != NULL) return status;
    API_ENTER(env);
    throw_type_error(env, ark_cause_bad_argument, "The function was called without new");
    return api_failure(env);
}

napi_status ark_ohos_create_error(napi_env env, napi_value code, napi_value msg,
                                  napi_value *result) {
    return restate(env, napi_create_error(env, code, msg, result), napi_invalid_arg);
}

napi_status ark_ohos_get_and_clear_last_exception(napi_env env, napi_value *result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(result);
    return env->exception != VALUE_EMPTY ? napi_get_and_clear_last_exception(env, result)
                                         : api_ok(env);
}

napi_status ark_ohos_wrap(napi_env env, napi_value js_object, void *native_object,
                          napi_finalize finalize_cb, void *finalize_hint, napi_ref *result) {
    API_DEVICE_ARGUMENT(native_object && finalize_cb, "both a pointer and a finalizer");
    return napi_wrap_enhance(env, js_object, native_object, finalize_cb, false, finalize_hint, 0,
                             result);
}

napi_status ark_ohos_get_value_external(napi_env env, napi_value handle, void **result) {
    return restate(env, napi_get_value_external(env, handle, result), napi_object_expected);
}

napi_status ark_ohos_get_value_bigint_words(napi_env env, napi_value handle, int *sign_bit,
                                            size_t *word_count, uint64_t *words) {
    return restate(env, napi_get_value_bigint_words(env, handle, sign_bit, word_count, words),
                   napi_object_expected);
}

napi_status ark_ohos_create_symbol(napi_env env, napi_value description, napi_value *result) {
    return restate(env, napi_create_symbol(env, description, result), napi_invalid_arg);
}

napi_status ark_ohos_detach_arraybuffer(napi_env env, napi_value handle) {
    API_ENTER(env);
    API_OBJECT(o, handle);
    array_buffer *b = (array_buffer *)o;
    API_REQUIRE(cell_kind(o) == ark_kind_array_buffer && !buffer_is_detached(b), napi_invalid_arg);
    API_TRY(contents_admit(env, b));
    API_REQUIRE(buffer_detach_once(env, b), napi_invalid_arg);
    return api_ok(env);
}
