/*
 * Mutators and safepoints. A mutator is what one thread at a time needs to work in the heap.
 *
 * - Cells are allocated, and references in them stored, only while "running": between mutator_enter
 *   and mutator_leave. Outside, a rooted cell may still be read, and its raw bytes written.
 * - A cycle of the collector begins only when all are at a safepoint: entering, resuming or
 * polling. ALLOCATION IS NONE, so a bare value is safe until the next safepoint. To hold it longer,
 * root it.
 * - A mutator leaves before any callback or wait, and never reaches a safepoint under an internal
 *   lock. So a lock that is taken only while running is free in every pause, and after a fork.
 */
#pragma once

#include "heap/space.h"

typedef enum {
    MUTATOR_OUTSIDE,
    MUTATOR_FRESH,     /* the call can still be started over, after a collection */
    MUTATOR_RETRYING,  /* it has been */
    MUTATOR_COMMITTED, /* it has had effects that must not be repeated */
} mutator_state;

enum {
    ATTENTION_STOP = 1,
    ATTENTION_PACE = 2,  /* it has allocated, and the collector could use its help */
    ATTENTION_FENCE = 4, /* the collector cannot fence this thread, so it fences itself */
    ATTENTION_DEAD = 8,
    ATTENTION_COLLECT = 16,  /* it has met the heap's limit */
    ATTENTION_LATE = 32,     /* a pause has given up waiting for it */
    ATTENTION_REPORT = 64,   /* the keeper wants to know when it next runs */
    ATTENTION_WATCHED = 128, /* see heap/solo.h */
};

enum { BARRIER_LOG_SIZE = 64 };

/* Bumps through one run of free cells after another. `end` falls short to force the slow path. */
typedef struct {
    char *cursor;
    char *end;
    char *run_end;
    page *page;
    /* The page's cells are looked at a window at a time. These two count cells. */
    uint32_t window, next_window;
    uint64_t free_in_window; /* a bit for each that is in no run yet */
} allocator;

typedef struct mutator {
    _Atomic uint8_t state;
    _Atomic uint8_t attention;
    bool has_barrier;   /* see heap/barrier.h */
    bool refused;       /* an allocation failed, and a collection might help */
    bool only_collects; /* it is one of the collector's own threads */
    bool is_alone;      /* this and the next: see heap/solo.h */
    uint32_t solo_countdown;
    slot *next_root;
    slot *roots_end;
    struct root_block *root_block;
    size_t roots_skipped;
    bool failed_on_request; /* the countdown has just run out, so no collection would help */
    size_t fail_countdown;
    struct mutator *next;
    struct mutator **link;
    allocator allocators[PAGE_CLASSES];
    bool has_pages; /* in those */
    /* May be NULL. Empties its caches of bare values, when it first runs in a later epoch. */
    void (*forget_cells)(struct mutator *self);
    uint64_t epoch;
    /* Bytes allocated since the last cycle began, and those of them that went past the limit. */
    size_t allocated, overdrawn;
    size_t unpaced; /* bytes, native ones too, since the pacer last looked at it */
    survivors born_marked;
    uint64_t held_back_at;
    size_t logged;
    value log[BARRIER_LOG_SIZE]; /* references that it has overwritten, and not yet shaded */
} mutator;

/* Entering it always fails. */
extern mutator dead_mutator;

/* Both are called while not running, the first on zeroed memory. */
void mutator_register(mutator *m);
void mutator_unregister(mutator *m);

bool mutator_attend(mutator *m) ARK_PRIVATE(mutator_attend);

INLINE bool mutator_is_running(const mutator *m) {
    return LOAD_RELAXED(&m->state) != MUTATOR_OUTSIDE;
}

/* It runs from here on. False if it is wanted: it must then attend or leave, and do no more. */
INLINE bool mutator_start(mutator *m, mutator_state state) {
    STORE_RELAXED(&m->state, state);
    atomic_signal_fence(memory_order_seq_cst); /* world_stop makes this a real fence */
    return LIKELY(LOAD_ACQUIRE(&m->attention) == 0);
}

INLINE bool mutator_enter_as(mutator *m, mutator_state state) {
    return mutator_start(m, state) || mutator_attend(m);
}

INLINE bool mutator_enter(mutator *m) { return mutator_enter_as(m, MUTATOR_FRESH); }
INLINE void mutator_leave(mutator *m) { STORE_RELEASE(&m->state, MUTATOR_OUTSIDE); }
/* Enters again after a callback or a wait. */
INLINE void mutator_resume(mutator *m) { (void)mutator_enter_as(m, MUTATOR_COMMITTED); }
/* A safepoint for long loops. */
INLINE void mutator_poll(mutator *m) {
    ASSERT_SLOW(mutator_is_running(m), "only a running mutator polls");
    if (UNLIKELY(LOAD_ACQUIRE(&m->attention) != 0)) (void)mutator_attend(m);
}
/* Says that the current call must not be started over if it runs out of memory from here on. */
INLINE void mutator_commit(mutator *m) {
    ASSERT_SLOW(mutator_is_running(m), "committing is no way to enter");
    STORE_RELAXED(&m->state, MUTATOR_COMMITTED);
}

/* Enters to do the collector's own work, so it heeds nothing but a pause. */
void mutator_enter_to_collect(mutator *m);

/* A safepoint that returns once every other running mutator has reached one too. */
void mutator_await_others(mutator *m);

/* The caller is not running. The lock keeps others from stopping the world; a stop needs it. */
void world_lock(void);
void world_unlock(void);
/* A running mutator may try for the lock, if it waits for nothing while it has it. */
bool world_try_lock(void);
/*
 * Each returns once no mutator runs. The first lets the others go on while it waits for one that is
 * in a long operation. The second is for a pause that will be long anyway.
 */
void world_stop(void);
void world_stop_at_once(void);
/* This one gives up instead of waiting, and leaves ATTENTION_LATE on those that were slow. */
bool world_try_stop(void);
/* How often that has given up since the world last stopped. */
unsigned world_failed_stops(void);
/* Gives the length of the pause. */
uint64_t world_resume(void);
/* With the world stopped. It also holds for mutators that register later. */
void world_set_barrier(bool on);
/* Under the lock. Each mutator tells the keeper when it next runs. */
void world_ask_for_reports(void);
/* All mutators, under the lock. */
mutator *world_mutators(void);
