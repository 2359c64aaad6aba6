/** Atomic updates of an own field, or of an element of an array or typed array. They are
 * sequentially consistent, and obey field types and freezing. A key is a name, or an index that
 * counts from the end if it is negative. */
#ifndef ARK_ATOMIC_H
#define ARK_ATOMIC_H

#include "root.h"

EXTERN_C_START

/** Adds a number to a number, or a BigInt to a BigInt. `sum` may be NULL. */
NAPI_EXTERN napi_status ark_atomic_add(napi_env env, napi_value object, napi_value key,
                                       napi_value delta, napi_value *sum);
/** As `ark_atomic_add`, with a name that was resolved once. */
NAPI_EXTERN napi_status ark_field_atomic_add(napi_env env, napi_value object, ark_field field,
                                             napi_value delta, napi_value *sum);
/**
 * Stores `desired` if what is there equals `expected` by SameValueZero. `found` gets what was
 * there. Either result may be NULL.
 */
NAPI_EXTERN napi_status ark_atomic_compare_exchange(napi_env env, napi_value object, napi_value key,
                                                    napi_value expected, napi_value desired,
                                                    bool *exchanged, napi_value *found);

EXTERN_C_END

#endif
