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

/* The same and those outside ASCII, in the top bit alone. */
INLINE block_test is_unusual(block bytes) {
    return (block_test)(((bytes ^ QUOTE_FLIP) - (' ' + 1)) | bytes) | (block_test)(bytes == '\\');
}

INLINE uint32_t pair_bits(block_test first, block_test second) {
    return block_bits(first) | block_bits(second) << BLOCK;
}

INLINE uint32_t unusual_bits(block first, block second) {
    return pair_bits(is_unusual(first), is_unusual(second));
}

INLINE uint32_t equal_bits(const char *a, const char *b) {
    return block_bits((block_test)(block_load(a) == block_load(b)));
}

INLINE unsigned first_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
