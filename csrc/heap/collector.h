/*
 * The collector: precise, non-moving, and stopping the world to mark.
 *
 * - A cell survives exactly when it is reachable from a root or a client's roots.
 * - It runs no user code and takes no lock that a mutator could hold.
 * - The next collection is due before the heap has doubled, or the heap and native memory together
 *   have. So a large native size does not let the heap's garbage pile up.
 */
#pragma once

#include "ark/gc.h"
#include "heap/mutator.h"
#include "heap/trace.h"

/* A part of the runtime that refers to cells from outside the heap. Each member may be NULL. */
typedef struct heap_client {
    void (*trace_roots)(tracer *t);
    /* Forgets cells that are not marked. Gives the native bytes that the survivors hold. */
    size_t (*sweep_weak)(void);
    /* Runs once the world has resumed, still under its lock. */
    void (*after_pause)(void);
    /* May delay a thread whose allocation made a collection due. It runs under no lock. */
    void (*hold_back)(void);
    struct heap_client *next;
} heap_client;

/* From an AT_LOAD function. */
void heap_add_client(heap_client *client);

typedef enum {
    COLLECT_IF_DUE,
    COLLECT_NOW, /* also gives back all spare memory beyond the smallest allowance */
} collect_mode;

/* The caller of these three is not running. */
void heap_collect(collect_mode mode);
/* Collects and reports every reference, as `tracer.on_edge`. False if that ran out of memory. */
bool heap_walk(tracer *t, void (*before_resuming)(void *context));
/* Collects, and says which rule a reachable cell breaks. NULL if none does. */
const char *heap_verify(void);

/* The bytes that a running mutator may still allocate. */
size_t heap_room(const mutator *m);
void heap_count_allocation(mutator *m, size_t bytes);
/* For memory outside the heap that a collection may free. It does not count toward the limit. */
void heap_count_native(mutator *m, size_t bytes);
/* The running mutator's next safepoint collects, unless another thread has by then. */
void heap_ask_for_collection(mutator *m);
void heap_set_limit(size_t bytes);

extern _Atomic bool heap_stress;
INLINE bool heap_is_stressed(void) { return LOAD_RELAXED(&heap_stress); }

/* The caller of these two is running. */
ark_gc_stats heap_get_stats(void);
/* Changes with each collection, so a cache of bare values can tell that it is out of date. */
uint64_t heap_epoch(void);
