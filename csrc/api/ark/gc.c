/* Control of the collector. */
#include "ark/gc.h"

#include "api/api.h"
#include "heap/collector.h"
#include "object/native.h"

napi_status ark_gc_collect(napi_env env) {
    API_ENTER(env);
    env->held_text = VALUE_EMPTY;
    mutator_leave(env_mutator(env));
    heap_collect(COLLECT_NOW);
    natives_await_shared();
    mutator_resume(env_mutator(env));
    natives_finalize_due(env);
    return api_ok(env);
}

napi_status ark_gc_get_stats(napi_env env, ark_gc_stats *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN(result, heap_get_stats());
}

napi_status ark_gc_set_limit(napi_env env, size_t bytes) {
    API_CHECK_ENV(env);
    heap_set_limit(bytes);
    return api_ok(env);
}

napi_status ark_gc_set_stress(napi_env env, bool enabled) {
    API_CHECK_ENV(env);
    atomic_store(&heap_stress, enabled);
    heap_collect(COLLECT_NOW); /* which takes every allocator off its fast path */
    return api_ok(env);
}

napi_status ark_gc_verify(napi_env env) {
    API_CHECK_ENV(env);
    const char *broken = heap_verify();
    return broken == NULL ? api_ok(env)
                          : api_fail(env, napi_generic_failure, ark_cause_none, broken);
}

napi_status ark_gc_fail_allocation(napi_env env, size_t nth) {
    API_ENTER(env);
    heap_fail_allocation(env_mutator(env), nth);
    return api_ok(env);
}
