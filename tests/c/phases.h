/* For tests that step the collector themselves. It is then suspended, and has no thread. */
#pragma once

#include <ark/sendable.h>
#include <stdatomic.h>

#include "calls.h"

enum { MANY = 20000 }; /* far more than the opening pause gets through */

static atomic_int finalized;

static inline void count_finalization(napi_env env, void *data, void *hint) {
    (void)env, (void)data, (void)hint;
    finalized++;
}

/* An object whose death is counted. */
static inline napi_value new_canary(napi_env env) {
    napi_value canary = made_by(env, napi_create_sendable_array);
    OK(napi_wrap_sendable(env, canary, &finalized, count_finalization, NULL));
    return canary;
}

static inline void take_control(napi_env env) {
    OK(ark_gc_set_threads(env, 0));
    OK(ark_gc_suspend(env));
    collected(env);
    finalized = 0;
}

static inline void give_up_control(napi_env env) {
    OK(ark_gc_verify(env));
    OK(ark_gc_resume(env));
}

/* False once the cycle has ended. */
static inline bool step(napi_env env) {
    bool finished;
    OK(ark_gc_step(env, 1, &finished));
    return !finished;
}

/* Memory that is only claimed makes a cycle due, and costs a sanitizer nothing to clear. */
static inline void begin_cycle(napi_env env) {
    int64_t total;
    OK(napi_adjust_external_memory(env, 16 << 20, &total));
    OK(napi_adjust_external_memory(env, -(16 << 20), &total));
    CHECK(step(env));
}

static inline void end_cycle(napi_env env) {
    while (step(env)) continue;
}

#define IN_SCOPE                                                                                   \
    for (napi_handle_scope scope = NULL; scope == NULL && !napi_open_handle_scope(env, &scope);    \
         OK(napi_close_handle_scope(env, scope)))
