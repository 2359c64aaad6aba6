/*
 * The collector: precise, non-moving and concurrent. This is what the other layers see of it.
 *
 * - A cycle keeps what was reachable from a root or a client's roots when it began, and what has
 *   been allocated since. heap/cycle.h has its phases, heap/pacer.h says when it runs, and
 *   heap/keeper.h is its thread.
 * - It runs no user code.
 */
#pragma once

#include "ark/gc.h"
#include "heap/chores.h"
#include "heap/marking.h"

/* A part of the runtime that refers to cells from outside the heap. Each member may be NULL. */
typedef struct heap_client {
    /* These three run in pauses, so they leave large tables to chores (heap/chores.h). */
    void (*trace_roots)(tracer *t);
    /* Marks are final: forget the cells that have none. */
    void (*begin_clearing)(void);
    /* The dead are about to be swept. Gives the native bytes that the survivors hold. */
    size_t (*end_clearing)(void);
    /* Runs once the world has resumed after that, still under its lock. */
    void (*after_clearing)(void);
    /* May delay a thread that allocates, once a cycle. It runs under no lock. */
    void (*hold_back)(void);
    struct heap_client *next;
} heap_client;

/* From an AT_LOAD function. */
void heap_add_client(heap_client *client);

/* ---- The caller of these is not running ---- */

/*
 * Frees all that is dead now, and gives back all spare memory beyond the smallest allowance. `m`
 * does the work, while the others run on.
 */
void heap_collect(mutator *m);
/* Works for about so long, on a cycle that has begun or is near. True if nothing is left to do. */
bool heap_step(mutator *m, uint64_t budget_ns);
/*
 * Collects in one pause and reports every reference, as `tracer.on_edge`. False if that ran out of
 * memory.
 */
bool heap_walk(tracer *t, void (*before_resuming)(void *context));
/* Collects, and says which rule a reachable cell breaks. NULL if none does. */
const char *heap_verify(void);

/* Between the two, the collector does nothing unasked. They nest; the second fails if unmatched. */
void heap_suspend(void);
bool heap_resume(void);

/* ---- The caller of these is running ---- */

/* The bytes that it may still allocate. */
size_t heap_room(const mutator *m);
void heap_count_allocation(mutator *m, size_t bytes);
/* For memory outside the heap that a collection may free. It does not count toward the limit. */
void heap_count_native(mutator *m, size_t bytes);
/* The mutator's next safepoint is a heap_collect. */
void heap_ask_for_collection(mutator *m);
ark_gc_stats heap_get_stats(void);

/* ---- Settings ---- */

void heap_set_limit(size_t bytes);
void heap_set_growth(double factor);
/* Or ARK_GC_AUTO_THREADS. */
void heap_set_threads(int count);
ark_gc_stalls heap_get_stalls(bool reset);

typedef enum {
    STRESS_NONE,
    STRESS_COLLECTING, /* a whole collection, verified, after each allocation */
    STRESS_MARKING,    /* marking never rests, advances after each allocation, and is checked */
} stress_mode;

extern _Atomic uint8_t heap_stress;
INLINE bool heap_is_stressed(void) { return LOAD_RELAXED(&heap_stress) != STRESS_NONE; }
