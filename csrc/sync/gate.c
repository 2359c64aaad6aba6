#include "sync/gate.h"

void queue_add(ticket_queue *queue, ticket *t, bool to_front) {
    t->queue = queue;
    t->ahead = to_front ? NULL : queue->last;
    t->behind = to_front ? queue->first : NULL;
    *(t->ahead != NULL ? &t->ahead->behind : &queue->first) = t;
    *(t->behind != NULL ? &t->behind->ahead : &queue->last) = t;
    t->worth_spinning = ++queue->length <= 2;
}

void queue_remove(ticket *t) {
    ticket_queue *queue = t->queue;
    if (queue == NULL) return;
    *(t->ahead != NULL ? &t->ahead->behind : &queue->first) = t->behind;
    *(t->behind != NULL ? &t->behind->ahead : &queue->last) = t->ahead;
    queue->length--;
    t->queue = NULL;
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
