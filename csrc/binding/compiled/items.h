/*
 * One item of a tuple, a shared array, a map or a typed array, for code that has checked the
 * container's sort. An index out of range declines, and a position past the end gives JIT_END.
 */
#pragma once

#include "binding/compiled/shared_kinds.h"
#include "containers/buffer/elements.h"
#include "containers/immutable.h"

INLINE size_t jit_tuple_length(value t) { return cell_payload(value_cell(t)); }

INLINE value jit_tuple_next(value t, size_t position) {
    const jit_tuple *own = value_cell(t);
    return LIKELY(position < jit_tuple_length(t)) ? jit_word(&own->items[position]) : JIT_END;
}

INLINE value jit_tuple_get(value t, int64_t index) {
    const jit_tuple *own = value_cell(t);
    size_t at = jit_place(index, jit_tuple_length(t));
    return LIKELY(at < jit_tuple_length(t)) ? jit_word(&own->items[at]) : VALUE_EMPTY;
}

INLINE size_t jit_shared_tuple_length(value t) { return ((const tuple *)value_cell(t))->length; }

INLINE value jit_shared_tuple_get(value t, int64_t index) {
    size_t length = jit_shared_tuple_length(t), at = jit_place(index, length);
    return LIKELY(at < length) ? jit_defined(tuple_at(value_cell(t), at)) : VALUE_EMPTY;
}

/* This one takes any value. */
INLINE value jit_any_tuple_get(value t, int64_t index) {
    if (value_is(t, KIND_JIT_TUPLE)) return jit_tuple_get(t, index);
    return jit_has_shape(t, jit_shapes.tuple) ? jit_shared_tuple_get(t, index) : VALUE_EMPTY;
}

INLINE bool jit_array_length(value a, size_t *length) {
    const array *own = value_cell(a);
    uint64_t stamp = access_stamp(&own->base);
    *length = array_length(own);
    return LIKELY(access_unchanged(&own->base, stamp));
}

INLINE value jit_array_next(jit_run *run, value a, int64_t position) {
    return jit_defined(array_item_get(run->env, value_cell(a), position));
}

INLINE value jit_array_get(jit_run *run, value a, int64_t index) {
    return jit_present(array_item_get(run->env, value_cell(a), index));
}

INLINE update_outcome jit_array_replace(jit_run *run, value a, int64_t index, value v, value seen) {
    return LIKELY((v = jit_shareable(run, v)) != VALUE_EMPTY)
               ? array_item_update(run->env, value_cell(a), index, seen, v)
               : UPDATE_FAILED;
}

INLINE value jit_array_set(jit_run *run, value a, int64_t index, value v) {
    return jit_none_if(jit_array_replace(run, a, index, v, SLOT_ANYTHING) == UPDATE_DONE);
}

INLINE value jit_array_append(jit_run *run, value a, value v) {
    return jit_none_if((v = jit_shareable(run, v)) != VALUE_EMPTY &&
                       array_item_append(run->env, value_cell(a), v));
}

INLINE value jit_array_pop(jit_run *run, value a) {
    return jit_present(array_item_pop(run->env, value_cell(a)));
}

INLINE value jit_map_get_or(jit_run *run, value m, value key, value otherwise) {
    value found = jit_map_get(run, value_cell(m), key);
    return found != VALUE_REMOVED ? jit_defined(found) : otherwise;
}

INLINE value jit_map_has(jit_run *run, value m, value key) {
    value found = jit_map_get(run, value_cell(m), key);
    return LIKELY(found != VALUE_EMPTY) ? boolean_value(found != VALUE_REMOVED) : VALUE_EMPTY;
}

/* A span is good until the next safepoint, and takes longer to find than an element in it. */
typedef struct {
    value view; /* whoever passes a safepoint empties it */
    span span;
} jit_span_memo;

INLINE span jit_typed_span(jit_span_memo *memo, value view) {
    if (UNLIKELY(memo->view != view)) *memo = (jit_span_memo){view, view_span(value_cell(view))};
    return memo->span;
}

/* For a view that is not empty. */
INLINE bool jit_typed_is_writable(value view) {
    return !cell_has(value_cell(view), OBJECT_CONTENTS_FROZEN) &&
           !cell_has(view_buffer(value_cell(view)), OBJECT_CONTENTS_FROZEN);
}
