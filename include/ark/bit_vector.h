/** BitVector from C. A range excludes its end and may be empty; one outside the vector throws. A
 * value that is no BitVector gives `napi_invalid_arg`. */
#ifndef ARK_BIT_VECTOR_H
#define ARK_BIT_VECTOR_H

#include "elements.h"

EXTERN_C_START

typedef enum { ark_bits_clear, ark_bits_set, ark_bits_flip } ark_bits_change;
typedef enum { ark_bits_first, ark_bits_last, ark_bits_count } ark_bits_query;

/**
 * Of at most 2^31 - 1 bits. They are zero if `bytes` is NULL; otherwise bit `i` is in byte `i / 8`,
 * counted from the least significant.
 */
NAPI_EXTERN napi_status ark_create_bit_vector(napi_env env, size_t length, const uint8_t *bytes,
                                              napi_value *result);
NAPI_EXTERN napi_status ark_bit_vector_length(napi_env env, napi_value vector, size_t *result);
/** Truncates, or pads with zeros. */
NAPI_EXTERN napi_status ark_bit_vector_resize(napi_env env, napi_value vector, size_t length);
NAPI_EXTERN napi_status ark_bit_vector_get(napi_env env, napi_value vector, size_t index,
                                           bool *result);
/** Atomic: threads may set bits side by side. */
NAPI_EXTERN napi_status ark_bit_vector_set(napi_env env, napi_value vector, size_t index, bool bit);
NAPI_EXTERN napi_status ark_bit_vector_push(napi_env env, napi_value vector, bool bit);
/** Removes a bit, counted from the end if `index` is negative. Gives it, or -1 if there is none. */
NAPI_EXTERN napi_status ark_bit_vector_take(napi_env env, napi_value vector, int64_t index,
                                            int *result);

/** Here and below, either end of the range may be `ARK_TO_END`. */
NAPI_EXTERN napi_status ark_bit_vector_change(napi_env env, napi_value vector, size_t from,
                                              size_t to, ark_bits_change change);
/** The first or last index of `bit` in the range, or -1; or how often it occurs. */
NAPI_EXTERN napi_status ark_bit_vector_query(napi_env env, napi_value vector, size_t from,
                                             size_t to, bool bit, ark_bits_query query,
                                             int64_t *result);
/** A copy of the range. */
NAPI_EXTERN napi_status ark_bit_vector_slice(napi_env env, napi_value vector, size_t from,
                                             size_t to, napi_value *result);
/** Puts the bits of another vector in place of the range. NULL deletes the range. */
NAPI_EXTERN napi_status ark_bit_vector_replace(napi_env env, napi_value vector, size_t from,
                                               size_t to, napi_value bits);
/** Packs the range as `ark_create_bit_vector` reads it. `bytes` must have the room. */
NAPI_EXTERN napi_status ark_bit_vector_get_bytes(napi_env env, napi_value vector, size_t from,
                                                 size_t to, uint8_t *bytes);

EXTERN_C_END

#endif
