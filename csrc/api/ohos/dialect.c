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
    return ark_ohos_get_all_property_names(env, target, napi_key_own_only, napi_key_all_properties,
                                           napi_key_numbers_to_strings, result);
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
    API_DEVICE_ARGUMENT_FIRST(AS_OPENHARMONY, native_object && finalize_cb,
                              "both a pointer and a finalizer");
    return napi_wrap_enhance(env, js_object, native_object, finalize_cb, false, finalize_hint, 0,
                             result);
}

napi_status ark_ohos_get_value_external(napi_env env, napi_value handle, void **result) {
    return restate(env, napi_get_value_external(env, handle, result), napi_object_expected);
}

napi_status ark_ohos_get_value_bigint_words(napi_env env, napi_value handle, int *sign_bit,
                                            size_t *word_count, uint64_t *words) {
    if (word_count != NULL && (sign_bit == NULL) != (words == NULL)) /* it writes nothing then */
        return restate(env, napi_get_value_bigint_words(env, handle, NULL, &(size_t){0}, NULL),
                       napi_object_expected);
    size_t room = word_count != NULL && words != NULL ? *word_count : SIZE_MAX;
    napi_status status = napi_get_value_bigint_words(env, handle, sign_bit, word_count, words);
    if (status == napi_ok && word_count != NULL) *word_count = SMALLER(*word_count, room);
    return restate(env, status, napi_object_expected);
}

napi_status ark_ohos_create_symbol(napi_env env, napi_value description, napi_value *result) {
    napi_status status =
        description != NULL ? napi_ok : napi_create_string_utf8(env, "", 0, &description);
    return status != napi_ok
               ? status
               : restate(env, napi_create_symbol(env, description, result), napi_invalid_arg);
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

napi_status ark_ohos_cancel_async_work(napi_env env, napi_async_work work) {
    napi_status status = napi_cancel_async_work(env, work);
    return status == napi_generic_failure ? api_ok(env) : status;
}

napi_status ark_ohos_add_env_cleanup_hook(napi_env env, napi_cleanup_hook fun, void *arg) {
    napi_status status = napi_add_env_cleanup_hook(env, fun, arg);
    return status == napi_invalid_arg && env != NULL && env->realm != NULL && fun != NULL
               ? api_ok(env)
               : status;
}

napi_status ark_ohos_acquire_threadsafe_function(napi_threadsafe_function func) {
    napi_status status = napi_acquire_threadsafe_function(func);
    return status == napi_ok || func == NULL ? status : napi_generic_failure;
}

napi_status ark_ohos_release_threadsafe_function(napi_threadsafe_function func,
                                                 napi_threadsafe_function_release_mode mode) {
    napi_status status = napi_release_threadsafe_function(func, mode);
    return status == napi_ok || func == NULL ? status : napi_generic_failure;
}
