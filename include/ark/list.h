/** For language bindings: a SendableArray as a list. Each call is one read or write scope, and a
 * failed one changes nothing. A negative index counts from the end. */
#ifndef ARK_LIST_H
#define ARK_LIST_H

#include "binding.h"

EXTERN_C_START

/** As Python's: the ends are cut to the array. The step is not 0. */
typedef struct {
    int64_t start;
    int64_t stop;
    int64_t step;
} ark_slice;

/** A new array of the values. */
NAPI_EXTERN napi_status ark_root_array_create(napi_env env, size_t count, const ark_datum *values,
                                              ark_root *result);
/** Inserts before `index`, which is cut to the array. */
NAPI_EXTERN napi_status ark_root_array_insert(napi_env env, ark_root array, int64_t index,
                                              size_t count, const ark_datum *values);

/**
 * Writes up to `count` elements from `first` on, and gives how many: it stops at one that it
 * declines. It runs inside the runtime, so it may neither call it nor block.
 */
typedef size_t (*ark_source)(void *context, size_t first, size_t count, ark_datum *results);

/** Appends `count` elements in one pass, or none if the source declines one. */
NAPI_EXTERN napi_status ark_root_array_extend(napi_env env, ark_root array, size_t count,
                                              ark_source source, void *context, bool *extended);
/** Removes an element and gives it. Out of range, the result is absent. */
NAPI_EXTERN napi_status ark_root_array_take(napi_env env, ark_root array, int64_t index,
                                            ark_datum *result);
NAPI_EXTERN napi_status ark_root_array_slice(napi_env env, ark_root array, const ark_slice *slice,
                                             ark_root *result);
/** Assigns the elements of the array `items` to a slice. NULL deletes the slice. */
NAPI_EXTERN napi_status ark_root_array_replace(napi_env env, ark_root array, const ark_slice *slice,
                                               ark_root items);
NAPI_EXTERN napi_status ark_root_array_repeat(napi_env env, ark_root array, size_t times);
NAPI_EXTERN napi_status ark_root_array_reverse(napi_env env, ark_root array);

typedef enum { ark_search_first, ark_search_count, ark_search_remove } ark_search_goal;

/** Gives 1 or 0, or -1 to end the search. It takes over the element's root or handle. */
typedef int (*ark_matcher)(void *context, const ark_datum *element);

typedef struct {
    ark_search_goal goal;
    int64_t start;
    int64_t stop;
    /**
     * NULL to ask the matcher about every element. Otherwise what is SameValueZero to this matches,
     * and other strings, nulls and unboxed numbers do not, without asking.
     */
    const ark_datum *wanted;
    ark_matcher matches;
    void *context;
} ark_search;

/** Gives the count, or the first index or -1. The matcher runs under the scope. */
NAPI_EXTERN napi_status ark_root_array_search(napi_env env, ark_root array,
                                              const ark_search *search, int64_t *result);

/** Tells whether to go on to the next pair. It may read both sides. */
typedef bool (*ark_judge)(void *context, size_t index);

typedef struct {
    /** The other side: an array, or if that is NULL, `count` elements from the source. */
    ark_root array;
    size_t count;
    ark_source source;
    /** Whether to look at no element if the lengths differ. */
    bool needs_equal_lengths;
    ark_judge judge;
    void *context;
} ark_comparison;

/**
 * Walks two sequences in step, and asks the judge about each pair but these: one object twice, and
 * primitives that are strictly equal. It runs under the read scopes. Gives the array's length less
 * that of the other side.
 */
NAPI_EXTERN napi_status ark_root_array_compare(napi_env env, ark_root array,
                                               const ark_comparison *comparison, int64_t *surplus);

/** Sorts stably if all are numbers other than NaN, or all are strings, by code point. */
NAPI_EXTERN napi_status ark_root_array_sort(napi_env env, ark_root array, bool descending,
                                            bool *sorted);

/** Likewise, but leaves the array alone and writes which of its `count` indices goes to each place.
 */
NAPI_EXTERN napi_status ark_root_array_order(napi_env env, ark_root array, bool descending,
                                             uint32_t *order, size_t count, bool *ordered);

/** Writes which index of the snapshot goes to each place, or gives false. It takes over the root.
 */
typedef bool (*ark_arranger)(void *context, ark_root snapshot, uint32_t *order, size_t count);

/** Reorders the array as the arranger says, which runs under the write scope. */
NAPI_EXTERN napi_status ark_root_array_arrange(napi_env env, ark_root array, ark_arranger arrange,
                                               void *context);

EXTERN_C_END

#endif
