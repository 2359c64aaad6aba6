/** Atomic updates of an own field, or of an element of an array or typed array. They are
 * sequentially consistent, and obey field types and freezing. A key is a name, or an index that
 * counts from the end if it is negative. */
#ifndef ARK_ATOMIC_H
#define ARK_ATOMIC_H

#include "binding.h"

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

/**
 * For language bindings, in which integers of any size are one type. The place is `field`, or `key`
 * if that is NULL. A sum that is a BigInt comes as a handle in the innermost scope.
 */
NAPI_EXTERN napi_status ark_root_atomic_add(napi_env env, ark_root object, ark_field field,
                                            const ark_datum *key, const ark_datum *delta,
                                            ark_datum *sum);
/** Likewise. Null and undefined count as equal. */
NAPI_EXTERN napi_status ark_root_atomic_compare_exchange(napi_env env, ark_root object,
                                                         ark_field field, const ark_datum *key,
                                                         const ark_datum *expected,
                                                         const ark_datum *desired, bool *exchanged);

EXTERN_C_END

#endif
