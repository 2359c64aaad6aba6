/*
 * Local dicts and sets: one hash table, whose entries lie in the order in which they came.
 *
 * - An entry is a key, and in a dict its value. A removed one is empty until the store is rebuilt,
 *   which happens when CPython's would be, so that a loop which swaps keys sees the same.
 * - The index has linear probing. Each place is 0, or a hash above the number of an entry.
 * - No key holds a foreign word or anything mutable, since those have no hash here.
 * - A set's order is whatever CPython makes of its history, so it is never iterated here. Its twin
 *   is made by replaying its log; while it has none, its entries are that history.
 */
#pragma once

#include "binding/compiled/compare.h"

enum { JIT_SET_WIDTH = 1, JIT_DICT_WIDTH = 2 };

typedef enum { JIT_PLAIN, JIT_COUNTER, JIT_DEFAULT_DICT } jit_flavor;

typedef struct {
    jit_local local;
    slot *entries;
    uint64_t *places;
    uint32_t mask, used, capacity;
    uint8_t shift, flavor;
    uint8_t log_depth; /* of logs in logs */
    bool has_had_cursor;
    slot index; /* the cell that has the places */
    slot log;   /* a list that only grows, or empty */
    union {
        value factory;      /* a defaultdict's: one of jit_foreign */
        size_t nested_cost; /* a set's: the steps of the logs that its log refers to */
    };
} jit_table;

/*
 * In a log, a key means that it was added. JIT_LOG_DISCARD is followed by a key. JIT_LOG_APPLY is
 * followed by a jit_set_step, and by the log of its operand and the length that this then had.
 */
#define JIT_LOG_DISCARD VALUE_REMOVED
#define JIT_LOG_APPLY VALUE_UNDEFINED
enum { JIT_APPLY_WORDS = 4 };

/* Those with the name of a method are that method. */
typedef enum {
    JIT_BECOME,
    JIT_UPDATE_FROM_DICT, /* the operand is a list of the keys */
    JIT_UNION,
    JIT_INTERSECTION,
    JIT_DIFFERENCE,
    JIT_SYMMETRIC_DIFFERENCE,
    JIT_UPDATE,
    JIT_INTERSECTION_UPDATE,
    JIT_DIFFERENCE_UPDATE,
    JIT_SYMMETRIC_DIFFERENCE_UPDATE,
} jit_set_step;

typedef struct {
    slot *entry;
    uint32_t hash;
    jit_answer found;
} jit_probe;

INLINE size_t jit_table_width(const jit_table *table) {
    return cell_kind(table) == KIND_JIT_DICT ? JIT_DICT_WIDTH : JIT_SET_WIDTH;
}

INLINE jit_probe jit_table_find(jit_run *run, const jit_table *table, size_t width, value key) {
    uint32_t hash = jit_hash(run, key);
    if (UNLIKELY(hash == 0)) return (jit_probe){NULL, 0, JIT_UNDECIDED};
    for (uint32_t at = hash >> table->shift; table->places[at] != 0; at = (at + 1) & table->mask) {
        if (table->places[at] >> 32 != hash) continue;
        slot *entry = &table->entries[(uint32_t)table->places[at] * width];
        value held = jit_word(entry);
        jit_answer found = LIKELY(held == key) ? JIT_YES
                           : value_is(key, ark_kind_string) && value_is(held, ark_kind_string)
                               ? jit_strings_equal(value_cell(key), value_cell(held))
                               : jit_item_equal_slowly(run, held, key);
        if (LIKELY(found != JIT_NO)) return (jit_probe){entry, hash, found};
    }
    return (jit_probe){NULL, hash, table->local.twin == VALUE_EMPTY ? JIT_NO : JIT_UNDECIDED};
}

/* It is kept. */
jit_table *jit_table_new(jit_run *run, unsigned kind) ARK_PRIVATE(jit_table_new);
void jit_table_clear(jit_run *run, jit_table *table);
/* Makes room for so many more. It may breathe, and entries move. */
bool jit_table_grow(jit_run *run, jit_table *table, size_t more) ARK_PRIVATE(jit_table_grow);
void jit_table_remove(jit_run *run, jit_table *table, jit_probe probe);
/* The same entries, with no log. */
jit_table *jit_table_copy(jit_run *run, const jit_table *table);
/* Takes the entries of `from`, which is then dropped. */
void jit_table_adopt(jit_run *run, jit_table *table, const jit_table *from);

typedef enum { JIT_MERGE_ADD, JIT_MERGE_REMOVE, JIT_MERGE_TOGGLE } jit_merge;

/* Does that with each entry of another table of its kind, or with none. It logs nothing. */
bool jit_table_merge(jit_run *run, jit_table *table, const jit_table *other, jit_merge how);
/* Whether `b` has all the entries of `a`, which is of its kind. It may breathe. */
jit_answer jit_table_is_within(jit_run *run, const jit_table *a, const jit_table *b);
/* Between Counters, a missing key counts as 0. */
jit_answer jit_counters_equal(jit_run *run, const jit_table *a, const jit_table *b);
/* `a | b` and `a |= b`, where `a` is a dict. */
value jit_dict_union(jit_run *run, bool in_place, jit_table *a, value b);

INLINE bool jit_table_reserve(jit_run *run, jit_table *table, size_t more) {
    return LIKELY(more <= table->capacity - table->used) || jit_table_grow(run, table, more);
}

INLINE void jit_index_insert(uint64_t *places, uint32_t mask, unsigned shift, uint64_t place) {
    uint32_t at = (uint32_t)(place >> 32) >> shift;
    while (places[at] != 0) at = (at + 1) & mask;
    places[at] = place;
}

/* There must be room, and the key must be missing. The caller sets a dict's value. */
INLINE slot *jit_table_push(jit_run *run, jit_table *table, size_t width, uint32_t hash,
                            value key) {
    slot *entry = &table->entries[table->used * width];
    jit_index_insert(table->places, table->mask, table->shift, (uint64_t)hash << 32 | table->used);
    table->used++;
    table->local.length++;
    jit_put(run, &table->local, entry, key);
    return entry;
}

/* What `__missing__` gives. */
value jit_dict_missing(jit_run *run, jit_table *dict, uint32_t hash, value key)
    ARK_PRIVATE(jit_dict_missing);

INLINE value jit_dict_getitem(jit_run *run, jit_table *dict, value key) {
    jit_probe probe = jit_table_find(run, dict, JIT_DICT_WIDTH, key);
    if (LIKELY(probe.found == JIT_YES)) return jit_word(probe.entry + 1);
    return probe.found == JIT_NO ? jit_dict_missing(run, dict, probe.hash, key) : VALUE_EMPTY;
}

INLINE value jit_dict_get(jit_run *run, const jit_table *dict, value key, value otherwise) {
    jit_probe probe = jit_table_find(run, dict, JIT_DICT_WIDTH, key);
    if (probe.found == JIT_YES) return jit_word(probe.entry + 1);
    return LIKELY(probe.found == JIT_NO) ? otherwise : VALUE_EMPTY;
}

/* The entry for a probe that has just been made, which is added if need be. */
INLINE slot *jit_dict_entry(jit_run *run, jit_table *dict, jit_probe probe, value key) {
    if (probe.found == JIT_YES) return probe.entry;
    if (UNLIKELY(probe.found == JIT_UNDECIDED || !jit_table_reserve(run, dict, 1))) return NULL;
    return jit_table_push(run, dict, JIT_DICT_WIDTH, probe.hash, key);
}

INLINE bool jit_dict_set(jit_run *run, jit_table *dict, value key, value v) {
    slot *entry = jit_dict_entry(run, dict, jit_table_find(run, dict, JIT_DICT_WIDTH, key), key);
    if (UNLIKELY(entry == NULL)) return false;
    jit_note_stored(run, v);
    jit_put(run, &dict->local, entry + 1, v);
    return true;
}

INLINE value jit_dict_has(jit_run *run, const jit_table *dict, value key) {
    return jit_answer_value(jit_table_find(run, dict, JIT_DICT_WIDTH, key).found);
}

INLINE value jit_set_has(jit_run *run, const jit_table *set, value key) {
    return jit_answer_value(jit_table_find(run, set, JIT_SET_WIDTH, key).found);
}

INLINE bool jit_set_add(jit_run *run, jit_table *set, value key) {
    jit_probe probe = jit_table_find(run, set, JIT_SET_WIDTH, key);
    if (probe.found != JIT_NO) return probe.found == JIT_YES;
    jit_list *log = value_cell(jit_word(&set->log));
    if (UNLIKELY(!jit_table_reserve(run, set, 1))) return false;
    if (log != NULL && UNLIKELY(!jit_list_append(run, log, key))) return false;
    jit_table_push(run, set, JIT_SET_WIDTH, probe.hash, key);
    return true;
}

/* A new list of the keys, in the order of the entries. */
jit_list *jit_table_keys(jit_run *run, const jit_table *table);
