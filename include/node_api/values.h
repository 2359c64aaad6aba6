/** Primitive values: making, reading, comparing and converting them. */
#ifndef ARK_NODE_API_VALUES_H
#define ARK_NODE_API_VALUES_H

#include "../js_native_api_types.h"

EXTERN_C_START

NAPI_EXTERN napi_status napi_get_undefined(napi_env env, napi_value *result);
NAPI_EXTERN napi_status napi_get_null(napi_env env, napi_value *result);
NAPI_EXTERN napi_status napi_get_boolean(napi_env env, bool value, napi_value *result);
/** The env's global object, which holds the built-in constructors. */
NAPI_EXTERN napi_status napi_get_global(napi_env env, napi_value *result);

/** A number that Python reads as `float`, unless it is stored in an integer field. */
NAPI_EXTERN napi_status napi_create_double(napi_env env, double value, napi_value *result);
NAPI_EXTERN napi_status napi_create_int32(napi_env env, int32_t value, napi_value *result);
NAPI_EXTERN napi_status napi_create_uint32(napi_env env, uint32_t value, napi_value *result);
/** Exact up to 2^53 - 1 in magnitude; beyond that, the nearest double. */
NAPI_EXTERN napi_status napi_create_int64(napi_env env, int64_t value, napi_value *result);
NAPI_EXTERN napi_status napi_get_value_bool(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_get_value_double(napi_env env, napi_value value, double *result);
/** The low 32 bits of the number's integer part; 0 if it is not finite. */
NAPI_EXTERN napi_status napi_get_value_int32(napi_env env, napi_value value, int32_t *result);
NAPI_EXTERN napi_status napi_get_value_uint32(napi_env env, napi_value value, uint32_t *result);
/** The number's integer part, saturated; 0 if it is not finite. */
NAPI_EXTERN napi_status napi_get_value_int64(napi_env env, napi_value value, int64_t *result);

NAPI_EXTERN napi_status napi_create_bigint_int64(napi_env env, int64_t value, napi_value *result);
NAPI_EXTERN napi_status napi_create_bigint_uint64(napi_env env, uint64_t value, napi_value *result);
/** `words` is the magnitude, least significant first. At most 2^24 words. */
NAPI_EXTERN napi_status napi_create_bigint_words(napi_env env, int sign_bit, size_t word_count,
                                                 const uint64_t *words, napi_value *result);
NAPI_EXTERN napi_status napi_get_value_bigint_int64(napi_env env, napi_value value, int64_t *result,
                                                    bool *lossless);
NAPI_EXTERN napi_status napi_get_value_bigint_uint64(napi_env env, napi_value value,
                                                     uint64_t *result, bool *lossless);
/** `*word_count` is the room in `words` on entry, and the number of words needed on return. */
NAPI_EXTERN napi_status napi_get_value_bigint_words(napi_env env, napi_value value, int *sign_bit,
                                                    size_t *word_count, uint64_t *words);

/** Copies the text, at most 2^31 - 1 bytes. Malformed sequences become U+FFFD. */
NAPI_EXTERN napi_status napi_create_string_utf8(napi_env env, const char *str, size_t length,
                                                napi_value *result);
NAPI_EXTERN napi_status napi_create_string_latin1(napi_env env, const char *str, size_t length,
                                                  napi_value *result);
NAPI_EXTERN napi_status napi_create_string_utf16(napi_env env, const char16_t *str, size_t length,
                                                 napi_value *result);
/**
 * Copies as many whole characters as fit, then a NUL, and reports the units copied. With a NULL
 * `buf` it reports the units needed, less the NUL. A lone surrogate is copied as U+FFFD.
 */
NAPI_EXTERN napi_status napi_get_value_string_utf8(napi_env env, napi_value value, char *buf,
                                                   size_t bufsize, size_t *result);
NAPI_EXTERN napi_status napi_get_value_string_latin1(napi_env env, napi_value value, char *buf,
                                                     size_t bufsize, size_t *result);
NAPI_EXTERN napi_status napi_get_value_string_utf16(napi_env env, napi_value value, char16_t *buf,
                                                    size_t bufsize, size_t *result);

/** A new symbol. Symbols are not sendable. `description` is a string or NULL. */
NAPI_EXTERN napi_status napi_create_symbol(napi_env env, napi_value description,
                                           napi_value *result);
/** The one symbol that the process has for this description. */
NAPI_EXTERN napi_status node_api_symbol_for(napi_env env, const char *utf8description,
                                            size_t length, napi_value *result);

NAPI_EXTERN napi_status napi_typeof(napi_env env, napi_value value, napi_valuetype *result);
NAPI_EXTERN napi_status napi_strict_equals(napi_env env, napi_value lhs, napi_value rhs,
                                           bool *result);
NAPI_EXTERN napi_status napi_coerce_to_bool(napi_env env, napi_value value, napi_value *result);
/** May run an object's `valueOf` or `toString`. */
NAPI_EXTERN napi_status napi_coerce_to_number(napi_env env, napi_value value, napi_value *result);
/** May run an object's `toString` or `valueOf`. */
NAPI_EXTERN napi_status napi_coerce_to_string(napi_env env, napi_value value, napi_value *result);
/** Boxes a primitive in a local object that has `valueOf` and `toString`. */
NAPI_EXTERN napi_status napi_coerce_to_object(napi_env env, napi_value value, napi_value *result);

EXTERN_C_END

#endif
