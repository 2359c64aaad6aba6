/*
 * Looking at 16 bytes at once. The compiler's vector extension serves every processor; only the
 * step from a comparison to one bit per byte has an SSE2 form. ASON_PORTABLE turns that off.
 */
#pragma once

#include <string.h>

#include "object/string.h"

#if defined(__SSE2__) && !defined(ASON_PORTABLE)
#include <emmintrin.h>
#define ASON_SSE2 1
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte of a word is its lowest");

enum { BLOCK = 16 };
typedef uint8_t block __attribute__((vector_size(BLOCK)));
typedef int8_t block_test __attribute__((vector_size(BLOCK)));

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

INLINE block block_load(const void *bytes) {
    block loaded;
    memcpy(&loaded, bytes, BLOCK);
    return loaded;
}

INLINE void block_store(void *bytes, block content) { memcpy(bytes, &content, BLOCK); }

/* Bit n is the top bit of byte n. */
INLINE uint32_t block_bits(block_test test) {
#ifdef ASON_SSE2
    return (uint32_t)_mm_movemask_epi8((__m128i)test);
#else
    const uint64_t gather = UINT64_C(0x0002040810204081);
    uint64_t halves[2];
    memcpy(halves, &test, BLOCK);
    return (uint32_t)((halves[0] & EVERY_BYTE(0x80)) * gather >> 56 |
                      (halves[1] & EVERY_BYTE(0x80)) * gather >> 56 << 8);
#endif
}

INLINE uint32_t non_ascii_bits(block bytes) { return block_bits((block_test)bytes); }

/* Flipping this bit makes the quote the next byte after the control characters. */
enum { QUOTE_FLIP = '"' ^ ' ' };

/* The bytes that a JSON string cannot hold as they are. */
INLINE block_test needs_escape(block bytes) {
    return (block_test)(((bytes ^ QUOTE_FLIP) <= ' ') | (bytes == '\\'));
}

/* The same, and those outside ASCII. */
INLINE block_test is_unusual(block bytes) {
    return ((block_test)(bytes ^ QUOTE_FLIP) < ' ' + 1) | (block_test)(bytes == '\\');
}
INLINE uint32_t unusual_bits(block bytes) { return block_bits(is_unusual(bytes)); }

/* A flag of strings: JSON holds the bytes as they are. Its absence promises nothing. */
enum { STRING_VERBATIM = STRING_INTERNED << 1 };

INLINE uint32_t equal_bits(const char *a, const char *b) {
    return block_bits((block_test)(block_load(a) == block_load(b)));
}

INLINE unsigned first_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
