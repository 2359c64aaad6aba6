/* Numbers. Each but a BigInt is a short token. See output.h for the conventions. */
#pragma once

#include "ason/decimal.h"
#include "ason/output.h"
#include "object/number.h"

enum { THOUSAND = 1000, MILLION = 1000000, BILLION = 1000000000 };

/* A number below 1000 in three digits, and how many of those it can do without. */
typedef struct {
    char digits[3];
    uint8_t leading_zeros;
} digit_triple;

extern HIDDEN digit_triple digit_triples[THOUSAND];

/* Fills the tables. Call it once, before anything else here. */
void digits_prepare(void);

INLINE char *put_three_digits(char *out, size_t number) {
    memcpy(out, &digit_triples[number], sizeof(digit_triple));
    return out + 3;
}

INLINE char *put_up_to_three_digits(char *out, size_t number) {
    size_t zeros = digit_triples[number].leading_zeros;
    memcpy(out, (const char *)&digit_triples[number] + zeros, sizeof(digit_triple));
    return out + 3 - zeros;
}

INLINE char *put_up_to_nine_digits(char *out, uint32_t number) {
    if (number < THOUSAND) return put_up_to_three_digits(out, number);
    uint32_t thousands = number / THOUSAND, millions = number / MILLION;
    out = number < MILLION ? put_up_to_three_digits(out, thousands)
                           : put_three_digits(put_up_to_three_digits(out, millions),
                                              thousands - millions * THOUSAND);
    return put_three_digits(out, number - thousands * THOUSAND);
}

/* For any integer. */
char *put_integer_slowly(char *out, int64_t integer);

INLINE char *put_integer(char *out, int64_t integer) {
    return LIKELY((uint64_t)integer < BILLION) ? put_up_to_nine_digits(out, (uint32_t)integer)
                                               : put_integer_slowly(out, integer);
}

char *put_bigint(output *o, char *out, const bigint *big);
/*
 * The double with these bits, as Python's `repr` writes it, or else as ECMAScript does. If it is
 * not finite, the result is NULL and nothing is thrown.
 */
char *put_double(char *out, uint64_t bits, bool as_python);
