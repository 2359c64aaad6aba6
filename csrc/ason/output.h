/*
 * A growing text, and the tokens of JSON written into it.
 *
 * - Each function takes the end of the text so far and gives the new end, or NULL. The buffer may
 *   move in any of them. None is a safepoint.
 * - After output_room or a string, OUTPUT_SLACK more bytes are free. That is enough for a few
 * numbers and some punctuation, and for stores that are wider than what they write.
 */
#pragma once

#include "ason/decimal.h"
#include "ason/scan.h"
#include "ason/workspace.h"
#include "object/number.h"

enum { FEW_ITEMS = 8, OUTPUT_SLACK = 40 * FEW_ITEMS, SMALLEST_OS_PAGE = 4096 };

typedef struct {
    napi_env env;
    byte_buffer buffer;
    char *limit;        /* OUTPUT_SLACK before the buffer's end */
    char *checkpoint;   /* the writer's, at or before the limit; growing resets it */
    uint32_t non_ascii; /* 0 while all that was written is ASCII */
} output;

INLINE size_t output_length(const output *o, const char *out) {
    return (size_t)(out - o->buffer.bytes);
}

/* Makes room for `more` bytes after the first `length`. */
char *output_grow(output *o, size_t length, size_t more);

INLINE char *output_room(output *o, char *out, size_t more) {
    return LIKELY((ptrdiff_t)more <= o->limit - out) ? out
                                                     : output_grow(o, output_length(o, out), more);
}

/* ---- Strings ---- */

/* The bytes to escape, and the lead byte that surrogates share with some Hangul. */
INLINE uint32_t suspect_bits(block bytes) {
    return block_bits(needs_escape(bytes) | (block_test)(bytes == 0xED));
}

/* Whether two blocks can be loaded, however few of their bytes belong to the string. */
INLINE bool may_read_ahead(const char *bytes) {
    return !UNDER_ASAN && !UNDER_TSAN &&
           (uintptr_t)bytes % SMALLEST_OS_PAGE <= SMALLEST_OS_PAGE - 2 * BLOCK;
}

char *put_string_slowly(output *o, char *out, const string *s);

INLINE char *put_string(output *o, char *out, const string *s) {
    size_t length = string_length(s);
    if (UNLIKELY(length >= 2 * BLOCK || out + 2 * BLOCK >= o->limit || !may_read_ahead(s->bytes)))
        return put_string_slowly(o, out, s);
    block first = block_load(s->bytes), second = block_load(s->bytes + BLOCK);
    /* The terminator counts as needing an escape, so a plain string stops right at its end. */
    uint32_t stops = block_bits(needs_escape(first) | (block_test)first) |
                     block_bits(needs_escape(second) | (block_test)second) << BLOCK;
    if (UNLIKELY(first_bit(stops) != length)) return put_string_slowly(o, out, s);
    out[0] = '"';
    block_store(out + 1, first);
    block_store(out + 1 + BLOCK, second);
    out[length + 1] = '"';
    return out + length + 2;
}

/* ---- Numbers ---- */

enum { THOUSAND = 1000, MILLION = 1000000, BILLION = 1000000000 };

INLINE char *put_three_digits(char *out, uint32_t number) {
    memcpy(out, &digit_triples[number], sizeof(digit_triple));
    return out + 3;
}

INLINE char *put_up_to_three_digits(char *out, uint32_t number) {
    unsigned zeros = (number < 10) + (number < 100);
    uint32_t digits = load_half_word(&digit_triples[number]) >> 8 * zeros;
    memcpy(out, &digits, sizeof digits);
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

char *put_many_digits(char *out, uint64_t number);

INLINE char *put_digits(char *out, uint64_t number) {
    return number < BILLION ? put_up_to_nine_digits(out, (uint32_t)number)
                            : put_many_digits(out, number);
}

INLINE char *put_magnitude(char *out, bool negative, uint64_t magnitude) {
    *out = '-';
    return put_digits(out + negative, magnitude);
}

INLINE char *put_integer(char *out, int64_t integer) {
    return put_magnitude(out, integer < 0, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

char *put_bigint(output *o, char *out, const bigint *big);
/* A finite double, as Python's `repr` writes it, or else as ECMAScript does. */
char *put_double(char *out, double number, bool as_python);
/* The same for any but 0, without first trying whether a few digits will do. */
char *put_many_decimals(char *out, double number, bool as_python);

/* Among coordinates and measurements that try would seldom succeed, and unpredictably. */
INLINE char *put_double_in_series(char *out, value v, bool as_python) {
    bool is_plainly_short = (uint32_t)v == 0;
    return (is_plainly_short ? put_double : put_many_decimals)(out, value_double(v), as_python);
}
