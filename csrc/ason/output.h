/*
 * A growing text, and the tokens of JSON written into it.
 *
 * - Each function takes the end of the text so far and gives the new end, or NULL. The buffer may
 *   move in any of them. None is a safepoint.
 * - After output_room or a string, OUTPUT_SLACK more bytes are free. That is enough for a number
 * and some punctuation, and for stores that are wider than what they write.
 */
#pragma once

#include "ason/decimal.h"
#include "ason/scan.h"
#include "ason/workspace.h"
#include "object/number.h"

enum { OUTPUT_SLACK = 128, SMALLEST_OS_PAGE = 4096 };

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

/* A block of which only `length` bytes matter. Reading on within the page is harmless. */
INLINE block load_up_to(const char *bytes, size_t length) {
    if (LIKELY(length >= BLOCK) ||
        (!UNDER_ASAN && !UNDER_TSAN &&
         LIKELY((uintptr_t)bytes % SMALLEST_OS_PAGE <= SMALLEST_OS_PAGE - BLOCK)))
        return block_load(bytes);
    block padded = {0};
    memcpy(&padded, bytes, length);
    return padded;
}

char *put_string_slowly(output *o, char *out, const string *s);

INLINE char *put_string(output *o, char *out, const string *s) {
    size_t length = string_length(s);
    if (UNLIKELY(UNDER_ASAN || UNDER_TSAN || length >= 2 * BLOCK || out + 2 * BLOCK >= o->limit ||
                 (uintptr_t)s->bytes % SMALLEST_OS_PAGE > SMALLEST_OS_PAGE - 2 * BLOCK))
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

/* One digit in each byte, the leading one lowest. Each step splits every lane in two. */
INLINE uint64_t eight_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 5243 >> 19) & UINT64_C(0x0000007F0000007F);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (twos - tens * 10) << 8;
}

enum { EIGHT_DIGITS = 100000000 };

INLINE char *put_eight_digits(char *out, uint64_t digits) {
    digits |= EVERY_BYTE('0');
    memcpy(out, &digits, sizeof digits);
    return out + sizeof digits;
}

INLINE char *put_leading_digits(char *out, uint32_t number) {
    uint64_t digits = eight_digits(number);
    unsigned zeros = first_bit(digits | UINT64_C(1) << 56) / 8;
    return put_eight_digits(out, digits >> 8 * zeros) - zeros;
}

char *put_many_digits(char *out, uint64_t number);

INLINE char *put_magnitude(char *out, bool negative, uint64_t magnitude) {
    *out = '-';
    out += negative;
    return magnitude < EIGHT_DIGITS ? put_leading_digits(out, (uint32_t)magnitude)
                                    : put_many_digits(out, magnitude);
}

INLINE char *put_integer(char *out, int64_t integer) {
    return put_magnitude(out, integer < 0, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

char *put_bigint(output *o, char *out, const bigint *big);
/* A finite double, as Python's `repr` writes it, or else as ECMAScript does. */
char *put_double(char *out, double number, bool as_python);
