/** `WeakMap` and `WeakSet`, which are local. */
#ifndef ARK_WEAK_H
#define ARK_WEAK_H

#include "../js_native_api_types.h"

EXTERN_C_START

NAPI_EXTERN napi_status ark_create_weak_map(napi_env env, napi_value *result);
NAPI_EXTERN napi_status ark_create_weak_set(napi_env env, napi_value *result);
/** It takes any key, but holds only a local object weakly. A set's value is its key. */
NAPI_EXTERN napi_status ark_weak_put(napi_env env, napi_value collection, napi_value key,
                                     napi_value value);
NAPI_EXTERN napi_status ark_weak_has(napi_env env, napi_value collection, napi_value key,
                                     bool *result);
/** The entries whose keys have not been collected. It looks at every slot. */
NAPI_EXTERN napi_status ark_weak_get_size(napi_env env, napi_value collection, uint32_t *result);
/** The slots in use, those of deleted and collected entries included. */
NAPI_EXTERN napi_status ark_weak_get_slot_count(napi_env env, napi_value collection,
                                                uint32_t *result);
/** The entry in a slot, or NULL if it has none. `value` may be NULL. */
NAPI_EXTERN napi_status ark_weak_get_slot(napi_env env, napi_value collection, uint32_t slot,
                                          napi_value *key, napi_value *value);

EXTERN_C_END

#endif
