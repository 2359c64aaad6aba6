/**
 * Channels, locks and conditions: sendable objects on which threads and event loops wait.
 *
 * A timeout is in nanoseconds: 0 only tries, and `ark_forever` has no limit. When it passes, the
 * status is `napi_cancelled` with `ark_cause_timeout`. A closed channel gives `napi_closing` with
 * `ark_cause_closed`. Neither throws. The `_async` forms give a promise instead, which the env's
 * event loop settles, and reject it with an error that has the same cause.
 */
#ifndef ARK_SYNC_H
#define ARK_SYNC_H

#include "loop.h"

EXTERN_C_START

/** The values are those of ArkTS's `taskpool.Priority`. */
typedef enum {
    ark_priority_high,
    ark_priority_medium,
    ark_priority_low,
    ark_priority_idle,
} ark_priority;

typedef struct {
    /** The most items that it holds; 0 for no bound. */
    size_t capacity;
    /**
     * If not 0: after so many high items in a row a medium or low one gets a turn, and likewise a
     * low one after so many medium. Idle items always come last.
     */
    uint32_t turn_after;
} ark_channel_options;

typedef struct {
    size_t length;
    size_t capacity;
    bool closed;
} ark_channel_info;

/** `options` may be NULL. */
NAPI_EXTERN napi_status ark_channel_create(napi_env env, const ark_channel_options *options,
                                           napi_value *result);
/** Waits for room. An item that is not sendable throws. */
NAPI_EXTERN napi_status ark_channel_send(napi_env env, napi_value channel, napi_value item,
                                         ark_priority priority, int64_t timeout_ns);
/** Takes the oldest item of the highest priority. A closed channel first gives what it holds. */
NAPI_EXTERN napi_status ark_channel_recv(napi_env env, napi_value channel, int64_t timeout_ns,
                                         napi_value *result);
/**
 * Sends the items in order, or none if one is not sendable. `sent`, which may be NULL, says how
 * many went, whatever the status.
 */
NAPI_EXTERN napi_status ark_channel_send_many(napi_env env, napi_value channel, size_t count,
                                              const napi_value *items, ark_priority priority,
                                              int64_t timeout_ns, size_t *sent);
/** Waits for one item, then takes up to `limit`. `priorities` may be NULL. */
NAPI_EXTERN napi_status ark_channel_recv_many(napi_env env, napi_value channel, size_t limit,
                                              int64_t timeout_ns, napi_value *items,
                                              ark_priority *priorities, size_t *count);
NAPI_EXTERN napi_status ark_channel_send_async(napi_env env, napi_value channel, napi_value item,
                                               ark_priority priority, int64_t timeout_ns,
                                               napi_value *promise);
NAPI_EXTERN napi_status ark_channel_recv_async(napi_env env, napi_value channel, int64_t timeout_ns,
                                               napi_value *promise);
/** Refuses further items and wakes all who wait. It may be repeated. */
NAPI_EXTERN napi_status ark_channel_close(napi_env env, napi_value channel);
NAPI_EXTERN napi_status ark_channel_get_info(napi_env env, napi_value channel,
                                             ark_channel_info *result);

/** The values are those of ArkTS's `AsyncLockMode`. */
typedef enum { ark_lock_shared = 1, ark_lock_exclusive = 2 } ark_lock_mode;

typedef struct {
    bool exclusive;
    size_t shared_holders;
    size_t waiters;
} ark_lock_info;

/** `name` is NULL, or a string that finds or makes the process's one lock of that name. */
NAPI_EXTERN napi_status ark_lock_create(napi_env env, napi_value name, napi_value *result);
/**
 * Requests are granted in the order in which they are queued, adjacent shared ones together. While
 * a lock goes from waiter to waiter for very short holds, a thread first gives the queue a moment
 * to drain. A lock is not reentrant.
 */
NAPI_EXTERN napi_status ark_lock_acquire(napi_env env, napi_value lock, ark_lock_mode mode,
                                         int64_t timeout_ns);
NAPI_EXTERN napi_status ark_lock_acquire_async(napi_env env, napi_value lock, ark_lock_mode mode,
                                               int64_t timeout_ns, napi_value *promise);
/** From any thread. If the lock is not held in that mode, it gives `napi_invalid_arg`. */
NAPI_EXTERN napi_status ark_lock_release(napi_env env, napi_value lock, ark_lock_mode mode);
NAPI_EXTERN napi_status ark_lock_get_info(napi_env env, napi_value lock, ark_lock_info *result);

/**
 * `name` is as for a lock. `lock` may be NULL, as in ArkTS. A condition that already has the name
 * keeps the lock that it was made with.
 */
NAPI_EXTERN napi_status ark_condition_create(napi_env env, napi_value name, napi_value lock,
                                             napi_value *result);
/** Gives `undefined` if it has none. */
NAPI_EXTERN napi_status ark_condition_get_lock(napi_env env, napi_value condition,
                                               napi_value *result);
/**
 * Waits to be notified. This thread must hold the condition's lock, if it has one, exclusively. The
 * lock is released for the wait and taken again afterwards, even after a timeout or cancellation.
 */
NAPI_EXTERN napi_status ark_condition_wait(napi_env env, napi_value condition, int64_t timeout_ns);
NAPI_EXTERN napi_status ark_condition_wait_async(napi_env env, napi_value condition,
                                                 int64_t timeout_ns, napi_value *promise);
/** Wakes up to `count` waiters, oldest first. With none waiting, the notification is lost. */
NAPI_EXTERN napi_status ark_condition_notify(napi_env env, napi_value condition, size_t count);

/** The name of a lock or a condition, or `undefined`. */
NAPI_EXTERN napi_status ark_get_sync_name(napi_env env, napi_value object, napi_value *result);
/**
 * Gives up the wait behind a promise from an `_async` form, which is rejected with
 * `ark_cause_cancelled`, and no item or lock has changed hands. If the wait is already over,
 * nothing changes. `cancelled`, which may be NULL, says which.
 */
NAPI_EXTERN napi_status ark_cancel_wait(napi_env env, napi_value promise, bool *cancelled);

EXTERN_C_END

#endif
