/*
 * One entry of a shared map or set, by Python's rule: these never conflict with each other. Each is
 * one step, and fails only if it meets a long scope.
 *
 * - The mutator is running. Nothing here reaches a safepoint.
 * - A missing entry reads as VALUE_REMOVED.
 */
#pragma once

#include "containers/map/map.h"

INLINE value map_entry_get(napi_env env, const map *m, const table_key *key) {
    return map_get_as(env, m, key, ACCESS_BRIEF);
}

/* Both give what was there. A set takes any value as "add". */
INLINE value map_entry_set(napi_env env, map *m, const table_key *key, value v) {
    return map_entry_exchange(env, m, key, MAP_ANYTHING, v);
}
INLINE value map_entry_delete(napi_env env, map *m, const table_key *key) {
    return map_entry_exchange(env, m, key, MAP_ANYTHING, VALUE_REMOVED);
}

/* For a caller that has entered the slots of a map that is neither a set nor a ConcurrentMap. */
INLINE update_outcome map_entry_write(napi_env env, map *m, slots_access access,
                                      const table_key *key, value expected, value v) {
    const table *t = map_table(m);
    uint32_t position;
    bool stored = table_find(t, key, &position) && table_locate(&t, &position) != VALUE_REMOVED &&
                  slots_update(env, access, t, table_value_slot(t, position), expected, v);
    slots_leave(env, &m->base, access);
    return stored ? UPDATE_DONE : UPDATE_STALE;
}

update_outcome map_entry_update_slowly(napi_env env, map *m, const table_key *key, value expected,
                                       value v) ARK_PRIVATE(map_entry_update_slowly);

/* Stores `v` in a map if the key is still there, with the very word `expected`. */
INLINE update_outcome map_entry_update(napi_env env, map *m, const table_key *key, value expected,
                                       value v) {
    slots_access access;
    return LIKELY(!map_is_concurrent(m) && value_is_sendable(v) &&
                  slots_try_enter(env, &m->base, &access))
               ? map_entry_write(env, m, access, key, expected, v)
               : map_entry_update_slowly(env, m, key, expected, v);
}
