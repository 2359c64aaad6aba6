/*
 * The built-in shared containers, as their proxies in python/containers show them to Python.
 *
 * - That is arrays, maps, sets, typed arrays, bit vectors, tuples, bytes and plain objects. A
 *   subclass may override anything, so it is declined like any other value.
 * - What comes out is already jit_defined, and what goes in is made shareable here.
 */
#pragma once

#include "ark/maps.h"
#include "binding/compiled/numbers.h"
#include "binding/compiled/run.h"

value jit_shareable_slowly(jit_run *run, value v) ARK_PRIVATE(jit_shareable_slowly);

/* What the heap would store for `v`, or VALUE_EMPTY if only Python can tell. It is no safepoint. */
INLINE value jit_shareable(jit_run *run, value v) {
    if (v >= FIRST_INTEGER_WORD || v - VALUE_NULL <= VALUE_TRUE - VALUE_NULL) return v;
    return LIKELY(value_is_shared_object(v) || value_is(v, ark_kind_string))
               ? v
               : jit_shareable_slowly(run, v);
}

/* Items that have yet to pass through jit_defined. */
typedef struct {
    const slot *items;
    size_t count;
} jit_items;

INLINE value jit_item(jit_items own, size_t index) {
    return jit_defined(slot_load(&own.items[index]));
}

/* For a tuple that is local, shared, or named with nothing overridden. */
bool jit_tuple_items(jit_run *run, value v, jit_items *result);

value jit_shared_length(jit_run *run, value c) ARK_PRIVATE(jit_shared_length);
value jit_shared_getitem(jit_run *run, value c, value key) ARK_PRIVATE(jit_shared_getitem);
value jit_shared_contains(jit_run *run, value c, value item) ARK_PRIVATE(jit_shared_contains);
value jit_shared_getslice(jit_run *run, value c, const value bounds[3]);
/* These three give None. */
value jit_shared_setitem(jit_run *run, value c, value key, value v) ARK_PRIVATE(jit_shared_setitem);
value jit_shared_delitem(jit_run *run, value c, value key);
value jit_shared_setslice(jit_run *run, value c, const value bounds[3], value items);
/* Stores `v` if the place still holds `expected`, and gives whether it did. */
value jit_shared_update(jit_run *run, value c, value key, value expected, value v)
    ARK_PRIVATE(jit_shared_update);

/* ---- Iteration ---- */

/* Whether it is read by position. */
bool jit_is_shared_sequence(jit_run *run, value c);
/* JIT_END past the end. */
value jit_shared_item(jit_run *run, value c, size_t position) ARK_PRIVATE(jit_shared_item);

/* A place in a map or a set. It holds no reference. */
typedef struct {
    ark_map_cursor at;
    uint64_t key_changes;
    bool backwards;
} jit_keyed_cursor;

bool jit_keyed_start(value c, bool backwards, jit_keyed_cursor *cursor);
/* The next value and its key, or JIT_END. When it declines, the cursor stays where it was. */
value jit_keyed_next(jit_run *run, value c, jit_keyed_cursor *cursor, value *key)
    ARK_PRIVATE(jit_keyed_next);
