/*
 * One element of a SendableArray, by Python's rule: these never conflict with each other. Each is
 * one step, and fails only if it meets a long scope.
 *
 * - The array is shared, and the mutator is running. Nothing here reaches a safepoint.
 * - A negative index counts from the end.
 */
#pragma once

#include "containers/array/array.h"

/* VALUE_REMOVED if the index is out of range. */
INLINE value array_item_get(napi_env env, const array *a, int64_t index) {
    return array_get_as(env, a, index, ACCESS_BRIEF);
}

/* For a caller that has entered the slots. Out of range is a failure that it has yet to throw. */
INLINE update_outcome array_item_write(napi_env env, array *a, slots_access access, int64_t index,
                                       value expected, value v) {
    size_t length = array_length(a), at = from_either_end(index, length);
    update_outcome outcome = UPDATE_FAILED;
    if (LIKELY(at < length))
        outcome = slots_update(env, access, array_vector(a), array_items(a) + at, expected, v)
                      ? UPDATE_DONE
                      : UPDATE_STALE;
    slots_leave(env, &a->base, access);
    return outcome;
}

update_outcome array_item_update_slowly(napi_env env, array *a, int64_t index, value expected,
                                        value v) ARK_PRIVATE(array_item_update_slowly);

/* Stores `v` if the element is still the very word `expected`. Out of range, it throws. */
INLINE update_outcome array_item_update(napi_env env, array *a, int64_t index, value expected,
                                        value v) {
    slots_access access;
    if (LIKELY(value_is_sendable(v) && slots_try_enter(env, &a->base, &access))) {
        update_outcome outcome = array_item_write(env, a, access, index, expected, v);
        if (LIKELY(outcome != UPDATE_FAILED)) return outcome;
    }
    return array_item_update_slowly(env, a, index, expected, v);
}

INLINE bool array_item_set(napi_env env, array *a, int64_t index, value v) {
    return array_item_update(env, a, index, SLOT_ANYTHING, v) == UPDATE_DONE;
}

INLINE bool array_item_append(napi_env env, array *a, value v) {
    uint64_t seen;
    if (LIKELY(value_is_sendable(v) && access_try_write(env, &a->base, ACCESS_BRIEF, &seen))) {
        size_t length = array_length(a);
        bool has_room = LOAD_RELAXED(&a->start) + length < vector_length(array_vector(a));
        if (LIKELY(has_room)) {
            array_write(env, a, array_items(a) + length, v);
            STORE_RELEASE(&a->length, (uint32_t)length + 1);
        }
        access_end_write(&a->base, seen);
        if (LIKELY(has_room)) return true;
    }
    return array_push_as(env, a, v, ACCESS_BRIEF);
}

/* Removes an element and gives it; VALUE_REMOVED if the index is out of range. */
value array_item_take(napi_env env, array *a, int64_t index) ARK_PRIVATE(array_item_take);

/* The same for the last. */
INLINE value array_item_pop(napi_env env, array *a) {
    uint64_t seen;
    if (LIKELY(access_try_write(env, &a->base, ACCESS_BRIEF, &seen))) {
        size_t length = array_length(a);
        value last = VALUE_EMPTY;
        if (LIKELY(length != 0 &&
                   !array_store_is_wasteful(length - 1, vector_length(array_vector(a))))) {
            last = array_at(a, length - 1);
            array_write(env, a, array_items(a) + length - 1, VALUE_EMPTY);
            STORE_RELEASE(&a->length, (uint32_t)length - 1);
        }
        access_end_write(&a->base, seen);
        if (LIKELY(last != VALUE_EMPTY)) return last;
    }
    return array_item_take(env, a, -1);
}
