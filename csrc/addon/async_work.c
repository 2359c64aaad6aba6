#include "addon/async_work.h"

#include <search.h>
#include <stdlib.h>

#include "loop/signal_word.h"
#include "object/error.h"

/* Modules count on the four threads of Node.js, for work that waits for other work. */
enum { FEWEST_WORKERS = 4, QOS_LEVELS = napi_qos_user_initiated + 1 };

/* It exists while one piece of its work is ready or running. */
typedef struct {
    uintptr_t id;
    ring behind;
} lane;

struct napi_async_work__ {
    /* These four are under the pool's lock. */
    ring link;
    enum { WORK_IDLE, WORK_BEHIND, WORK_READY, WORK_RUNNING } stage;
    napi_qos_t qos;
    lane *lane;
    loop_task task;
    napi_status status;
    unsigned forks; /* the pool's, when it was queued */
    bool is_outstanding, is_deleted;
    reference *resource;
    napi_env env;
    loop *loop;
    module_ledger *ledger;
    const module *module;
    napi_async_execute_callback execute;
    napi_async_complete_callback complete;
    void *data;
};

/*
 * Waking a thread costs more than most work. So only one is called at a time, and it calls the next
 * if it leaves work behind. The first to fall idle is the sentry, which spins before it sleeps.
 */
typedef struct {
    _Atomic uint32_t sentry_word;
    bool has_sentry, is_calling_sleeper;
    size_t sleepers;
    pthread_cond_t has_work;
} idle_workers;

static struct {
    pthread_mutex_t lock;
    idle_workers idle;
    ring ready[QOS_LEVELS], running;
    void *lanes; /* a tsearch tree */
    size_t ready_count, workers, busy_workers;
    unsigned forks; /* that have made this copy of it */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .idle.has_work = PTHREAD_COND_INITIALIZER};

static void lock_pool(void) { pthread_mutex_lock(&pool.lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&pool.lock); }

static int compare_lanes(const void *left, const void *right) {
    return memcmp(&((const lane *)left)->id, &((const lane *)right)->id, sizeof(uintptr_t));
}

static void move(async_work *w, unsigned stage, ring *list) {
    ring_remove(&w->link);
    pool.ready_count += (size_t)(stage == WORK_READY) - (w->stage == WORK_READY);
    w->stage = stage;
    if (list != NULL) ring_append(list, &w->link);
}

static void make_ready(async_work *w) { move(w, WORK_READY, &pool.ready[w->qos]); }

static void advance_lane(lane *line) {
    if (!ring_is_empty(&line->behind)) {
        make_ready(ring_first(&line->behind));
        return;
    }
    tdelete(line, &pool.lanes, compare_lanes);
    free(line);
}

/* Hands it to its loop, whose thread may free it at once. */
static void finish(async_work *w, napi_status status) {
    if (w->lane != NULL && w->stage != WORK_BEHIND) advance_lane(w->lane);
    move(w, WORK_IDLE, NULL);
    w->status = status;
    loop *l = w->loop;
    loop_retain(l);
    loop_post(l, &w->task, napi_priority_high, false);
    loop_release(l);
}

static async_work *most_urgent(void) {
    ring *list = &pool.ready[QOS_LEVELS - 1];
    while (ring_is_empty(list)) list--;
    return ring_first(list);
}

static void unlock_and_call_worker(void) {
    idle_workers *idle = &pool.idle;
    bool is_needed = pool.ready_count != 0;
    bool wakes_sentry =
        is_needed && idle->has_sentry && signal_set(&idle->sentry_word) == SIGNAL_ASLEEP;
    bool wakes_sleeper =
        is_needed && !idle->has_sentry && idle->sleepers != 0 && !idle->is_calling_sleeper;
    idle->is_calling_sleeper |= wakes_sleeper;
    unlock_pool();
    if (wakes_sentry) os_wake(&idle->sentry_word, 1);
    if (wakes_sleeper) pthread_cond_signal(&idle->has_work);
}

/* Under the lock. It may return early. */
static void await_call(idle_workers *idle) {
    if (idle->has_sentry) {
        idle->sleepers++;
        pthread_cond_wait(&idle->has_work, &pool.lock);
        idle->sleepers--;
        idle->is_calling_sleeper = false;
        return;
    }
    idle->has_sentry = true;
    idle->sentry_word = SIGNAL_CLEAR;
    unlock_pool();
    signal_wait(&idle->sentry_word, OS_FOREVER, true);
    lock_pool();
    idle->has_sentry = false;
}

static void *run_worker(void *unused) {
    pthread_setname_np(pthread_self(), "ark-worker");
    os_take_host_signals();
    lock_pool();
    for (;;) {
        while (pool.ready_count == 0) await_call(&pool.idle);
        async_work *w = most_urgent();
        move(w, WORK_RUNNING, &pool.running);
        pool.busy_workers++;
        unlock_and_call_worker();
        w->execute(w->env, w->data);
        lock_pool();
        pool.busy_workers--;
        finish(w, napi_ok);
    }
    return unused;
}

/* For one more piece of work. False if there is not even one worker. */
static bool provide_worker(void) {
    static size_t most;
    if (most == 0) most = LARGER(os_cpu_count(), FEWEST_WORKERS);
    pthread_t thread;
    if (pool.busy_workers + pool.ready_count < pool.workers || pool.workers >= most) return true;
    os_note_host_signals();
    if (os_start_thread(&thread, run_worker, NULL)) {
        pthread_detach(thread);
        pool.workers++;
    }
    return pool.workers != 0;
}

static void work_free(napi_env env, async_work *w) {
    module_let_go(env, w->resource);
    free(w);
}

static void run_completion(napi_env env, loop_task *task, bool closing) {
    (void)closing;
    async_work *w = (async_work *)((char *)task - offsetof(async_work, task)), done = *w;
    w->is_outstanding = false;
    done.ledger->awaited--;
    loop_unref(done.loop);
    if (done.complete != NULL) {
        call frame;
        module_code_begin(env, &frame, done.module);
        done.complete(env, done.forks == pool.forks ? done.status : napi_cancelled, done.data);
        host_code_end(env, &frame);
    }
    if (done.is_deleted) work_free(env, w);
}

async_work *work_new(napi_env env, value resource, napi_async_execute_callback execute,
                     napi_async_complete_callback complete, void *data) {
    module_ledger *ledger = ledger_for_work(env);
    if (ledger == NULL) return NULL;
    async_work *w = malloc(sizeof *w);
    reference *held;
    if (w == NULL || !module_hold(env, resource, &held)) {
        free(w);
        env_out_of_memory(env);
        return NULL;
    }
    *w = (async_work){.task.run = run_completion,
                      .resource = held,
                      .loop = loop_of(env),
                      .ledger = ledger,
                      .module = running_module(env),
                      .execute = execute,
                      .complete = complete,
                      .data = data};
    ledger->async_works++;
    return w;
}

void work_delete(napi_env env, async_work *w) {
    if (w->is_deleted) return;
    w->ledger->async_works--;
    w->is_deleted = true;
    if (!w->is_outstanding) work_free(env, w);
}

bool work_belongs_to(const async_work *w, napi_env env) { return w->ledger == ledger_if_any(env); }
bool work_is_outstanding(const async_work *w) { return w->is_outstanding || w->is_deleted; }

static bool join_lane(async_work *w, uintptr_t id) {
    lane *fresh = calloc(1, sizeof *fresh);
    if (fresh != NULL) fresh->id = id;
    lane **found = fresh != NULL ? (lane **)tsearch(fresh, &pool.lanes, compare_lanes) : NULL;
    w->lane = found != NULL ? *found : NULL;
    if (w->lane != fresh) {
        free(fresh);
        if (found != NULL) move(w, WORK_BEHIND, &w->lane->behind);
    }
    return found != NULL;
}

bool work_queue(napi_env env, async_work *w, napi_qos_t qos, uintptr_t lane_id) {
    if (ledger_for_work(env) == NULL) return false;
    lock_pool();
    w->env = env;
    w->forks = pool.forks;
    w->qos = SMALLER((unsigned)qos, napi_qos_user_initiated);
    w->lane = NULL;
    w->is_outstanding = provide_worker() && (lane_id == 0 || join_lane(w, lane_id));
    if (w->is_outstanding && w->stage == WORK_IDLE) make_ready(w);
    unlock_and_call_worker();
    if (!w->is_outstanding) return env_out_of_memory(env);
    w->ledger->awaited++;
    loop_ref(w->loop);
    return true;
}

bool work_cancel(async_work *w) {
    lock_pool();
    bool was_waiting = w->stage == WORK_BEHIND || w->stage == WORK_READY;
    if (was_waiting) finish(w, napi_cancelled);
    unlock_pool();
    return was_waiting;
}

static void cancel_all_in_child(void) {
    pool.forks++;
    pool.workers = pool.busy_workers = 0;
    pool.idle = (idle_workers){.has_work = PTHREAD_COND_INITIALIZER};
    for (async_work *w; (w = ring_first(&pool.running)) != NULL;) finish(w, napi_cancelled);
    while (pool.ready_count != 0) finish(most_urgent(), napi_cancelled);
    unlock_pool();
}

/* Running threads take the lock, so a fork must stop the world first. Handlers prepare in reverse.
 */
__attribute__((constructor(101))) static void prepare_for_forks(void) {
    pthread_atfork(lock_pool, unlock_pool, cancel_all_in_child);
}
