#include "containers/map/entry.h"

static update_outcome update_concurrent(napi_env env, const map *m, const table_key *key,
                                        value expected, value v) {
    const table *t = map_table(m);
    uint32_t position;
    if (!table_find(t, key, &position)) return UPDATE_STALE;
    while (table_locate(&t, &position) == expected)
        if (heap_update(env_mutator(env), t, table_value_slot(t, position), expected, v))
            return UPDATE_DONE;
    return UPDATE_STALE;
}

update_outcome map_entry_update_slowly(napi_env env, map *m, const table_key *key, value expected,
                                       value v) {
    if (!map_admit(env, m, key->v, v)) return UPDATE_FAILED;
    if (map_is_concurrent(m)) return update_concurrent(env, m, key, expected, v);
    slots_access access;
    return slots_enter_slowly(env, &m->base, &access)
               ? map_entry_write(env, m, access, key, expected, v)
               : UPDATE_FAILED;
}
