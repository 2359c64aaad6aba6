/*
 * Iteration: the sources that `iter` gives, and the views of dicts and maps.
 *
 * - A cursor lives only among the run's roots, and its `store` is what it goes through.
 * - A step that declines leaves it where it was, so that its twin can go on from there.
 * - One on a dict or deque escapes with that container, since CPython alone sees later changes.
 * - A view is a cursor that has not started. Unlike a cursor, a program can hold one.
 */
#pragma once

#include "binding/compiled/keyed.h"
#include "binding/compiled/shared.h"
#include "binding/compiled/text.h"

typedef enum { JIT_KEYS, JIT_VALUES, JIT_ITEMS } jit_part;

typedef enum { JIT_OVER_DICT, JIT_OVER_DEQUE, JIT_OVER_TEXT, JIT_OVER_MAP, JIT_BY_INDEX } jit_walk;

typedef struct {
    jit_local local; /* `length` is what the container had at the start */
    uint8_t walk, part;
    bool backwards;
    size_t position; /* an entry, an index or a byte; going backwards, the one after the next */
    size_t taken;
    union {
        uint64_t changes;
        jit_keyed_cursor keyed;
    };
} jit_cursor;

/* Whether it is its own source. */
bool jit_is_read_by_position(jit_run *run, value v);

INLINE value jit_item_by_position(jit_run *run, value source, size_t position) {
    const jit_tuple *items = value_cell(source);
    if (value_is(source, KIND_JIT_LIST)) return jit_list_next(value_cell(source), position);
    if (!value_is(source, KIND_JIT_TUPLE)) return jit_shared_item(run, source, position);
    return position < cell_payload(items) ? jit_word(&items->items[position]) : JIT_END;
}

/* For a local dict or a shared map. */
value jit_view_of(jit_run *run, value mapping, jit_part part);

/* An item, or JIT_END. */
value jit_cursor_next(jit_run *run, jit_cursor *cursor) ARK_PRIVATE(jit_cursor_next);

/* The same, with no call for a text. */
INLINE value jit_cursor_step(jit_run *run, jit_cursor *cursor) {
    value source = jit_word(&cursor->local.store);
    if (cursor->walk != JIT_OVER_TEXT || UNLIKELY(cursor->backwards || source == VALUE_EMPTY))
        return jit_cursor_next(run, cursor);
    value item = jit_text_next(run, source, &cursor->position);
    cursor->taken += item != VALUE_EMPTY && item != JIT_END;
    return item;
}

/* For any cursor. It gives an entry's value, or JIT_END, and declines what is not a dict's. */
INLINE value jit_dict_step(jit_run *run, jit_cursor *cursor, value *key) {
    (void)run;
    const jit_table *dict = jit_store_of(&cursor->local);
    if (UNLIKELY(cursor->walk != JIT_OVER_DICT || dict == NULL || dict->local.twin != VALUE_EMPTY ||
                 dict->local.length != cursor->local.length))
        return VALUE_EMPTY;
    size_t step = cursor->backwards ? SIZE_MAX : 1;
    size_t at = cursor->position - cursor->backwards;
    while (at < dict->used && jit_word(&dict->entries[2 * at]) == VALUE_EMPTY) at += step;
    if (UNLIKELY(at >= dict->used)) return JIT_END;
    if (UNLIKELY(cursor->taken == cursor->local.length)) return VALUE_EMPTY;
    cursor->taken++;
    cursor->position = at + !cursor->backwards;
    *key = jit_word(&dict->entries[2 * at]);
    return jit_word(&dict->entries[2 * at + 1]);
}

typedef enum { JIT_SOUND, JIT_SIZE_CHANGED, JIT_KEYS_CHANGED } jit_cursor_state;

/* For its twin: what has become of the container, and how many of its items lie behind. */
jit_cursor_state jit_cursor_progress(jit_run *run, const jit_cursor *cursor, size_t *passed)
    ARK_PRIVATE(jit_cursor_progress);

/* A new list of what iterating gives. It is kept, and this may breathe. */
jit_list *jit_list_of(jit_run *run, value iterable);
/* The same with no copy of a local list or tuple, so read them before anything changes. */
bool jit_all_items(jit_run *run, value iterable, jit_items *result);

/* One pass over an iterable, with no copy. A set's keys come in no order. */
typedef struct {
    size_t taken;
    bool has_cursor;
    jit_items borrowed;
    jit_cursor cursor;
} jit_reader;

bool jit_reader_start(jit_run *run, jit_reader *reader, value iterable);

/* An item, or JIT_END. It may breathe first. */
INLINE value jit_read(jit_run *run, jit_reader *reader) {
    size_t at = reader->taken++;
    if (UNLIKELY(reader->taken % JIT_SHORT_WORK == 0)) {
        if (!jit_may_work(run, JIT_SHORT_WORK + 1)) return VALUE_EMPTY;
        jit_breathe(run);
    }
    if (reader->has_cursor) return jit_cursor_next(run, &reader->cursor);
    return at < reader->borrowed.count ? jit_word(&reader->borrowed.items[at]) : JIT_END;
}
