#include "heap/marking.h"

#include <stdlib.h>
#include <string.h>

#include "heap/os.h"

enum {
    PACKET_JOBS = TRACER_JOBS / 4 - 1,
    MOST_IDLE_PACKETS = 64,
    MOST_SLOTS_HELD = 4096, /* a marker that is descheduled should hold up little */
    MOST_FETCHING = 16,
    FEWEST_SLOTS_TO_SORT = 1 << 16,
    MARK_POSTPONED = 64,  /* marked, and to be traced when its page's turn comes */
    JOB_PAGE = JOB_SORTS, /* trace those of its cells */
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
    _Atomic(chunk *) postponed; /* those that have such cells, linked through their `backlog` */
    packet *idle;
    unsigned idle_count;
    _Atomic size_t packets; /* from `top` down */
    _Atomic unsigned markers;
    _Atomic bool overflowed;
    _Atomic size_t work;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* It lies in the last of a chunk's unused marks. */
typedef struct {
    _Atomic bool is_listed;
    chunk *next;
} backlog;

static backlog *backlog_of(const void *c) {
    return (backlog *)&chunk_of(c)->marks[sizeof(chunk) / GRANULE] - 1;
}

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
    STORE_RELAXED(&pool.packets, LOAD_RELAXED(&pool.packets) + 1);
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
        STORE_RELAXED(&pool.packets, LOAD_RELAXED(&pool.packets) - 1);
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

/* The tracer has no jobs. It gets one for each page of a chunk. */
static bool take_postponed(tracer *t) {
    if (LOAD_RELAXED(&pool.postponed) == NULL) return false;
    os_lock_briefly(&pool.lock);
    chunk *c = LOAD_RELAXED(&pool.postponed);
    if (c != NULL) STORE_RELAXED(&pool.postponed, backlog_of(c)->next);
    pthread_mutex_unlock(&pool.lock);
    if (c == NULL) return false;
    /* Whoever postpones a cell and finds the chunk listed has done so before this. */
    (void)atomic_exchange(&backlog_of(c)->is_listed, false);
    FENCE(memory_order_seq_cst);
    for (char *at = (char *)c + CHUNK_BYTES - PAGE_BYTES; at >= (char *)(c + 1); at -= PAGE_BYTES)
        tracer_push(t, at, JOB_PAGE, 0);
    return true;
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
    return atomic_load(&pool.markers) == 0 && LOAD_ACQUIRE(&pool.top) == NULL &&
           LOAD_RELAXED(&pool.postponed) == NULL;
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

static void list_chunk_of(const void *c) {
    backlog *its = backlog_of(c);
    /* ThreadSanitizer has no fences, so there the exchange does the ordering. */
    if ((!UNDER_TSAN && LOAD_RELAXED(&its->is_listed)) || atomic_exchange(&its->is_listed, true))
        return;
    os_lock_briefly(&pool.lock);
    its->next = LOAD_RELAXED(&pool.postponed);
    STORE_RELAXED(&pool.postponed, chunk_of(c));
    pthread_mutex_unlock(&pool.lock);
}

/* A fence and list_chunk_of must follow. */
INLINE void postpone(const tracer *t, mark *place) {
    STORE_RELEASE(place, LOAD_RELAXED(place) | t->colour | MARK_POSTPONED);
}

/*
 * The cells of a huge container lie all over the heap, and so do the cells that they hold. This
 * only marks them, so that they are later traced in the order of their addresses.
 */
static void postpone_slots(tracer *t, const slot *slots, size_t count) {
    const void *cells[TRACE_BATCH];
    size_t found = 0, postponed = 0;
    for (size_t i = 0; i < count; i++) {
        value v = slot_load(&slots[i]);
        if (!value_is_cell(v)) continue;
        __builtin_prefetch(cell_mark(value_cell(v)), 1);
        cells[found++] = value_cell(v);
    }
    for (size_t i = 0; i < found; i++) {
        mark *place = cell_mark(cells[i]);
        uint8_t seen = LOAD_RELAXED(place);
        if ((seen & t->colour) || !(seen & MARK_SPAN) || cell_is_large(cells[i])) {
            tracer_mark(t, cells[i]);
            continue;
        }
        postpone(t, place);
        cells[postponed++] = cells[i];
    }
    FENCE(memory_order_seq_cst);
    for (size_t i = 0; i < postponed; i++) list_chunk_of(cells[i]);
    t->work += count;
}

static bool can_be_postponed(const trace_job *job) {
    return (job->at & JOB_SORTS) == JOB_CELL && !cell_is_large((const void *)job->at);
}

void marker_postpone_excess(marker *k) {
    tracer *t = k->t;
    if (LOAD_RELAXED(&pool.packets) < MOST_IDLE_PACKETS / 2) return;
    trace_job *end = t->top;
    for (const trace_job *job = t->jobs; job < end; job++)
        if (can_be_postponed(job)) postpone(t, cell_mark((const void *)job->at));
    FENCE(memory_order_seq_cst);
    t->top = t->jobs;
    for (const trace_job *job = t->jobs; job < end; job++) {
        if (can_be_postponed(job)) {
            list_chunk_of((const void *)job->at);
        } else {
            *t->top++ = *job;
        }
    }
}

static void queue_postponed_cells(tracer *t, const char *start) {
    mark *marks = cell_mark(start);
    t->work += PAGE_BYTES / GRANULE / 128;
    for (size_t end = PAGE_BYTES / GRANULE; end > 0; end -= 8) {
        uint64_t group = word_load(&marks[end - 8]);
        for (group &= UINT64_C(0x0101010101010101) * MARK_POSTPONED; group != 0;
             group &= group - 1) {
            size_t at = end - 8 + (size_t)__builtin_ctzll(group) / 8;
            uint8_t seen = LOAD_ACQUIRE(&marks[at]);
            if (!(seen & MARK_POSTPONED)) continue;
            STORE_RELAXED(&marks[at], seen & ~MARK_POSTPONED);
            tracer_push(t, start + at * GRANULE, JOB_CELL, (seen & MARK_SPAN) >> MARK_SPAN_SHIFT);
        }
    }
}

static NOINLINE void do_wide_job(tracer *t, trace_job job) {
    const void *at = (const void *)(job.at & ~(uintptr_t)JOB_SORTS);
    if ((job.at & JOB_SORTS) == JOB_PAGE) {
        queue_postponed_cells(t, at);
        return;
    }
    if (job.at & JOB_REST) {
        t->position = job.count;
        trace_contents(t, at);
        t->position = 0;
        return;
    }
    const slot *slots = at;
    if (job.count > FEWEST_SLOTS_TO_SORT) {
        enum { AT_ONCE = 4 * TRACE_BATCH };
        pool_add(&(trace_job){(uintptr_t)(slots + AT_ONCE) + JOB_SLOTS, job.count - AT_ONCE}, 1);
        for (size_t i = 0; i < AT_ONCE; i += TRACE_BATCH) postpone_slots(t, slots + i, TRACE_BATCH);
        return;
    }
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
        } else if (!pool_take(t) && !take_postponed(t)) {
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
