/** For language bindings: objects as mappings and as keys. */
#ifndef ARK_BINDING_LOOKUP_H
#define ARK_BINDING_LOOKUP_H

#include "binding.h"

EXTERN_C_START

/**
 * Reads an own named property, which may run its getter; absent if there is none. `name` is
 * well-formed UTF-8.
 */
NAPI_EXTERN napi_status ark_root_get_own(napi_env env, ark_root object, ark_text name,
                                         ark_datum *result);
/** As `ark_root_set_field`, by name. */
NAPI_EXTERN napi_status ark_root_set_named(napi_env env, ark_root object, ark_text name,
                                           const ark_datum *datum);
/**
 * Counts an object's items: its own enumerable properties, less symbols and a container's
 * elements. Asking again about one layout takes constant time.
 */
NAPI_EXTERN napi_status ark_root_count_items(napi_env env, ark_root object, size_t *result);
/**
 * Reads the next item, in the order of their definition. `cursor` starts at 0. The key is text that
 * is good while the object lives, an integer for an index, or absent at the end. Reading `value`
 * may run a getter; it may be NULL.
 */
NAPI_EXTERN napi_status ark_root_next_item(napi_env env, ark_root object, uint32_t *cursor,
                                           ark_datum *key, ark_datum *value);
/** As `ark_root_identity`, for local values too. It is good while the value lives. */
NAPI_EXTERN napi_status ark_get_identity(napi_env env, napi_value value, uint64_t *result);

EXTERN_C_END

#endif
