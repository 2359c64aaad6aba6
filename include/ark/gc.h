/** Control of the process's one collector. */
#ifndef ARK_GC_H
#define ARK_GC_H

#include "../js_native_api_types.h"

EXTERN_C_START

typedef struct {
    uint64_t collections;
    /** What the last collection found alive; likewise `live_bytes`. */
    size_t live_objects;
    size_t live_bytes;
    /** `live_bytes` and what has been allocated since. The limit applies to this. */
    size_t used_bytes;
    /** Memory that the heap holds from the system. */
    size_t committed_bytes;
    /** Native sizes that hosts have reported for live objects. */
    size_t native_bytes;
    /** 0 if there is none. */
    size_t limit;
    uint64_t last_pause_ns;
    uint64_t max_pause_ns;
    uint64_t total_pause_ns;
} ark_gc_stats;

/**
 * Collects now and gives spare memory back to the system. It then runs this env's due finalizers
 * and waits for the shared ones, so do not call it under a lock that a finalizer takes.
 */
NAPI_EXTERN napi_status ark_gc_collect(napi_env env);
NAPI_EXTERN napi_status ark_gc_get_stats(napi_env env, ark_gc_stats *result);
/**
 * Caps the heap; 0 lifts the cap. A call that needs more, even after a collection, changes nothing
 * and fails with `ark_cause_out_of_memory`.
 */
NAPI_EXTERN napi_status ark_gc_set_limit(napi_env env, size_t bytes);

/**
 * For tests: collects after every allocation, as soon as its call can be paused, and verifies the
 * heap each time. Setting `ARK_GC_STRESS=1` in the environment turns it on from the start.
 */
NAPI_EXTERN napi_status ark_gc_set_stress(napi_env env, bool enabled);
/** For tests: checks every reachable object. A broken rule gives `napi_generic_failure`. */
NAPI_EXTERN napi_status ark_gc_verify(napi_env env);
/** For tests: makes the env's `nth` allocation from now fail; 0 cancels that. */
NAPI_EXTERN napi_status ark_gc_fail_allocation(napi_env env, size_t nth);

EXTERN_C_END

#endif
