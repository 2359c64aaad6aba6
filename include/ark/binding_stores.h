/** For language bindings: the commonest writes, with no datum in between. */
#ifndef ARK_BINDING_STORES_H
#define ARK_BINDING_STORES_H

#include "binding.h"

EXTERN_C_START

/**
 * Writes an own field that takes the number as it is. False means that nothing has happened, and
 * that it takes `ark_root_set_field`. No argument may be NULL.
 */
NAPI_EXTERN bool ark_root_poke_double(napi_env env, ark_root object, ark_field field,
                                      double number);
/** Likewise for an integer. */
NAPI_EXTERN bool ark_root_poke_int32(napi_env env, ark_root object, ark_field field,
                                     int32_t number);
/** Likewise for a boolean. */
NAPI_EXTERN bool ark_root_poke_boolean(napi_env env, ark_root object, ark_field field, bool truth);
/** Likewise for null. */
NAPI_EXTERN bool ark_root_poke_null(napi_env env, ark_root object, ark_field field);
/** As `ark_root_set_field` with an `ark_datum_ascii`. No argument may be NULL. */
NAPI_EXTERN napi_status ark_root_set_ascii(napi_env env, ark_root object, ark_field field,
                                           const char *text, size_t length);

EXTERN_C_END

#endif
