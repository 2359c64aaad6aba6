/* For system components: workers' envs, events, and an env's callbacks. */
#include "addon/events.h"
#include "addon/last_finalizers.h"
#include "api/api.h"
#include "loop/rejections.h"
#include "napi/ohos/system.h"

/* `env` is another thread's as a rule, so nothing is written to it. */
napi_status napi_create_runtime(napi_env env, napi_env *result_env) {
    API_CHECK_ENV_ON_ANY_THREAD(env);
    return result_env != NULL ? api_create_env(ENV_OF_SCRIPT_THREAD, result_env) : napi_invalid_arg;
}
napi_status napi_create_limit_runtime(napi_env env, napi_env *result_env) {
    return napi_create_runtime(env, result_env);
}
napi_status napi_destroy_runtime(napi_env env) { return napi_destroy_ark_runtime(&env); }

napi_status ark_send_event(napi_env env, ark_event_callback callback, void *data,
                           napi_event_priority priority, uint64_t *id) {
    if (API_REFUSES(env) || callback == NULL || (unsigned)priority > napi_eprio_idle)
        return napi_invalid_arg;
    return event_send(env, callback, data, priority, id);
}

napi_status napi_cancel_event(napi_env env, uint64_t id, const char *name) {
    (void)name;
    return !API_REFUSES(env) && id != 0 ? event_cancel(env, id) : napi_invalid_arg;
}

napi_status napi_add_cleanup_finalizer(napi_env env, void (*fun)(void *arg), void *arg) {
    API_ENTER(env);
    API_NOT_NULL(fun);
    API_TRY(last_finalizer_add(env, fun, arg));
    return api_ok(env);
}

napi_status napi_remove_cleanup_finalizer(napi_env env, void (*fun)(void *arg), void *arg) {
    API_CHECK_ENV(env);
    API_NOT_NULL(fun);
    last_finalizer_remove(env, fun, arg);
    return api_ok(env);
}

napi_status napi_set_promise_rejection_callback(napi_env env, napi_ref ref, napi_ref check_ref) {
    API_ENTER(env);
    API_NOT_NULL(ref && check_ref);
    const reference_table *table = &env->realm->references;
    if (!reference_find(table, (uintptr_t)ref) || !reference_find(table, (uintptr_t)check_ref))
        return api_stale_reference(env);
    API_TRY(rejections_track(env, (uintptr_t)ref, (uintptr_t)check_ref));
    return api_ok(env);
}

napi_status napi_open_fast_native_scope(napi_env env, napi_fast_native_scope *scope) {
    API_CHECK_ENV(env);
    API_NOT_NULL(scope);
    API_RETURN(scope, (napi_fast_native_scope)env);
}

napi_status napi_close_fast_native_scope(napi_env env, napi_fast_native_scope scope) {
    API_CHECK_ENV(env);
    API_NOT_NULL(scope);
    return api_ok(env);
}

napi_status napi_set_store_global_ref(napi_env env, bool enable) {
    (void)enable;
    API_ENTER_INSPECTING(env);
    return api_ok(env);
}

napi_status napi_set_module_validate_callback(napi_module_validate_callback check_callback) {
    static _Atomic bool is_set;
    if (check_callback == NULL) return napi_invalid_arg;
    return atomic_exchange(&is_set, true) ? napi_generic_failure : napi_ok;
}

napi_status napi_load_module_with_path(napi_env env, const char *path, napi_value *result) {
    return napi_load_module(env, path, result);
}
