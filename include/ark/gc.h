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
    /**
     * A pause stops every thread's use of the heap, and a collection takes about three. This is the
     * longest of the last collection's.
     */
    uint64_t last_pause_ns;
    uint64_t max_pause_ns;
    uint64_t total_pause_ns;
} ark_gc_stats;

/**
 * A stall is a time in which the collector holds up a thread that did not ask it to: in a pause, or
 * by having it help.
 */
typedef struct {
    uint64_t count;
    uint64_t longest_ns;
    /** Summed over all threads. */
    uint64_t total_ns;
    uint64_t longest_pause_ns;
} ark_gc_stalls;

/** For `ark_gc_set_threads`. */
#define ARK_GC_AUTO_THREADS (-1)
#define ARK_GC_MAX_THREADS 64
#define ARK_GC_MAX_GROWTH 1000

/**
 * Frees all that is dead now, and gives spare memory back to the system. Other threads run on
 * meanwhile. It then runs this env's due finalizers and waits for the shared ones, so do not call
 * it under a lock that a finalizer takes.
 */
NAPI_EXTERN napi_status ark_gc_collect(napi_env env);
NAPI_EXTERN napi_status ark_gc_get_stats(napi_env env, ark_gc_stats *result);
/**
 * Caps the heap; 0 lifts the cap. A call that needs more, even after a collection, changes nothing
 * and fails with `ark_cause_out_of_memory`.
 */
NAPI_EXTERN napi_status ark_gc_set_limit(napi_env env, size_t bytes);

/** Gives the stalls since the last call with `reset`, or since the process began. */
NAPI_EXTERN napi_status ark_gc_get_stalls(napi_env env, bool reset, ark_gc_stalls *result);
/**
 * Sets how large the heap may grow before a collection has ended, as a multiple of what is alive:
 * above 1, and 1.75 by default. More means fewer collections. The heap may always grow by 8 MiB.
 */
NAPI_EXTERN napi_status ark_gc_set_growth(napi_env env, double factor);
/**
 * Sets how many threads of its own the collector uses. By default, `ARK_GC_AUTO_THREADS`, it takes
 * up to four cores that the allocating threads leave free. With 0 it starts none: threads that
 * allocate do all its work, and an idle process keeps its memory until `ark_gc_collect`.
 */
NAPI_EXTERN napi_status ark_gc_set_threads(napi_env env, int count);
/**
 * Until the matching `ark_gc_resume`, the collector pauses no thread and has none help, and the
 * heap just grows. It still works when asked to, and at the heap's limit. Calls nest, and count for
 * the whole process.
 */
NAPI_EXTERN napi_status ark_gc_suspend(napi_env env);
/** Gives `napi_invalid_arg` if the collector is not suspended. */
NAPI_EXTERN napi_status ark_gc_resume(napi_env env);
/**
 * Does the collector's work for about `budget_ns` at most, as in a frame's spare time. It begins a
 * collection if the heap is halfway to the next. `finished` may be NULL; it says that nothing is
 * left to do, in which case the call has returned early.
 */
NAPI_EXTERN napi_status ark_gc_step(napi_env env, uint64_t budget_ns, bool *finished);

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
