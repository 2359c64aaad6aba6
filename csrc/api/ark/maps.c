/* What OpenHarmony lacks for maps and sets: conditional stores, bulk changes and cursors. */
#include "api/keyed.h"
#include "containers/map/map_bulk.h"

/* The caller has reserved the handle. */
static void give(napi_env env, value v, napi_value *result) {
    if (result != NULL) *result = v != VALUE_REMOVED ? handle_new(env, v) : NULL;
}

napi_status ark_map_compare_exchange(napi_env env, napi_value target, napi_value key_handle,
                                     napi_value expected_handle, napi_value desired_handle,
                                     napi_value *found_handle, bool *exchanged) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(exchanged && key_handle);
    API_KEYED(value_is_map, m, target);
    API_VALUE(wanted, key_handle);
    table_key key = key_of_value(wanted);
    API_VALUE_OR(expected, expected_handle, VALUE_REMOVED);
    API_VALUE_OR(desired, desired_handle, VALUE_REMOVED);
    value found;
    API_TRY(locals_reserve(env, 1) && (found = map_exchange(env, m, &key, expected, desired)));
    give(env, found, found_handle);
    API_RETURN(exchanged, map_found_expected(found, expected));
}

napi_status ark_map_put_all(napi_env env, napi_value target, napi_value source) {
    API_ENTER_GUARDED(env);
    API_KEYED(value_is_keyed, to, target);
    API_KEYED(value_is_keyed, from, source);
    API_REQUIRE(value_is_set(to_value) == value_is_set(from_value), napi_object_expected);
    API_TRY(map_put_all(env, IN_STEPS, to, from, KEYS_AS_IN_ARKTS));
    return api_ok(env);
}

napi_status ark_map_delete_all(napi_env env, napi_value target, napi_value source) {
    API_ENTER_GUARDED(env);
    API_KEYED(value_is_keyed, from, target);
    API_KEYED(value_is_keyed, unwanted, source);
    API_TRY(map_delete_all(env, from, unwanted, KEYS_AS_IN_ARKTS));
    return api_ok(env);
}

napi_status ark_set_combine(napi_env env, napi_value first, napi_value second, uint32_t parts,
                            napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_KEYED(value_is_set, a, first);
    API_KEYED(value_is_set, b, second);
    API_REQUIRE(parts <= ALL_SET_PARTS, napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(set_combine(env, a, b, parts, KEYS_AS_IN_ARKTS)));
}

napi_status ark_map_next_difference(napi_env env, napi_value target, napi_value other_handle,
                                    ark_map_cursor *cursor, napi_value *value_result,
                                    napi_value *other_result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(cursor && value_result && other_result);
    API_KEYED(value_is_keyed, m, target);
    API_KEYED(value_is_keyed, other, other_handle);
    API_REQUIRE(value_is_set(m_value) == value_is_set(other_value), napi_object_expected);
    value theirs = VALUE_REMOVED, v;
    API_TRY(locals_reserve(env, 2) &&
            (v = map_next_difference(env, m, other, cursor, &theirs, KEYS_AS_IN_ARKTS)));
    give(env, v, value_result);
    give(env, theirs, other_result);
    return api_ok(env);
}

napi_status ark_map_next(napi_env env, napi_value target, ark_map_cursor *cursor,
                         napi_value *key_result, napi_value *value_result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(cursor && key_result);
    API_KEYED(value_is_keyed, m, target);
    value key = VALUE_REMOVED, v;
    API_TRY(locals_reserve(env, 2) && (v = map_step(env, m, cursor, false, &key)));
    give(env, v != VALUE_REMOVED ? key : v, key_result);
    give(env, v, value_result);
    return api_ok(env);
}

napi_status ark_map_get_slot_count(napi_env env, napi_value target, uint32_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_KEYED(value_is_keyed, m, target);
    ACCESS_SCOPE(scope);
    API_TRY(map_read(env, m, &scope));
    API_RETURN(result, (uint32_t)table_used(map_table(m)));
}

napi_status ark_map_get_slot(napi_env env, napi_value target, uint32_t position,
                             napi_value *key_result, napi_value *value_result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(key_result);
    API_KEYED(value_is_keyed, m, target);
    ACCESS_SCOPE(scope);
    API_TRY(locals_reserve(env, 2) && map_read(env, m, &scope));
    const table *t = map_table(m);
    value key, v;
    if (position >= table_used(t) || !table_entry(t, position, &key, &v)) key = v = VALUE_REMOVED;
    give(env, key, key_result);
    give(env, v, value_result);
    return api_ok(env);
}
