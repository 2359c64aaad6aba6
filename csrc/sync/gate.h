/*
 * What channels, locks and conditions share: a short internal lock, and queues of tickets.
 *
 * - A gate is entered only while running, so it is free in every pause and after a fork.
 * - A ticket is in its queue until it is made ready or ended. Both happen inside the gate.
 * - Zeroed memory is a free gate and an empty queue.
 * - Each acquire, release, send and receive passes through its gate. A host's ThreadSanitizer does
 *   not see our atomics, so it is told of that.
 */
#pragma once

#include "loop/loop.h"
#include "loop/signal_word.h"
#include "object/builtin.h"
#include "sync/wait_kind.h"

typedef struct {
    object base;
    _Atomic bool entered;
    _Atomic uint32_t *sleeper; /* to wake on leaving, so that it does not find the gate taken */
} gate;

typedef struct {
    struct ark_ticket__ *first, *last;
    size_t length;
} ticket_queue;

typedef struct ark_ticket__ {
    loop_task task; /* posted when it becomes ready, if it has a loop */
    _Atomic uint32_t signal;
    ark_wait_kind kind;
    bool worth_spinning;
    bool posted; /* the loop has the task */
    bool ended;
    bool keeps_loop_alive;
    ticket_queue *queue;
    struct ark_ticket__ *ahead, *behind;
    /* In a party, these form a ring by age, and only the oldest is in the queue. */
    struct ark_ticket__ *older, *younger;
    gate *target;
    pthread_t thread;
    loop *loop;
    loop_timer *timer;   /* stopped when it ends */
    value promise, item; /* kept alive for whoever took it */
    struct ark_ticket__ *next_in_realm, **link_in_realm;
    struct ticket_lists *lists;
    sleeper sleep;
} ticket;

/* How an attempt or a wait went. A failure is as everywhere else. */
typedef enum { SYNC_FAILED, SYNC_DONE, SYNC_TIMEOUT, SYNC_CLOSED, SYNC_CANCELLED } sync_outcome;

/* Present if the host runs under ThreadSanitizer. The names are the sanitizer's. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *);
__attribute__((weak, visibility("default"))) void __tsan_release(void *);
/* NOLINTEND(bugprone-reserved-identifier) */

INLINE bool gate_try_enter(gate *g) {
    return !atomic_exchange_explicit(&g->entered, true, memory_order_acquire);
}

void gate_enter_slowly(gate *g);

INLINE void gate_enter(gate *g) {
    if (UNLIKELY(!gate_try_enter(g))) gate_enter_slowly(g);
    if (!UNDER_TSAN && UNLIKELY(__tsan_acquire != NULL)) __tsan_acquire(g);
}

INLINE void gate_leave(gate *const *entered) {
    gate *g = *entered;
    _Atomic uint32_t *sleeper = g->sleeper;
    g->sleeper = NULL;
    if (!UNDER_TSAN && UNLIKELY(__tsan_release != NULL)) __tsan_release(g);
    STORE_RELEASE(&g->entered, false);
    /* Its ticket may be gone by now. Whatever sleeps at that address must expect stray wakes. */
    if (sleeper != NULL) os_wake(sleeper, 1);
}

/* Holds the gate of a channel, lock or condition until the block ends. */
#define INSIDE_GATE(owner)                                                                         \
    __attribute__((cleanup(gate_leave))) gate *const entered_gate = (gate *)(owner);               \
    gate_enter(entered_gate)

/* These are called inside the gate. */
void queue_add(ticket_queue *queue, ticket *t, bool to_front);
/* Queues it in the party of the tickets that have the same loop. */
void queue_add_to_party(ticket_queue *queue, ticket *t, bool to_front);
/* Wakes the oldest `count` of each party. */
void queue_wake_parties(ticket_queue *queue, size_t count);
void queue_remove(ticket *t);
/* Takes it out of its queue, if it is in one. */
void ticket_make_ready(ticket *t);

INLINE void queue_wake(ticket_queue *queue, size_t count) {
    for (; queue->first != NULL && count > 0; count--) ticket_make_ready(queue->first);
}
