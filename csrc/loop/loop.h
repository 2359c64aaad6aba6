/*
 * The event loop of a realm: tasks that any thread posts, jobs that promises queue, and timers.
 *
 * - Only the realm's own env runs it. All jobs run before the next task, as ECMAScript's microtasks
 *   do; tasks run by priority.
 * - Posting takes no lock and allocates nothing. A task that was accepted runs exactly once: with
 *   `closing` set if the realm ends first.
 * - The loop is alive while it has references or anything to run.
 * - Its memory outlives the realm for as long as it is retained.
 */
#pragma once

#include "loop/timers.h"
#include "napi/common.h"
#include "object/env.h"

/* Realm parts with a lower order can still post and run the loop while they close. */
enum { LOOP_CLOSING_ORDER = 100 };

typedef struct loop loop;

/* Embed it in your own record. It may be posted again, or freed, once `run` has been called. */
typedef struct loop_task {
    /*
     * The mutator is running, and what it keeps is dropped afterwards; bracket a host's callback
     * with host_code_begin and _end. An exception that it leaves ends the run, which reports it.
     */
    void (*run)(napi_env env, struct loop_task *task, bool closing);
    struct loop_task *next;
    uint8_t priority;
    bool to_front;
} loop_task;

/* Makes it on first use. It throws if the realm is closing and has none. */
loop *loop_of(napi_env env);

/* These may be called from any thread, running or not, on a loop that is retained or open. */
void loop_retain(loop *l);
void loop_release(loop *l);
/* False if the loop has closed. */
bool loop_post(loop *l, loop_task *task, napi_task_priority priority, bool to_front);
/* Count outstanding work, for which a run in the default mode waits. */
void loop_ref(loop *l);
void loop_unref(loop *l);

/* The rest are for the realm's thread, while running. */

typedef struct loop_timer {
    timer timer;
    void (*expire)(napi_env env, struct loop_timer *expired); /* called like a task */
} loop_timer;

/* A timer does not keep the loop alive, and is forgotten when it closes. */
bool loop_start_timer(napi_env env, loop *l, loop_timer *t);
void loop_stop_timer(loop *l, loop_timer *t);

enum { KIND_JOB = KIND_BASE_SYNC, JOB_VALUES = 4 };

/* A local cell. It is rooted while it runs, which it does like a task. */
typedef struct job {
    cell cell;
    void (*run)(napi_env env, struct job *self);
    struct job *next;
    value values[JOB_VALUES];
} job;

/* Its values are empty. Making one makes the loop, so that queueing cannot fail. */
job *job_new(napi_env env, void (*run)(napi_env env, job *self));
INLINE void job_link(napi_env env, job *j, const job *next) {
    heap_store_word(env_mutator(env), j, (void *)&j->next, cell_value(next));
}
/* A realm that is closing drops it. */
void job_queue(napi_env env, job *j);

/* These three are safepoints, and fail with what a task or job left behind. */
bool loop_run_jobs(napi_env env);
bool loop_run_once(napi_env env, loop *l, uint64_t deadline_ns);
bool loop_run(napi_env env, loop *l, napi_event_mode mode);
void loop_stop(loop *l);
bool loop_is_alive(const loop *l);
/* -1 and errno if the system has none left. */
int loop_descriptor(loop *l);

/* In the child, before anything is posted. */
void loops_note_fork(void);
