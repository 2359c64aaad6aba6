/*
 * The storage of arrays, local and Sendable.
 *
 * - The elements are `length` slots of the store, from `start` on; all its other slots are empty.
 *   So taking from the front moves nothing, and a removed value is not kept alive.
 * - An empty element reads as undefined. In a local array it is a hole.
 * - A host may ask for a huge local array that it never fills. That one is sparse: its store ends
 *   early, until array_make_dense. A dense array never becomes sparse.
 * - A function expects the caller to hold the scope, unless it says otherwise.
 */
#pragma once

#include "containers/access_slots.h"
#include "object/builtin.h"

#define MAX_ARRAY_LENGTH UINT32_MAX

typedef struct {
    container base;
    _Atomic uint32_t start, length;
    slot store;
} array;

extern builtin_class sendable_array_class, local_array_class;

INLINE vector *array_vector(const array *a) { return value_cell(slot_load(&a->store)); }
INLINE size_t array_length(const array *a) { return LOAD_ACQUIRE(&a->length); }

/* A negative index counts from the end. One that is out of range gives no less than `length`. */
INLINE size_t from_either_end(int64_t index, size_t length) {
    return (size_t)index + (index < 0 ? length : 0);
}

/* NULL past the end. Safe without the scope, though the answer may then be any element. */
INLINE slot *array_slot(const array *a, size_t index) {
    vector *items = array_vector(a);
    size_t at = LOAD_ACQUIRE(&a->start) + index;
    return LIKELY(index < array_length(a) && at < vector_length(items)) ? &items->items[at] : NULL;
}

INLINE value array_at(const array *a, size_t index) {
    const slot *place = array_slot(a, index);
    value element = place != NULL ? slot_load(place) : VALUE_EMPTY;
    return element != VALUE_EMPTY ? element : VALUE_UNDEFINED;
}

/* Also true past the end. */
INLINE bool array_has_hole_at(const array *a, size_t index) {
    const slot *place = array_slot(a, index);
    return place == NULL || (object_is_local(a) && slot_load(place) == VALUE_EMPTY);
}

array *array_new(napi_env env, size_t length, bool is_local);
/* An array of the first `length` items. It takes over the vector, whose other slots are empty. */
array *array_adopt(napi_env env, vector *items, size_t length);

/* A local array of holes. */
array *array_new_sparse(napi_env env, size_t length);
bool array_make_dense(napi_env env, array *a);

/* The elements of a dense array, good until it changes length or the scope ends. */
INLINE slot *array_items(const array *a) {
    return (slot *)(slot_load(&a->store) + offsetof(vector, items)) + LOAD_RELAXED(&a->start);
}

/* These write one of the array's slots, or a range, with what has been admitted already. */
INLINE void array_write(napi_env env, const array *a, slot *place, value v) {
    env_store(env, array_vector(a), place, v);
}
INLINE void array_move(napi_env env, const array *a, slot *to, const slot *from, size_t count) {
    heap_move(env_mutator(env), array_vector(a), to, from, count);
}
INLINE void array_move_as(napi_env env, bulk_pace pace, const array *a, slot *to, const slot *from,
                          size_t count) {
    slots_move(env, pace, array_vector(a), to, from, count);
}
INLINE void array_fill(napi_env env, bulk_pace pace, const array *a, slot *first, size_t count,
                       value v) {
    if (pace == IN_STEPS && count > ITEMS_BETWEEN_POLLS) {
        slots_fill_in_steps(env, array_vector(a), first, count, v);
    } else {
        heap_fill(env_mutator(env), array_vector(a), first, count, v);
    }
}

/* Admits `v` and writes it. */
INLINE bool array_store(napi_env env, const array *a, slot *place, value v) {
    if (UNLIKELY(store_admit(env, a, NULL, v, NUMBERS_LOOSE) == VALUE_EMPTY)) return false;
    array_write(env, a, place, v);
    return true;
}

INLINE bool array_store_is_wasteful(size_t length, size_t capacity) {
    enum { SMALLEST_TO_SHRINK = 64 };
    return UNLIKELY(length < capacity / 4) && capacity > SMALLEST_TO_SHRINK;
}

/*
 * Under the write scope, replaces `removed` elements from `at` on by `added` that the caller then
 * sets. It moves the shorter side. It fails only to grow or if sealed, and then nothing has
 * changed.
 */
bool array_reshape_as(napi_env env, bulk_pace pace, array *a, size_t at, size_t removed,
                      size_t added) ARK_PRIVATE(array_reshape_as);
INLINE bool array_reshape(napi_env env, array *a, size_t at, size_t removed, size_t added) {
    return array_reshape_as(env, IN_ONE_GO, a, at, removed, added);
}
/* The same at the end. New elements are empty. */
bool array_resize_as(napi_env env, bulk_pace pace, array *a, size_t length)
    ARK_PRIVATE(array_resize_as);
INLINE bool array_resize(napi_env env, array *a, size_t length) {
    return array_resize_as(env, IN_ONE_GO, a, length);
}
/* The same for one element, and quicker at the ends. */
bool array_remove(napi_env env, array *a, size_t index);
/* Shortens a shared array and keeps its store, so it allocates nothing. */
void array_truncate(napi_env env, array *a, size_t length);

INLINE bool throw_bad_index(napi_env env) {
    return throw_business_error(env, BUSINESS_OUT_OF_RANGE, ark_cause_out_of_range,
                                "The value of index is out of range.");
}

/* These take the scope themselves. A negative index counts from the end. */
bool array_get_length(napi_env env, const array *a, size_t *length) ARK_PRIVATE(array_get_length);
bool array_set_slowly(napi_env env, array *a, int64_t index, value v, element_write how)
    ARK_PRIVATE(array_set_slowly);
bool array_push_as(napi_env env, array *a, value v, access_manner manner)
    ARK_PRIVATE(array_push_as);
INLINE bool array_push(napi_env env, array *a, value v) {
    return array_push_as(env, a, v, ACCESS_SHORT);
}

INLINE bool array_set(napi_env env, array *a, int64_t index, value v, element_write how) {
    uint64_t seen;
    if (LIKELY(value_is_sendable(v) && access_try_write(env, &a->base, ACCESS_SHORT, &seen))) {
        size_t length = array_length(a), at = from_either_end(index, length);
        if (LIKELY(at < length)) array_write(env, a, array_items(a) + at, v);
        access_end_write(&a->base, seen);
        if (LIKELY(at < length)) return true;
    }
    return array_set_slowly(env, a, index, v, how);
}

/* VALUE_REMOVED if the index is out of range. */
INLINE value array_get_as(napi_env env, const array *a, int64_t index, access_manner manner) {
    for (;;) {
        uint64_t stamp = access_stamp(&a->base);
        size_t length = array_length(a), at = from_either_end(index, length);
        value element = at < length ? array_at(a, at) : VALUE_REMOVED;
        if (LIKELY(access_unchanged(&a->base, stamp))) return element;
        if (!access_await_writer(env, &a->base, manner)) return VALUE_EMPTY;
    }
}
INLINE value array_get(napi_env env, const array *a, int64_t index) {
    return array_get_as(env, a, index, ACCESS_SHORT);
}
