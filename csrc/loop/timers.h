/* Deadlines in a binary heap. A timer knows its place, so it can be removed from the middle. */
#pragma once

#include "heap/os.h"

typedef struct {
    uint64_t deadline_ns;
    size_t place; /* from 1; 0 while it is not in a heap */
} timer;

typedef struct {
    timer **items; /* the first is unused */
    size_t count, capacity;
} timer_heap;

/* After this, one addition cannot fail. False if there is no memory. */
bool timers_reserve(timer_heap *heap);
void timers_add(timer_heap *heap, timer *t);
/* Does nothing if the timer is not in the heap. */
void timers_remove(timer_heap *heap, timer *t);

INLINE uint64_t timers_next_deadline(const timer_heap *heap) {
    return heap->count != 0 ? heap->items[1]->deadline_ns : OS_FOREVER;
}

/* A timeout of 0 gives the deadline 0, which has passed, without a look at the clock. */
INLINE uint64_t deadline_after(int64_t timeout_ns) {
    return timeout_ns < 0 ? OS_FOREVER : timeout_ns == 0 ? 0 : os_now_ns() + (uint64_t)timeout_ns;
}
INLINE bool deadline_has_passed(uint64_t deadline_ns) {
    return deadline_ns == 0 || (deadline_ns != OS_FOREVER && os_now_ns() >= deadline_ns);
}
