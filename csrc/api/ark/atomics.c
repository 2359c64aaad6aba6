/* Atomic updates. Room for a result's handle comes first, since nothing may fail after the update.
 */
#include "containers/atomics.h"

#include "api/ark/places.h"
#include "ark/atomic.h"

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
