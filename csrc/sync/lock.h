/*
 * Fair locks, exclusive or shared, and conditions.
 *
 * - A lock is handed to the first in its queue, so nobody overtakes, and a ready ticket holds it.
 * - So threads that keep coming back for short holds would form a convoy, and spend their time
 *   waking each other. A thread that finds one waits beside the queue for a bounded time, and so
 *   lets it drain.
 * - Any thread may release a lock. Its holder is recorded only to check a condition's wait, and so
 *   that the child of a fork can drop the holds of threads that it does not have.
 * - A condition's gate is entered before its lock's, never after.
 */
#pragma once

#include "sync/gate.h"

/* How locks and conditions both start. */
typedef struct named_gate {
    gate gate;
    ticket_queue queue;
    struct named_gate *next_named;    /* weak */
    size_t holds;                     /* 0 in a condition */
    size_t forgiven_holds;            /* shared ones from before a fork, which block nobody */
    uint64_t granted_ns, taken_up_ns; /* when a waiter last got it, and when one last noticed */
    pthread_t holder;
    uint32_t forks; /* how many the process had been through when it was last used */
    /* In a convoy, how many were waiting when it was last released; or else 0. */
    _Atomic uint32_t convoy;
    uint8_t hand_overs; /* in a row, each of which took much of the time of the hold after it */
    bool exclusive, several_holders;
    slot name;
    slot lock; /* a condition's, if it has one */
} named_gate;

typedef named_gate lock;
typedef named_gate condition;

INLINE bool is_named_gate(value v) {
    return value_is(v, ark_kind_lock) || value_is(v, ark_kind_condition);
}

/* `name` is a string or empty. */
lock *lock_new(napi_env env, value name);
bool lock_try_acquire(lock *l, ark_lock_mode mode);
/* False if it is not held in that mode. */
bool lock_release(lock *l, ark_lock_mode mode);
ark_lock_info lock_info(lock *l);
bool lock_is_mine(lock *l);
/* These two need no running mutator. The second lets a convoy pass, or gives up on that. */
INLINE bool lock_has_convoy(const lock *l) { return LOAD_RELAXED(&l->convoy) != 0; }
void lock_let_convoy_pass(const lock *l, uint64_t deadline_ns);

condition *condition_new(napi_env env, value name, lock *its_lock);
INLINE lock *condition_lock(const condition *c) { return value_cell(slot_load(&c->lock)); }
/* A lock itself, or a condition's lock, which may be NULL. */
INLINE lock *lock_behind(named_gate *g) {
    return cell_kind(g) == ark_kind_lock ? g : condition_lock(g);
}
void condition_notify(condition *c, size_t count);

/* For tickets, inside the gate. `unused` says that the one that left was ready but not used. */
void lock_join(ticket *t);
void lock_after_leaving(ticket *t, bool unused);
/* A waiter has come for the hold that it was granted. */
INLINE void lock_note_taken_up(lock *l) { l->taken_up_ns = os_now_ns(); }
void condition_join(ticket *t);
/* In the child, before any lock is used. */
void locks_note_fork(void);
