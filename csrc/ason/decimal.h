/*
 * Fast, exact conversions between doubles and decimals.
 *
 * Both multiply by a truncated power of ten, so they know their result to within a bound. When that
 * is too close to a rounding boundary to tell, they leave it to object/number_text.h.
 */
#pragma once

#include <string.h>

#include "heap/base.h"

/* Saves each use of a table a look in the global offset table. */
#define HIDDEN __attribute__((visibility("hidden")))

enum { LEAST_POWER = -327, GREATEST_POWER = 324, FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

/* The leading 128 bits of each power of ten, rounded down. */
typedef struct {
    uint64_t high, low;
} power_of_ten;

extern HIDDEN power_of_ten powers_of_ten[GREATEST_POWER - LEAST_POWER + 1];
extern HIDDEN const uint64_t small_powers_of_ten[20];

/* Fills the table. Call it once, before either conversion. */
void decimal_prepare(void);

/* These round down, and are exact for every exponent that a double can have. */
INLINE int log2_of_power_of_ten(int exponent) { return exponent * 1741647 >> 19; }
INLINE int log10_of_power_of_two(int exponent) { return exponent * 315653 >> 20; }

/* The bits of the double nearest to `digits` * 10^`exponent`. False if it cannot tell. */
INLINE bool decimal_to_bits(uint64_t digits, int exponent, uint64_t *bits) {
    if (UNLIKELY(digits == 0)) {
        *bits = 0;
        return true;
    }
    if (UNLIKELY(exponent < LEAST_POWER || exponent > GREATEST_POWER)) return false;
    int zeros = __builtin_clzll(digits);
    uint64_t product =
        (uint64_t)((__uint128_t)(digits << zeros) * powers_of_ten[exponent - LEAST_POWER].high >>
                   64);
    int short_by = (int)(~product >> 63);
    product <<= short_by;
    /* The true product is less than 4 above this one. Its low 11 bits decide the rounding. */
    if (UNLIKELY((product & 0x7FF) - 0x3FD <= 3)) return false;
    int biased = log2_of_power_of_ten(exponent) + 64 - zeros - short_by + EXPONENT_BIAS;
    if (UNLIKELY(biased < 1 || biased > 2 * EXPONENT_BIAS)) return false;
    /* The leading bit, and any carry from rounding, add to the exponent. */
    *bits = ((uint64_t)(biased - 1) << FRACTION_BITS) + (product >> 11) + (product >> 10 & 1);
    return true;
}

/* `digits` * 10^`exponent`. The digits number 16 or 17, and may end in zeros. */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

decimal shortest_decimal_slowly(uint64_t bits);

/*
 * The decimal of fewest digits that reads back as this positive, finite double.
 *
 * Scaled so that neighbouring doubles lie between 1 and 10 apart, at most one multiple of ten reads
 * back as it. That one is the shortest; failing that, the nearest integer is.
 */
INLINE decimal shortest_decimal(uint64_t bits) {
    const uint64_t leading_bit = UINT64_C(1) << FRACTION_BITS, one = UINT64_C(1) << 60, doubt = 4;
    uint64_t fraction = bits % leading_bit;
    /* A power of two has one neighbour nearer than the other. */
    if (UNLIKELY(bits < leading_bit || fraction == 0)) return shortest_decimal_slowly(bits);
    int binary = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS;
    int exponent = log10_of_power_of_two(binary);
    int shift = binary + log2_of_power_of_ten(-exponent); /* 0 to 3 */
    const power_of_ten *scale = &powers_of_ten[-exponent - LEAST_POWER];
    uint64_t significand = (fraction | leading_bit) << (shift + 1);
    __uint128_t scaled = (__uint128_t)significand * scale->high +
                         (uint64_t)((__uint128_t)significand * scale->low >> 64);
    uint64_t whole = (uint64_t)(scaled >> 64), part = (uint64_t)scaled >> 4, last = whole % 10;

    /* In units of `one`: the way down to a multiple of ten, and halfway to a neighbour. */
    uint64_t past_ten = last * one + part, reach = scale->high >> (4 - shift),
             to_ten = 10 * one - past_ten;
    if (UNLIKELY(past_ten - reach + doubt <= 2 * doubt) ||
        UNLIKELY(to_ten - reach + doubt <= 2 * doubt) ||
        UNLIKELY(part - one / 2 + doubt <= 2 * doubt))
        return shortest_decimal_slowly(bits);
    uint64_t up = -(uint64_t)(to_ten < reach), is_round = -(uint64_t)(past_ten < reach) | up;
    return (decimal){whole - last + (10 & up) + ((last + (part >> 59)) & ~is_round), exponent};
}
