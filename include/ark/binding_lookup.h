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
/** How many keys `ark_get_keys` would give. Asking again about one layout takes constant time. */
NAPI_EXTERN napi_status ark_root_count_keys(napi_env env, ark_root object, size_t *result);
/** As `ark_root_identity`, for local values too. It is good while the value lives. */
NAPI_EXTERN napi_status ark_get_identity(napi_env env, napi_value value, uint64_t *result);

EXTERN_C_END

#endif
