/* Control of the collector. */
#include "ark/gc.h"

#include "api/api.h"
#include "heap/collector.h"
#include "object/native.h"

napi_status ark_gc_collect(napi_env env) {
    API_ENTER(env);
    env->held_text = VALUE_EMPTY;
    mutator_leave(env_mutator(env));
    heap_collect(env_mutator(env));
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

napi_status ark_gc_get_stalls(napi_env env, bool reset, ark_gc_stalls *result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(result);
    API_RETURN(result, heap_get_stalls(reset));
}

static napi_status refuse(napi_env env, const char *reason) {
    return api_fail(env, napi_invalid_arg, ark_cause_bad_argument, reason);
}

napi_status ark_gc_set_growth(napi_env env, double factor) {
    API_CHECK_ENV(env);
    if (!(factor > 1 && factor <= ARK_GC_MAX_GROWTH))
        return refuse(env, "The growth factor must be above 1, and at most 1000");
    heap_set_growth(factor);
    return api_ok(env);
}

napi_status ark_gc_set_threads(napi_env env, int count) {
    API_CHECK_ENV(env);
    if (count < ARK_GC_AUTO_THREADS || count > ARK_GC_MAX_THREADS)
        return refuse(env, "The collector can have from 0 to 64 threads");
    heap_set_threads(count);
    return api_ok(env);
}

napi_status ark_gc_suspend(napi_env env) {
    API_CHECK_ENV(env);
    heap_suspend();
    return api_ok(env);
}

napi_status ark_gc_resume(napi_env env) {
    API_CHECK_ENV(env);
    return heap_resume() ? api_ok(env) : refuse(env, "The collector is not suspended");
}

napi_status ark_gc_step(napi_env env, uint64_t budget_ns, bool *finished) {
    API_CHECK_ENV(env);
    bool is_finished = heap_step(env_mutator(env), budget_ns);
    if (finished != NULL) *finished = is_finished;
    return api_ok(env);
}

napi_status ark_gc_set_stress(napi_env env, bool enabled) {
    API_CHECK_ENV(env);
    atomic_store(&heap_stress, enabled ? STRESS_COLLECTING : STRESS_NONE);
    heap_collect(env_mutator(env)); /* which takes every allocator off its fast path */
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
