#include "binding/maps.h"

#include "binding/keyed_datum.h"
#include "containers/map/entry.h"

#define API_ROOT_KEYED(name, root)                                                                 \
    map *name = value_cell(root_value(root));                                                      \
    API_REQUIRE(value_is_keyed(cell_value(name)), napi_object_expected)

napi_status ark_root_map_size(napi_env env, ark_root root, size_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    API_ROOT_KEYED(m, root);
    API_TRY(map_size(env, m, result));
    return api_ok(env);
}

static value get_by_datum(napi_env env, const map *m, const ark_datum *key_datum) {
    table_key key = {0};
    return datum_key(env, key_datum, &key) ? map_entry_get(env, m, &key) : VALUE_EMPTY;
}

INLINE value set_by_datum(napi_env env, map *m, const ark_datum *key_datum, value v) {
    if (datum_is_text(key_datum))
        return map_set_by_text(env, m, key_datum->as.text.bytes, key_datum->as.text.length,
                               key_datum->type == ark_datum_ascii, v);
    table_key key;
    return datum_key(env, key_datum, &key) ? map_entry_set(env, m, &key, v) : VALUE_EMPTY;
}

napi_status ark_root_map_get(napi_env env, ark_root root, const ark_datum *key_datum,
                             ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && key_datum && result);
    API_ROOT_KEYED(m, root);
    API_RETURN_DATUM(result, get_by_datum(env, m, key_datum));
}

napi_status ark_root_map_has(napi_env env, ark_root root, const ark_datum *key_datum,
                             bool *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && key_datum && result);
    API_ROOT_KEYED(m, root);
    value found = get_by_datum(env, m, key_datum);
    API_TRY(found);
    API_RETURN(result, found != VALUE_REMOVED);
}

napi_status ark_root_map_set(napi_env env, ark_root root, const ark_datum *key_datum,
                             const ark_datum *datum, bool *existed) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && key_datum && datum);
    API_ROOT_KEYED(m, root);
    value v = datum_value(env, datum), found;
    API_TRY(v && (found = set_by_datum(env, m, key_datum, v)));
    if (existed != NULL) *existed = found != VALUE_REMOVED;
    return api_ok(env);
}

/* Makes sure that the next datum can be given, so that a removed value cannot be lost. */
static bool prepare_datum(napi_env env) {
    mutator *m = env_mutator(env);
    slot *root = root_new(m, VALUE_UNDEFINED);
    if (root == NULL) return env_out_of_memory(env);
    root_release(m->next_root = root);
    return locals_reserve(env, 1);
}

napi_status ark_root_map_exchange(napi_env env, ark_root root, const ark_datum *key_datum,
                                  const ark_datum *expected_datum, const ark_datum *desired_datum,
                                  ark_datum *found_datum, bool *exchanged) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && key_datum && desired_datum && exchanged);
    API_ROOT_KEYED(m, root);
    table_key key;
    API_TRY(datum_key(env, key_datum, &key));
    value expected = MAP_ANYTHING, desired, found;
    API_TRY((expected_datum == NULL || (expected = datum_value(env, expected_datum))) &&
            (desired = datum_value(env, desired_datum)) && prepare_datum(env) &&
            (found = map_entry_exchange(env, m, &key, expected, desired)));
    mutator_commit(env_mutator(env));
    API_TRY(found_datum == NULL || datum_set(env, found, found_datum));
    API_RETURN(exchanged, map_found_expected(found, expected));
}

INLINE bool give_entry(napi_env env, value key, value v, ark_datum *key_result,
                       ark_datum *value_result) {
    if (key_result == NULL) return datum_set(env, v, value_result);
    if (value_result == NULL) return datum_set(env, key, key_result);
    if (value_is(v, ark_kind_string) && value_is(key, ark_kind_string)) {
        if (!locals_reserve(env, 1)) return false;
        *key_result =
            (ark_datum){ark_datum_handle, ark_kind_string, .as.handle = handle_new(env, key)};
    } else if (!datum_set(env, key, key_result)) {
        return false;
    }
    if (datum_set(env, v, value_result)) return true;
    if (key_result->type == ark_datum_root) root_drop(key_result->as.object.root);
    return false;
}

napi_status ark_root_map_step(napi_env env, ark_root root, ark_map_cursor *cursor, bool backwards,
                              const uint64_t *key_changes, ark_datum *key_result,
                              ark_datum *value_result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(root && cursor && (key_result || value_result));
    API_ROOT_KEYED(m, root);
    ark_map_cursor moved = *cursor;
    value key = VALUE_REMOVED, v = map_step(env, m, &moved, backwards, &key);
    API_TRY(v && (key_changes == NULL || map_keys_unchanged(env, m, *key_changes)) &&
            give_entry(env, v != VALUE_REMOVED ? key : v, v, key_result, value_result));
    API_RETURN(cursor, moved);
}

napi_status ark_root_map_key_changes(napi_env env, ark_root root, uint64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_ROOT_KEYED(m, root);
    API_RETURN(result, map_key_changes(m));
}

napi_status ark_root_map_clear(napi_env env, ark_root root) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root);
    API_ROOT_KEYED(m, root);
    API_TRY(map_clear(env, m));
    return api_ok(env);
}
