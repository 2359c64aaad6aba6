/*
 * Python's own containers, as local cells that belong to one run.
 *
 * - One that has to be shown to Python escapes: a real Python object, its twin, takes over the
 *   contents for good. The cell is then empty, and every native function declines it.
 * - A tuple never changes, so any thread may read one, and Python gets a copy.
 * - A word that enters a container passes jit_note_stored, unless it comes from another.
 * - A function that makes a container of any size keeps it (jit_keep), and may breathe.
 */
#pragma once

#include "binding/compiled/numbers.h"
#include "binding/compiled/run.h"
#include "heap/barrier.h"
#include "object/vector.h"

enum { KIND_JIT_VIEW = KIND_JIT_FIRST_OTHER + 1, KIND_JIT_INDEX };

typedef struct {
    cell cell; /* the payload is the length */
    slot items[];
} jit_tuple;

/* How a list, dict, set, deque, cursor and view all start. */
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

/* Its items go round the store from `first`. The capacity is a power of two, or 0. */
typedef struct {
    jit_local local;
    slot *items;
    size_t capacity, first;
    size_t longest;   /* its maxlen, or SIZE_MAX */
    uint64_t changes; /* those that an iterator must notice */
    bool has_had_cursor;
} jit_deque;

INLINE bool jit_kind_has_twin(unsigned kind) {
    return (kind >= KIND_JIT_LIST && kind <= KIND_JIT_CURSOR) || kind == KIND_JIT_VIEW;
}

/* The cell, if it is of that kind and has not escaped. */
INLINE void *jit_local_as(value v, unsigned kind) {
    jit_local *local = value_cell(v);
    return value_is(v, kind) && local->twin == VALUE_EMPTY ? local : NULL;
}

INLINE bool jit_local_length(const jit_local *local, size_t *length) {
    *length = local->length;
    return LIKELY(local->twin == VALUE_EMPTY);
}

COLD void jit_note_stored_foreign(jit_run *run, value v) ARK_PRIVATE(jit_note_stored_foreign);

/* So that a Python object which was never stored can be released with no search of containers. */
INLINE void jit_note_stored(jit_run *run, value v) {
    if (UNLIKELY(jit_is_foreign(v))) jit_note_stored_foreign(run, v);
}

INLINE void *jit_store_of(const jit_local *local) {
    return value_cell(LOAD_RELAXED(&local->store.word));
}

/* For a place in the store, and a word that needs no noting. */
INLINE void jit_put(jit_run *run, const jit_local *local, slot *place, value v) {
    if (UNLIKELY(!heap_try_store(run->mutator, place, v)))
        barrier_store(run->mutator, jit_store_of(local), place, v);
}

/* The caller sets what follows the jit_local. */
INLINE void *jit_local_new(jit_run *run, unsigned kind, size_t size, value store, size_t length) {
    jit_local *made = heap_allocate(run->mutator, size, WITH_REFERENCES);
    if (UNLIKELY(made == NULL)) return NULL;
    cell_init(made, kind | CELL_LOCAL, 0);
    made->twin = VALUE_EMPTY;
    slot_init(&made->store, store);
    made->length = length;
    return made;
}

/* Gives the contents over to `twin`. It takes any kind that has one. */
void jit_local_escape(jit_run *run, jit_local *local, value twin) ARK_PRIVATE(jit_local_escape);

/* Moving a word costs a fraction of any other work on an item. */
INLINE bool jit_may_move(jit_run *run, size_t count) { return jit_may_work(run, count / 8); }

/* For loops that have passed jit_may_work. */
INLINE void jit_pace(jit_run *run, size_t turn) {
    if (UNLIKELY(turn % JIT_SHORT_WORK == JIT_SHORT_WORK - 1)) jit_breathe(run);
}

INLINE bulk_pace jit_bulk_pace(const jit_run *run) { return run->may_poll ? IN_STEPS : IN_ONE_GO; }

/* As heap_move, but it breathes. */
void jit_move(jit_run *run, const void *holder, slot *to, const slot *from, size_t count);

/* Working memory that lasts through safepoints, until the block ends. */
typedef struct {
    void *allocated;
    uint64_t few[128];
} jit_scratch;

void *jit_scratch_take(jit_scratch *scratch, size_t count, size_t item_size);
void jit_scratch_free(jit_scratch *scratch);
#define JIT_SCRATCH(type, name, count)                                                             \
    __attribute__((cleanup(jit_scratch_free))) jit_scratch name##_scratch;                         \
    type *name = jit_scratch_take(&name##_scratch, count, sizeof(type))

INLINE bool jit_is_tuple_of(value v, size_t length) {
    return value_is_cell(v) && cell_header(value_cell(v)) ==
                                   (KIND_JIT_TUPLE | CELL_LOCAL | length << CELL_PAYLOAD_SHIFT);
}

INLINE value jit_tuple_new(jit_run *run, const value *items, size_t length) {
    jit_tuple *made =
        heap_allocate(run->mutator, sizeof *made + length * sizeof(slot), WITH_REFERENCES);
    if (UNLIKELY(made == NULL)) return VALUE_EMPTY;
    cell_init(made, KIND_JIT_TUPLE | CELL_LOCAL, length);
    for (size_t i = 0; i < length; i++) {
        jit_note_stored(run, items[i]);
        slot_init(&made->items[i], items[i]);
    }
    return cell_value(made);
}

/* Its items are empty, for the caller to store. It is not kept. */
jit_tuple *jit_tuple_blank(jit_run *run, size_t length) ARK_PRIVATE(jit_tuple_blank);

/* A new list or tuple, whose items the caller then stores in `holder`. */
typedef struct {
    value made;
    const void *holder;
    slot *items;
} jit_blank;

bool jit_blank_new(jit_run *run, unsigned kind, size_t length, jit_blank *blank);
/* A new list or tuple of items that come from another. */
value jit_sequence_of(jit_run *run, unsigned kind, const slot *items, size_t count);

/* For a display: it is not kept, and does not breathe. */
INLINE value jit_list_from(jit_run *run, const value *items, size_t length) {
    size_t capacity = length != 0 ? length | 1 : 0; /* a cell is an even number of words */
    vector *store = NULL;
    if (length != 0) {
        store = heap_allocate(run->mutator, (capacity + 1) * sizeof(slot), WITH_REFERENCES);
        if (UNLIKELY(store == NULL)) return VALUE_EMPTY;
        cell_init(store, KIND_VECTOR | CELL_LOCAL, capacity);
        slot_init(&store->items[capacity - 1], VALUE_EMPTY);
        for (size_t i = 0; i < length; i++) {
            jit_note_stored(run, items[i]);
            slot_init(&store->items[i], items[i]);
        }
    }
    jit_list *made = jit_local_new(run, KIND_JIT_LIST, sizeof *made, cell_value(store), length);
    if (UNLIKELY(made == NULL)) return VALUE_EMPTY;
    made->items = store != NULL ? store->items : NULL;
    made->capacity = capacity;
    return cell_value(made);
}

jit_list *jit_list_new(jit_run *run, size_t capacity) ARK_PRIVATE(jit_list_new);
/* Makes room for so many more. It may breathe. */
bool jit_list_grow(jit_run *run, jit_list *list, size_t more) ARK_PRIVATE(jit_list_grow);
/* Replaces `removed` items from `at` on by `added` places, which the caller then fills. */
bool jit_list_reshape(jit_run *run, jit_list *list, size_t at, size_t removed, size_t added);
/* It may breathe. */
void jit_list_reverse(jit_run *run, jit_list *list);
bool jit_list_insert(jit_run *run, jit_list *list, size_t at, value v);

INLINE bool jit_list_reserve(jit_run *run, jit_list *list, size_t more) {
    return LIKELY(more <= list->capacity - list->local.length) || jit_list_grow(run, list, more);
}

/* There must be room, and the word needs no noting. */
INLINE void jit_list_push(jit_run *run, jit_list *list, value v) {
    size_t length = list->local.length++;
    jit_put(run, &list->local, &list->items[length], v);
}

INLINE bool jit_list_append(jit_run *run, jit_list *list, value v) {
    if (UNLIKELY(list->local.length == list->capacity) && !jit_list_grow(run, list, 1))
        return false;
    jit_note_stored(run, v);
    jit_list_push(run, list, v);
    return true;
}

/* No other mutator writes a local container's slots, so the C compiler may reorder this. */
INLINE value jit_word(const slot *place) { return LOAD_RELAXED(&place->word); }

/* A negative index counts from the end. One that is out of range gives no less than `length`. */
INLINE size_t jit_place(int64_t index, size_t length) {
    return (size_t)index + (index < 0 ? length : 0);
}

INLINE value jit_list_get(const jit_list *list, int64_t index) {
    size_t at = jit_place(index, list->local.length);
    return LIKELY(at < list->local.length) ? jit_word(&list->items[at]) : VALUE_EMPTY;
}

INLINE bool jit_list_set(jit_run *run, jit_list *list, int64_t index, value v) {
    size_t at = jit_place(index, list->local.length);
    if (UNLIKELY(at >= list->local.length)) return false;
    jit_note_stored(run, v);
    jit_put(run, &list->local, &list->items[at], v);
    return true;
}

INLINE value jit_take(jit_run *run, const jit_local *local, slot *place) {
    value v = jit_word(place);
    jit_put(run, local, place, VALUE_EMPTY);
    return v;
}

INLINE void jit_swap(jit_run *run, const jit_local *local, slot *a, slot *b) {
    value first = jit_word(a);
    jit_put(run, local, a, jit_word(b));
    jit_put(run, local, b, first);
}

INLINE value jit_list_pop(jit_run *run, jit_list *list) {
    if (UNLIKELY(list->local.length == 0)) return VALUE_EMPTY;
    return jit_take(run, &list->local, &list->items[--list->local.length]);
}

INLINE value jit_list_next(const jit_list *list, size_t position) {
    if (LIKELY(position < list->local.length)) return jit_word(&list->items[position]);
    return list->local.twin == VALUE_EMPTY ? JIT_END : VALUE_EMPTY;
}

INLINE slot *jit_deque_place(const jit_deque *deque, size_t index) {
    return &deque->items[(deque->first + index) & (deque->capacity - 1)];
}

/* Makes room for so many more. It may breathe. */
bool jit_deque_grow(jit_run *run, jit_deque *deque, size_t more) ARK_PRIVATE(jit_deque_grow);

bool jit_deque_remove(jit_run *run, jit_deque *deque, size_t at);

INLINE value jit_deque_pop(jit_run *run, jit_deque *deque) {
    if (UNLIKELY(deque->local.length == 0)) return VALUE_EMPTY;
    deque->changes++;
    return jit_take(run, &deque->local, jit_deque_place(deque, --deque->local.length));
}

INLINE value jit_deque_popleft(jit_run *run, jit_deque *deque) {
    if (UNLIKELY(deque->local.length == 0)) return VALUE_EMPTY;
    slot *place = jit_deque_place(deque, 0);
    deque->changes++;
    deque->first++;
    deque->local.length--;
    return jit_take(run, &deque->local, place);
}

INLINE bool jit_deque_append(jit_run *run, jit_deque *deque, value v) {
    if (UNLIKELY(deque->local.length == deque->capacity) && !jit_deque_grow(run, deque, 1))
        return false;
    jit_note_stored(run, v);
    deque->changes++;
    jit_put(run, &deque->local, jit_deque_place(deque, deque->local.length++), v);
    if (UNLIKELY(deque->local.length > deque->longest)) jit_deque_popleft(run, deque);
    return true;
}

/* For the arithmetic operators, which try these last. `sign` is one of | & - ^. */
value jit_local_add(jit_run *run, value a, value b);
value jit_local_iadd(jit_run *run, value a, value b);
value jit_local_mul(jit_run *run, value a, value b);
value jit_local_imul(jit_run *run, value a, value b);
value jit_local_combine(jit_run *run, char sign, bool in_place, value a, value b);

/* What a native function that changes something gives. */
INLINE value jit_none_if(bool done) { return LIKELY(done) ? VALUE_NULL : VALUE_EMPTY; }
