/* SendableMap, ConcurrentMap and SendableSet. */
#include "binding/compiled/compare.h"
#include "binding/compiled/cursor.h"
#include "binding/compiled/keyed.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/atomics.h"
#include "containers/immutable.h"
#include "containers/map/map_bulk.h"
#include "object/frozen_class.h"

/* A record that is a value, and whose fields hold only primitives and enums. */
static NOINLINE bool is_flat_value(jit_run *run, value record) {
    slot fields[JIT_MOST_COMPARED_FIELDS];
    size_t count;
    if (!jit_compared_fields(run, record, fields, &count)) return false;
    for (size_t i = 0; i < count; i++) {
        value field = slot_load(&fields[i]);
        if (field == JIT_NAN || (value_is_object(field) &&
                                 !jit_has_trait(run, field, JIT_EQUALS_ITSELF | JIT_IS_ITS_VALUE)))
            return false;
    }
    return true;
}

/* Whether the key has no NaN, and no class with an `__eq__` that the table would not obey. */
static bool compares_as_stored(jit_run *run, value key) {
    if (!value_is_object(key) || value_is(key, ark_kind_bytes)) return key != JIT_NAN;
    if (record_compared_words(key) != NULL) return is_flat_value(run, key);
    if (!value_is(key, ark_kind_tuple))
        return jit_has_trait(run, key, JIT_EQUALS_ITSELF | JIT_IS_ITS_VALUE);
    const tuple *t = value_cell(key);
    jit_items inner;
    if (!tuple_fits_key(t) || !jit_may_work(run, t->weight) || !jit_tuple_items(run, key, &inner))
        return false;
    for (size_t i = 0; i < inner.count; i++)
        if (!compares_as_stored(run, slot_load(&inner.items[i]))) return false;
    return true;
}

INLINE bool read_key(jit_run *run, value v, table_key *key) {
    if (UNLIKELY(!value_is_small_integer(v) && !value_is(v, ark_kind_string)) &&
        ((v = jit_shareable(run, v)) == VALUE_EMPTY || !compares_as_stored(run, v)))
        return false;
    *key = python_key_of_value(v);
    return true;
}

value jit_map_get(jit_run *run, const map *m, value key) {
    table_key wanted;
    return read_key(run, key, &wanted) ? map_entry_get(run->env, m, &wanted) : VALUE_EMPTY;
}

value jit_map_change(jit_run *run, map *m, value key, value v) {
    table_key wanted;
    return read_key(run, key, &wanted) ? map_entry_set(run->env, m, &wanted, v) : VALUE_EMPTY;
}

value jit_map_update(jit_run *run, map *m, value key, value expected, value v) {
    table_key wanted;
    value found = read_key(run, key, &wanted) ? map_entry_get(run->env, m, &wanted) : VALUE_EMPTY;
    if (found == VALUE_EMPTY) return VALUE_EMPTY;
    if (!jit_is_still(found, expected)) return VALUE_FALSE;
    if (found == VALUE_REMOVED) {
        found = map_entry_exchange(run->env, m, &wanted, VALUE_REMOVED, v);
        return found != VALUE_EMPTY ? boolean_value(found == VALUE_REMOVED) : VALUE_EMPTY;
    }
    return jit_was_updated(map_entry_update(run->env, m, &wanted, found, v));
}

value jit_map_add(jit_run *run, map *m, value key, value delta) {
    table_key wanted;
    return read_key(run, key, &wanted) ? atomic_add_to_entry(run->env, m, &wanted, delta)
                                       : VALUE_EMPTY;
}

bool jit_keyed_start(value c, bool backwards, jit_keyed_cursor *cursor) {
    if (!jit_is_keyed(c)) return false;
    *cursor = (jit_keyed_cursor){.at.serial = backwards ? UINT64_MAX : 0,
                                 .key_changes = map_key_changes(value_cell(c)),
                                 .backwards = backwards};
    return true;
}

value jit_keyed_next(jit_run *run, value c, jit_keyed_cursor *cursor, value *key) {
    const map *m = value_cell(c);
    ark_map_cursor moved = cursor->at;
    *key = VALUE_NULL;
    value v = map_step(run->env, m, &moved, cursor->backwards, key);
    if (UNLIKELY(v == VALUE_EMPTY || !map_keys_unchanged(run->env, m, cursor->key_changes)))
        return VALUE_EMPTY;
    cursor->at = moved;
    *key = jit_defined(*key);
    return jit_defined(v);
}

/* ---- One entry ---- */

#define SELF ((map *)value_cell(args[0]))

JIT_NATIVE(map_get, 2, 3) {
    value found = jit_map_get(run, SELF, args[1]);
    return found != VALUE_REMOVED ? jit_defined(found) : count > 2 ? args[2] : VALUE_NULL;
}

JIT_NATIVE(map_get__default, 3, 3) { return native_map_get(run, args, count); }

JIT_NATIVE(map_pop, 2, 3) {
    value found = jit_map_change(run, SELF, args[1], VALUE_REMOVED);
    return found == VALUE_REMOVED && count > 2 ? args[2] : jit_present(found);
}

JIT_NATIVE(map_setdefault, 2, 3) {
    table_key key;
    value given = count > 2 ? args[2] : VALUE_NULL, stored;
    value found = read_key(run, args[1], &key) ? map_entry_get(run->env, SELF, &key) : VALUE_EMPTY;
    if (found == VALUE_REMOVED)
        found = (stored = jit_shareable(run, given)) != VALUE_EMPTY
                    ? map_entry_exchange(run->env, SELF, &key, VALUE_REMOVED, stored)
                    : VALUE_EMPTY;
    return found != VALUE_REMOVED ? jit_defined(found) : given;
}

JIT_NATIVE(shared_set_add, 2, 2) {
    return jit_none_if(jit_map_change(run, SELF, args[1], VALUE_NULL));
}

JIT_NATIVE(shared_set_discard, 2, 2) {
    return jit_none_if(jit_map_change(run, SELF, args[1], VALUE_REMOVED));
}

JIT_NATIVE(shared_set_remove, 2, 2) {
    return jit_none_if(jit_present(jit_map_change(run, SELF, args[1], VALUE_REMOVED)));
}

/* Removes the newest entry. Gives its value, and its key. */
static value pop_last(jit_run *run, map *m, value *key) {
    for (;;) {
        ark_map_cursor end = {.serial = UINT64_MAX};
        if (jit_present(map_step(run->env, m, &end, true, key)) == VALUE_EMPTY) return VALUE_EMPTY;
        table_key newest = python_key_of_value(*key);
        value found = map_entry_delete(run->env, m, &newest);
        if (found != VALUE_REMOVED) return jit_defined(found);
    }
}

JIT_NATIVE(shared_set_pop, 1, 1) { return pop_last(run, SELF, &(value){VALUE_NULL}); }

JIT_NATIVE(map_popitem, 1, 1) {
    /* The pair comes first, since nothing may fail once the entry has gone. */
    value key = VALUE_NULL, v, pair = jit_tuple_new(run, (value[]){VALUE_NULL, VALUE_NULL}, 2);
    if (pair == VALUE_EMPTY || (v = pop_last(run, SELF, &key)) == VALUE_EMPTY) return VALUE_EMPTY;
    slot_init(&((jit_tuple *)value_cell(pair))->items[0], jit_defined(key));
    slot_init(&((jit_tuple *)value_cell(pair))->items[1], v);
    return pair;
}

/* ---- All the entries ---- */

JIT_NATIVE(map_clear, 1, 1) { return jit_none_if(map_clear(run->env, SELF)); }
JIT_NATIVE(shared_set_clear, 1, 1) { return native_map_clear(run, args, count); }

/* A new map of a dict's entries, or a new set of any native iterable's items. */
static map *gather(jit_run *run, ark_kind kind, value source) {
    jit_items keys;
    if ((kind != ark_kind_set && !value_is(source, KIND_JIT_DICT)) ||
        !jit_all_items(run, source, &keys) || !jit_may_work(run, keys.count))
        return NULL;
    map *made = map_new(run->env, kind, kind != ark_kind_set ? keys.count : 0, false);
    jit_keep(run, cell_value(made));
    for (size_t i = 0; made != NULL && i < keys.count; i++, jit_breathe(run)) {
        table_key key;
        value v = kind == ark_kind_set
                      ? VALUE_NULL
                      : jit_shareable(run, jit_dict_get(run, value_cell(source), jit_item(keys, i),
                                                        VALUE_EMPTY));
        if (v == VALUE_EMPTY || !read_key(run, jit_item(keys, i), &key) ||
            !map_put(run->env, made, &key, v))
            return NULL;
    }
    return made;
}

static bool put_all(jit_run *run, map *m, value source) {
    ark_kind kind = (ark_kind)cell_kind(m);
    bool is_alike = kind == ark_kind_set ? jit_is_shared_set(source) : jit_is_map(source);
    map *entries = is_alike ? value_cell(source) : gather(run, kind, source);
    return entries != NULL && jit_may_work(run, table_count(map_table(entries))) &&
           map_put_all(run->env, jit_bulk_pace(run), m, entries, KEYS_AS_IN_PYTHON);
}

static value construct(jit_run *run, ark_kind kind, const value *args, size_t count) {
    if (count != 0 && !jit_is_keyed(args[0])) return cell_value(gather(run, kind, args[0]));
    map *made = map_new(run->env, kind, 0, false);
    jit_keep(run, cell_value(made));
    return made != NULL && (count == 0 || put_all(run, made, args[0])) ? cell_value(made)
                                                                       : VALUE_EMPTY;
}

JIT_NATIVE(napi_py_SendableMap, 0, 1) { return construct(run, ark_kind_map, args, count); }
JIT_NATIVE(napi_py_SendableSet, 0, 1) { return construct(run, ark_kind_set, args, count); }
JIT_NATIVE(napi_py_ConcurrentMap, 0, 1) {
    return construct(run, ark_kind_concurrent_map, args, count);
}
JIT_NATIVE(map_copy, 1, 1) { return construct(run, value_kind(args[0]), args, 1); }
JIT_NATIVE(shared_set_copy, 1, 1) { return construct(run, ark_kind_set, args, 1); }
JIT_NATIVE(map_update, 2, 2) { return jit_none_if(put_all(run, SELF, args[1])); }
JIT_NATIVE(shared_set_update, 2, 2) { return native_map_update(run, args, count); }

value jit_shared_set_combine(jit_run *run, char sign, bool in_place, value a, value b) {
    bool is_set = jit_is_shared_set(b) || value_is(b, KIND_JIT_SET);
    if (in_place) return sign == '|' && is_set && put_all(run, value_cell(a), b) ? a : VALUE_EMPTY;
    unsigned parts = sign == '|'   ? ALL_SET_PARTS
                     : sign == '&' ? ark_set_in_both
                     : sign == '-' ? ark_set_only_first
                                   : ark_set_only_first | ark_set_only_second;
    if (!run->may_poll || !jit_is_shared_set(b)) return VALUE_EMPTY;
    return cell_value(
        set_combine(run->env, value_cell(a), value_cell(b), parts, KEYS_AS_IN_PYTHON));
}

JIT_NATIVE(shared_set_union, 2, 2) {
    return jit_shared_set_combine(run, '|', false, args[0], args[1]);
}
JIT_NATIVE(shared_set_intersection, 2, 2) {
    return jit_shared_set_combine(run, '&', false, args[0], args[1]);
}
JIT_NATIVE(shared_set_difference, 2, 2) {
    return jit_shared_set_combine(run, '-', false, args[0], args[1]);
}
