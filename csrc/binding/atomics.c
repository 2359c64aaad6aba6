#include "binding/atomics.h"

#include "api/ark/places.h"
#include "binding/keyed_datum.h"

INLINE bool find_root_place(napi_env env, object *o, ark_field field, const ark_datum *key,
                            atomic_place *place) {
    value name = field != NULL ? VALUE_EMPTY : datum_value(env, key);
    return find_place(env, o, field, name != VALUE_REMOVED ? name : VALUE_UNDEFINED, place);
}

napi_status ark_root_atomic_add(napi_env env, ark_root root, ark_field field, const ark_datum *key,
                                const ark_datum *amount, ark_datum *sum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && (field || key) && amount && sum);
    API_ROOT_OBJECT(o, root);
    API_DATUM(delta, amount);
    atomic_place place;
    API_TRY(find_root_place(env, o, field, key, &place));
    API_RETURN_DATUM(sum, atomic_add(env, &place, delta, NUMBERS_EXACT));
}

napi_status ark_root_atomic_add_to_entry(napi_env env, ark_root root, const ark_datum *key,
                                         const ark_datum *amount, ark_datum *sum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && key && amount && sum);
    API_REQUIRE(value_is_map(root_value(root)), napi_object_expected);
    API_DATUM(delta, amount);
    table_key wanted = {0};
    API_TRY(datum_key(env, key, &wanted));
    API_RETURN_DATUM(sum, atomic_add_to_entry(env, value_cell(root_value(root)), &wanted, delta));
}

napi_status ark_root_atomic_compare_exchange(napi_env env, ark_root root, ark_field field,
                                             const ark_datum *key, const ark_datum *old,
                                             const ark_datum *fresh, bool *exchanged) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && (field || key) && old && fresh && exchanged);
    API_ROOT_OBJECT(o, root);
    API_DATUM(expected, old);
    API_DATUM(desired, fresh);
    atomic_place place;
    API_TRY(find_root_place(env, o, field, key, &place) &&
            atomic_compare_exchange(env, &place, expected, desired, NUMBERS_EXACT, exchanged));
    return api_ok(env);
}
