#include "checksum.h"

/* Not public. In a larger library, other source files would call it. */
uint32_t two_sums(const uint8_t *data, size_t size, uint32_t first, uint32_t modulus, int shift) {
    uint32_t low = first, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % modulus;
        high = (high + low) % modulus;
    }
    return high << shift | low;
}

uint32_t checksum_adler32(const uint8_t *data, size_t size) {
    return two_sums(data, size, 1, 65521, 16);
}

uint8_t checksum_parity(const uint8_t *data, size_t size) {
    uint8_t parity = 0;
    for (size_t i = 0; i < size; i++) parity ^= data[i];
    return parity;
}
