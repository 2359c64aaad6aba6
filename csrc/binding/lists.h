/* A SendableArray as a list. Each call is one read or write scope, and a failed one changes
 * nothing. A negative index counts from the end. */
#pragma once

#include "binding/datum.h"
#include "containers/array/slice.h"

/* A new array of the values. */
napi_status ark_root_array_create(napi_env env, size_t count, const ark_datum *values,
                                  ark_root *result) ARK_PRIVATE(ark_root_array_create);
/* Inserts before `index`, which is cut to the array. */
napi_status ark_root_array_insert(napi_env env, ark_root array, int64_t index, size_t count,
                                  const ark_datum *values) ARK_PRIVATE(ark_root_array_insert);

/*
 * Writes up to `count` elements from `first` on, and gives how many: it stops at one that it
 * declines. It runs inside the runtime, so it may neither call it nor block.
 */
typedef size_t (*ark_source)(void *context, size_t first, size_t count, ark_datum *results);

/* Appends `count` elements in one pass, or none if the source declines one. */
napi_status ark_root_array_extend(napi_env env, ark_root array, size_t count, ark_source source,
                                  void *context, bool *extended) ARK_PRIVATE(ark_root_array_extend);
/* Removes an element and gives it. Out of range, the result is absent. */
napi_status ark_root_array_take(napi_env env, ark_root array, int64_t index, ark_datum *result)
    ARK_PRIVATE(ark_root_array_take);
napi_status ark_root_array_slice(napi_env env, ark_root array, const ark_slice *slice,
                                 ark_root *result) ARK_PRIVATE(ark_root_array_slice);
/* Assigns the elements of the array `items` to a slice. NULL deletes the slice. */
napi_status ark_root_array_replace(napi_env env, ark_root array, const ark_slice *slice,
                                   ark_root items) ARK_PRIVATE(ark_root_array_replace);
napi_status ark_root_array_repeat(napi_env env, ark_root array, size_t times)
    ARK_PRIVATE(ark_root_array_repeat);
napi_status ark_root_array_reverse(napi_env env, ark_root array)
    ARK_PRIVATE(ark_root_array_reverse);

/* Gives 1 or 0, or -1 to end the search. It takes over the element's root or handle. */
typedef int (*ark_matcher)(void *context, const ark_datum *element);

typedef struct {
    ark_search_goal goal;
    int64_t start;
    int64_t stop;
    /*
     * NULL to ask the matcher about every element. Otherwise what is SameValueZero to this matches,
     * and other strings, nulls and unboxed numbers do not, without asking.
     */
    const ark_datum *wanted;
    ark_matcher matches;
    void *context;
} ark_search;

/* Gives the count, or the first index or -1. The matcher runs under the scope. */
napi_status ark_root_array_search(napi_env env, ark_root array, const ark_search *search,
                                  int64_t *result) ARK_PRIVATE(ark_root_array_search);

/* Tells whether to go on to the next pair. It may read both sides. */
typedef bool (*ark_judge)(void *context, size_t index);

typedef struct {
    /* The other side: an array, or if that is NULL, `count` elements from the source. */
    ark_root array;
    size_t count;
    ark_source source;
    /* Whether to look at no element if the lengths differ. */
    bool needs_equal_lengths;
    ark_judge judge;
    void *context;
} ark_comparison;

/*
 * Walks two sequences in step, and asks the judge about each pair but these: one object twice, and
 * primitives that are strictly equal. It runs under the read scopes. Gives the array's length less
 * that of the other side.
 */
napi_status ark_root_array_compare(napi_env env, ark_root array, const ark_comparison *comparison,
                                   int64_t *surplus) ARK_PRIVATE(ark_root_array_compare);

/* Sorts stably if all are numbers other than NaN, or all are strings, by code point. */
napi_status ark_root_array_sort(napi_env env, ark_root array, bool descending, bool *sorted)
    ARK_PRIVATE(ark_root_array_sort);

/* Likewise, but leaves the array alone and writes which of its `count` indices goes to each place.
 */
napi_status ark_root_array_order(napi_env env, ark_root array, bool descending, uint32_t *order,
                                 size_t count, bool *ordered) ARK_PRIVATE(ark_root_array_order);

/* Writes which index of the copy goes to each place, or gives false. It takes over the root.
 */
typedef bool (*ark_arranger)(void *context, ark_root copy, uint32_t *order, size_t count);

/* Reorders the array as the arranger says, which runs under the write scope. */
napi_status ark_root_array_arrange(napi_env env, ark_root array, ark_arranger arrange,
                                   void *context) ARK_PRIVATE(ark_root_array_arrange);
