/* Hashing, seeded per process so that no input is slow everywhere. All bits of a result are good.
 */
#pragma once

#include <string.h>

#include "heap/base.h"

extern uint64_t hash_seeds[2] ARK_PRIVATE(hash_seeds);

INLINE uint64_t load_word(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

INLINE uint32_t load_half_word(const void *bytes) {
    uint32_t half;
    memcpy(&half, bytes, sizeof half);
    return half;
}

INLINE uint64_t fold_multiply(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

INLINE uint64_t hash_pair(uint64_t a, uint64_t b) {
    return fold_multiply(fold_multiply(a ^ hash_seeds[0], b ^ hash_seeds[1]), GOLDEN_RATIO);
}

INLINE uint64_t hash_bytes(const void *start, size_t length) {
    const uint8_t *bytes = start, *end = bytes + length;
    uint64_t state = length * hash_seeds[0], a = 0, b = 0;
    for (; end - bytes > 16; bytes += 16)
        state = fold_multiply(load_word(bytes) ^ hash_seeds[0],
                              load_word(bytes + 8) ^ hash_seeds[1] ^ state);
    if (length >= 8) {
        a = load_word(end - SMALLER(length, 16));
        b = load_word(end - 8);
    } else if (length >= 4) {
        a = load_half_word(bytes);
        b = load_half_word(end - 4);
    } else if (length > 0) {
        a = bytes[0] | bytes[length / 2] << 8 | end[-1] << 16;
    }
    return hash_pair(a, b ^ state);
}
