/* Promises. A deferred is a strong reference to its promise. */
#include "api/api.h"
#include "loop/promise.h"
#include "loop/unsettled.h"

napi_status napi_create_promise(napi_env env, napi_deferred *deferred, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(deferred && result);
    value fresh = cell_value(promise_new(env));
    API_TRY(fresh && locals_reserve(env, 1));
    const reference *held = reference_new(&env->realm->references, fresh, 1);
    API_TRY(held || env_out_of_memory(env));
    *deferred = (napi_deferred)(uintptr_t)LOAD_RELAXED(&held->token);
    if (strict_is_on()) unsettled_note(env, (uintptr_t)*deferred);
    API_RETURN(result, handle_new(env, fresh));
}

static napi_status conclude_deferred(napi_env env, napi_deferred deferred, bool rejects,
                                     napi_value handle) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(deferred);
    API_VALUE(v, handle);
    if (deferred_promise(env, (uintptr_t)deferred) == NULL)
        return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,
                        "Stale deferred: it has been used, or it belongs to another env");
    API_TRY(deferred_conclude(env, (uintptr_t)deferred, rejects, v));
    return api_ok(env);
}

napi_status napi_resolve_deferred(napi_env env, napi_deferred deferred, napi_value resolution) {
    return conclude_deferred(env, deferred, false, resolution);
}
napi_status napi_reject_deferred(napi_env env, napi_deferred deferred, napi_value rejection) {
    return conclude_deferred(env, deferred, true, rejection);
}

napi_status napi_is_promise(napi_env env, napi_value handle, bool *result) {
    return api_test(env, value_is_promise, handle, result);
}
