/*
 * Python's rules for ints of up to 128 bits and for floats.
 *
 * - A function that gives false declines: Python would raise, or the result is too wide.
 * - Whoever includes this compiles with -ffp-contract=off, since a fused product rounds otherwise.
 */
#pragma once

#include <math.h>

#include "binding/compiled/words.h"

typedef unsigned __int128 jit_magnitude;

#define JIT_LONG_MAX ((jit_long)(~(jit_magnitude)0 >> 1))

INLINE jit_magnitude jit_magnitude_of(jit_long a) {
    return a < 0 ? -(jit_magnitude)a : (jit_magnitude)a;
}

INLINE int jit_bit_length(jit_magnitude a) {
    if (a >> 64 != 0) return 128 - __builtin_clzll((uint64_t)(a >> 64));
    return a != 0 ? 64 - __builtin_clzll((uint64_t)a) : 0;
}

INLINE double jit_long_as_double(jit_long a) {
    return LIKELY(a == (int64_t)a) ? (double)(int64_t)a : (double)a;
}

/* ---- Values as scalars. A bool counts as an int. ---- */

INLINE bool jit_as_whole(value v, jit_long *result) {
    if (jit_as_long(v, result)) return true;
    *result = v == VALUE_TRUE;
    return value_is_boolean(v);
}

INLINE bool jit_as_index(value v, int64_t *result) {
    if (jit_as_int(v, result)) return true;
    *result = v == VALUE_TRUE;
    return value_is_boolean(v);
}

INLINE bool jit_as_double(value v, double *result) {
    if (LIKELY(value_is_double(v))) return *result = value_double(v), true;
    jit_long whole;
    return jit_as_whole(v, &whole) && (*result = jit_long_as_double(whole), true);
}

/* For a length, a count or a position, which is always small. */
INLINE value jit_size(size_t size) { return small_integer_value((int64_t)size); }

/* The int that an int or a bool is equal to. It declines anything else. */
INLINE value jit_plain_int(value v) {
    if (value_is_boolean(v)) return jit_size(v == VALUE_TRUE);
    return value_is_integer(v) || value_is(v, ark_kind_bigint) ? v : VALUE_EMPTY;
}

/* ---- Order ---- */

typedef enum {
    JIT_LESS = -1,
    JIT_EQUAL,
    JIT_GREATER,
    JIT_UNORDERED, /* one is NaN */
    JIT_UNKNOWN_ORDER,
} jit_order;

INLINE jit_order jit_compare_floats(double a, double b) {
    return a < b ? JIT_LESS : a > b ? JIT_GREATER : a == b ? JIT_EQUAL : JIT_UNORDERED;
}

INLINE jit_order jit_compare_long_float(jit_long a, double b) {
    /* Rounding keeps the order, so only a tie needs a closer look. */
    jit_order order = jit_compare_floats(jit_long_as_double(a), b);
    if (LIKELY(order != JIT_EQUAL || fabs(b) < 0x1p53)) return order;
    return b >= 0x1p127 ? JIT_LESS : (jit_order)((a > (jit_long)b) - (a < (jit_long)b));
}

jit_order jit_compare_numbers_slowly(value a, value b) ARK_PRIVATE(jit_compare_numbers_slowly);

INLINE jit_order jit_compare_numbers(value a, value b) {
    if (value_is_small_integer(a) && value_is_small_integer(b))
        return (jit_order)((a > b) - (a < b));
    if (value_is_double(a) && value_is_double(b))
        return jit_compare_floats(value_double(a), value_double(b));
    return jit_compare_numbers_slowly(a, b);
}

/* ---- Ints of 64 bits. A result that needs more is declined. ---- */

INLINE bool jit_int_floordiv(int64_t a, int64_t b, int64_t *result) {
    if (UNLIKELY(b == 0 || (b == -1 && a == INT64_MIN))) return false;
    *result = a / b - (a % b != 0 && (a ^ b) < 0);
    return true;
}

INLINE bool jit_int_mod(int64_t a, int64_t b, int64_t *result) {
    if (UNLIKELY(b == 0)) return false;
    int64_t rest = UNLIKELY(b == -1) ? 0 : a % b;
    *result = rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
    return true;
}

INLINE bool jit_int_lshift(int64_t a, int64_t b, int64_t *result) {
    if (UNLIKELY((uint64_t)b > 63)) return *result = 0, a == 0 && b > 0;
    *result = (int64_t)((uint64_t)a << b);
    return *result >> b == a;
}

INLINE bool jit_int_rshift(int64_t a, int64_t b, int64_t *result) {
    if (UNLIKELY(b < 0)) return false;
    *result = a >> SMALLER(b, 63);
    return true;
}

/* ---- Ints of 128 bits ---- */

INLINE bool jit_long_mul(jit_long a, jit_long b, jit_long *result) {
    if (LIKELY(a == (int64_t)a && b == (int64_t)b))
        return *result = (jit_long)(int64_t)a * (int64_t)b, true;
    /* Some versions of clang leave a signed check of this width to a library that is not linked. */
    jit_magnitude product;
    if (__builtin_mul_overflow(jit_magnitude_of(a), jit_magnitude_of(b), &product) ||
        product > (jit_magnitude)JIT_LONG_MAX)
        return false;
    *result = (a ^ b) < 0 ? -(jit_long)product : (jit_long)product;
    return true;
}

INLINE bool jit_long_floordiv(jit_long a, jit_long b, jit_long *result) {
    if (UNLIKELY(b == 0 || (b == -1 && a < -JIT_LONG_MAX))) return false;
    jit_long quotient = a / b;
    *result = quotient - (quotient * b != a && (a ^ b) < 0);
    return true;
}

INLINE bool jit_long_mod(jit_long a, jit_long b, jit_long *result) {
    if (UNLIKELY(b == 0)) return false;
    if (b > 0 && (b & (b - 1)) == 0) return *result = a & (b - 1), true;
    jit_long rest = UNLIKELY(b == -1) ? 0 : a % b;
    *result = rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
    return true;
}

INLINE bool jit_long_lshift(jit_long a, jit_long b, jit_long *result) {
    if (UNLIKELY((jit_magnitude)b > 127)) return *result = 0, a == 0 && b > 0;
    *result = (jit_long)((jit_magnitude)a << (int)b);
    return *result >> (int)b == a;
}

INLINE bool jit_long_rshift(jit_long a, jit_long b, jit_long *result) {
    if (UNLIKELY(b < 0)) return false;
    *result = a >> (int)SMALLER(b, 127);
    return true;
}

/* Both of these decline a negative exponent, which gives a float. */
INLINE bool jit_long_pow(jit_long a, jit_long b, jit_long *result) {
    if (UNLIKELY(b < 0)) return false;
    for (*result = 1;; b >>= 1) {
        if ((b & 1) && !jit_long_mul(*result, a, result)) return false;
        if (b <= 1) return true;
        if (!jit_long_mul(a, a, &a)) return false;
    }
}

INLINE bool jit_int_pow(int64_t a, int64_t b, int64_t *result) {
    if (b == 2) return !__builtin_mul_overflow(a, a, result);
    jit_long wide;
    return jit_long_pow(a, b, &wide) && (*result = (int64_t)wide) == wide;
}

/* The nearest double to the exact quotient. */
bool jit_long_truediv(jit_long a, jit_long b, double *result) ARK_PRIVATE(jit_long_truediv);

INLINE bool jit_int_truediv(int64_t a, int64_t b, double *result) {
    if (LIKELY(b != 0 && integer_is_safe(a) && integer_is_safe(b)))
        return *result = (double)a / (double)b, true;
    double wide;
    return jit_long_truediv(a, b, &wide) && (*result = wide, true);
}

/* ---- Floats ---- */

/* Towards zero, as `int` does. */
INLINE bool jit_float_as_long(double a, jit_long *result) {
    if (LIKELY(fabs(a) < 0x1p63)) return *result = (int64_t)a, true;
    return fabs(a) < 0x1p127 && (*result = (jit_long)a, true);
}

INLINE value jit_int_of_float(napi_env env, double a) {
    jit_long whole;
    return jit_float_as_long(a, &whole) ? jit_long_int(env, whole) : VALUE_EMPTY;
}

INLINE double jit_fmod(double a, double b) { return fabs(a) < fabs(b) ? a : fmod(a, b); }

INLINE bool jit_float_mod(double a, double b, double *result) {
    if (UNLIKELY(b == 0)) return false;
    double rest = jit_fmod(a, b);
    *result = rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
    return true;
}

INLINE bool jit_float_floordiv(double a, double b, double *result) {
    if (UNLIKELY(b == 0)) return false;
    double rest = jit_fmod(a, b), quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    double whole = floor(quotient);
    *result = quotient == 0 ? copysign(0, a / b) : quotient - whole > 0.5 ? whole + 1 : whole;
    return true;
}

/* What rounding took from `a * a`, exactly, unless the square is huge or tiny. */
INLINE double jit_square_error(double a) {
    double spread = a * (0x1p27 + 1), high = spread - (spread - a), low = a - high;
    return ((high * high - a * a) + 2 * high * low) + low * low;
}

/* The C library's own, where the compiler cannot put something more exact in its place. */
double jit_library_pow(double a, double b) ARK_PRIVATE(jit_library_pow);

/*
 * From 2^-128 to 2^128, glibc's pow is off by under 0.016 of the last place before its last
 * rounding. So it gives the nearest double, unless the exact result is about halfway between two.
 */
INLINE bool jit_pow_must_give(double nearest, double error) {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 28)
    return nearest > 0x1p-128 && nearest < 0x1p128 && nearest + error * 1.0625 == nearest;
#else
    return (void)nearest, (void)error, false;
#endif
}

INLINE bool jit_float_pow(double a, double b, double *result) {
    if (b == 2 && (a == 0 || jit_pow_must_give(a * a, jit_square_error(a))))
        return *result = a * a, true;
    if (b == 0.5 && a > 0) {
        double root = sqrt(a), excess = (a - root * root) - jit_square_error(root);
        if (jit_pow_must_give(root, excess / (2 * root))) return *result = root, true;
    }
    /* An error or a complex result is one that is not finite. Python has its own way with inf. */
    *result = jit_library_pow(a, b);
    return isfinite(a) && isfinite(b) && isfinite(*result);
}

enum { JIT_MOST_EXACT_PLACES = 21 };

/* The magnitude times 10^`places`, rounded half to even. False from 2^52 on. */
bool jit_scale_to_places(double a, int64_t places, jit_long *result);
bool jit_float_round(double a, int64_t places, double *result) ARK_PRIVATE(jit_float_round);

/* ---- Slices ---- */

typedef struct {
    int64_t start, step;
    size_t count;
} jit_slice;

/* `bounds` are the start, stop and step, each an int or None. */
bool jit_slice_of(const value bounds[3], size_t length, jit_slice *result);
