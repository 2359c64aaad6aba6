/*
 * Python's own containers, as local cells that belong to one run.
 *
 * - One that has to be shown to Python escapes: a real Python object, its twin, takes over the
 *   contents for good. The cell is then empty, and every native function declines it.
 * - A tuple never changes, so any thread may read one, and Python gets a copy.
 */
#pragma once

#include "binding/compiled/run.h"
#include "heap/barrier.h"
#include "object/vector.h"

typedef struct {
    cell cell; /* the payload is the length */
    slot items[];
} jit_tuple;

/* How a list, dict, set, deque and cursor all start. */
typedef struct {
    cell cell;
    value twin; /* a foreign word once it has escaped; until then VALUE_EMPTY */
    slot store; /* a vector, or empty */
    size_t length;
} jit_local;

/* Its items are the first `length` of the store, whose other slots are empty. */
typedef struct {
    jit_local local;
    slot *items;
    size_t capacity;
} jit_list;

INLINE bool jit_is_tuple_of(value v, size_t length) {
    return value_is_cell(v) && cell_header(value_cell(v)) ==
                                   (KIND_JIT_TUPLE | CELL_LOCAL | length << CELL_PAYLOAD_SHIFT);
}

INLINE value jit_tuple_new(jit_run *run, const value *items, size_t length) {
    jit_tuple *made =
        heap_allocate(run->mutator, sizeof *made + length * sizeof(slot), WITH_REFERENCES);
    if (UNLIKELY(made == NULL)) return VALUE_EMPTY;
    cell_init(made, KIND_JIT_TUPLE | CELL_LOCAL, length);
    for (size_t i = 0; i < length; i++) slot_init(&made->items[i], items[i]);
    return cell_value(made);
}
