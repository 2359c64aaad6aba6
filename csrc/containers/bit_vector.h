/*
 * BitVector: a growable, Sendable sequence of bits.
 *
 * - The words carry their own count, and every bit past the length is zero.
 * - Every function takes the scope that it needs. Ranges exclude their end, and may be empty.
 */
#pragma once

#include "containers/access.h"
#include "object/builtin.h"

#define MAX_BIT_VECTOR_LENGTH INT32_MAX

typedef struct {
    container base;
    _Atomic uint64_t length;
    slot words; /* a leaf */
} bit_vector;

typedef struct {
    int64_t from, to;
} bit_range;

typedef enum { BITS_CLEAR, BITS_SET, BITS_FLIP } bit_change;

extern builtin_class bit_vector_class;

INLINE size_t bit_vector_length(const bit_vector *v) { return LOAD_ACQUIRE(&v->length); }

bit_vector *bit_vector_new(napi_env env, size_t length);
/* A copy of a range, with no class of its own. */
bit_vector *bit_vector_slice(napi_env env, bit_vector *v, bit_range range);
