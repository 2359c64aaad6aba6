/*
 * Maps and sets, local and Sendable, and ConcurrentMap: one object over one table.
 *
 * - A set is a map whose values are its keys.
 * - A ConcurrentMap takes no scope. Its values are swapped atomically, and its `mod_record` is a
 *   lock that writers hold to add or remove an entry. It spins, and never spans a safepoint.
 * - A missing entry reads as VALUE_REMOVED. Nothing here reaches a safepoint, unless IN_STEPS.
 */
#pragma once

#include "containers/access_slots.h"
#include "containers/map/table.h"
#include "object/builtin.h"
#include "object/store.h"

typedef struct {
    container base;
    slot table;
} map;

/* For `expected`: whatever is there, or nothing. */
#define MAP_ANYTHING VALUE_EMPTY

INLINE bool kind_is_keyed(unsigned kind) {
    return kind >= ark_kind_map && kind <= ark_kind_concurrent_map;
}
INLINE bool value_is_keyed(value v) { return kind_is_keyed(value_kind(v)); }
INLINE bool value_is_set(value v) { return value_is(v, ark_kind_set); }
INLINE bool value_is_map(value v) { return value_is_keyed(v) && !value_is_set(v); }
INLINE bool map_is_concurrent(const map *m) { return cell_kind(m) == ark_kind_concurrent_map; }
/* NULL until there has been an entry. */
INLINE table *map_table(const map *m) { return value_cell(slot_load(&m->table)); }

builtin_class *map_class(ark_kind kind, bool is_local);
/* With room for `capacity` entries. */
map *map_new(napi_env env, ark_kind kind, size_t capacity, bool is_local);

/* As READ_SCOPE and WRITE_SCOPE, for any of the kinds. */
INLINE bool map_read(napi_env env, map *m, access_scope *scope) {
    return map_is_concurrent(m) || access_read(env, &m->base, scope);
}
typedef struct {
    access_scope scope;
    map *locked;
} map_writer;
bool map_write(napi_env env, map *m, map_writer *writer);
INLINE void map_write_end(map_writer *writer) {
    if (writer->locked != NULL) STORE_RELEASE(&writer->locked->base.mod_record, 0);
    access_end(&writer->scope);
}
#define MAP_READ_SCOPE(env, m)                                                                     \
    ACCESS_SCOPE(read_scope);                                                                      \
    if (!map_read(env, m, &read_scope)) return 0
#define MAP_WRITE_SCOPE(env, m)                                                                    \
    __attribute__((cleanup(map_write_end))) map_writer writer = {0};                               \
    if (!map_write(env, m, &writer)) return 0

/* Throws unless the map may hold the entry. An empty key is text. */
INLINE bool map_admit(napi_env env, const map *m, value key, value v) {
    if (UNLIKELY(!holder_accepts(m, key) || !holder_accepts(m, v)))
        return throw_business_error(env, BUSINESS_BAD_PARAMETER, ark_cause_not_sendable,
                                    "Parameter error. Only accept sendable value.");
    return contents_admit(env, m);
}

/* These are for the writer, or for a map that nobody else can see yet. */
INLINE bool map_replace_table(napi_env env, map *m, const table *fresh) {
    if (fresh != NULL) env_store(env, m, &m->table, cell_value(fresh));
    return fresh != NULL;
}
void map_shrink_if_sparse(napi_env env, bulk_pace pace, map *m);
bool map_reserve_as(napi_env env, bulk_pace pace, map *m, size_t more) ARK_PRIVATE(map_reserve_as);
INLINE bool map_reserve(napi_env env, map *m, size_t more) {
    return map_reserve_as(env, IN_ONE_GO, m, more);
}
/* A set ignores `v`. */
bool map_put(napi_env env, map *m, const table_key *key, value v);

/* The rest take the scope themselves. */

INLINE uint64_t map_stamp(const map *m) { return access_stamp(&m->base); }

/* Empty, with nothing thrown, if a write overlaps it. */
INLINE value map_try_get(const map *m, const table_key *key) {
    uint64_t stamp = map_stamp(m);
    const table *t = map_table(m);
    uint32_t position;
    value v = table_find(t, key, &position) ? table_value(t, position) : VALUE_REMOVED;
    return LIKELY(access_unchanged(&m->base, stamp)) ? v : VALUE_EMPTY;
}

INLINE value map_get_as(napi_env env, const map *m, const table_key *key, access_manner manner) {
    for (;;) {
        value v = map_try_get(m, key);
        if (LIKELY(v != VALUE_EMPTY)) return v;
        if (!access_await_writer(env, &m->base, manner)) return VALUE_EMPTY;
    }
}
INLINE value map_get(napi_env env, const map *m, const table_key *key) {
    return map_get_as(env, m, key, ACCESS_SHORT);
}

INLINE bool map_size(napi_env env, const map *m, size_t *size) {
    if (!access_await_writer(env, &m->base, ACCESS_BRIEF)) return false;
    *size = table_count(map_table(m));
    return true;
}

/*
 * Every change of one entry. If the key's value is the expected one, it becomes `desired`; either
 * may be VALUE_REMOVED. Gives the value that was found.
 */
value map_exchange(napi_env env, map *m, const table_key *key, value expected, value desired)
    ARK_PRIVATE(map_exchange);
INLINE bool map_found_expected(value found, value expected) {
    return expected == MAP_ANYTHING || same_value_zero(found, expected);
}

/* The same by Python's rule (entry.h); and its commonest case, compiled on its own. */
value map_entry_exchange(napi_env env, map *m, const table_key *key, value expected, value desired)
    ARK_PRIVATE(map_entry_exchange);
value map_set_by_text(napi_env env, map *m, const char *bytes, size_t length, bool is_ascii,
                      value v);
INLINE value map_set(napi_env env, map *m, value key, value v) {
    table_key wanted = key_of_value(key);
    return map_exchange(env, m, &wanted, MAP_ANYTHING, v);
}
INLINE value map_lookup(napi_env env, const map *m, value key) {
    table_key wanted = key_of_value(key);
    return map_get(env, m, &wanted);
}

/* Gives the next value and its key, or VALUE_REMOVED at the end. */
INLINE value map_step(napi_env env, const map *m, ark_map_cursor *cursor, bool backwards,
                      value *key) {
    for (;;) {
        uint64_t stamp = map_stamp(m);
        ark_map_cursor moved = *cursor;
        const table *t = map_table(m);
        value v = VALUE_REMOVED;
        bool found =
            backwards ? table_previous(t, &moved, key, &v) : table_next(t, &moved, key, &v);
        if (LIKELY(access_unchanged(&m->base, stamp))) {
            *cursor = moved;
            return found ? v : VALUE_REMOVED;
        }
        if (!access_await_writer(env, &m->base, ACCESS_BRIEF)) return VALUE_EMPTY;
    }
}

/* How many keys have ever been added or removed. Python's iterators note it as they start. */
INLINE uint64_t map_key_changes(const map *m) {
    const table *t = map_table(m);
    return t != NULL ? 2 * serial_at(t, (uint32_t)table_used(t)) - table_count(t) : 0;
}
/* After each of their steps. */
INLINE bool map_keys_unchanged(napi_env env, const map *m, uint64_t noted) {
    return LIKELY(map_key_changes(m) == noted) || map_is_concurrent(m) ||
           throw_business_error(env, BUSINESS_CONCURRENT_MODIFICATION,
                                ark_cause_concurrent_modification,
                                "Keys were added or removed during iteration; iterate over a copy, "
                                "such as list(container)");
}

bool map_clear(napi_env env, map *m);
