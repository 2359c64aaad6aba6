/* Envs, scopes and local handles. */
#include "addon/copies.h"
#include "addon/events.h"
#include "api/device.h"
#include "object/native.h"

napi_status api_create_env(env_role role, napi_env *result) {
    napi_env env = library_is_first_copy() ? env_new() : NULL;
    if (env == NULL) return napi_generic_failure;
    if (!events_open(env)) {
        env_destroy(env);
        return napi_generic_failure;
    }
    env->role = role;
    *result = env;
    return napi_ok;
}

napi_status napi_create_ark_runtime(napi_env *result) {
    if (result == NULL) return napi_invalid_arg;
    if (DEVICE_REFUSES(envs_count_runtimes().has_one_here, "A device allows one env on a thread"))
        return napi_create_ark_runtime_only_one_env_per_thread;
    if (DEVICE_REFUSES(envs_count_runtimes().of_native_threads >= DEVICE_MOST_RUNTIMES,
                       "A device allows 64 runtimes"))
        return napi_create_ark_runtime_too_many_envs;
    return api_create_env(ENV_OF_NATIVE_THREAD, result);
}

napi_status napi_destroy_ark_runtime(napi_env *doomed) {
    if (doomed == NULL || *doomed == NULL) return napi_invalid_arg;
    napi_env env = *doomed;
    if (!env_exists(env)) return napi_destroy_ark_runtime_env_not_exist;
    API_CHECK_ENV(env);
    if (!env->owns_runner || env->realm->closing || env->call != NULL ||
        strands_count(env).in_calls != 0)
        return api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                        "An env cannot be destroyed from inside its own callback or finalizer");
    env_destroy(env);
    *doomed = NULL;
    return napi_ok;
}

INLINE napi_status open_scope(napi_env env, bool escapable, void *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    uint64_t token = scope_open(env, escapable);
    API_TRY(token);
    API_RETURN((uintptr_t *)result, token);
}

static COLD napi_status refuse_scope(napi_env env, const void *scope) {
    API_NOT_NULL(scope);
    return api_fail(
        env, napi_handle_scope_mismatch, ark_cause_stale_handle,
        scope_find(env, (uintptr_t)scope) != NULL
            ? "Handle scope mismatch: a scope inside this one is still open"
            : "Handle scope mismatch: the scope is closed, or is that of another env or callback");
}

INLINE napi_status close_scope(napi_env env, const void *scope) {
    API_ENTER(env);
    if (UNLIKELY(!scope_close(env, (uintptr_t)scope)) &&
        !strands_close_scope(env, (uintptr_t)scope))
        return refuse_scope(env, scope);
    /* Inside a callback the host may hold locks that its finalizers need. */
    if (UNLIKELY(env->realm->due_natives != NULL) && env->call == NULL) natives_finalize_due(env);
    return api_ok(env);
}

napi_status napi_open_handle_scope(napi_env env, napi_handle_scope *result) {
    return open_scope(env, false, (void *)result);
}
napi_status napi_close_handle_scope(napi_env env, napi_handle_scope scope) {
    return close_scope(env, scope);
}
napi_status napi_open_escapable_handle_scope(napi_env env, napi_escapable_handle_scope *result) {
    return open_scope(env, true, (void *)result);
}
napi_status napi_close_escapable_handle_scope(napi_env env, napi_escapable_handle_scope scope) {
    return close_scope(env, scope);
}

napi_status napi_escape_handle(napi_env env, napi_escapable_handle_scope scope, napi_value escapee,
                               napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, escapee);
    handle_scope *from = scope_find(env, (uintptr_t)scope);
    if (from == NULL) return refuse_scope(env, scope);
    API_REQUIRE(from->state == SCOPE_ESCAPABLE,
                from->state == SCOPE_ESCAPED ? napi_escape_called_twice : napi_invalid_arg);
    API_RETURN(result, scope_escape(env, from, v));
}
