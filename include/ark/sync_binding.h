/**
 * Waits in separate steps, for language bindings that must drop a lock of their own, answer signals
 * or be cancelled in between. Like the rest of the binding interface, they trust their pointers.
 */
#ifndef ARK_SYNC_BINDING_H
#define ARK_SYNC_BINDING_H

#include "binding.h"
#include "sync.h"

EXTERN_C_START

/** What a ticket waits for. */
typedef enum {
    /** An item or the close of a channel. When the ticket is ready, try again to receive. */
    ark_wait_item,
    /** A lock. A ticket that is ready holds it. These two equal the `ark_lock_mode` values. */
    ark_wait_shared,
    ark_wait_exclusive,
    /** Room in a channel, or its close. When the ticket is ready, try again to send. */
    ark_wait_room,
    /** A condition. Taking the ticket releases the condition's lock, and nothing retakes it. */
    ark_wait_notice,
} ark_wait_kind;

/** A place in the queue of a channel, lock or condition. It ends with its env at the latest. */
typedef struct ark_ticket__ *ark_ticket;

/**
 * `promise` is NULL for a thread that will block. Otherwise it is fulfilled once the ticket is
 * ready, by a loop that the binding drives: a ticket does not count as outstanding work.
 */
NAPI_EXTERN napi_status ark_ticket_take(napi_env env, ark_root object, ark_wait_kind kind,
                                        napi_value *promise, ark_ticket *result);
/** Spins briefly, then sleeps. False if it is not ready: time is up, or a signal arrived. */
NAPI_EXTERN bool ark_ticket_block(ark_ticket ticket, int64_t timeout_ns);
/**
 * Ends a ticket; `ready`, which may be NULL, says whether it was. Unless `use` is set, what a ready
 * ticket was given goes to the next in line. It cannot fail on the ticket's own env.
 */
NAPI_EXTERN napi_status ark_ticket_end(napi_env env, ark_ticket ticket, bool use, bool *ready);

/** These three are as their namesakes with a timeout of 0. */
NAPI_EXTERN napi_status ark_root_channel_send(napi_env env, ark_root channel, const ark_datum *item,
                                              ark_priority priority);
NAPI_EXTERN napi_status ark_root_channel_recv(napi_env env, ark_root channel, ark_datum *item,
                                              ark_priority *priority);
NAPI_EXTERN napi_status ark_root_channel_get_info(napi_env env, ark_root channel,
                                                  ark_channel_info *result);
/**
 * Likewise. Here and for a ticket, a condition can stand for its lock. If it has none, these two
 * succeed and do nothing.
 */
NAPI_EXTERN napi_status ark_root_lock_acquire(napi_env env, ark_root lock, ark_lock_mode mode);
NAPI_EXTERN napi_status ark_root_lock_release(napi_env env, ark_root lock, ark_lock_mode mode);
/**
 * Whether the lock keeps going straight from one waiter to the next. If so, it waits for that to
 * end, for a short time and no longer than the timeout. A thread does this before it takes a
 * ticket.
 */
NAPI_EXTERN bool ark_root_lock_avoid_convoy(ark_root lock, int64_t timeout_ns);
NAPI_EXTERN napi_status ark_root_condition_notify(napi_env env, ark_root condition, size_t count);
/** Returns an item that could not be delivered to the front, even if it is full or closed. */
NAPI_EXTERN napi_status ark_root_channel_put_back(napi_env env, ark_root channel, napi_value item,
                                                  ark_priority priority);

/** Whether two envs have the same local objects, as an async function's and its caller's do. */
NAPI_EXTERN bool ark_envs_share_locals(napi_env first, napi_env second);
/** A handle in `env` for a value of `source`, which this thread also uses, if `env` may hold it. */
NAPI_EXTERN napi_status ark_copy_handle(napi_env env, napi_env source, napi_value value,
                                        napi_value *result);

/** How an interpreter that keeps state per thread lives with continuations. */
typedef struct {
    /** Identifies its innermost frame on this thread, or gives NULL. A newer one pins. */
    const void *(*innermost_frame)(void);
    /** Hears that this thread is moving to a continuation's stack, or with NULL to its own. */
    void (*on_stack_change)(void *low, size_t size);
} ark_stack_observer;

/** There is one for the process. It is not copied, and its functions may be called at any time. */
NAPI_EXTERN void ark_set_stack_observer(const ark_stack_observer *observer);

EXTERN_C_END

#endif
