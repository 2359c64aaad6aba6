/* Waits in separate steps, so that the extension can drop the GIL, answer signals or be cancelled
 * in between. */
#pragma once

#include "binding/datum.h"
#include "loop/stack_observer.h"
#include "sync/wait_kind.h"

/* A place in the queue of a channel, lock or condition. It ends with its env at the latest. */
typedef struct ark_ticket__ *ark_ticket;

/*
 * `promise` is NULL for a thread that will block. Otherwise it is fulfilled once the ticket is
 * ready, by a loop that the binding drives: a ticket does not count as outstanding work.
 */
napi_status ark_ticket_take(napi_env env, ark_root object, ark_wait_kind kind, napi_value *promise,
                            ark_ticket *result) ARK_PRIVATE(ark_ticket_take);
/* Spins briefly, then sleeps. False if it is not ready: time is up, or a signal arrived. */
bool ark_ticket_block(ark_ticket ticket, int64_t timeout_ns) ARK_PRIVATE(ark_ticket_block);
/*
 * Ends a ticket; `ready`, which may be NULL, says whether it was. Unless `use` is set, what a ready
 * ticket was given goes to the next in line. It cannot fail on the ticket's own env.
 */
napi_status ark_ticket_end(napi_env env, ark_ticket ticket, bool use, bool *ready)
    ARK_PRIVATE(ark_ticket_end);

/* These three are as their namesakes with a timeout of 0. */
napi_status ark_root_channel_send(napi_env env, ark_root channel, const ark_datum *item,
                                  ark_priority priority) ARK_PRIVATE(ark_root_channel_send);
napi_status ark_root_channel_recv(napi_env env, ark_root channel, ark_datum *item,
                                  ark_priority *priority) ARK_PRIVATE(ark_root_channel_recv);
napi_status ark_root_channel_get_info(napi_env env, ark_root channel, ark_channel_info *result)
    ARK_PRIVATE(ark_root_channel_get_info);
/*
 * Likewise. Here and for a ticket, a condition can stand for its lock. If it has none, these two
 * succeed and do nothing.
 */
napi_status ark_root_lock_acquire(napi_env env, ark_root lock, ark_lock_mode mode)
    ARK_PRIVATE(ark_root_lock_acquire);
napi_status ark_root_lock_release(napi_env env, ark_root lock, ark_lock_mode mode)
    ARK_PRIVATE(ark_root_lock_release);
/*
 * Whether the lock keeps going straight from one waiter to the next. If so, it waits for that to
 * end, for a short time and no longer than the timeout. A thread does this before it takes a
 * ticket.
 */
bool ark_root_lock_avoid_convoy(ark_root lock, int64_t timeout_ns)
    ARK_PRIVATE(ark_root_lock_avoid_convoy);
napi_status ark_root_condition_notify(napi_env env, ark_root condition, size_t count)
    ARK_PRIVATE(ark_root_condition_notify);
/* Returns an item that could not be delivered to the front, even if it is full or closed. */
napi_status ark_root_channel_put_back(napi_env env, ark_root channel, napi_value item,
                                      ark_priority priority) ARK_PRIVATE(ark_root_channel_put_back);

/* Whether two envs have the same local objects, as an async function's and its caller's do. */
bool ark_envs_share_locals(napi_env first, napi_env second) ARK_PRIVATE(ark_envs_share_locals);
/* A handle in `env` for a value of `source`, which this thread also uses, if `env` may hold it. */
napi_status ark_copy_handle(napi_env env, napi_env source, napi_value value, napi_value *result)
    ARK_PRIVATE(ark_copy_handle);

/* There is one for the process. It is not copied, and its functions may be called at any time. */
void ark_set_stack_observer(const ark_stack_observer *observer) ARK_PRIVATE(ark_set_stack_observer);

/* For a thread that is ending with stacks in mid-call: lets go of what other threads may want. */
napi_status ark_abandon_holds(napi_env env) ARK_PRIVATE(ark_abandon_holds);
