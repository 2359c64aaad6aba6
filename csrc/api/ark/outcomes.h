/* The checks and statuses of calls on channels, locks and conditions. */
#pragma once

#include "api/api.h"
#include "sync/async_wait.h"

#define API_PRIORITY(priority)                                                                     \
    API_REQUIRE((unsigned)(priority) < CHANNEL_PRIORITIES, napi_invalid_arg)
#define API_MODE(mode)                                                                             \
    API_REQUIRE((mode) == ark_lock_shared || (mode) == ark_lock_exclusive, napi_invalid_arg)

#define API_RETURN_OUTCOME(step)                                                                   \
    do {                                                                                           \
        sync_outcome outcome = (step);                                                             \
        API_TRY(outcome != SYNC_FAILED);                                                           \
        return outcome == SYNC_DONE ? api_ok(env) : unfinished(env, outcome);                      \
    } while (0)

static inline napi_status unfinished(napi_env env, sync_outcome outcome) {
    return api_fail(env, outcome == SYNC_CLOSED ? napi_closing : napi_cancelled,
                    sync_cause(outcome), sync_message(outcome));
}

INLINE napi_status release(napi_env env, lock *l, ark_lock_mode mode) {
    API_MODE(mode);
    return lock_release(l, mode) ? api_ok(env)
                                 : api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                                            "The lock is not held in that mode");
}
