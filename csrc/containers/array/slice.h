/* The parts of an array that a list operation works on. */
#pragma once

#include "heap/base.h"

/* As Python's: the ends are cut to the array. The step is not 0. */
typedef struct {
    int64_t start;
    int64_t stop;
    int64_t step;
} ark_slice;

typedef enum { ark_search_first, ark_search_count, ark_search_remove } ark_search_goal;

typedef struct {
    ark_search_goal goal;
    int64_t start, stop;
    const void *context; /* for the matcher */
} list_query;
