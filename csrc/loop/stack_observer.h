/* How an interpreter that keeps state per thread lives with continuations. */
#pragma once

#include "heap/base.h"

typedef struct {
    /* Identifies its innermost frame on this thread, or gives NULL. A newer one pins. */
    const void *(*innermost_frame)(void);
    /* Hears that this thread is moving to a continuation's stack, or with NULL to its own. */
    void (*on_stack_change)(void *low, size_t size);
} ark_stack_observer;
