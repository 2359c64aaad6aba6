#include "sync/gate.h"

/*
 * Each look takes the cache line away from the holder, who often comes straight back for the next
 * item. So the first few looks are far apart, and a stream of items moves in runs.
 */
void gate_enter_slowly(gate *g) {
    static const uint8_t first_pauses[] = {8, 32, 64, 64};
    for (unsigned look = 0, round = 0;; look++) {
        unsigned pauses = look < COUNT_OF(first_pauses) ? first_pauses[look] : 1;
        while (pauses-- > 0) os_back_off(round++);
        if (!LOAD_RELAXED(&g->entered) && gate_try_enter(g)) return;
    }
}

void queue_add(ticket_queue *queue, ticket *t, bool to_front) {
    t->queue = queue;
    t->ahead = to_front ? NULL : queue->last;
    t->behind = to_front ? queue->first : NULL;
    *(t->ahead != NULL ? &t->ahead->behind : &queue->first) = t;
    *(t->behind != NULL ? &t->behind->ahead : &queue->last) = t;
    t->worth_spinning = ++queue->length <= 2;
}

static void dequeue(ticket *t) {
    ticket_queue *queue = t->queue;
    *(t->ahead != NULL ? &t->ahead->behind : &queue->first) = t->behind;
    *(t->behind != NULL ? &t->behind->ahead : &queue->last) = t->ahead;
    queue->length--;
    t->queue = NULL;
}

static void hand_over_party(ticket *leader, ticket *successor) {
    queue_add(leader->queue, successor, true);
    dequeue(leader);
}

void queue_add_to_party(ticket_queue *queue, ticket *t, bool to_front) {
    ticket *leader = queue->first;
    while (leader != NULL && leader->loop != t->loop) leader = leader->behind;
    if (leader == NULL) {
        t->older = t->younger = t;
        queue_add(queue, t, to_front);
        return;
    }
    t->older = leader->older;
    t->younger = leader;
    t->older->younger = t;
    leader->older = t;
    if (to_front) hand_over_party(leader, t);
}

void queue_wake_parties(ticket_queue *queue, size_t count) {
    /* Successors go to the front, so this meets each party once. */
    for (ticket *leader = queue->first, *next; leader != NULL; leader = next) {
        next = leader->behind;
        for (size_t left = count; left > 0 && leader != NULL; left--) {
            ticket *successor = leader->younger != leader ? leader->younger : NULL;
            ticket_make_ready(leader);
            leader = successor;
        }
    }
}

void queue_remove(ticket *t) {
    ticket *younger = t->younger;
    if (younger != NULL && younger != t) {
        younger->older = t->older;
        t->older->younger = younger;
        if (t->queue != NULL) hand_over_party(t, younger);
    }
    t->older = t->younger = NULL;
    if (t->queue != NULL) dequeue(t);
}

void ticket_make_ready(ticket *t) {
    queue_remove(t);
    gate *g = t->target;
    /* A ticket's owner enters the gate before it touches or frees the ticket again. */
    if (t->loop != NULL) {
        signal_set(&t->signal);
        t->posted = true;
        if (!loop_post(t->loop, &t->task, napi_priority_high, false)) t->posted = false;
    } else if (signal_set(&t->signal) == SIGNAL_ASLEEP) {
        if (g->sleeper != NULL) os_wake(g->sleeper, 1);
        g->sleeper = &t->signal;
    }
}
