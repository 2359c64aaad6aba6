/** Property names resolved once, for hot loops. */
#ifndef ARK_FIELD_H
#define ARK_FIELD_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** A name that remembers where it was found. Any env and thread may use it, on any object. */
typedef struct ark_field__ *ark_field;

/** The caller deletes the field; it outlives `env`. */
NAPI_EXTERN napi_status ark_field_create(napi_env env, const char *utf8name, size_t length,
                                         ark_field *result);
/** Like `free`: nobody may use the field afterwards. NULL is ignored. */
NAPI_EXTERN void ark_field_delete(ark_field field);
/** As `napi_get_property`. */
NAPI_EXTERN napi_status ark_field_get(napi_env env, napi_value object, ark_field field,
                                      napi_value *result);
/** As `napi_set_property`, but a refused write always throws. */
NAPI_EXTERN napi_status ark_field_set(napi_env env, napi_value object, ark_field field,
                                      napi_value value);
/** Reads a number with no handle in between. Any other value gives `napi_number_expected`. */
NAPI_EXTERN napi_status ark_field_get_double(napi_env env, napi_value object, ark_field field,
                                             double *result);
NAPI_EXTERN napi_status ark_field_set_double(napi_env env, napi_value object, ark_field field,
                                             double value);
/**
 * Reads a whole number or a BigInt exactly. A fraction, or a value that 64 bits do not hold, throws
 * a RangeError. Any other value gives `napi_number_expected`.
 */
NAPI_EXTERN napi_status ark_field_get_int64(napi_env env, napi_value object, ark_field field,
                                            int64_t *result);
/**
 * Writes an integer exactly: as a number up to 2^53 - 1 in magnitude and as a BigInt beyond, or as
 * the one of those that the field takes. If a number would round it, that throws a RangeError.
 */
NAPI_EXTERN napi_status ark_field_set_int64(napi_env env, napi_value object, ark_field field,
                                            int64_t value);

EXTERN_C_END

#endif
