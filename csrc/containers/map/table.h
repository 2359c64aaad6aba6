/*
 * The insertion-ordered hash table under every map and set.
 *
 * - One cell holds the entries in order, then an open-addressed index of their positions. An entry
 *   is a key and a value, or in a set one slot that serves as both.
 * - In a table too big for the cache, each index word is followed by a hint of its key's address.
 *   A lookup then waits for the entry and the key's cell at once, not in turn.
 * - One writer at a time adds and removes; readers need no lock. An entry has its key before it is
 *   counted or indexed, is absent while its value is VALUE_REMOVED, and never gives up its
 *   position.
 * - Each entry has a serial number that grows with insertion order and survives a rebuild. A
 *   cursor is such a number, so it outlives the table that it was taken from.
 * - A large table that is nearly full, or mostly empty, builds its successor a step at a time. It
 *   stays the one in use until that is done, but the values that have been handed over lie in the
 *   successor. So reach a value through table_locate.
 * - A table is good until the next safepoint. Only then may the one that it replaced be freed.
 */
#pragma once

#include "ark/maps.h"
#include "object/convert.h"

enum {
    KIND_TABLE = KIND_BASE_CONTAINERS + 16,
    MAX_TABLE_ENTRIES = 1 << 30,
    FEWEST_TO_GROW_IN_STEPS = 1 << 13,
    LAST_PART = 64, /* growing in steps begins when one part in so many is left */
    INDEX_FREE = 0,
    INDEX_VACATED = 1,
    INDEX_FIRST_POSITION = 2,
    HINT_SHIFT = 4, /* a hint is the next 32 bits of the address, and its region the rest */
};

typedef struct table {
    cell cell;     /* the payload is the capacity */
    uint32_t mask; /* of the index. An index word is a position, under the hash's other bits */
    uint8_t width;
    bool has_hints;
    _Atomic uint16_t hint_region;
    _Atomic uint32_t used, count;
    _Atomic uint32_t first; /* no entry before it is live */
    uint32_t listed;        /* so many entries have their serial numbers listed, after the index */
    uint64_t first_unlisted_serial;
    struct table *successor;
    /* While it is being built: how much of its index is clear, and of its predecessor copied. */
    uint32_t cleared;
    uint32_t copied : 31;
    uint32_t grows_in_steps : 1; /* not one that was made to measure, which may well stay full */
    _Atomic uint32_t *index;     /* after the entries */
    slot entries[];
} table;

/*
 * Words that are no value. As a key, one marks a removed entry and gives the end of the live ones
 * before it. As a value, it gives the entry's position in the successor.
 */
#define FIRST_LINK_WORD (UINT64_C(1) << 48)
INLINE bool value_is_link(value v) { return v >> 48 == 1; }
INLINE value link_value(uint32_t position) { return FIRST_LINK_WORD + position; }
INLINE uint32_t value_link(value v) { return (uint32_t)v; }

/* What to look for: a value, or the bytes of a string that need not exist. */
typedef struct {
    value v; /* empty if there are only bytes */
    const char *bytes;
    size_t length;
    uint32_t hash;
    bool is_ascii;
    bool as_python; /* it also finds a key that only Python's == takes to be equal */
} table_key;

/* In place, since copying a key that has just been written stalls the processor. */
INLINE void key_set_value(table_key *key, value v) {
    key->v = v;
    key->as_python = false;
    key->hash = (uint32_t)value_hash(v);
}
/* The bytes obey the rule of strings. */
INLINE void key_set_text(table_key *key, const char *bytes, size_t length, bool is_ascii) {
    key->v = VALUE_EMPTY;
    key->bytes = bytes;
    key->length = length;
    key->hash = string_hash_of(bytes, length);
    key->is_ascii = is_ascii;
    key->as_python = false;
}
INLINE table_key key_of_text(const char *bytes, size_t length, bool is_ascii) {
    table_key key;
    key_set_text(&key, bytes, length, is_ascii);
    return key;
}
INLINE table_key key_of_value(value v) {
    return (table_key){.v = v, .hash = (uint32_t)value_hash(v)};
}

INLINE table_key python_key_of_text(const char *bytes, size_t length, bool is_ascii) {
    table_key key = key_of_text(bytes, length, is_ascii);
    key.as_python = true;
    return key;
}
INLINE table_key python_key_of_value(value v) {
    return (table_key){.v = v, .hash = (uint32_t)value_hash(v), .as_python = true};
}

INLINE uint32_t table_capacity(const table *t) { return (uint32_t)cell_payload(t); }
INLINE size_t table_count(const table *t) { return t != NULL ? LOAD_ACQUIRE(&t->count) : 0; }
INLINE size_t table_used(const table *t) { return t != NULL ? LOAD_ACQUIRE(&t->used) : 0; }
INLINE slot *table_key_slot(const table *t, size_t position) {
    return (slot *)&t->entries[position * t->width];
}
INLINE slot *table_value_slot(const table *t, size_t position) {
    return table_key_slot(t, position + 1) - 1;
}
INLINE _Atomic uint32_t *index_word(const table *t, uint32_t at) {
    return &t->index[(size_t)(at & t->mask) << t->has_hints];
}

/* For a key that will soon be added or changed. */
INLINE void table_prefetch(const table *t, uint32_t hash) {
    __builtin_prefetch((const void *)index_word(t, hash), 1);
}

INLINE bool key_matches(const table_key *key, value stored) {
    if (key->v != VALUE_EMPTY) return same_value_zero(key->v, stored);
    return value_is(stored, ark_kind_string) &&
           string_has_bytes(value_cell(stored), key->bytes, key->length);
}

/* The position of the key itself, or else of one that equals it in Python, or else -1. */
int64_t table_find_equal(const table *t, value v, const char *bytes, size_t length, uint32_t hash)
    ARK_PRIVATE(table_find_equal);

/* Whether the key is there, and if so at which position. `t` may be NULL. */
INLINE bool table_find(const table *t, const table_key *key, uint32_t *position) {
    if (UNLIKELY(t == NULL)) return false;
    for (uint32_t mask = t->mask, hash = key->hash, at = hash;; at++) {
        const _Atomic uint32_t *place = index_word(t, at);
        uint32_t word = LOAD_ACQUIRE(place);
        if (UNLIKELY((word ^ hash) > mask || word < INDEX_FIRST_POSITION)) {
            if (word == INDEX_FREE) return false;
            continue;
        }
        if (t->has_hints) {
            uint64_t hint = (uint64_t)LOAD_RELAXED(&t->hint_region) << 32 | LOAD_RELAXED(place + 1);
            __builtin_prefetch(value_cell(hint << HINT_SHIFT));
        }
        *position = (word & mask) - INDEX_FIRST_POSITION;
        if (LIKELY(key_matches(key, slot_load(table_key_slot(t, *position))))) return true;
        if (!key->as_python) continue;
        int64_t equal = key->v != VALUE_EMPTY
                            ? table_find_equal(t, key->v, NULL, 0, hash)
                            : table_find_equal(t, VALUE_EMPTY, key->bytes, key->length, hash);
        *position = (uint32_t)equal;
        return equal >= 0;
    }
}

/* An entry's value and where it now lies. VALUE_REMOVED if the entry has gone. */
INLINE value table_locate(const table **t, uint32_t *position) {
    for (;; *t = (*t)->successor) {
        value v = slot_load(table_value_slot(*t, *position));
        if (LIKELY(!value_is_link(v))) return v;
        if ((*t)->width == 1) return VALUE_REMOVED;
        *position = value_link(v);
    }
}
INLINE value table_value(const table *t, uint32_t position) { return table_locate(&t, &position); }

/* For walks with no safepoint: false if the entry at a position below table_used has gone. */
INLINE bool table_entry(const table *t, size_t position, value *key, value *v) {
    *key = slot_load(table_key_slot(t, position));
    return !value_is_link(*key) && (*v = table_value(t, (uint32_t)position)) != VALUE_REMOVED;
}

INLINE uint64_t *listed_serials(const table *t) {
    return (uint64_t *)(t->index + (((size_t)t->mask + 1) << t->has_hints));
}

INLINE uint64_t serial_at(const table *t, uint32_t position) {
    return position < t->listed ? listed_serials(t)[position]
                                : t->first_unlisted_serial + (position - t->listed);
}

/* How many of the `used` entries are before the cursor. */
uint32_t table_seek(const table *t, uint64_t serial, uint32_t used) ARK_PRIVATE(table_seek);
INLINE uint32_t cursor_position(const table *t, const ark_map_cursor *cursor, uint32_t used) {
    uint32_t hint = cursor->hint;
    bool is_right = hint - 1 < used && serial_at(t, hint - 1) + 1 == cursor->serial;
    return LIKELY(is_right) ? hint : table_seek(t, cursor->serial, used);
}

/* Gives the entry after the cursor, or before it, and moves the cursor over that entry. */
INLINE bool table_next(const table *t, ark_map_cursor *cursor, value *key, value *v) {
    if (t == NULL) return false;
    uint32_t first = LOAD_RELAXED(&t->first), used = LOAD_ACQUIRE(&t->used);
    uint32_t start = cursor_position(t, cursor, used);
    for (uint32_t at = LARGER(start, first); at < used; at++) {
        if (!table_entry(t, at, key, v)) continue;
        *cursor = (ark_map_cursor){serial_at(t, at) + 1, at + 1};
        return true;
    }
    return false;
}

bool table_previous(const table *t, ark_map_cursor *cursor, value *key, value *v)
    ARK_PRIVATE(table_previous);

/* The rest are for the writer. */

table *table_new(napi_env env, size_t capacity, uint32_t width, bool is_local);
/* For one with no successor: a table with the live entries. With `racing`, other threads may be
 * swapping their values. */
table *table_rebuilt(napi_env env, bulk_pace pace, table *old, size_t capacity, bool racing);
/* For one with no successor. It gets a smaller one, which each change must then take a step on. */
void table_begin_shrinking(napi_env env, table *t);
/* Whether it is time for table_take_a_step, after an entry has been added. */
INLINE bool table_is_nearly_full(const table *t) {
    uint32_t capacity = table_capacity(t);
    return UNLIKELY(capacity - LOAD_RELAXED(&t->used) <= capacity / LAST_PART) &&
           capacity >= FEWEST_TO_GROW_IN_STEPS && t->grows_in_steps;
}
/* For a table that has a successor. It gives that, complete. */
table *table_finish_successor(napi_env env, bulk_pace pace, table *t, bool racing);
/* Gives the successor once that is complete, and NULL until then. It never fails. */
table *table_take_a_step(napi_env env, table *t, bool racing);
/* The same entries in the same places. Nobody is writing to the original, which has no successor.
 */
table *table_copy(napi_env env, bulk_pace pace, const table *original, bool is_local);
/* A table with no entries, in which the old one's cursors are at the start. */
table *table_emptied(napi_env env, const table *old);

/* The key is absent and there is room. */
INLINE void table_append(napi_env env, table *t, value key, uint32_t hash, value v) {
    uint32_t position = LOAD_RELAXED(&t->used), mask = t->mask, at = hash;
    _Atomic uint32_t *place;
    ASSERT_SLOW(position < table_capacity(t), "a table has room for what is appended");
    if (t->width == 2) heap_append(env_mutator(env), t, table_value_slot(t, position), v);
    heap_append(env_mutator(env), t, table_key_slot(t, position), key);
    while (LOAD_RELAXED(place = index_word(t, at)) > INDEX_VACATED) at++;
    if (t->has_hints && value_is_cell(key)) {
        STORE_RELAXED(place + 1, (uint32_t)(key >> HINT_SHIFT));
        STORE_RELAXED(&t->hint_region, (uint16_t)(key >> HINT_SHIFT >> 32));
    }
    STORE_RELEASE(&t->used, position + 1);
    STORE_RELEASE(&t->count, LOAD_RELAXED(&t->count) + 1);
    STORE_RELEASE(place, (hash & ~mask) | (position + INDEX_FIRST_POSITION));
}

void table_remove(napi_env env, table *t, uint32_t position, uint32_t hash);
void table_remove_all(napi_env env, table *t);
