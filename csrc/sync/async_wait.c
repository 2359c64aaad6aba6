#include "sync/async_wait.h"

#include "object/error.h"
#include "object/unicode.h"

typedef struct {
    ticket ticket;
    loop_timer timer;
    ark_priority priority;
    /* A condition's wait ends by taking its lock again, and keeps its outcome meanwhile. */
    lock *lock_to_retake;
    sync_outcome outcome;
    bool retaking;
} async_wait;

static bool settle(napi_env env, promise *p, sync_outcome outcome, value result) {
    if (outcome == SYNC_DONE) {
        promise_settle(env, p, ark_promise_fulfilled, result);
        return true;
    }
    value error = outcome == SYNC_FAILED
                      ? VALUE_EMPTY
                      : error_new(env, ERROR_PLAIN, sync_cause(outcome), VALUE_EMPTY,
                                  cell_value(string_from_c(env, sync_message(outcome))));
    /* Without memory for an error it is still rejected, so that nothing waits for it for ever. */
    promise_settle(env, p, ark_promise_rejected, error != VALUE_EMPTY ? error : VALUE_UNDEFINED);
    return error != VALUE_EMPTY;
}

static bool note_item(napi_env env, value item, ark_priority priority, void *place) {
    (void)env, (void)priority;
    *(value *)place = item;
    return true;
}

static sync_outcome attempt(napi_env env, const wait_request *request, value *result) {
    size_t sent = 0;
    switch (request->kind) {
    case ark_wait_item: return channel_take(env, request->target, 1, note_item, result);
    case ark_wait_room:
        return channel_put(env, request->target, &request->item, 1, request->priority, &sent);
    case ark_wait_notice:
        return condition_admits_wait(env, request->target) ? SYNC_TIMEOUT : SYNC_FAILED;
    default:
        return lock_try_acquire(request->target, (ark_lock_mode)request->kind) ? SYNC_DONE
                                                                               : SYNC_TIMEOUT;
    }
}

static void retake_lock(async_wait *w) {
    w->retaking = true;
    ticket_join(&w->ticket, w->lock_to_retake, ark_wait_exclusive, false);
}

/* The ticket has left its queue. */
static bool finish(napi_env env, async_wait *w, sync_outcome outcome, value result) {
    ticket *t = &w->ticket;
    loop_stop_timer(t->loop, &w->timer);
    if (w->lock_to_retake != NULL && !w->retaking) {
        w->outcome = outcome;
        if (!t->posted) retake_lock(w); /* or else when it arrives */
        return true;
    }
    promise *p = value_cell(t->promise);
    ticket_end(t, true);
    return settle(env, p, outcome, result);
}

static void on_ready(napi_env env, loop_task *task, bool closing) {
    async_wait *w = (async_wait *)ticket_arrive(task);
    if (w == NULL || closing) return;
    ticket *t = &w->ticket;
    if (t->target == NULL) {
        if (w->lock_to_retake != NULL) retake_lock(w);
        return;
    }
    wait_request request = {t->target, t->kind, 0, t->item, w->priority};
    ticket_leave(t, true);
    value result = VALUE_UNDEFINED;
    sync_outcome outcome = w->retaking ? w->outcome : SYNC_DONE;
    if (cell_kind(request.target) == ark_kind_channel &&
        (outcome = attempt(env, &request, &result)) == SYNC_TIMEOUT) {
        ticket_join(t, request.target, request.kind, true);
    } else {
        finish(env, w, outcome, result);
    }
}

static bool give_up(napi_env env, async_wait *w, sync_outcome why) {
    if (w->outcome != SYNC_FAILED) {
        /* A condition's wait that still needs the lock. Its notification goes to the next. */
        if (w->outcome == SYNC_DONE) condition_notify(value_cell(w->ticket.item), 1);
        w->outcome = why;
        return true;
    }
    ticket_leave(&w->ticket, false);
    return finish(env, w, why, VALUE_UNDEFINED);
}

static void on_timeout(napi_env env, loop_timer *expired) {
    give_up(env, (async_wait *)((char *)expired - offsetof(async_wait, timer)), SYNC_TIMEOUT);
}

bool async_wait_cancel(napi_env env, promise *p) {
    promise_note_handled(env, p);
    return give_up(env, p->wait, SYNC_CANCELLED);
}

promise *async_wait_start(napi_env env, wait_request request) {
    promise *p = promise_new(env);
    value result = VALUE_UNDEFINED;
    sync_outcome outcome = p != NULL ? attempt(env, &request, &result) : SYNC_FAILED;
    if (outcome == SYNC_FAILED) return NULL;
    if (outcome != SYNC_TIMEOUT || request.deadline_ns == 0)
        return settle(env, p, outcome, result) ? p : NULL;
    async_wait *w = (async_wait *)ticket_new(env, sizeof *w, on_ready);
    if (w == NULL) return NULL;
    w->timer = (loop_timer){{request.deadline_ns, 0}, on_timeout};
    if (request.deadline_ns != OS_FOREVER && !loop_start_timer(env, w->ticket.loop, &w->timer)) {
        ticket_end(&w->ticket, false);
        return NULL;
    }
    w->ticket.promise = cell_value(p);
    w->ticket.item = request.item;
    w->ticket.timer = &w->timer;
    w->priority = request.priority;
    if (request.kind == ark_wait_notice) {
        w->lock_to_retake = condition_lock(request.target);
        w->ticket.item = cell_value(request.target);
    }
    p->wait = w;
    w->ticket.keeps_loop_alive = true;
    loop_ref(w->ticket.loop);
    ticket_join(&w->ticket, request.target, request.kind, false);
    return p;
}

static void announce(napi_env env, loop_task *task, bool closing) {
    const ticket *t = ticket_arrive(task);
    if (t != NULL && !closing)
        promise_settle(env, value_cell(t->promise), ark_promise_fulfilled, VALUE_UNDEFINED);
}

ticket *ticket_with_promise(napi_env env) {
    promise *p = promise_new(env);
    ticket *t = p != NULL ? ticket_new(env, sizeof *t, announce) : NULL;
    if (t != NULL) t->promise = cell_value(p);
    return t;
}
