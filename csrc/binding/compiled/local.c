/* The cells of local containers: their storage, their tracing and their escape. */
#include "binding/compiled/local.h"

#include <stdlib.h>

#include "binding/compiled/keyed.h"

enum { SMALLEST_LIST = 5, SMALLEST_DEQUE = 8 };

void jit_note_stored_foreign(jit_run *run, value v) {
    for (size_t i = 0; i < run->fresh_count; i++)
        if (run->fresh[i].word == v) run->fresh[i].is_stored = true;
}

void *jit_scratch_take(jit_scratch *scratch, size_t count, size_t item_size) {
    bool is_small = count * item_size <= sizeof scratch->few;
    scratch->allocated = is_small ? NULL : malloc(count * item_size);
    return is_small ? scratch->few : scratch->allocated;
}

void jit_scratch_free(jit_scratch *scratch) {
    if (scratch->allocated != NULL) free(scratch->allocated);
}

void jit_move(jit_run *run, const void *holder, slot *to, const slot *from, size_t count) {
    slots_move(run->env, jit_bulk_pace(run), holder, to, from, count);
}

jit_tuple *jit_tuple_blank(jit_run *run, size_t length) {
    if (length > MAX_VECTOR_LENGTH) return NULL;
    jit_tuple *made =
        heap_allocate_zeroed(run->mutator, sizeof *made + length * sizeof(slot), WITH_REFERENCES);
    if (made != NULL) cell_init(made, KIND_JIT_TUPLE | CELL_LOCAL, length);
    return made;
}

jit_list *jit_list_new(jit_run *run, size_t capacity) {
    jit_list *made = value_cell(jit_list_from(run, NULL, 0));
    if (made == NULL || !jit_list_reserve(run, made, capacity)) return NULL;
    jit_keep(run, cell_value(made));
    return made;
}

/* A new store that starts with the items of a list or deque, which has `capacity` slots now. */
static slot *move_to_larger_store(jit_run *run, jit_local *local, size_t first, size_t capacity,
                                  size_t larger) {
    if (local->twin != VALUE_EMPTY || !jit_may_move(run, local->length)) return NULL;
    const vector *old = jit_store_of(local);
    vector *store = vector_new(run->env, larger, true);
    if (store == NULL) return NULL;
    if (old != NULL) {
        value *top = run->top;
        size_t head = SMALLER(local->length, capacity - first);
        jit_keep(run, cell_value(store));
        jit_move(run, store, store->items, old->items + first, head);
        jit_move(run, store, store->items + head, old->items, local->length - head);
        run->top = top;
    }
    heap_store(run->mutator, local, &local->store, cell_value(store));
    return store->items;
}

bool jit_list_grow(jit_run *run, jit_list *list, size_t more) {
    if (more > MAX_VECTOR_LENGTH) return false;
    size_t length = list->local.length;
    size_t capacity = LARGER(length + more, LARGER(2 * length, SMALLEST_LIST)) | 1;
    slot *items = move_to_larger_store(run, &list->local, 0, list->capacity, capacity);
    if (items == NULL) return false;
    list->items = items;
    list->capacity = capacity;
    return true;
}

bool jit_deque_grow(jit_run *run, jit_deque *deque, size_t more) {
    size_t capacity = SMALLEST_DEQUE, first = deque->first & (deque->capacity - 1);
    while (capacity < deque->local.length + more) capacity *= 2;
    slot *items = move_to_larger_store(run, &deque->local, first, deque->capacity, capacity);
    if (items == NULL) return false;
    deque->items = items;
    deque->capacity = capacity;
    deque->first = 0;
    return true;
}

bool jit_list_reshape(jit_run *run, jit_list *list, size_t at, size_t removed, size_t added) {
    size_t length = list->local.length, after = length - at - removed;
    if (list->local.twin != VALUE_EMPTY) return false;
    if (added == removed) return true;
    if (!jit_may_move(run, after + removed + added)) return false;
    if (added > removed && !jit_list_reserve(run, list, added - removed)) return false;
    const void *store = jit_store_of(&list->local);
    jit_move(run, store, list->items + at + added, list->items + at + removed, after);
    list->local.length = at + added + after;
    for (size_t i = list->local.length; i < length; i++) {
        jit_put(run, &list->local, &list->items[i], VALUE_EMPTY);
        jit_pace(run, i - list->local.length);
    }
    return true;
}

bool jit_list_insert(jit_run *run, jit_list *list, size_t at, value v) {
    return jit_list_reshape(run, list, at, 0, 1) && jit_list_set(run, list, (int64_t)at, v);
}

void jit_local_escape(jit_run *run, jit_local *local, value twin) {
    unsigned kind = cell_kind(local);
    if (kind == KIND_JIT_LIST) ((jit_list *)local)->capacity = 0;
    if (kind == KIND_JIT_DEQUE) ((jit_deque *)local)->capacity = 0;
    if (kind == KIND_JIT_DICT || kind == KIND_JIT_SET) jit_table_clear(run, (jit_table *)local);
    heap_store(run->mutator, local, &local->store, VALUE_EMPTY);
    local->length = 0;
    local->twin = twin;
}

static void trace_tuple(const void *c, tracer *t) {
    trace_slots(t, ((const jit_tuple *)c)->items, cell_payload(c));
}

static void trace_store(const void *c, tracer *t) { trace_slot(t, &((const jit_local *)c)->store); }

static void trace_table(const void *c, tracer *t) {
    trace_store(c, t);
    trace_slot(t, &((const jit_table *)c)->index);
    trace_slot(t, &((const jit_table *)c)->log);
}

#define DESCRIBE(kind, its_name, its_trace)                                                        \
    static const cell_descriptor kind##_descriptor = {.name = (its_name), .trace = (its_trace)};   \
    cell_descriptors[kind] = &kind##_descriptor

AT_LOAD void register_local_containers(void) {
    DESCRIBE(KIND_JIT_TUPLE, "compiled tuple", trace_tuple);
    DESCRIBE(KIND_JIT_LIST, "compiled list", trace_store);
    DESCRIBE(KIND_JIT_DICT, "compiled dict", trace_table);
    DESCRIBE(KIND_JIT_SET, "compiled set", trace_table);
    DESCRIBE(KIND_JIT_DEQUE, "compiled deque", trace_store);
    DESCRIBE(KIND_JIT_CURSOR, "compiled iterator", trace_store);
    DESCRIBE(KIND_JIT_VIEW, "compiled view", trace_store);
    DESCRIBE(KIND_JIT_INDEX, "compiled hash index", NULL);
}
