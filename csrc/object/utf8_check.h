/* What well-formed UTF-8 is: quickly by blocks, and by sequences to find and measure a fault. */
#pragma once

#include "object/block.h"

/* The length of the sequence at `bytes`; negated if that much is only the start of one. */
INLINE int utf8_measure(const uint8_t *bytes, size_t available) {
    uint8_t lead = bytes[0];
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return -1;
    int width = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < width; i++, low = 0x80, high = 0xBF)
        if ((size_t)i == available || bytes[i] < low || bytes[i] > high) return -i;
    return width;
}

/*
 * A bit for each byte of the block that breaks UTF-8, or leads a sequence that does. `owed` has a
 * bit for each continuation byte that the last block's leads expect, and is updated. It reads one
 * byte past the block.
 */
INLINE uint32_t utf8_block_faults(const char *bytes, uint32_t *owed) {
    /* As signed bytes, 0x80 to 0xFF keep their order and lie below ASCII. */
    block_test b = (block_test)block_load(bytes), next = (block_test)block_load(bytes + 1);
    uint32_t high = block_bits(b), leads = block_bits(b > (int8_t)0xBF) & high,
             expected = *owed | leads << 1 | (block_bits(b > (int8_t)0xDF) & high) << 2 |
                        (block_bits(b > (int8_t)0xEF) & high) << 3;
    *owed = expected >> BLOCK;
    /* Whatever comes next, one of E0 and ED cannot lead it, and one of F0 and F4. */
    block_test above_9f = next > (int8_t)0x9F, above_8f = next > (int8_t)0x8F;
    block_test out_of_range = (b == ((above_9f & (0xED - 0xE0)) | (int8_t)0xE0)) |
                              (b == ((above_8f & (0xF4 - 0xF0)) | (int8_t)0xF0)) |
                              ((b & ~1) == (int8_t)0xC0) | (b > (int8_t)0xF4);
    return ((expected ^ (high & ~leads)) | (block_bits(out_of_range) & high)) & 0xFFFF;
}
