/* Changes a binary heap in one step, after comparisons that ran with no scope held. */
#pragma once

#include "binding/places.h"

/* A heap has fewer than 2^32 items, and a change reads two at each level, and both ends. */
enum { HEAP_LEVELS = 33, HEAP_MOST_READS = 2 * HEAP_LEVELS + 2 };

typedef struct {
    /* What the array held when the change was planned. */
    size_t length, read_count;
    struct {
        size_t index;
        ark_seen seen;
    } reads[HEAP_MOST_READS];
    /* Each place takes the item of the next, and the last takes the new one. */
    size_t path[HEAP_LEVELS], path_length;
    /* 1 adds a place first. -1 takes the last item as the new one, and drops its place. */
    int growth;
} ark_heap_change;

/* Does nothing unless the array is still as it was read. `item` is NULL if it shrinks. */
napi_status ark_root_heap_change(napi_env env, ark_root root, const ark_heap_change *change,
                                 const ark_datum *item, bool *changed)
    ARK_PRIVATE(ark_root_heap_change);
