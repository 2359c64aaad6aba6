#include "containers/map/map.h"

#include "containers/immutable.h"
#include "heap/os.h"

enum { SMALLEST_GROWTH = 4, SMALLEST_TO_SHRINK = 64 };

static uint32_t entry_width(const map *m) { return cell_kind(m) == ark_kind_set ? 1 : 2; }

map *map_new(napi_env env, ark_kind kind, size_t capacity, bool is_local) {
    map *m = builtin_new(env, map_class(kind, is_local));
    return m != NULL && map_reserve(env, m, capacity) ? m : NULL;
}

INLINE bool begin_writing(napi_env env, map *m, map_writer *writer) {
    if (!map_is_concurrent(m)) return access_write(env, &m->base, &writer->scope);
    if (!contents_admit(env, m)) return false;
    /* The lock is the word's lowest bit, which stamps ignore, so readers never conflict with it. */
    _Atomic uint64_t *lock = &m->base.mod_record;
    for (unsigned round = 0; LOAD_RELAXED(lock) != 0 || atomic_exchange(lock, 1) != 0; round++)
        os_back_off(round);
    writer->locked = m;
    return true;
}

bool map_write(napi_env env, map *m, map_writer *writer) { return begin_writing(env, m, writer); }

INLINE bool has_room(const table *t, size_t more) {
    return more <= (t != NULL ? table_capacity(t) - table_used(t) : 0);
}

/* Gives the map's table, which then has no successor. */
static table *settled_table(napi_env env, bulk_pace pace, map *m) {
    table *t = map_table(m);
    if (t != NULL && t->successor != NULL)
        map_replace_table(env, m, table_finish_successor(env, pace, t, map_is_concurrent(m)));
    return map_table(m);
}

bool map_reserve_as(napi_env env, bulk_pace pace, map *m, size_t more) {
    table *t = map_table(m);
    bool is_shrinking =
        t != NULL && t->successor != NULL && table_capacity(t->successor) < table_capacity(t);
    if (has_room(t, more) && !is_shrinking) return true;
    t = settled_table(env, pace, m);
    if (has_room(t, more)) return true;
    if (t == NULL)
        return map_replace_table(env, m, table_new(env, more, entry_width(m), object_is_local(m)));
    size_t count = table_count(t), needed = count + SMALLER(more, MAX_TABLE_ENTRIES + 1);
    size_t roomy = SMALLER(LARGER(2 * count, SMALLEST_GROWTH), MAX_TABLE_ENTRIES);
    return map_replace_table(
        env, m, table_rebuilt(env, pace, t, LARGER(needed, roomy), map_is_concurrent(m)));
}

INLINE bool is_sparse(const table *t) {
    return UNLIKELY(t != NULL && table_count(t) < table_capacity(t) / 8) &&
           table_capacity(t) >= SMALLEST_TO_SHRINK;
}

void map_shrink_if_sparse(napi_env env, bulk_pace pace, map *m) {
    if (!is_sparse(map_table(m))) return;
    table *t = settled_table(env, pace, m);
    if (is_sparse(t) &&
        !map_replace_table(env, m,
                           table_rebuilt(env, pace, t, 2 * table_count(t), map_is_concurrent(m))))
        env_forget_refusal(env);
}

static void take_a_step(napi_env env, map *m) {
    map_replace_table(env, m, table_take_a_step(env, map_table(m), map_is_concurrent(m)));
}

/* After one entry has gone. Others may be waiting, so a large table is not rebuilt at once. */
INLINE void shrink_a_little(napi_env env, map *m, table *t) {
    if (UNLIKELY(t->successor != NULL)) {
        take_a_step(env, m);
    } else if (is_sparse(t)) {
        table_used(t) >= FEWEST_TO_GROW_IN_STEPS ? table_begin_shrinking(env, t)
                                                 : map_shrink_if_sparse(env, IN_ONE_GO, m);
    }
}

INLINE bool add_entry(napi_env env, map *m, const table_key *key, value v) {
    if (UNLIKELY(value_has_items(key->v) && !tuple_fits_key(value_cell(key->v))))
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "A tuple that is a key nests at most 1000 deep and, written out, has at "
                           "most 2^28 items");
    value stored = key->v != VALUE_EMPTY ? key->v
                                         : cell_value(string_new(env, key->bytes, key->length,
                                                                 key->is_ascii ? STRING_ASCII : 0));
    if (UNLIKELY(stored == VALUE_EMPTY)) return false;
    if (key->v == VALUE_EMPTY) STORE_RELAXED(&((string *)value_cell(stored))->hash, key->hash);
    table *t = map_table(m);
    if (UNLIKELY(!has_room(t, 1)) && !map_reserve(env, m, t != NULL ? 1 : SMALLEST_GROWTH))
        return false;
    t = map_table(m);
    /* The value comes last, so that walks and lookups begin to see the entry at the same moment. */
    slot *place = table_value_slot(t, LOAD_RELAXED(&t->used));
    table_append(env, t, stored, key->hash, VALUE_REMOVED);
    if (t->width == 2) env_store(env, t, place, v);
    if (UNLIKELY(t->successor != NULL) || table_is_nearly_full(t)) take_a_step(env, m);
    return true;
}

/* Gives what it found; the swap was made if that is the expected value and not VALUE_REMOVED. */
INLINE value swap_value(napi_env env, const map *m, const table *t, uint32_t position,
                        value expected, value desired) {
    for (;;) {
        value found = table_locate(&t, &position);
        slot *place = table_value_slot(t, position);
        if (found == VALUE_REMOVED || !map_found_expected(found, expected) || t->width == 1)
            return found;
        if (!map_is_concurrent(m)) {
            env_store(env, t, place, desired);
            return found;
        }
        if (heap_replace(env_mutator(env), t, place, found, desired)) return found;
    }
}

INLINE value exchange_as_writer(napi_env env, map *m, const table_key *key, value expected,
                                value desired) {
    table *t = map_table(m);
    uint32_t position;
    if (!table_find(t, key, &position)) {
        bool adds = desired != VALUE_REMOVED && map_found_expected(VALUE_REMOVED, expected);
        return !adds || add_entry(env, m, key, desired) ? VALUE_REMOVED : VALUE_EMPTY;
    }
    value found = swap_value(env, m, t, position, expected, desired);
    if (desired == VALUE_REMOVED && map_found_expected(found, expected)) {
        table_remove(env, t, position, key->hash);
        shrink_a_little(env, m, t);
    }
    return found;
}

bool map_put(napi_env env, map *m, const table_key *key, value v) {
    return map_admit(env, m, key->v, v) &&
           exchange_as_writer(env, m, key, MAP_ANYTHING, v) != VALUE_EMPTY;
}

INLINE value exchange(napi_env env, map *m, const table_key *key, value expected, value desired,
                      access_manner manner) {
    if (desired != VALUE_REMOVED) {
        if (!map_admit(env, m, key->v, desired)) return VALUE_EMPTY;
        const table *t = map_table(m);
        uint32_t position;
        if (map_is_concurrent(m) && table_find(t, key, &position)) {
            value found = swap_value(env, m, t, position, expected, desired);
            if (LIKELY(found != VALUE_REMOVED)) return found;
        }
        /* The locked instruction that takes the scope delays later loads, so prefetch before it. */
        if (t != NULL && t->has_hints) table_prefetch(t, key->hash);
    }
    if (!map_is_concurrent(m)) {
        QUICK_WRITE_SCOPE(env, m, manner);
        return exchange_as_writer(env, m, key, expected, desired);
    }
    __attribute__((cleanup(map_write_end))) map_writer writer = {0};
    return begin_writing(env, m, &writer) ? exchange_as_writer(env, m, key, expected, desired)
                                          : VALUE_EMPTY;
}

value map_exchange(napi_env env, map *m, const table_key *key, value expected, value desired) {
    return exchange(env, m, key, expected, desired, ACCESS_SHORT);
}

value map_entry_exchange(napi_env env, map *m, const table_key *key, value expected,
                         value desired) {
    return exchange(env, m, key, expected, desired, ACCESS_BRIEF);
}

value map_set_by_text(napi_env env, map *m, const char *bytes, size_t length, bool is_ascii,
                      value v) {
    table_key key = python_key_of_text(bytes, length, is_ascii);
    return exchange(env, m, &key, MAP_ANYTHING, v, ACCESS_BRIEF);
}

bool map_clear(napi_env env, map *m) {
    MAP_WRITE_SCOPE(env, m);
    table *t = map_table(m);
    if (table_count(t) == 0 || map_replace_table(env, m, table_emptied(env, t))) return true;
    env_forget_refusal(env);
    table_remove_all(env, t);
    return true;
}

AT_LOAD void register_maps(void) {
    static object_descriptor maps = {.cell.name = "map"}, sets = {.cell.name = "set"},
                             concurrent_maps = {.cell.name = "concurrent map"};
    object_register_kind(ark_kind_map, &maps);
    object_register_kind(ark_kind_set, &sets);
    object_register_kind(ark_kind_concurrent_map, &concurrent_maps);
}
