/*
 * One cycle of the collector, from phase to phase (heap/marks.h).
 *
 * - Three brief pauses begin marking, end it, and end clearing. In a small heap one does for all.
 * - All other work is done in steps, by any number of running mutators at once. So a pause never
 *   finds a step half done, and neither does a fork.
 */
#pragma once

#include "heap/collector.h"

typedef enum {
    CYCLE_ADVANCED,
    CYCLE_HELD_UP, /* other threads have all that is left to do, or will not stop just now */
} cycle_outcome;

/*
 * Moves the cycle on from `position`, which heap_clock had when the caller made up its mind. If
 * that is idle, a cycle begins. `m` is not running. Only a patient caller waits for a mutator that
 * is slow to stop.
 */
cycle_outcome cycle_advance(mutator *m, uint64_t position, work_limit limit, bool is_patient);

INLINE uint64_t cycle_position(void) { return LOAD_ACQUIRE(&heap_clock.position); }
INLINE bool position_is_idle(uint64_t position) { return position % PHASES == PHASE_IDLE; }

/*
 * Under the world's lock. The next cycle to begin will give back all the memory that it can. This
 * gives its epoch.
 */
uint64_t cycle_ask_for_thorough(void);
INLINE bool cycle_has_ended(uint64_t epoch, uint64_t position) {
    return position / PHASES > epoch || position == epoch * PHASES + PHASE_IDLE;
}

/* Works until the cycle of that epoch has ended. `m` is not running. */
void cycle_see_through(mutator *m, uint64_t epoch);

/* With the world stopped: ends the cycle that is under way, if any. */
void cycle_finish_stopped(void);
/* Then a whole one with this tracer. Gives false if it could not mark, and so kept everything. */
bool cycle_run_stopped(tracer *t, void (*when_marked)(void *context));
/* Resumes the world after either. */
void cycle_resume_world(void);

/* Shows all roots to the tracer, in a pause. */
void cycle_trace_roots(tracer *t);
/* The clients' hold_back. */
void cycle_hold_back(void);
/* Not running. Slow, so not for a mutator that only helps. */
void cycle_trim_malloc(void);
