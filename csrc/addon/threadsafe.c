#include "addon/threadsafe.h"

#include <limits.h>
#include <stdlib.h>

#include "loop/signal_word.h"
#include "object/function.h"

enum {
    CACHE_LINE = 64,
    CALLS_PER_TURN = 1024, /* then the loop's other tasks have theirs */
    LARGEST_IDLE_BATCH = 1 << 16,
    QUARANTINE = 1024,
    LONGEST_NAP_NS = 10000000,
};

typedef struct {
    void **items;
    size_t count, capacity;
} batch;

struct napi_threadsafe_function__ {
    cleanup_hook hook;
    loop_task task;
    loop *loop;
    module_ledger *ledger;
    const module *module;
    pthread_t home;
    reference *resource;
    threadsafe_options options; /* `holders` is under the lock */
    _Atomic bool is_closing;    /* set under the lock; from then on calls are refused or dropped */
    /* The realm's thread's own. It writes them for each call, so they have a line to themselves. */
    _Alignas(CACHE_LINE) reference *callee;
    bool keeps_loop_alive, is_finalized;
    batch taken;
    size_t next_taken;
    size_t inherited; /* so many of the next calls were queued before a fork */
    ring among_all;
    /* Under the lock, which is never held across a safepoint. */
    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    _Atomic uint32_t has_room; /* a signal word: cleared under the lock, and set with none */
    batch waiting;
    _Atomic size_t backlog; /* calls that have not begun, if there is a limit; falls with no lock */
    unsigned forks;         /* that have made this copy of it */
    size_t posted;          /* calls with a priority that have not ended */
    bool is_scheduled;      /* the task is posted or running, or it is all over */
};

typedef struct {
    loop_task task;
    threadsafe *function;
    void *data;
    unsigned forks;
} posted_call;

/* All that have not been freed. Only running threads change it, so a fork finds it whole. */
static ring all;
static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(threadsafe *f) { pthread_mutex_lock(&f->lock); }

static napi_status unlock(threadsafe *f, napi_status status) {
    pthread_mutex_unlock(&f->lock);
    return status;
}

/* Posting under the lock keeps the finalizer, and so the loop's end, from overtaking it. */
static void schedule(threadsafe *f) {
    if (!f->is_scheduled) f->is_scheduled = loop_post(f->loop, &f->task, napi_priority_high, false);
}

static void wake_callers(threadsafe *f) {
    if (f->has_room < SIGNAL_SET && signal_set(&f->has_room) == SIGNAL_ASLEEP)
        os_wake(&f->has_room, INT_MAX);
}

static void begin_closing(threadsafe *f) {
    f->is_closing = true;
    wake_callers(f);
    schedule(f);
}

static void close_with_realm(napi_env env, cleanup_hook *hook) {
    (void)env;
    threadsafe *f = (threadsafe *)hook;
    lock(f);
    begin_closing(f);
    unlock(f, napi_ok);
}

static void retire(threadsafe *f) {
    static _Atomic(threadsafe *) quarantine[QUARANTINE];
    static _Atomic size_t retired;
    threadsafe *oldest = atomic_exchange(&quarantine[retired++ % QUARANTINE], f);
    if (oldest == NULL) return;
    lock(oldest);
    bool is_held = oldest->options.holders != 0;
    unlock(oldest, napi_ok);
    if (is_held) return;
    pthread_mutex_lock(&all_lock);
    ring_remove(&oldest->among_all);
    pthread_mutex_unlock(&all_lock);
    free(oldest);
}

static void finalize(napi_env env, threadsafe *f) {
    threadsafe_keep_loop_alive(f, false);
    f->is_finalized = true;
    f->ledger->threadsafe_functions--;
    ring_remove(&f->hook.link);
    free((void *)f->taken.items);
    free((void *)f->waiting.items);
    module_finalize(env, f->module, f->options.finalizer);
    module_let_go(env, f->callee);
    module_let_go(env, f->resource);
    retire(f);
}

static bool has_failed(napi_env env) { return env->exception != VALUE_EMPTY || env->out_of_memory; }

/* False if it leaves a failure for the loop to report. */
INLINE bool deliver(napi_env env, threadsafe *f, void *data, bool is_inherited) {
    bool drops = is_inherited || LOAD_RELAXED(&f->is_closing);
    value callee = f->callee != NULL && !drops ? slot_load(&f->callee->content) : VALUE_EMPTY;
    if (f->options.call_js == NULL)
        return drops ||
               function_call(env, value_cell(callee), VALUE_UNDEFINED, 0, NULL) != VALUE_EMPTY;
    call frame;
    frame_open(env, &frame);
    frame.module = f->module;
    napi_value handle = handle_new(env, callee);
    drops |= handle == NULL && callee != VALUE_EMPTY;
    mutator_leave(env_mutator(env));
    f->options.call_js(drops ? NULL : env, handle, threadsafe_context(f), data);
    host_code_end(env, &frame);
    return !has_failed(env);
}

/* Under the lock, once all that was taken has been delivered. */
static void take_waiting(threadsafe *f) {
    batch spent = {f->taken.items, 0, f->taken.capacity};
    if (f->waiting.count == 0 && spent.capacity > LARGEST_IDLE_BATCH) {
        free((void *)spent.items);
        spent = (batch){0};
    }
    f->taken = f->waiting;
    f->waiting = spent;
    f->next_taken = 0;
}

/* Wakes blocked callers only when the queue is half empty: a wake per call would cost far more. */
static void make_room(threadsafe *f) {
    if (--f->backlog <= f->options.limit / 2) wake_callers(f);
}

/* Under the lock. It also looks by itself, in case a callback is waiting for this very thread. */
static COLD void await_room(threadsafe *f) {
    if (f->has_room >= SIGNAL_SET) atomic_exchange(&f->has_room, SIGNAL_CLEAR);
    if (f->backlog < f->options.limit) return;
    unlock(f, napi_ok);
    signal_wait(&f->has_room, os_now_ns() + LONGEST_NAP_NS, true);
    lock(f);
}

static bool has_taken(const threadsafe *f) { return f->next_taken < f->taken.count; }

/* Under the lock. */
static bool is_over(const threadsafe *f) {
    return !has_taken(f) && f->waiting.count == 0 && f->posted == 0 &&
           (f->is_closing || f->options.holders == 0);
}

static void run_calls(napi_env env, loop_task *task, bool closing) {
    threadsafe *f = (threadsafe *)((char *)task - offsetof(threadsafe, task));
    do {
        lock(f);
        if (!has_taken(f)) take_waiting(f);
        unlock(f, napi_ok);
        for (size_t left = CALLS_PER_TURN; left > 0 && has_taken(f); left--) {
            if (f->options.limit != 0) make_room(f);
            bool is_inherited = f->inherited != 0;
            f->inherited -= is_inherited;
            if (!deliver(env, f, f->taken.items[f->next_taken++], is_inherited) ||
                !loop_run_jobs(env))
                break;
        }
        if (closing) env_forget_failure(env);
    } while (closing && (has_taken(f) || f->waiting.count != 0));
    lock(f);
    /* After a failure, which the loop must report first, the finalizer has a turn of its own. */
    bool ends = is_over(f) && !has_failed(env);
    if (ends) f->is_closing = true;
    f->is_scheduled = ends;
    if (has_taken(f) || f->waiting.count != 0 || is_over(f)) schedule(f);
    unlock(f, napi_ok);
    if (ends) finalize(env, f);
}

static void run_posted(napi_env env, loop_task *task, bool closing) {
    posted_call due = *(posted_call *)task;
    threadsafe *f = due.function;
    free(task);
    deliver(env, f, due.data, due.forks != f->forks);
    lock(f);
    f->posted--;
    if (is_over(f)) schedule(f);
    bool is_last_chance = closing && is_over(f) && !f->is_scheduled;
    unlock(f, napi_ok);
    if (is_last_chance) run_calls(env, &f->task, true);
}

threadsafe *threadsafe_new(napi_env env, value callee, value resource, threadsafe_options options) {
    module_ledger *ledger = ledger_for_work(env);
    if (ledger == NULL) return NULL;
    threadsafe *f = aligned_alloc(CACHE_LINE, sizeof *f);
    reference *held = NULL, *held_resource;
    if (f == NULL || !module_hold(env, callee, &held) ||
        !module_hold(env, resource, &held_resource)) {
        module_let_go(env, held);
        free(f);
        env_out_of_memory(env);
        return NULL;
    }
    *f = (threadsafe){.hook.run = close_with_realm,
                      .task.run = run_calls,
                      .loop = loop_of(env),
                      .ledger = ledger,
                      .module = running_module(env),
                      .home = pthread_self(),
                      .resource = held_resource,
                      .options = options,
                      .callee = held,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&all_lock);
    ring_append(&all, &f->among_all);
    pthread_mutex_unlock(&all_lock);
    ring_append(&ledger->hooks, &f->hook.link);
    ledger->threadsafe_functions++;
    threadsafe_keep_loop_alive(f, true);
    return f;
}

void threadsafe_keep_loop_alive(threadsafe *f, bool keeps) {
    if (f->is_finalized || f->keeps_loop_alive == keeps) return;
    f->keeps_loop_alive = keeps;
    (keeps ? loop_ref : loop_unref)(f->loop);
}

void *threadsafe_context(const threadsafe *f) { return f->options.finalizer.hint; }

/* Unlocks. As in Node.js, the refusal takes the place of the caller's release. */
static COLD napi_status refuse_closing(threadsafe *f) {
    if (f->options.holders == 0) return unlock(f, napi_invalid_arg);
    f->options.holders--;
    return unlock(f, napi_closing);
}

static bool grow(batch *b) {
    size_t capacity = LARGER(2 * b->capacity, 16);
    void **items = (void **)realloc((void *)b->items, capacity * sizeof *items);
    if (items != NULL) *b = (batch){items, b->count, capacity};
    return items != NULL;
}

napi_status threadsafe_call(threadsafe *f, void *data, bool may_block) {
    size_t limit = f->options.limit;
    lock(f);
    while (UNLIKELY(limit != 0 && f->backlog >= limit) && !f->is_closing) {
        if (!may_block) return unlock(f, napi_queue_full);
        if (pthread_equal(f->home, pthread_self())) return unlock(f, napi_would_deadlock);
        await_room(f);
    }
    if (UNLIKELY(f->is_closing)) return refuse_closing(f);
    if (f->waiting.count == f->waiting.capacity && !grow(&f->waiting))
        return unlock(f, napi_generic_failure);
    f->waiting.items[f->waiting.count++] = data;
    if (limit != 0) f->backlog++;
    schedule(f);
    return unlock(f, napi_ok);
}

napi_status threadsafe_post(threadsafe *f, void *data, napi_task_priority priority, bool to_front) {
    lock(f);
    if (f->is_closing) return unlock(f, napi_closing);
    posted_call *posted = malloc(sizeof *posted);
    if (posted == NULL) return unlock(f, napi_generic_failure);
    *posted = (posted_call){{.run = run_posted}, f, data, f->forks};
    f->posted++;
    loop_post(f->loop, &posted->task, priority, to_front); /* the loop closes after `f` does */
    return unlock(f, napi_ok);
}

napi_status threadsafe_acquire(threadsafe *f) {
    lock(f);
    if (f->is_closing) return unlock(f, napi_closing);
    f->options.holders++;
    return unlock(f, napi_ok);
}

napi_status threadsafe_release(threadsafe *f, bool abort) {
    lock(f);
    if (f->options.holders == 0) return unlock(f, napi_invalid_arg);
    f->options.holders--;
    if (!f->is_closing && abort) begin_closing(f);
    if (!f->is_closing && f->options.holders == 0) schedule(f);
    return unlock(f, napi_ok);
}

static void for_each_function(void (*visit)(threadsafe *f)) {
    for (ring *link = ring_first(&all); link != NULL && link != &all; link = link->next)
        visit((threadsafe *)((char *)link - offsetof(threadsafe, among_all)));
}

/* One that is finalized has no queue that a caller could leave half changed. */
static void hold_if_open(threadsafe *f) {
    if (!f->is_finalized) lock(f);
}

static void release_if_open(threadsafe *f) {
    if (!f->is_finalized) unlock(f, napi_ok);
}

static void renew_in_child(threadsafe *f) {
    f->forks++;
    f->inherited = f->taken.count - f->next_taken + f->waiting.count;
    release_if_open(f);
    f->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void hold_for_fork(void) { for_each_function(hold_if_open); }
static void release_in_parent(void) { for_each_function(release_if_open); }
static void release_in_child(void) { for_each_function(renew_in_child); }

/* The world must stop first, and handlers prepare in reverse. */
__attribute__((constructor(101))) static void prepare_for_forks(void) {
    pthread_atfork(hold_for_fork, release_in_parent, release_in_child);
}
