/*
 * BitVector: a growable, Sendable sequence of bits.
 *
 * - The words carry their own count, and every bit past the length is zero.
 * - Every function takes the scope that it needs. Ranges exclude their end, may be empty, and throw
 *   if they lie outside the vector.
 * - One bit is read with no scope. It is written atomically by a brief reader, so that threads
 *   can set bits side by side, and no resize can lose one. Adding or removing one bit is brief too.
 */
#pragma once

#include "containers/buffer/elements.h"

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
/* Bit `i` is in byte `i / 8`, counted from the least significant. */
bit_vector *bit_vector_from_bytes(napi_env env, const uint8_t *bytes, size_t length);
bool bit_vector_to_bytes(napi_env env, bit_vector *v, bit_range range, uint8_t *bytes);

/* 0 or 1; -1 if the index is out of range. */
int bit_vector_get(const bit_vector *v, size_t index);
bool bit_vector_set(napi_env env, bit_vector *v, int64_t index, bool bit);
/* Sets the bit if it is still `expected`. */
update_outcome bit_vector_update(napi_env env, bit_vector *v, int64_t index, bool expected,
                                 bool bit);
bool bit_vector_push(napi_env env, bit_vector *v, bool bit);
/* Removes a bit, counted from the end if `index` is negative. Gives -1 if there is none. */
bool bit_vector_take(napi_env env, bit_vector *v, int64_t index, int *bit);
bool bit_vector_resize(napi_env env, bit_vector *v, int64_t length);

/* As the end of a range: the length, whatever it is once the scope is held. */
#define BITS_END INT64_MAX

bool bit_vector_change(napi_env env, bit_vector *v, bit_range range, bit_change change);
/* An index or -1; or the count. */
bool bit_vector_scan(napi_env env, bit_vector *v, bit_range range, bool bit, scan_goal goal,
                     int64_t *result);
/* `bits` is NULL to delete the range, whose start may be BITS_END too. */
bool bit_vector_replace(napi_env env, bit_vector *v, bit_range range, bit_vector *bits);

/* For a value that ArkTS takes as a bit: all but the number zero mean 1. */
INLINE bool value_as_bit(value v) {
    return !value_is_number(v) || !(__builtin_fabs(value_number(v)) <= 1e-8);
}
COLD bool throw_bit_range(napi_env env, const char *name, int64_t most, int64_t received);
