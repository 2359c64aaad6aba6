/*
 * The life of a ticket, and the blocking waits that are made of them.
 *
 * - A ticket belongs to a realm, which keeps its values alive, and ends it when the realm closes or
 *   a fork loses its thread. So no queue ever holds a waiter that cannot come back.
 */
#pragma once

#include "sync/channel.h"
#include "sync/lock.h"

typedef void (*ticket_handler)(napi_env env, loop_task *task, bool closing);

/* Zeroed, of `size` bytes, and in no queue yet. With a handler it waits on the realm's loop. */
ticket *ticket_new(napi_env env, size_t size, ticket_handler handler);
/* The target is of the right kind. A ticket can join again once it has left, unless it is posted.
 */
void ticket_join(ticket *t, void *target, ark_wait_kind kind, bool to_front);
/* Says whether it was ready. What a ready ticket was given is passed on unless it is `used`. */
bool ticket_leave(ticket *t, bool used);
/* Leaves and frees it. A posted one is freed by its handler, through ticket_arrive. */
bool ticket_end(ticket *t, bool used);
/* A handler's first step. NULL if the ticket had been ended, and is now freed. */
ticket *ticket_arrive(loop_task *task);

/* What that kind of ticket waits on, given this value; NULL if there is no such thing. */
void *ticket_target(value target, ark_wait_kind kind);
/* Throws unless this thread may wait on the condition. */
bool condition_admits_wait(napi_env env, const condition *c);

/* These are safepoints: the caller roots the target. A send goes on from item `*sent`. */
sync_outcome channel_send(napi_env env, channel *c, const napi_value *items, size_t count,
                          ark_priority priority, uint64_t deadline_ns, size_t *sent);
sync_outcome channel_recv(napi_env env, channel *c, size_t limit, uint64_t deadline_ns,
                          channel_sink sink, void *context);
sync_outcome lock_acquire(napi_env env, lock *l, ark_lock_mode mode, uint64_t deadline_ns);
sync_outcome condition_wait(napi_env env, condition *c, uint64_t deadline_ns);

/* Static text for an outcome that is neither done nor a failure. */
const char *sync_message(sync_outcome outcome);
ark_cause sync_cause(sync_outcome outcome);
