/* The place of an atomic update. Room for a handle comes first, since nothing may fail afterwards.
 */
#pragma once

#include "api/api.h"
#include "containers/atomics.h"

/* The place is `field`, or `key` if that is NULL. */
INLINE bool find_place(napi_env env, object *o, ark_field field, value key, atomic_place *place) {
    return locals_reserve(env, 1) &&
           (field != NULL ? atomic_place_of_field(env, o, field, place)
                          : key != VALUE_EMPTY && atomic_place_of(env, o, key, place));
}
