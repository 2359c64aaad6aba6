/*
 * Numbers that need a cell: wide integers and BigInts. Both are immutable and always sendable.
 *
 * A BigInt is a sign and a magnitude with no leading zero word; zero has no words and no sign.
 */
#pragma once

#include "object/string.h"

enum { BIGINT_NEGATIVE = CELL_KIND_FLAG, MAX_BIGINT_WORDS = 1 << 24 };

typedef struct {
    cell cell;
    uint64_t words[];
} bigint; /* the payload is the number of words */

value wide_integer_new(napi_env env, int64_t integer) ARK_PRIVATE(wide_integer_new);

/* A number: exact if the integer is safe, otherwise the nearest double. */
INLINE value integer_value(napi_env env, int64_t integer) {
    return LIKELY(integer_is_small(integer)) ? small_integer_value(integer)
                                             : wide_integer_new(env, integer);
}

/* ECMAScript's ToUint32 of a number. */
uint32_t double_low_bits(double number) ARK_PRIVATE(double_low_bits);
INLINE uint32_t number_low_bits(value v) {
    return value_is_double(v) ? double_low_bits(value_double(v)) : (uint32_t)value_integer(v);
}
/* The integer part, saturated; 0 if the number is not finite. */
int64_t number_saturated(value v);

INLINE size_t bigint_length(const bigint *big) { return cell_payload(big); }
value bigint_new(napi_env env, bool negative, size_t length, const uint64_t *words);
value bigint_from_int64(napi_env env, int64_t integer);
/* A number if the integer is safe, otherwise a BigInt. */
value exact_integer_value(napi_env env, int64_t integer);
/* False unless it is a whole number or a BigInt, and 64 bits hold it. */
bool value_as_int64(value v, int64_t *result);
/* The low 64 bits in two's complement, and whether they are the whole value, read either way. */
uint64_t bigint_low_bits(const bigint *big, bool as_signed, bool *lossless);
/* False unless a double has exactly that value. */
bool bigint_as_double(const bigint *big, double *number);
bool bigint_equals(const bigint *a, const bigint *b);
/* In decimal. Throws past about 315,000 digits, since the time is quadratic. */
string *bigint_to_string(napi_env env, const bigint *big);
