/*
 * A SendableArray as the list of a bound language: slices with steps, and the host's own notions of
 * equality and order. Each function is one scope, and a failed one changes nothing.
 */
#pragma once

#include "containers/array/sequence.h"
#include "containers/array/slice.h"
#include "containers/iterator.h"

array *list_slice(napi_env env, bulk_pace pace, array *a, ark_slice slice);
/* `items` is NULL to delete. Otherwise, unless the step is 1, it is as long as the slice. */
bool list_replace(napi_env env, bulk_pace pace, array *a, ark_slice slice, array *items);
/* Before the position that `index` is cut to. */
bool list_insert(napi_env env, array *a, int64_t index, const value *items, size_t count);

/* Gives an element, VALUE_REMOVED to give up, or a failure. It is no safepoint. */
typedef value (*list_source)(napi_env env, size_t index, void *context);

/* Inline, so that the source is too. */
INLINE bool list_extend(napi_env env, array *a, size_t count, list_source source, void *context,
                        bool *extended) {
    QUICK_WRITE_SCOPE(env, a, ACCESS_BRIEF);
    size_t at = array_length(a);
    if (!array_reshape(env, a, at, 0, count)) return false;
    slot *gap = array_items(a) + at;
    for (size_t i = 0; i < count; i++) {
        value v = source(env, i, context);
        if (LIKELY(v != VALUE_EMPTY && v != VALUE_REMOVED) &&
            (LIKELY(array_store(env, a, &gap[i], v))))
            continue;
        array_truncate(env, a, at);
        *extended = false;
        return v == VALUE_REMOVED;
    }
    return *extended = true;
}

bool list_repeat(napi_env env, bulk_pace pace, array *a, size_t times);
/* A safepoint. */
bool list_reverse(napi_env env, array *a);

/* Hands the element to `receive` first, or VALUE_REMOVED if there is none, and then removes it. */
INLINE bool list_take(napi_env env, array *a, int64_t index, item_visitor receive, void *context) {
    QUICK_WRITE_SCOPE(env, a, ACCESS_BRIEF);
    size_t length = array_length(a), at = from_either_end(index, length);
    if (at >= length) return receive(env, VALUE_REMOVED, context);
    return receive(env, array_at(a, at), context) && array_remove(env, a, at);
}

/* Gives VALUE_TRUE or VALUE_FALSE, VALUE_REMOVED to give up, or a failure. It may be a safepoint.
 */
typedef value (*list_matcher)(napi_env env, value element, const void *context);

/* As ark_root_array_search, with an empty `wanted` for none. */
bool list_search(napi_env env, array *a, const list_query *search, value wanted, list_matcher ask,
                 int64_t *result);

/* Whether a pair is equal in any bound language. */
INLINE bool plainly_equal(value a, value b) {
    if (a == b) return a != double_value(__builtin_nan(""));
    return !value_is_object(a) && values_equal_slowly(a, b);
}

/* What is compared with an array. */
typedef struct {
    array *other; /* NULL if the host has the elements */
    size_t count;
    bool needs_equal_lengths;
    void *context;
} list_comparison;
/* For the host's elements. False if in doubt. It is no safepoint. */
typedef bool (*list_recognizer)(napi_env env, size_t index, value element, void *context);
/* Whether to go on. A safepoint. */
typedef bool (*list_judge)(napi_env env, size_t index, void *context);

/* As ark_root_array_compare. */
INLINE bool list_compare(napi_env env, array *a, list_comparison with, list_recognizer recognizes,
                         list_judge judge, int64_t *surplus) {
    *surplus = 0;
    if (with.other == a) return true;
    READ_SCOPE(env, a);
    ACCESS_SCOPE(of_other);
    if (with.other != NULL && !access_read(env, &with.other->base, &of_other)) return false;
    size_t count = with.other != NULL ? array_length(with.other) : with.count;
    *surplus = (int64_t)array_length(a) - (int64_t)count;
    if (*surplus != 0 && with.needs_equal_lengths) return true;
    const slot *own = array_items(a), *others = with.other != NULL ? array_items(with.other) : NULL;
    count = SMALLER(count, array_length(a));
    for (size_t i = 0; i < count; i++) {
        value element = slot_load(&own[i]);
        bool is_equal = others != NULL ? plainly_equal(element, slot_load(&others[i]))
                                       : recognizes(env, i, element, with.context);
        if (UNLIKELY(!is_equal) && !judge(env, i, with.context)) break;
    }
    return env->exception == VALUE_EMPTY;
}

bool list_sort_plain(napi_env env, array *a, bool descending, bool *sorted);
/* The same order as indices, if the array has `count` elements. */
bool list_order_plain(napi_env env, array *a, bool descending, uint32_t *indices, size_t count,
                      bool *ordered);

/* Fills `order` with indices of the copy, or sets `*given_up`. It may be a safepoint. */
typedef bool (*list_arranger)(napi_env env, array *copy, uint32_t *order, bool *given_up,
                              void *context);
bool list_arrange(napi_env env, array *a, list_arranger arrange, void *context);
