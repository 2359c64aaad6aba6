/*
 * Chores: the collector's work on tables outside the heap that are too large for a pause.
 *
 * - A client adds one in the pause that begins marking, to trace roots, or in the one that begins
 *   clearing, to forget the dead. That phase does not end before the chore has.
 * - Its steps are brief and run one at a time, on any running mutator, while the table is in use.
 * - Before the table is freed, or changes in a way that steps cannot bear, its owner finishes it.
 */
#pragma once

#include "heap/trace.h"

typedef struct chore {
    /* False once nothing is left. While clearing, it has no use for the tracer. */
    bool (*step)(struct chore *self, tracer *t);
    size_t position; /* the step's own */
    struct chore *next, **link;
    _Atomic bool is_pending;
} chore;

/* How many entries of a table make a step. */
enum { CHORE_STEP = TRACE_BATCH };

/* The struct that has the chore as its `member`. */
#define CHORE_OWNER(type, member, c) ((type *)((char *)(c) - offsetof(type, member)))

/* In a pause. With a tracer that has `on_edge`, the chore is done at once; `t` may be NULL. */
void chore_add(chore *c, bool (*step)(chore *self, tracer *t), size_t position, tracer *t);

/*
 * For the owner, while running. If this gives true, the collector takes no step until the owner has
 * called chore_work, with no safepoint in between. False means that the chore is finished.
 */
bool chore_withdraw(chore *c);
/* Takes steps while the position is `floor` or more, and hands back the rest. False if none is. */
bool chore_work(chore *c, size_t floor);
/* The same with no step. */
void chore_hand_back(chore *c);

void chore_finish_slowly(chore *c) ARK_PRIVATE(chore_finish_slowly);
/* For a running mutator, or the holder of the world's lock. A zeroed chore counts as finished. */
INLINE void chore_finish(chore *c) {
    if (UNLIKELY(LOAD_ACQUIRE(&c->is_pending))) chore_finish_slowly(c);
}

/* For a step that goes down from `position`: where its entries start. They end at `*end`. */
INLINE size_t chore_take_entries(chore *c, size_t *end) {
    *end = c->position;
    return c->position -= SMALLER(c->position, CHORE_STEP);
}

/* For the collector. It takes one step, unless there is none or another thread is at it. */
bool chores_step(tracer *t);
bool chores_are_done(void);
