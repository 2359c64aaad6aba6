/*
 * Sleepers: holders of roots that do not change while they wait, such as suspended stacks. There
 * may be any number of them, so the opening pause does not look at them.
 *
 * - The collector traces each in steps. One that wakes before its turn is traced by its owner.
 * - A sleeper lies off the C stack, and its roots change only between waking and lying down.
 */
#pragma once

#include "heap/trace.h"

typedef struct sleeper {
    /* Traces a part of its roots, and gives how many parts there are. */
    size_t (*trace)(const struct sleeper *self, size_t part, tracer *t);
    size_t parts_traced;
    uint64_t traced_in; /* an epoch */
    struct sleeper *next, **link;
} sleeper;

/* These three are for its owner. The last two need a running mutator. A zeroed one is awake. */
INLINE bool sleeper_is_asleep(const sleeper *s) { return s->trace != NULL; }
void sleeper_lie_down(sleeper *s, size_t (*trace)(const sleeper *self, size_t part, tracer *t));
void sleeper_wake(sleeper *s);
