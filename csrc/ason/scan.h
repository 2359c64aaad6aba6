/* Finding the bytes that matter to JSON, a block at a time. */
#pragma once

#include "object/block.h"
#include "object/string.h"

/* Flipping this bit makes the quote the next byte after the control characters. */
enum { QUOTE_FLIP = '"' ^ ' ' };

/* The bytes that a JSON string cannot hold as they are. */
INLINE block_test needs_escape(block bytes) {
    return (block_test)(((bytes ^ QUOTE_FLIP) <= ' ') | (bytes == '\\'));
}

INLINE block_test is_plain_ascii(block bytes) {
    return ((block_test)(bytes ^ QUOTE_FLIP) > ' ') & ~(block_test)(bytes == '\\');
}

INLINE uint32_t pair_bits(block_test first, block_test second) {
    return block_bits(first) | block_bits(second) << BLOCK;
}

/* A bit for each byte that needs an escape, or is outside ASCII. */
INLINE uint32_t unusual_bits(block first, block second) {
    return ~pair_bits(is_plain_ascii(first), is_plain_ascii(second));
}

/* A flag of strings: JSON holds the bytes as they are. Its absence promises nothing. */
enum { STRING_VERBATIM = STRING_INTERNED << 1 };

INLINE uint32_t equal_bits(const char *a, const char *b) {
    return block_bits((block_test)(block_load(a) == block_load(b)));
}

INLINE unsigned first_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
