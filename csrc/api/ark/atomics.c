/* Atomic updates. Room for a result's handle comes first, since nothing may fail after the update.
 */
#include "containers/atomics.h"

#include "ark/atomic.h"
#include "binding/datum.h"

/* The place is `field`, or `key` if that is NULL. */
INLINE bool find_place(napi_env env, object *o, ark_field field, value key, atomic_place *place) {
    return locals_reserve(env, 1) &&
           (field != NULL ? atomic_place_of_field(env, o, field, place)
                          : key != VALUE_EMPTY && atomic_place_of(env, o, key, place));
}

INLINE napi_status add(napi_env env, napi_value handle, ark_field field, napi_value name,
                       napi_value amount, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(field || name);
    API_VALUE_OR(key, name, VALUE_EMPTY);
    API_VALUE(delta, amount);
    API_OBJECT(o, handle);
    atomic_place place;
    value sum;
    API_TRY(find_place(env, o, field, key, &place) &&
            (sum = atomic_add(env, &place, delta, NUMBERS_LOOSE)));
    if (result != NULL) *result = handle_new(env, sum);
    return api_ok(env);
}

napi_status ark_atomic_add(napi_env env, napi_value handle, napi_value key, napi_value delta,
                           napi_value *sum) {
    return add(env, handle, NULL, key, delta, sum);
}

napi_status ark_field_atomic_add(napi_env env, napi_value handle, ark_field field, napi_value delta,
                                 napi_value *sum) {
    return add(env, handle, field, NULL, delta, sum);
}

napi_status ark_atomic_compare_exchange(napi_env env, napi_value handle, napi_value name,
                                        napi_value old, napi_value fresh, bool *exchanged,
                                        napi_value *result) {
    API_ENTER_GUARDED(env);
    API_VALUE(key, name);
    API_VALUE(expected, old);
    API_VALUE(desired, fresh);
    API_OBJECT(o, handle);
    atomic_place place;
    bool stored;
    value found;
    API_TRY(
        find_place(env, o, NULL, key, &place) &&
        (found = atomic_compare_exchange(env, &place, expected, desired, NUMBERS_LOOSE, &stored)));
    if (exchanged != NULL) *exchanged = stored;
    if (result != NULL) *result = handle_new(env, found);
    return api_ok(env);
}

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
