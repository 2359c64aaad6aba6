#include "sync/ticket.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "loop/promise.h"
#include "object/error.h"
#include "object/handles.h"

/* In a realm that has more, those that wait on its loop sleep while they are in a queue. */
enum { MOST_AWAKE = 32 };

typedef struct ticket_lists {
    ticket *awake, *asleep;
    size_t count;
} ticket_lists;

static realm_part ticket_part; /* its state is the lists */

static void list_in(ticket **head, ticket *t) {
    t->next_in_realm = *head;
    t->link_in_realm = head;
    if (*head != NULL) (*head)->link_in_realm = &t->next_in_realm;
    *head = t;
}

static void unlist(const ticket *t) {
    *t->link_in_realm = t->next_in_realm;
    if (t->next_in_realm != NULL) t->next_in_realm->link_in_realm = t->link_in_realm;
}

static size_t trace_ticket(const sleeper *sleep, size_t part, tracer *tr) {
    (void)part;
    const ticket *t = CHORE_OWNER(ticket, sleep, sleep);
    trace_roots_as(tr, "runtime", NULL);
    trace_cell(tr, t->target);
    trace_value(tr, t->promise);
    trace_value(tr, t->item);
    return 1;
}

static void let_sleep(ticket *t) {
    unlist(t);
    list_in(&t->lists->asleep, t);
    sleeper_lie_down(&t->sleep, trace_ticket);
}

static void wake(ticket *t) {
    sleeper_wake(&t->sleep);
    unlist(t);
    list_in(&t->lists->awake, t);
}

ticket *ticket_new(napi_env env, size_t size, ticket_handler handler) {
    loop *l = NULL;
    if (handler != NULL && env->realm->closing) {
        throw_error(env, ERROR_PLAIN, ark_cause_closed, "The env is closing");
        return NULL;
    }
    if (handler != NULL && (l = loop_of(env)) == NULL) return NULL;
    ticket_lists *lists = realm_part_state(env, &ticket_part);
    ticket *t = lists != NULL && heap_may_malloc(env_mutator(env)) ? malloc(size) : NULL;
    if (t == NULL) {
        env_out_of_memory(env);
        return NULL;
    }
    *t = (ticket){.task.run = handler, .thread = pthread_self(), .loop = l, .lists = lists};
    memset(t + 1, 0, size - sizeof *t);
    list_in(&lists->awake, t);
    lists->count++;
    return t;
}

void *ticket_target(value target, ark_wait_kind kind) {
    void *found = value_cell(target);
    switch (kind) {
    case ark_wait_item:
    case ark_wait_room: return value_is(target, ark_kind_channel) ? found : NULL;
    case ark_wait_notice: return value_is(target, ark_kind_condition) ? found : NULL;
    case ark_wait_shared:
    case ark_wait_exclusive: return is_named_gate(target) ? lock_behind(found) : NULL;
    default: return NULL;
    }
}

void ticket_join(ticket *t, void *target, ark_wait_kind kind, bool to_front) {
    t->target = target;
    t->kind = kind;
    if (t->loop != NULL && t->lists->count > MOST_AWAKE) let_sleep(t);
    STORE_RELAXED(&t->signal, SIGNAL_CLEAR);
    INSIDE_GATE(target);
    switch (cell_kind(target)) {
    case ark_kind_channel: channel_join(t, to_front); break;
    case ark_kind_lock: lock_join(t); break;
    default: condition_join(t);
    }
}

bool ticket_leave(ticket *t, bool used) {
    gate *target = t->target;
    if (target == NULL) return false;
    if (sleeper_is_asleep(&t->sleep)) wake(t);
    INSIDE_GATE(target);
    bool ready = signal_is_set(&t->signal), unused = ready && !used;
    queue_remove(t);
    switch (cell_kind(target)) {
    case ark_kind_channel:
        if (unused) channel_pass_on(t);
        break;
    case ark_kind_lock:
        if (ready) lock_note_taken_up((lock *)target);
        lock_after_leaving(t, unused);
        break;
    default: queue_wake(&((condition *)target)->queue, unused);
    }
    t->target = NULL;
    return ready;
}

bool ticket_end(ticket *t, bool used) {
    bool ready = ticket_leave(t, used);
    unlist(t);
    t->lists->count--;
    if (t->promise != VALUE_EMPTY) ((promise *)value_cell(t->promise))->wait = NULL;
    if (t->timer != NULL) loop_stop_timer(t->loop, t->timer);
    if (t->keeps_loop_alive) loop_unref(t->loop);
    t->ended = true;
    if (!t->posted) free(t);
    return ready;
}

ticket *ticket_arrive(loop_task *task) {
    ticket *t = (ticket *)task;
    t->posted = false;
    if (!t->ended) return t;
    free(t);
    return NULL;
}

static void block(napi_env env, ticket *t, uint64_t deadline_ns) {
    mutator_leave(env_mutator(env));
    for (bool spin = t->worth_spinning;
         !signal_wait(&t->signal, deadline_ns, spin) && !deadline_has_passed(deadline_ns);)
        spin = false;
    mutator_resume(env_mutator(env));
}

static sync_outcome wait_in_line(napi_env env, void *target, ark_wait_kind kind,
                                 uint64_t deadline_ns, bool to_front) {
    if (deadline_has_passed(deadline_ns)) return SYNC_TIMEOUT;
    ticket *t = ticket_new(env, sizeof *t, NULL);
    if (t == NULL) return SYNC_FAILED;
    ticket_join(t, target, kind, to_front);
    block(env, t, deadline_ns);
    return ticket_end(t, true) ? SYNC_DONE : SYNC_TIMEOUT;
}

sync_outcome channel_send(napi_env env, channel *c, const napi_value *items, size_t count,
                          ark_priority priority, uint64_t deadline_ns, size_t *sent) {
    for (;;) {
        value batch[256];
        size_t length = SMALLER(count - *sent, COUNT_OF(batch));
        for (size_t i = 0; i < length; i++) batch[i] = handle_value(env, items[*sent + i]);
        size_t done = 0;
        bool again = false;
        sync_outcome outcome;
        while ((outcome = channel_put(env, c, batch + done, length - done, priority, &done)) ==
                   SYNC_TIMEOUT &&
               (outcome = wait_in_line(env, c, ark_wait_room, deadline_ns, again)) == SYNC_DONE)
            again = true;
        *sent += done;
        if (outcome != SYNC_DONE || *sent == count) return outcome;
    }
}

sync_outcome channel_recv(napi_env env, channel *c, size_t limit, uint64_t deadline_ns,
                          channel_sink sink, void *context) {
    for (bool again = false;; again = true) {
        sync_outcome outcome = channel_take(env, c, limit, sink, context);
        if (outcome != SYNC_TIMEOUT) return outcome;
        outcome = wait_in_line(env, c, ark_wait_item, deadline_ns, again);
        if (outcome != SYNC_DONE) return outcome;
    }
}

sync_outcome lock_acquire(napi_env env, lock *l, ark_lock_mode mode, uint64_t deadline_ns) {
    if (lock_try_acquire(l, mode)) return SYNC_DONE;
    if (deadline_ns != 0 && lock_has_convoy(l)) {
        mutator_leave(env_mutator(env));
        lock_let_convoy_pass(l, deadline_ns);
        mutator_resume(env_mutator(env));
        if (lock_try_acquire(l, mode)) return SYNC_DONE;
    }
    return wait_in_line(env, l, (ark_wait_kind)mode, deadline_ns, false);
}

bool condition_admits_wait(napi_env env, const condition *c) {
    return condition_lock(c) == NULL || lock_is_mine(condition_lock(c)) ||
           throw_error(env, ERROR_PLAIN, ark_cause_bad_argument,
                       "A wait on a condition needs its lock, held exclusively by this thread");
}

sync_outcome condition_wait(napi_env env, condition *c, uint64_t deadline_ns) {
    ticket *t = condition_admits_wait(env, c) ? ticket_new(env, sizeof *t, NULL) : NULL;
    if (t == NULL) return SYNC_FAILED;
    ticket_join(t, c, ark_wait_notice, false);
    block(env, t, deadline_ns);
    bool notified = ticket_leave(t, true);
    if (condition_lock(c) != NULL) {
        ticket_join(t, condition_lock(c), ark_wait_exclusive, false);
        block(env, t, OS_FOREVER);
    }
    ticket_end(t, true);
    return notified ? SYNC_DONE : SYNC_TIMEOUT;
}

const char *sync_message(sync_outcome outcome) {
    return outcome == SYNC_TIMEOUT  ? "The wait timed out"
           : outcome == SYNC_CLOSED ? "The channel is closed"
                                    : "The wait was cancelled";
}

ark_cause sync_cause(sync_outcome outcome) {
    return outcome == SYNC_TIMEOUT  ? ark_cause_timeout
           : outcome == SYNC_CLOSED ? ark_cause_closed
                                    : ark_cause_cancelled;
}

static ticket_lists *tickets_of(napi_env env) {
    return env->owns_realm ? env->realm->parts[ticket_part.place] : NULL;
}

static ticket *wake_all(ticket_lists *lists) {
    while (lists != NULL && lists->asleep != NULL) wake(lists->asleep);
    return lists != NULL ? lists->awake : NULL;
}

static void end_all(napi_env env, void *lists) {
    mutator_enter(env_mutator(env));
    for (ticket *t = wake_all(lists), *next; t != NULL; t = next) {
        next = t->next_in_realm;
        ticket_end(t, false);
    }
    mutator_leave(env_mutator(env));
}

static realm_part ticket_part = {
    .size = sizeof(ticket_lists), .order = LOOP_CLOSING_ORDER - 1, .close = end_all};

static void trace_tickets(tracer *tr) {
    for (napi_env env = env_list_awake(); env != NULL; env = env_next_awake(env)) {
        const ticket_lists *lists = tickets_of(env);
        for (const ticket *t = lists != NULL ? lists->awake : NULL; t != NULL; t = t->next_in_realm)
            trace_ticket(&t->sleep, 0, tr);
    }
}

static void for_each_ticket(void (*visit)(ticket *t)) {
    for (napi_env env = env_list(); env != NULL; env = env->next)
        for (ticket *t = wake_all(tickets_of(env)); t != NULL; t = t->next_in_realm) visit(t);
}

static bool is_lost(const ticket *t) { return !pthread_equal(t->thread, pthread_self()); }

static void unqueue_if_lost(ticket *t) {
    if (is_lost(t)) queue_remove(t);
}

static void settle_after_fork(ticket *t) {
    if (t->target == NULL) return;
    if (is_lost(t)) {
        /* A lock drops a lost thread's hold by itself. */
        ticket_leave(t, cell_kind(t->target) == ark_kind_lock);
    } else if (cell_kind(t->target) == ark_kind_lock) {
        INSIDE_GATE(t->target);
        lock_after_leaving(t, false);
    }
}

static void drop_tickets_of_lost_threads(void) {
    locks_note_fork();
    loops_note_fork();
    for_each_ticket(unqueue_if_lost);
    for_each_ticket(settle_after_fork);
}

AT_LOAD void register_tickets(void) {
    static heap_client client = {.trace_roots = trace_tickets};
    heap_add_client(&client);
    realm_add_part(&ticket_part);
    pthread_atfork(NULL, NULL, drop_tickets_of_lost_threads);
}
