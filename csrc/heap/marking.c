#include "heap/marking.h"

#include <stdlib.h>
#include <string.h>

#include "heap/os.h"

enum {
    PACKET_JOBS = TRACER_JOBS / 4 - 1,
    MOST_IDLE_PACKETS = 64,
    MOST_SLOTS_HELD = 4096, /* a marker that is descheduled should hold up little */
    MOST_FETCHING = 16,
};

const cell_descriptor *cell_descriptors[CELL_KINDS];

typedef struct packet {
    struct packet *below;
    size_t count;
    trace_job jobs[PACKET_JOBS];
} packet;

static struct {
    pthread_mutex_t lock;
    _Atomic(packet *) top;
    packet *idle;
    unsigned idle_count;
    _Atomic unsigned markers;
    _Atomic bool overflowed;
    _Atomic size_t work;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* ---- The pool ---- */

static packet *packet_with_room(void) {
    packet *top = LOAD_RELAXED(&pool.top), *fresh = pool.idle;
    if (top != NULL && top->count < PACKET_JOBS) return top;
    if (fresh != NULL) {
        pool.idle = fresh->below;
        pool.idle_count--;
    } else if ((fresh = malloc(sizeof *fresh)) == NULL) {
        return NULL;
    }
    fresh->below = top;
    fresh->count = 0;
    STORE_RELEASE(&pool.top, fresh);
    return fresh;
}

static void pool_add(const trace_job *jobs, size_t count) {
    if (count == 0) return;
    os_lock_briefly(&pool.lock);
    for (packet *p; count > 0 && (p = packet_with_room()) != NULL;) {
        size_t moved = SMALLER(count, PACKET_JOBS - p->count);
        memcpy(p->jobs + p->count, jobs, moved * sizeof *jobs);
        p->count += moved;
        jobs += moved;
        count -= moved;
    }
    if (count > 0) STORE_RELAXED(&pool.overflowed, true);
    pthread_mutex_unlock(&pool.lock);
}

/* The tracer has no jobs. */
static bool pool_take(tracer *t) {
    if (LOAD_RELAXED(&pool.top) == NULL) return false;
    os_lock_briefly(&pool.lock);
    packet *p = LOAD_RELAXED(&pool.top), *unwanted = NULL;
    if (p != NULL) {
        memcpy(t->jobs, p->jobs, p->count * sizeof *p->jobs);
        t->top = t->jobs + p->count;
        STORE_RELEASE(&pool.top, p->below);
        if (pool.idle_count == MOST_IDLE_PACKETS) {
            unwanted = p;
        } else {
            p->below = pool.idle;
            pool.idle = p;
            pool.idle_count++;
        }
    }
    pthread_mutex_unlock(&pool.lock);
    free(unwanted);
    return t->top != t->jobs;
}

/* The oldest jobs lead to the most work, so those are the ones given away. */
void tracer_share(tracer *t) {
    size_t count = (size_t)(t->top - t->jobs), given = count / 2;
    pool_add(t->jobs, given);
    memmove(t->jobs, t->jobs + given, (count - given) * sizeof *t->jobs);
    t->top -= given;
}

void marking_begin(void) {
    STORE_RELAXED(&pool.overflowed, false);
    STORE_RELAXED(&pool.work, 0);
}

bool marking_has_run_dry(void) {
    return atomic_load(&pool.markers) == 0 && LOAD_ACQUIRE(&pool.top) == NULL;
}

bool marking_has_overflowed(void) { return LOAD_RELAXED(&pool.overflowed); }
size_t marking_work_done(void) { return LOAD_RELAXED(&pool.work); }

/* ---- Markers ---- */

static void count_work(tracer *t) {
    atomic_fetch_add_explicit(&pool.work, t->work, memory_order_relaxed);
    t->work = 0;
}

void marker_open(marker *k, tracer *t, uint8_t colour) {
    k->t = t;
    t->top = t->jobs = k->room;
    t->end = k->room + TRACER_JOBS;
    t->colour = colour;
    atomic_fetch_add(&pool.markers, 1);
}

void marker_close(marker *k) {
    tracer *t = k->t;
    while (t->served != t->arrived) trace_longest_waiting(t);
    pool_add(t->jobs, (size_t)(t->top - t->jobs));
    t->top = t->end = t->jobs = NULL;
    count_work(t);
    atomic_fetch_sub(&pool.markers, 1);
}

bool work_must_end(const work_limit *limit) {
    return (limit->worker != NULL && (LOAD_RELAXED(&limit->worker->attention) & ATTENTION_STOP)) ||
           os_now_ns() >= limit->deadline_ns;
}

INLINE void trace_contents(tracer *t, const cell *c) {
    void (*trace)(const void *, tracer *) = cell_descriptors[cell_kind(c)]->trace;
    t->from = c;
    t->work++;
    if (LIKELY(trace != NULL)) trace(c, t);
}

static NOINLINE void do_wide_job(tracer *t, trace_job job) {
    const void *at = (const void *)(job.at & ~(uintptr_t)JOB_SORTS);
    if (job.at & JOB_REST) {
        t->position = job.count;
        trace_contents(t, at);
        t->position = 0;
        return;
    }
    const slot *slots = at;
    if (job.count > MOST_SLOTS_HELD) {
        pool_add(&(trace_job){(uintptr_t)(slots + MOST_SLOTS_HELD) + JOB_SLOTS,
                              job.count - MOST_SLOTS_HELD},
                 1);
        job.count = MOST_SLOTS_HELD;
    }
    if (job.count > TRACE_BATCH)
        tracer_push(t, slots + TRACE_BATCH, JOB_SLOTS, job.count - TRACE_BATCH);
    trace_slots(t, slots, SMALLER(job.count, TRACE_BATCH));
}

/*
 * A cell waits twice: in the tracer's ring while its mark is fetched, and in this one while the
 * cell is. Both its ends are fetched, since most sizes of cell often straddle two cache lines.
 */
bool marker_drain(marker *k, const work_limit *limit) {
    tracer *t = k->t;
    const cell *fetching[MOST_FETCHING];
    size_t asked = 0, traced = 0;
    for (;;) {
        if (t->top != t->jobs && asked - traced < MOST_FETCHING) {
            trace_job job = *--t->top;
            if (LIKELY((job.at & JOB_SORTS) == JOB_CELL)) {
                __builtin_prefetch((const void *)job.at);
                __builtin_prefetch((const void *)(job.at + job.count * GRANULE - 1));
                fetching[asked++ % MOST_FETCHING] = (const cell *)job.at;
                continue;
            }
            do_wide_job(t, job);
        } else if (t->top == t->jobs && t->served != t->arrived) {
            trace_longest_waiting(t);
            continue;
        } else if (asked != traced) {
            trace_contents(t, fetching[traced++ % MOST_FETCHING]);
        } else if (!pool_take(t)) {
            return true;
        }
        if (LIKELY(t->work < limit->batch)) continue;
        count_work(t);
        if (work_must_end(limit)) break;
        if (LOAD_RELAXED(&pool.top) == NULL && t->top - t->jobs > 1) tracer_share(t);
    }
    while (traced != asked) tracer_push(t, fetching[traced++ % MOST_FETCHING], JOB_CELL, 1);
    return false;
}

/* ---- Shading ---- */

void marking_shade(const value *values, size_t count) {
    ASSERT_SLOW(heap_is_marking() || count == 0, "only marking shades");
    trace_job jobs[BARRIER_LOG_SIZE];
    size_t queued = 0;
    ASSERT(count <= COUNT_OF(jobs), "no more is shaded at once than a log holds");
    for (size_t i = 0; i < count; i++) {
        if (!value_is_cell(values[i]) || cell_is_marked(value_cell(values[i]))) continue;
        mark *place = cell_mark(value_cell(values[i]));
        size_t span = (LOAD_RELAXED(place) & MARK_SPAN) >> MARK_SPAN_SHIFT;
        mark_add(place, heap_clock.colour);
        if (span != 0) jobs[queued++] = (trace_job){values[i] + JOB_CELL, span};
    }
    pool_add(jobs, queued);
}

bool weak_revive_slowly(const void *c) {
    if (cell_is_marked(c)) return true;
    heap_shade(cell_value(c));
    return heap_is_marking();
}
