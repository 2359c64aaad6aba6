#ifndef CHECKSUM_H
#define CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

uint32_t checksum_adler32(const uint8_t *data, size_t size);
uint8_t checksum_parity(const uint8_t *data, size_t size);

#endif
