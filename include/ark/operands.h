/** For language bindings: calls and properties, on values that need no handle and no scope. */
#ifndef ARK_OPERANDS_H
#define ARK_OPERANDS_H

#include "binding.h"

EXTERN_C_START

/** Reads a property or an element of the object that a reference holds. May run a getter. */
NAPI_EXTERN napi_status ark_reference_get(napi_env env, napi_ref object, const ark_datum *key,
                                          ark_datum *result);

/** Gives a local object an ordinary property, or an array an element, whatever it inherits. */
NAPI_EXTERN napi_status ark_define_entry(napi_env env, napi_value object, const ark_datum *key,
                                         const ark_datum *value);

/**
 * Calls the function that one reference holds on the object that another does. A NULL `receiver`
 * is `undefined`.
 */
NAPI_EXTERN napi_status ark_call_reference(napi_env env, napi_ref function, napi_ref receiver,
                                           size_t count, const ark_datum *arguments,
                                           ark_datum *result);

/**
 * The `ark_get_identity` of the function that an object inherits under a name, or 0 if it has
 * anything else there. It runs no getter.
 */
NAPI_EXTERN napi_status ark_find_method(napi_env env, napi_ref object, const char *utf8name,
                                        uint64_t *result);

EXTERN_C_END

#endif
