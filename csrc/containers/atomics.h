/*
 * Atomic updates of a field, an array's element or a typed array's.
 *
 * - They are sequentially consistent, obey field types and freezing, and reach no safepoint.
 * - An array's element is updated under the read scope: updates run side by side, and no call that
 *   moves elements can lose one.
 * - With NUMBERS_EXACT, integers and BigInts are one type, as in Python, and any number suits any
 *   typed array that can hold its like. Otherwise the two do not mix, as in ECMAScript.
 */
#pragma once

#include "containers/map/map.h"
#include "object/field.h"

/* An own data property if `property` is set; otherwise an element. */
typedef struct {
    object *holder;
    const property *property;
    int64_t index; /* from the end, if it is negative */
} atomic_place;

/* `key` is an integer, a string or a symbol. */
bool atomic_place_of(napi_env env, object *holder, value key, atomic_place *place);

INLINE bool atomic_place_of_field(napi_env env, object *holder, ark_field field,
                                  atomic_place *place) {
    *place = (atomic_place){holder, field_guess(field, object_shape(holder)), 0};
    if (LIKELY(place->property != NULL)) return true;
    field_learn(env, field, object_shape(holder));
    return atomic_place_of(env, holder, field->key, place);
}

/* Gives the sum. */
value atomic_add(napi_env env, const atomic_place *place, value delta, number_rule numbers);
/* The same for a shared map's entry, with exact numbers. A missing one counts as 0. */
value atomic_add_to_entry(napi_env env, map *m, const table_key *key, value delta);
/* Stores `desired` if what is there is SameValueZero to `expected`, and gives what was there. */
value atomic_compare_exchange(napi_env env, const atomic_place *place, value expected,
                              value desired, number_rule numbers, bool *exchanged);
