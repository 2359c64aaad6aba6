/*
 * Marking: the cells that are marked and not yet traced, and the loop that traces them.
 *
 * - It keeps all that was reachable when it began. A reference that is overwritten meanwhile is
 *   shaded, which marks and queues its cell, and so is one that a weak holder gives out.
 * - Whoever marks is a running mutator, or has stopped the world, and hands its jobs back to one
 *   pool before it leaves. So in a pause, marking is done exactly when that pool and the barriers'
 *   logs are empty.
 */
#pragma once

#include "heap/mutator.h"
#include "heap/trace.h"

/* The rest of this file is for running mutators, and for holders of the world's lock. */

/* Only while marking. The values need not be cells. */
void marking_shade(const value *values, size_t count) ARK_PRIVATE(marking_shade);

/* Call it when a root that is traced outside the opening pause gives up its value. */
INLINE void heap_shade(value v) {
    if (heap_is_marking()) marking_shade(&v, 1);
}

bool weak_revive_slowly(const void *c) ARK_PRIVATE(weak_revive_slowly);
/* Call it before using a cell that a weak holder gave. False if it has died, and so is not there.
 */
INLINE bool weak_revive(const void *c) { return !heap_marks_new_cells() || weak_revive_slowly(c); }

/* ---- For the collector ---- */

/* A tracer with room for its jobs. */
typedef struct {
    tracer *t;
    trace_job room[TRACER_JOBS];
} marker;

void marker_open(marker *k, tracer *t, uint8_t colour);
/* Hands back its jobs, and counts its work. */
void marker_close(marker *k);

/* When to stop working. Some work is always done. */
typedef struct {
    const mutator *worker; /* stop if it is asked to; NULL in a pause */
    uint64_t deadline_ns;
    size_t batch;      /* the work between two looks at those */
    bool is_asked_for; /* by the host, so it goes on while the collector is suspended */
} work_limit;

#define WORK_BATCH 256
#define NO_WORK_LIMIT ((work_limit){.deadline_ns = UINT64_MAX, .batch = SIZE_MAX})

bool work_must_end(const work_limit *limit);
/*
 * For one that is shown roots without end. Once the pool is well filled, this notes its cells in
 * their marks instead, which takes no memory.
 */
void marker_postpone_excess(marker *k);
/* Traces its own jobs and the pool's. True if it ran out of them. */
bool marker_drain(marker *k, const work_limit *limit);

/* In a pause. */
void marking_begin(void);
/* Nothing is queued and nobody holds a job. Outside a pause that is only a hint. */
bool marking_has_run_dry(void);
/* Whether jobs were lost for lack of memory, so that the marks cannot be trusted. */
bool marking_has_overflowed(void);
size_t marking_work_done(void);
