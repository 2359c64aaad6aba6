/* SendableMap, ConcurrentMap and SendableSet. */
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/immutable.h"

/* Whether no class in the key has an `__eq__` of its own, which the table would not obey. */
static bool compares_as_stored(jit_run *run, value key) {
    if (!value_is_object(key) || value_is(key, ark_kind_bytes)) return true;
    if (!value_is(key, ark_kind_tuple)) return jit_has_trait(run, key, JIT_EQUALS_ITSELF);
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
    *key = key_of_value(v);
    return true;
}

value jit_map_get(jit_run *run, const map *m, value key) {
    table_key wanted;
    return read_key(run, key, &wanted) ? map_get(run->env, m, &wanted) : VALUE_EMPTY;
}

value jit_map_change(jit_run *run, map *m, value key, value v) {
    table_key wanted;
    return read_key(run, key, &wanted) ? map_exchange(run->env, m, &wanted, MAP_ANYTHING, v)
                                       : VALUE_EMPTY;
}

bool jit_keyed_start(value c, bool backwards, jit_keyed_cursor *cursor) {
    if (!jit_is_keyed(c)) return false;
    *cursor = (jit_keyed_cursor){.at.serial = backwards ? UINT64_MAX : 0, .backwards = backwards};
    return true;
}

value jit_keyed_next(jit_run *run, value c, jit_keyed_cursor *cursor, value *key) {
    *key = VALUE_NULL;
    value v = map_step(run->env, value_cell(c), &cursor->at, cursor->backwards, key);
    *key = jit_defined(*key);
    return jit_defined(v);
}
