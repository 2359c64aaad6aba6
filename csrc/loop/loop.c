#include "loop/loop.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "loop/doorbell.h"
#include "object/error.h"
#include "object/native.h"
#include "object/realm.h"

enum { PRIORITIES = napi_priority_idle + 1, CACHE_LINE = 64 };

typedef struct {
    loop_task *first, *last;
} task_list;

struct loop {
    _Atomic(loop_task *) inbox; /* newest first, or `closed_inbox` */
    doorbell bell;
    _Alignas(CACHE_LINE) _Atomic size_t holders;
    _Atomic size_t references;
    /* The rest belongs to the realm's thread. */
    _Alignas(CACHE_LINE) task_list ready[PRIORITIES];
    size_t ready_count;
    job *first_job, *last_job;
    timer_heap timers;
    realm *owner;
    unsigned depth; /* of runs in progress */
    bool stopping;
};

static loop_task closed_inbox;
static realm_part loop_part;

static loop *loop_if_any(const realm *owner) {
    loop **state = (loop **)owner->parts[loop_part.place];
    return state != NULL ? *state : NULL;
}

static void wake_for_finalizers(realm *owner) { doorbell_ring(&loop_if_any(owner)->bell); }

loop *loop_of(napi_env env) {
    loop *l = loop_if_any(env->realm);
    if (LIKELY(l != NULL)) return l;
    if (env->realm->closing) {
        throw_error(env, ERROR_PLAIN, ark_cause_closed, "The env is closing");
        return NULL;
    }
    loop **state = (loop **)realm_part_state(env, &loop_part);
    if (state == NULL || (l = aligned_alloc(CACHE_LINE, sizeof *l)) == NULL) {
        env_out_of_memory(env);
        return NULL;
    }
    *l = (loop){.holders = 1, .owner = env->realm};
    env->realm->on_finalizers_due = wake_for_finalizers;
    return *state = l;
}

void loop_retain(loop *l) { atomic_fetch_add(&l->holders, 1); }

void loop_release(loop *l) {
    if (atomic_fetch_sub(&l->holders, 1) != 1) return;
    doorbell_close(&l->bell);
    free((void *)l->timers.items);
    free(l);
}

bool loop_post(loop *l, loop_task *task, napi_task_priority priority, bool to_front) {
    task->priority = (uint8_t)priority;
    task->to_front = to_front;
    loop_task *newest = LOAD_RELAXED(&l->inbox);
    do {
        if (UNLIKELY(newest == &closed_inbox)) return false;
        task->next = newest;
    } while (!atomic_compare_exchange_weak(&l->inbox, &newest, task));
    doorbell_ring(&l->bell);
    return true;
}

void loop_ref(loop *l) { atomic_fetch_add(&l->references, 1); }

void loop_unref(loop *l) {
    if (atomic_fetch_sub(&l->references, 1) == 1) doorbell_ring(&l->bell);
}

bool loop_start_timer(napi_env env, loop *l, loop_timer *t) {
    if (!timers_reserve(&l->timers)) return env_out_of_memory(env);
    timers_add(&l->timers, &t->timer);
    doorbell_set_alarm(&l->bell, timers_next_deadline(&l->timers));
    return true;
}

void loop_stop_timer(loop *l, loop_timer *t) { timers_remove(&l->timers, &t->timer); }

job *job_new(napi_env env, void (*run)(napi_env env, job *self)) {
    job *j = loop_of(env) != NULL ? env_allocate_zeroed(env, sizeof *j, WITH_REFERENCES) : NULL;
    if (j == NULL) return NULL;
    cell_init(j, KIND_JOB | CELL_LOCAL, 0);
    j->run = run;
    return j;
}

void job_queue(napi_env env, job *j) {
    loop *l = loop_if_any(env->realm);
    if (l == NULL) return;
    job_link(env, j, NULL);
    if (l->first_job != NULL) {
        job_link(env, l->last_job, j);
    } else {
        l->first_job = j;
    }
    l->last_job = j;
    doorbell_ring(&l->bell);
}

static bool has_mail(const loop *l) {
    const loop_task *newest = atomic_load(&l->inbox);
    return newest != NULL && newest != &closed_inbox;
}

static void sort_mail(loop *l, loop_task *newest) {
    loop_task *oldest = NULL;
    for (loop_task *task; (task = newest) != NULL; oldest = task) {
        newest = task->next;
        task->next = oldest;
    }
    for (loop_task *task; (task = oldest) != NULL; l->ready_count++) {
        oldest = task->next;
        task_list *list = &l->ready[task->priority];
        if (list->first == NULL || task->to_front) {
            if ((task->next = list->first) == NULL) list->last = task;
            list->first = task;
        } else {
            task->next = NULL;
            list->last->next = task;
            list->last = task;
        }
    }
}

static void collect_mail(loop *l) {
    if (has_mail(l)) sort_mail(l, atomic_exchange(&l->inbox, NULL));
}

static loop_task *take_task(loop *l) {
    task_list *list = l->ready;
    while (list->first == NULL) list++;
    loop_task *task = list->first;
    list->first = task->next;
    l->ready_count--;
    return task;
}

/* Ends a task or job that began with `mark` locals. */
static bool finish_step(napi_env env, uint32_t mark) {
    env->top = mark;
    env_poll(env);
    return env->exception == VALUE_EMPTY && !env->out_of_memory;
}

bool loop_run_jobs(napi_env env) {
    loop *l = loop_if_any(env->realm);
    mutator_commit(env_mutator(env));
    for (job *j; l != NULL && (j = l->first_job) != NULL;) {
        uint32_t mark = env->top;
        if (!env_keep(env, cell_value(j))) return false;
        l->first_job = j->next;
        job_link(env, j, NULL);
        j->run(env, j);
        if (!finish_step(env, mark)) return false;
    }
    return true;
}

static bool run_timers(napi_env env, loop *l) {
    uint64_t now = l->timers.count != 0 ? os_now_ns() : 0;
    for (uint32_t mark = env->top; !l->stopping && timers_next_deadline(&l->timers) <= now;) {
        loop_timer *due = (loop_timer *)l->timers.items[1];
        loop_stop_timer(l, due);
        due->expire(env, due);
        if (!finish_step(env, mark) || !loop_run_jobs(env)) return false;
    }
    return true;
}

/* Runs only as many as there were at the start, so that busy posters cannot hold the thread. */
static bool run_tasks(napi_env env, loop *l) {
    collect_mail(l);
    uint32_t mark = env->top;
    for (size_t left = l->ready_count; left > 0 && l->ready_count > 0 && !l->stopping; left--) {
        collect_mail(l);
        loop_task *task = take_task(l);
        task->run(env, task, false);
        if (!finish_step(env, mark) || (l->first_job != NULL && !loop_run_jobs(env))) return false;
    }
    return true;
}

static bool has_work(const loop *l) {
    return l->first_job != NULL || l->ready_count != 0 || has_mail(l) ||
           (l->owner->due_natives != NULL && !l->owner->finalizing);
}

bool loop_is_alive(const loop *l) { return has_work(l) || atomic_load(&l->references) != 0; }

static void sleep_if_idle(napi_env env, loop *l, uint64_t deadline_ns) {
    uint64_t alarm = timers_next_deadline(&l->timers);
    doorbell_reset(&l->bell, alarm);
    if (has_work(l) || atomic_load(&l->references) == 0) return;
    mutator_leave(env_mutator(env));
    doorbell_wait(&l->bell, SMALLER(deadline_ns, alarm));
    mutator_resume(env_mutator(env));
}

static bool turn(napi_env env, loop *l, uint64_t deadline_ns) {
    if (deadline_ns != 0 && !has_work(l)) sleep_if_idle(env, l, deadline_ns);
    doorbell_mute(&l->bell);
    if (!loop_run_jobs(env) || !run_tasks(env, l) || !run_timers(env, l)) return false;
    natives_finalize_due(env);
    return true;
}

static void end_run(loop *l) {
    if (--l->depth == 0) l->stopping = false;
    doorbell_reset(&l->bell, timers_next_deadline(&l->timers));
    if (has_work(l)) doorbell_ring(&l->bell);
}

bool loop_run_once(napi_env env, loop *l, uint64_t deadline_ns) {
    bool outer_is_stopping = l->stopping;
    l->stopping = false;
    l->depth++;
    bool fine = turn(env, l, deadline_ns);
    l->stopping |= outer_is_stopping;
    end_run(l);
    return fine;
}

bool loop_run(napi_env env, loop *l, napi_event_mode mode) {
    if (l->depth != 0) return true;
    if (mode == napi_event_mode_nowait) return loop_run_once(env, l, 0);
    bool fine = true;
    l->depth++;
    while (fine && !l->stopping && loop_is_alive(l)) fine = turn(env, l, OS_FOREVER);
    end_run(l);
    return fine;
}

void loop_stop(loop *l) { l->stopping = l->depth != 0; }

int loop_descriptor(loop *l) {
    int fd = doorbell_descriptor(&l->bell);
    if (l->depth == 0) {
        l->depth++;
        end_run(l);
    }
    return fd;
}

static void close_loop(napi_env env, void *state) {
    loop *l = *(loop **)state;
    if (l == NULL) return;
    mutator_resume(env_mutator(env));
    loop_task *newest = atomic_exchange(&l->inbox, &closed_inbox);
    if (newest != &closed_inbox) sort_mail(l, newest);
    for (uint32_t mark = env->top; l->ready_count > 0; env->top = mark) {
        loop_task *task = take_task(l);
        task->run(env, task, true);
        env_forget_failure(env);
    }
    mutator_leave(env_mutator(env));
}

static void release_loop(napi_env env, void *state) {
    loop *l = *(loop **)state;
    if (l == NULL) return;
    mutator_enter(env_mutator(env));
    env->realm->on_finalizers_due = NULL;
    *(loop **)state = NULL;
    mutator_leave(env_mutator(env));
    loop_release(l);
}

static realm_part loop_part = {.size = sizeof(loop *),
                               .order = LOOP_CLOSING_ORDER,
                               .close = close_loop,
                               .release = release_loop};

static loop *own_loop(napi_env env) { return env->owns_realm ? loop_if_any(env->realm) : NULL; }

static void trace_job_cell(const void *c, tracer *t) {
    const job *j = c;
    trace_word(t, &j->next);
    for (unsigned i = 0; i < JOB_VALUES; i++) trace_word(t, &j->values[i]);
}

static void trace_loops(tracer *t) {
    for (napi_env env = env_list_awake(); env != NULL; env = env_next_awake(env))
        if (own_loop(env) != NULL) trace_cell(t, own_loop(env)->first_job);
}

void loops_note_fork(void) {
    for (napi_env env = env_list(); env != NULL; env = env->next)
        if (own_loop(env) != NULL) doorbell_renew(&own_loop(env)->bell);
}

AT_LOAD void register_loops(void) {
    static const cell_descriptor descriptor = {.name = "job", .trace = trace_job_cell};
    static heap_client client = {.trace_roots = trace_loops};
    cell_descriptors[KIND_JOB] = &descriptor;
    heap_add_client(&client);
    realm_add_part(&loop_part);
}
