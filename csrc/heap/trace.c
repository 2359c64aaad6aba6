#include "heap/trace.h"

#include <stdlib.h>
#include <string.h>

#include "heap/os.h"

enum { MAX_HELPERS = 7, GIFT_JOBS = 256 };

const cell_descriptor *cell_descriptors[CELL_KINDS];

/* Busy markers give jobs to idle ones here. Marking ends when nobody is busy and nothing is left.
 */
static struct {
    pthread_mutex_t lock;
    trace_job gift[GIFT_JOBS];
    size_t gift_count;
    unsigned busy;
    bool overflowed;
    _Atomic bool wanted; /* a marker is idle and there is no gift */
    pthread_t helpers[MAX_HELPERS];
    unsigned helper_count;
} crew = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool tracer_grow(tracer *t) {
    size_t used = t->jobs != NULL ? (size_t)(t->top - t->jobs) : 0,
           capacity = LARGER(2 * used, 1024);
    trace_job *jobs = t->overflowed ? NULL : realloc(t->jobs, capacity * sizeof *jobs);
    t->overflowed = jobs == NULL;
    if (jobs == NULL) return false;
    t->jobs = jobs;
    t->top = jobs + used;
    t->end = jobs + capacity;
    return true;
}

/* The oldest jobs lead to the most work, so those are the ones given away. */
static NOINLINE void give_work(tracer *t) {
    size_t queued = (size_t)(t->top - t->jobs), count = SMALLER(queued / 2, GIFT_JOBS);
    pthread_mutex_lock(&crew.lock);
    if (crew.gift_count == 0) {
        memcpy(crew.gift, t->jobs, count * sizeof *t->jobs);
        t->top -= count;
        memcpy(t->jobs, t->top, count * sizeof *t->jobs);
        crew.gift_count = count;
    }
    STORE_RELAXED(&crew.wanted, false);
    pthread_mutex_unlock(&crew.lock);
}

static void drain(tracer *t) {
    while (t->top != t->jobs || t->served != t->arrived) {
        if (t->top == t->jobs) {
            trace_longest_waiting(t);
            continue;
        }
        trace_job job = *--t->top;
        if (job.count == 0) {
            const cell_descriptor *descriptor = cell_descriptors[cell_kind(job.at)];
            t->from = job.at;
            if (descriptor->trace != NULL) descriptor->trace(job.at, t);
        } else {
            for (; job.count > TRACE_BATCH; job.count /= 2)
                tracer_push(t, (const slot *)job.at + job.count / 2, job.count - job.count / 2);
            trace_slots(t, job.at, job.count);
        }
        if (UNLIKELY(LOAD_RELAXED(&crew.wanted)) && t->top - t->jobs > 3) give_work(t);
    }
}

/* Waits until this marker has jobs again, or until marking has ended. */
static bool take_work(tracer *t, bool was_busy) {
    for (unsigned round = 0;; round++) {
        pthread_mutex_lock(&crew.lock);
        if (was_busy && round == 0) crew.busy--;
        size_t count = crew.gift_count;
        for (size_t i = 0; i < count; i++) tracer_push(t, crew.gift[i].at, crew.gift[i].count);
        crew.gift_count = 0;
        crew.busy += count != 0;
        crew.overflowed |= t->overflowed;
        bool ended = crew.busy == 0;
        if (count == 0) STORE_RELAXED(&crew.wanted, !ended);
        pthread_mutex_unlock(&crew.lock);
        if (count != 0 || ended) return !ended;
        for (unsigned spins = 0; spins < 32; spins++) os_spin_hint();
        os_back_off(round);
    }
}

static void *help_marking(void *unused) {
    tracer t = {0};
    for (bool busy = false; take_work(&t, busy); busy = true) drain(&t);
    free(t.jobs);
    return unused;
}

bool tracer_finish(tracer *t, unsigned helpers) {
    crew.busy = 1;
    crew.overflowed = false;
    /* Threads that last one marking leave nothing behind for fork or exit to trip over. */
    while (crew.helper_count < SMALLER(helpers, MAX_HELPERS) &&
           os_start_thread(&crew.helpers[crew.helper_count], help_marking, NULL))
        crew.helper_count++;
    do {
        drain(t);
    } while (take_work(t, true));
    free(t->jobs);
    pthread_mutex_lock(&crew.lock);
    bool complete = !crew.overflowed;
    pthread_mutex_unlock(&crew.lock);
    return complete;
}

void tracer_join_helpers(void) {
    while (crew.helper_count > 0) pthread_join(crew.helpers[--crew.helper_count], NULL);
}
