/* The functions that need a script engine or libuv. They exist so that modules can be linked. */
#include "api/api.h"
#include "napi/ohos/system.h"

static napi_status refuse_script(napi_env env, const char *function) {
    API_ENTER_GUARDED(env);
    throw_error(env, ERROR_PLAIN, ark_cause_unsupported,
                "%s is not supported: there is no script engine", function);
    return api_failure(env);
}

/* It throws nothing, since modules probe for these and go on without. */
static napi_status refuse(napi_env env, const char *message) {
    API_CHECK_ENV(env);
    return api_fail(env, napi_generic_failure, ark_cause_unsupported, message);
}

napi_status napi_run_script(napi_env env, napi_value script, napi_value *result) {
    (void)script, (void)result;
    return refuse_script(env, __func__);
}

napi_status napi_run_script_path(napi_env env, const char *path, napi_value *result) {
    (void)path, (void)result;
    return refuse_script(env, __func__);
}

// NOLINTNEXTLINE(readability-non-const-parameter): OpenHarmony's signature
napi_status napi_run_actor(napi_env env, const char *path, char *entry_point, napi_value *result) {
    (void)path, (void)entry_point, (void)result;
    return refuse_script(env, __func__);
}

napi_status napi_get_uv_event_loop(napi_env env, struct uv_loop_s **loop) {
    (void)loop;
    return refuse(env, "napi_get_uv_event_loop is not supported: there is no libuv");
}

napi_status napi_switch_ark_context(napi_env env) {
    return refuse(env,
                  "Further contexts are not supported: make an env with napi_create_ark_runtime");
}

napi_status napi_create_ark_context(napi_env env, napi_env *new_env) {
    (void)new_env;
    return napi_switch_ark_context(env);
}

napi_status napi_destroy_ark_context(napi_env env) { return napi_switch_ark_context(env); }

/* For a sort of value that only a script can make. */
static napi_status never_is(napi_env env, napi_value handle, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, false);
}

napi_status napi_is_concurrent_function(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_shared_array_buffer(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_arguments_object(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_async_function(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_generator_function(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_generator_object(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_module_namespace_object(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}
napi_status napi_is_proxy(napi_env env, napi_value handle, bool *result) {
    return never_is(env, handle, result);
}

// NOLINTNEXTLINE(readability-non-const-parameter): OpenHarmony's signature
napi_status napi_get_shared_array_buffer_info(napi_env env, napi_value handle, void **data,
                                              size_t *length) {
    (void)data;
    API_ENTER(env);
    API_NOT_NULL(length);
    return api_bad_handle(env, handle, napi_arraybuffer_expected);
}
