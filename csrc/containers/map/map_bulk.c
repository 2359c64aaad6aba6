#include "containers/map/map_bulk.h"

INLINE table_key key_by_rule(value v, key_rule rule) {
    return rule == KEYS_AS_IN_PYTHON ? python_key_of_value(v) : key_of_value(v);
}

/* Without holes or much unused room, a table is as good as one that was built afresh. */
static bool is_worth_copying(const table *t) {
    return t != NULL && t->successor == NULL && table_count(t) == table_used(t) &&
           table_count(t) >= table_capacity(t) / 2;
}

/* A ConcurrentMap has no scope to keep its table in place, and others wait for its lock. */
static bulk_pace pace_for(const map *m, const map *source) {
    return map_is_concurrent(m) || map_is_concurrent(source) ? IN_ONE_GO : IN_STEPS;
}

bool map_put_all(napi_env env, bulk_pace pace, map *m, map *source, key_rule rule) {
    if (pace == IN_STEPS) pace = pace_for(m, source);
    MAP_WRITE_SCOPE(env, m);
    if (source == m) return true;
    MAP_READ_SCOPE(env, source);
    const table *from = map_table(source);
    size_t used = table_used(from);
    value key, v;
    for (size_t at = 0; object_is_local(source) && at < used; env_pace(env, pace, at++))
        if (table_entry(from, at, &key, &v) && !map_admit(env, m, key, v)) return false;
    if (map_table(m) == NULL && !map_is_concurrent(source) && is_worth_copying(from))
        return map_replace_table(env, m, table_copy(env, pace, from, object_is_local(m)));
    /* A copy keeps every key, even two from C that Python takes for one. */
    if (table_count(map_table(m)) == 0) rule = KEYS_AS_IN_ARKTS;
    /* Meanwhile a ConcurrentMap's entries below `used` can go, and only the last can come. */
    size_t incoming = used > 0 && map_is_concurrent(source);
    for (size_t at = 0; at < used; env_pace(env, pace, at++))
        incoming += table_entry(from, at, &key, &v);
    if (!map_reserve_as(env, pace, m, incoming)) return false;
    for (size_t at = 0; at < used; env_pace(env, pace, at++)) {
        if (!table_entry(from, at, &key, &v)) continue;
        table_key wanted = key_by_rule(key, rule);
        if (!map_put(env, m, &wanted, v)) return false;
    }
    return true;
}

bool map_delete_all(napi_env env, map *m, map *source, key_rule rule) {
    if (source == m) return map_clear(env, m);
    MAP_WRITE_SCOPE(env, m);
    MAP_READ_SCOPE(env, source);
    table *t = map_table(m);
    const table *unwanted = map_table(source);
    bool walks_own = table_used(t) < table_used(unwanted);
    const table *walked = walks_own ? t : unwanted, *searched = walks_own ? unwanted : t;
    bulk_pace pace = pace_for(m, source);
    value key, v;
    for (uint32_t at = 0, used = (uint32_t)table_used(walked), position; at < used; at++) {
        env_pace(env, pace, at);
        if (!table_entry(walked, at, &key, &v)) continue;
        table_key wanted = key_by_rule(key, rule);
        if (table_find(searched, &wanted, &position) &&
            table_value(searched, position) != VALUE_REMOVED)
            table_remove(env, t, walks_own ? at : position, wanted.hash);
    }
    map_shrink_if_sparse(env, pace, m);
    return true;
}

/* Appends those of the source's items that `other` has, or lacks, or both. There is room. */
static void add_items(napi_env env, map *result, const map *source, const map *other,
                      bool if_present, bool if_absent, key_rule rule) {
    if (!if_present && !if_absent) return;
    const table *from = map_table(source), *tested = map_table(other);
    value item, same;
    for (size_t at = 0, used = table_used(from); at < used; at++) {
        env_poll(env); /* the scopes keep all three tables in their places */
        if (!table_entry(from, at, &item, &same)) continue;
        table_key key = key_by_rule(item, rule);
        uint32_t position;
        if (if_present == if_absent || table_find(tested, &key, &position) == if_present)
            table_append(env, map_table(result), item, key.hash, item);
    }
}

map *set_combine(napi_env env, map *first, map *second, unsigned parts, key_rule rule) {
    ACCESS_SCOPE(second_scope);
    MAP_READ_SCOPE(env, first);
    if (!map_read(env, second, &second_scope)) return NULL;
    size_t first_count = table_count(map_table(first)),
           second_count = table_count(map_table(second));
    if (parts == ark_set_in_both && second_count <= first_count) {
        map *larger = first;
        first = second, second = larger, first_count = second_count;
    }
    size_t most = (parts & ~ark_set_only_second ? first_count : 0) +
                  (parts & ark_set_only_second ? second_count : 0);
    uint32_t top = env->top;
    map *result =
        map_new(env, ark_kind_set, most, object_is_local(first) || object_is_local(second));
    if (result == NULL || !env_keep(env, cell_value(result))) return NULL;
    add_items(env, result, first, second, parts & ark_set_in_both, parts & ark_set_only_first,
              rule);
    add_items(env, result, second, first, false, parts & ark_set_only_second, rule);
    map_shrink_if_sparse(env, IN_STEPS, result);
    env->top = top;
    return result;
}

value map_next_difference(napi_env env, const map *m, const map *other, ark_map_cursor *cursor,
                          value *theirs, key_rule rule) {
    bool is_set = cell_kind(m) == ark_kind_set;
    for (ark_map_cursor at = *cursor;; env_poll(env)) {
        value key = VALUE_EMPTY, v = map_step(env, m, &at, false, &key);
        if (v == VALUE_EMPTY) return VALUE_EMPTY;
        table_key wanted = key_by_rule(v != VALUE_REMOVED ? key : VALUE_NULL, rule);
        *theirs = v != VALUE_REMOVED ? map_get(env, other, &wanted) : v;
        if (*theirs == VALUE_EMPTY) return VALUE_EMPTY;
        if (*theirs != VALUE_REMOVED && (is_set || strict_equals(v, *theirs))) continue;
        *cursor = at;
        return v;
    }
}
