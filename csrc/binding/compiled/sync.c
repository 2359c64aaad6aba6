/*
 * Locks, conditions and channels.
 *
 * - A wait takes a ticket, as every other thread's does, so it has its fair turn.
 * - It sleeps in slices, and declines as soon as it may no longer block. That is how an interrupt
 *   gets through. It then holds nothing that it did not hold before.
 */
#include "binding/compiled/sync.h"

#include "binding/compiled/local.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared.h"
#include "sync/ticket.h"

enum { SLICE_NS = 10000000 };

#define NS_PER_SECOND 1e9
#define LONGEST_TIMEOUT_NS 1e18

/* A deadline of 0 allows no wait at all. */
static bool read_deadline(value timeout, uint64_t *deadline) {
    double seconds = INFINITY;
    if (timeout != VALUE_NULL && !(jit_as_double(timeout, &seconds) && seconds >= 0)) return false;
    double ns = seconds * NS_PER_SECOND;
    *deadline = ns < LONGEST_TIMEOUT_NS ? deadline_after((int64_t)ceil(ns)) : OS_FOREVER;
    return true;
}

/* A thread with greenlets must let them run while it waits, which only Python can. */
INLINE bool may_wait(jit_run *run) {
    return run->may_poll && run->env->strands == NULL && run->services->may_block(run);
}

/* Sleeps until the ticket is ready or time is up. False if it has to give up before that. */
static bool sleep_on(jit_run *run, ticket *t, uint64_t deadline) {
    for (bool spins = t->worth_spinning;; spins = false) {
        mutator_leave(run->mutator);
        bool ready = signal_wait(&t->signal, SMALLER(deadline, os_now_ns() + SLICE_NS), spins);
        mutator_resume(run->mutator);
        if (!may_wait(run)) return false;
        if (ready || deadline_has_passed(deadline)) return true;
    }
}

static sync_outcome wait_in_line(jit_run *run, void *target, ark_wait_kind kind, uint64_t deadline,
                                 bool again) {
    if (deadline_has_passed(deadline)) return SYNC_TIMEOUT;
    ticket *t = may_wait(run) ? ticket_new(run->env, sizeof *t, NULL) : NULL;
    if (t == NULL) return SYNC_FAILED;
    ticket_join(t, target, kind, again);
    bool has_waited = sleep_on(run, t, deadline), ready = ticket_end(t, has_waited);
    return !has_waited ? SYNC_FAILED : ready ? SYNC_DONE : SYNC_TIMEOUT;
}

/* ---- Locks. A condition stands for its lock. ---- */

INLINE lock *lock_of(value v) { return is_named_gate(v) ? lock_behind(value_cell(v)) : NULL; }

INLINE ark_lock_mode mode_of(value shared) {
    return shared == VALUE_TRUE ? ark_lock_shared : ark_lock_exclusive;
}

static value acquire(jit_run *run, lock *l, value shared, uint64_t deadline) {
    if (l == NULL || !value_is_boolean(shared)) return VALUE_EMPTY;
    if (LIKELY(lock_try_acquire(l, mode_of(shared)))) return VALUE_TRUE;
    if (deadline != 0 && lock_has_convoy(l) && may_wait(run)) {
        mutator_leave(run->mutator);
        lock_let_convoy_pass(l, deadline);
        mutator_resume(run->mutator);
        if (lock_try_acquire(l, mode_of(shared))) return VALUE_TRUE;
    }
    sync_outcome outcome = wait_in_line(run, l, (ark_wait_kind)mode_of(shared), deadline, false);
    return outcome != SYNC_FAILED ? boolean_value(outcome == SYNC_DONE) : VALUE_EMPTY;
}

static value release(value v, value shared) {
    return jit_none_if(lock_of(v) != NULL && value_is_boolean(shared) &&
                       lock_release(lock_of(v), mode_of(shared)));
}

static value acquire_method(jit_run *run, value v, value blocking, value timeout, value shared) {
    uint64_t deadline = 0;
    /* `threading` writes "no limit" as -1. */
    if (jit_compare_numbers(timeout, small_integer_value(-1)) == JIT_EQUAL) timeout = VALUE_NULL;
    bool is_clear = blocking == VALUE_TRUE ? read_deadline(timeout, &deadline)
                                           : blocking == VALUE_FALSE && timeout == VALUE_NULL;
    return is_clear ? acquire(run, lock_of(v), shared, deadline) : VALUE_EMPTY;
}

JIT_NATIVE(napi_py_Lock, 0, 0) { return cell_value(lock_new(run->env, VALUE_EMPTY)); }
JIT_NATIVE(is_lock, 1, 1) { return boolean_value(value_is(args[0], ark_kind_lock)); }
/* Whether `with` does no more to it than `acquire` and `release` do. */
JIT_NATIVE(is_lockable, 1, 1) { return boolean_value(lock_of(args[0]) != NULL); }
JIT_NATIVE(release, 2, 2) { return release(args[0], args[1]); }

JIT_NATIVE(acquire, 2, 2) {
    return jit_none_if(acquire(run, lock_of(args[0]), args[1], OS_FOREVER) == VALUE_TRUE);
}

JIT_NATIVE(lock_acquire, 1, 4) {
    return acquire_method(run, args[0], count > 1 ? args[1] : VALUE_TRUE,
                          count > 2 ? args[2] : VALUE_NULL, count > 3 ? args[3] : VALUE_FALSE);
}

JIT_NATIVE(lock_acquire__blocking, 2, 2) { return native_lock_acquire(run, args, count); }

JIT_NATIVE(lock_acquire__timeout, 2, 2) {
    return acquire_method(run, args[0], VALUE_TRUE, args[1], VALUE_FALSE);
}

JIT_NATIVE(lock_acquire__shared, 2, 2) {
    return acquire_method(run, args[0], VALUE_TRUE, VALUE_NULL, args[1]);
}

JIT_NATIVE(lock_release, 1, 2) { return release(args[0], count > 1 ? args[1] : VALUE_FALSE); }
JIT_NATIVE(lock_release__shared, 2, 2) { return release(args[0], args[1]); }

JIT_NATIVE(lock_locked, 1, 1) {
    ark_lock_info info = lock_info(value_cell(args[0]));
    return boolean_value(info.exclusive || info.shared_holders != 0);
}

/* ---- Conditions ---- */

JIT_NATIVE(condition_acquire, 1, 3) { return native_lock_acquire(run, args, count); }
JIT_NATIVE(condition_release, 1, 1) { return release(args[0], VALUE_FALSE); }

JIT_NATIVE(condition_notify, 1, 2) {
    int64_t waiters = 1;
    if (count > 1 && (!jit_as_index(args[1], &waiters) || waiters < 0)) return VALUE_EMPTY;
    condition_notify(value_cell(args[0]), (size_t)waiters);
    return VALUE_NULL;
}

JIT_NATIVE(condition_notify_all, 1, 1) {
    condition_notify(value_cell(args[0]), SIZE_MAX);
    return VALUE_NULL;
}

/*
 * Once the lock has been let go, a notice may come at any moment, and Python's own wait would miss
 * it. So this declines only when may_block turns false, which means that Python is about to raise.
 */
JIT_NATIVE(condition_wait, 1, 2) {
    condition *c = value_cell(args[0]);
    uint64_t deadline;
    if (!read_deadline(count > 1 ? args[1] : VALUE_NULL, &deadline) || !may_wait(run) ||
        !condition_admits_wait(run->env, c))
        return VALUE_EMPTY;
    ticket *t = ticket_new(run->env, sizeof *t, NULL);
    if (t == NULL) return VALUE_EMPTY;
    ticket_join(t, c, ark_wait_notice, false);
    bool has_waited = sleep_on(run, t, deadline), notified = ticket_leave(t, has_waited);
    if (condition_lock(c) != NULL) {
        /* Nothing interrupts this, or the caller's `with` would release another thread's hold. */
        ticket_join(t, condition_lock(c), ark_wait_exclusive, false);
        while (!signal_is_set(&t->signal)) (void)sleep_on(run, t, OS_FOREVER);
    }
    ticket_end(t, true);
    return has_waited ? boolean_value(notified) : VALUE_EMPTY;
}

JIT_NATIVE(condition_wait__timeout, 2, 2) { return native_condition_wait(run, args, count); }

/* ---- Channels ---- */

/*
 * When time is up it is for Python to raise, and Python must not wait all over again. It gets these
 * same operands, since after a wait they are among the roots.
 */
static void spend_timeout(jit_run *run, const value *timeout, sync_outcome outcome) {
    if (outcome == SYNC_TIMEOUT && run->may_poll) *(value *)timeout = ZERO_WORD;
}

static sync_outcome send_item(jit_run *run, const value *args, value priority, value timeout) {
    channel *c = value_cell(args[0]);
    value item = jit_shareable(run, args[1]);
    int64_t level;
    uint64_t deadline;
    if (item == VALUE_EMPTY || !jit_as_index(priority, &level) || level < ark_priority_high ||
        level > ark_priority_idle || !read_deadline(timeout, &deadline))
        return SYNC_FAILED;
    jit_keep(run, item);
    for (bool again = false;; again = true) {
        sync_outcome outcome =
            channel_put(run->env, c, &item, 1, (ark_priority)level, &(size_t){0});
        if (outcome != SYNC_TIMEOUT ||
            (outcome = wait_in_line(run, c, ark_wait_room, deadline, again)) != SYNC_DONE)
            return outcome;
    }
}

#define USUAL_PRIORITY small_integer_value(ark_priority_medium)

JIT_NATIVE(channel_send, 2, 3) {
    return jit_none_if(send_item(run, args, count > 2 ? args[2] : USUAL_PRIORITY, VALUE_NULL) ==
                       SYNC_DONE);
}

JIT_NATIVE(channel_send__priority, 3, 3) { return native_channel_send(run, args, count); }

JIT_NATIVE(channel_send__timeout, 3, 3) {
    sync_outcome outcome = send_item(run, args, USUAL_PRIORITY, args[2]);
    spend_timeout(run, &args[2], outcome);
    return jit_none_if(outcome == SYNC_DONE);
}

JIT_NATIVE(channel_try_send, 2, 3) {
    sync_outcome outcome = send_item(run, args, count > 2 ? args[2] : USUAL_PRIORITY, ZERO_WORD);
    return outcome == SYNC_DONE ? VALUE_TRUE : outcome == SYNC_TIMEOUT ? VALUE_FALSE : VALUE_EMPTY;
}

static bool note_item(napi_env env, value item, ark_priority priority, void *place) {
    (void)env, (void)priority;
    *(value *)place = jit_defined(item);
    return true;
}

static sync_outcome receive(jit_run *run, value c, value timeout, value *item) {
    uint64_t deadline;
    *item = VALUE_EMPTY;
    if (!read_deadline(timeout, &deadline)) return SYNC_FAILED;
    for (bool again = false;; again = true) {
        sync_outcome outcome = channel_take(run->env, value_cell(c), 1, note_item, item);
        if (outcome != SYNC_TIMEOUT || (outcome = wait_in_line(run, value_cell(c), ark_wait_item,
                                                               deadline, again)) != SYNC_DONE)
            return outcome;
    }
}

value jit_channel_next(jit_run *run, value c) {
    value item;
    return receive(run, c, VALUE_NULL, &item) == SYNC_CLOSED ? JIT_END : item;
}

JIT_NATIVE(channel_recv, 1, 2) {
    value item;
    sync_outcome outcome = receive(run, args[0], count > 1 ? args[1] : VALUE_NULL, &item);
    if (count > 1) spend_timeout(run, &args[1], outcome);
    return item;
}

JIT_NATIVE(channel_recv__timeout, 2, 2) { return native_channel_recv(run, args, count); }

JIT_NATIVE(channel_try_recv, 1, 2) {
    value item;
    if (receive(run, args[0], ZERO_WORD, &item) != SYNC_TIMEOUT) return item;
    return count > 1 ? args[1] : VALUE_NULL;
}

typedef struct {
    jit_run *run;
    jit_list *items;
} batch;

static bool add_item(napi_env env, value item, ark_priority priority, void *context) {
    const batch *taken = context;
    (void)env, (void)priority;
    jit_list_push(taken->run, taken->items, jit_defined(item));
    return true;
}

JIT_NATIVE(channel_recv_many, 1, 2) {
    channel *c = value_cell(args[0]);
    int64_t limit = INT64_MAX;
    if (count > 1 && args[1] != VALUE_NULL && (!jit_as_index(args[1], &limit) || limit < 1))
        return VALUE_EMPTY;
    value *top = run->top;
    for (bool again = false;; again = true) {
        size_t length = channel_info(c).length, room = SMALLER((size_t)limit, LARGER(length, 1));
        batch taken = {run, jit_may_move(run, room) ? jit_list_new(run, room) : NULL};
        if (taken.items == NULL) return VALUE_EMPTY;
        sync_outcome outcome = channel_take(run->env, c, room, add_item, &taken);
        if (outcome == SYNC_DONE) return cell_value(taken.items);
        if (outcome != SYNC_TIMEOUT ||
            wait_in_line(run, c, ark_wait_item, OS_FOREVER, again) != SYNC_DONE)
            return VALUE_EMPTY;
        run->top = top;
    }
}

JIT_NATIVE(napi_py_Channel, 0, 1) {
    int64_t capacity = 0;
    if (count > 0 && args[0] != VALUE_NULL && (!jit_as_index(args[0], &capacity) || capacity < 1))
        return VALUE_EMPTY;
    return cell_value(channel_new(run->env, (ark_channel_options){.capacity = (size_t)capacity}));
}

JIT_NATIVE(channel_close, 1, 1) {
    channel_close(value_cell(args[0]));
    return VALUE_NULL;
}
