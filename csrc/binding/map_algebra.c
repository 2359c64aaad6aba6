#include "binding/map_algebra.h"

#include "containers/map/map_bulk.h"

/* Enters, and declares `a` and `b` for two maps or two sets. */
#define API_PAIR(first, second)                                                                    \
    API_ENTER_GUARDED(env);                                                                        \
    API_VALUE_IF(value_is_keyed, a_value, first, napi_object_expected);                            \
    API_VALUE_IF(value_is_keyed, b_value, second, napi_object_expected);                           \
    API_REQUIRE(value_is_set(a_value) == value_is_set(b_value), napi_object_expected);             \
    map *a = value_cell(a_value), *b = value_cell(b_value)

napi_status ark_python_put_all(napi_env env, napi_value target, napi_value source) {
    API_PAIR(target, source);
    API_TRY(map_put_all(env, IN_STEPS, a, b, KEYS_AS_IN_PYTHON));
    return api_ok(env);
}

napi_status ark_python_delete_all(napi_env env, napi_value target, napi_value source) {
    API_PAIR(target, source);
    API_TRY(map_delete_all(env, a, b, KEYS_AS_IN_PYTHON));
    return api_ok(env);
}

napi_status ark_python_combine(napi_env env, napi_value first, napi_value second, uint32_t parts,
                               napi_value *result) {
    API_PAIR(first, second);
    API_NOT_NULL(result);
    API_REQUIRE(value_is_set(a_value) && parts <= ALL_SET_PARTS, napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(set_combine(env, a, b, parts, KEYS_AS_IN_PYTHON)));
}

napi_status ark_python_next_difference(napi_env env, napi_value target, napi_value other,
                                       ark_map_cursor *cursor, napi_value *own,
                                       napi_value *theirs) {
    API_PAIR(target, other);
    API_NOT_NULL(cursor && own && theirs);
    value v, found = VALUE_REMOVED;
    API_TRY(locals_reserve(env, 2) &&
            (v = map_next_difference(env, a, b, cursor, &found, KEYS_AS_IN_PYTHON)));
    *own = v != VALUE_REMOVED ? handle_new(env, v) : NULL;
    API_RETURN(theirs, found != VALUE_REMOVED ? handle_new(env, found) : NULL);
}
