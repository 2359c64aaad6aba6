/*
 * What can be done with a typed array's elements.
 *
 * - One element is read or written with no scope, and never tears.
 * - The caller of a bulk operation holds the scope and roots the views. A long one runs outside the
 *   runtime, so it delays no collection: each is a safepoint.
 * - A range is cut to what the view has now, since its buffer may have been detached.
 */
#pragma once

#include "containers/buffer/elements.h"

typedef struct {
    size_t from, to;
} index_range;

INLINE index_range range_within(index_range range, size_t length) {
    size_t to = SMALLER(range.to, length);
    return (index_range){SMALLER(range.from, to), to};
}

/* Zeroed, over a buffer of its own. */
buffer_view *typed_array_allocate(napi_env env, element_type type, size_t length, bool is_local);
/* The same for a new instance. */
bool typed_array_init(napi_env env, buffer_view *v, size_t length);

/* ToNumber or ToBigInt, as the type needs. A safepoint for an object. */
value element_coerce(napi_env env, element_type type, value v);

/* VALUE_REMOVED if the index is out of range. */
INLINE value typed_array_get(napi_env env, const buffer_view *v, size_t index) {
    span items = view_span(v);
    element_type type = view_type(v);
    return index < items.length
               ? element_value(env, type, element_load(items.bytes, index, element_shift(type)))
               : VALUE_REMOVED;
}

/* Coerces the value, and ignores an index that is out of range. */
bool typed_array_set(napi_env env, buffer_view *v, size_t index, value content);

bool typed_array_scan(napi_env env, buffer_view *v, index_range range, value wanted, scan_goal goal,
                      int64_t *result);
bool typed_array_fill(napi_env env, buffer_view *v, index_range range, uint64_t bits);
bool typed_array_reverse(napi_env env, buffer_view *v);
bool typed_array_sort(napi_env env, buffer_view *v, bool descending);
/* A copy of a range, of the built-in class. It is not rooted. */
buffer_view *typed_array_slice(napi_env env, buffer_view *v, index_range range);
/* By exact value, whatever the types. It needs no scope. */
bool typed_array_equals(napi_env env, buffer_view *a, buffer_view *b, bool *equal);
/* Converts between types, and allows for overlap. Mixing BigInts with numbers throws. */
bool typed_array_copy(napi_env env, buffer_view *to, size_t at, buffer_view *from,
                      index_range range);
/* The number of elements that are SameValueZero to `wanted`. It takes the scope itself. */
bool typed_array_count(napi_env env, buffer_view *v, value wanted, int64_t *count);
