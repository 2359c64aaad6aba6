/*
 * Large cells, each in a block from malloc.
 *
 * - A large cell is not 16-aligned, so its address tells it from a small one.
 * - A few dead blocks are kept until the next collection. Otherwise a loop that makes large garbage
 *   would spend most of its time having the kernel clear the same memory again.
 */
#pragma once

#include "heap/cell.h"

typedef _Atomic uint8_t mark;

/* Stands right before a large cell. */
typedef struct large {
    struct large *next;
    size_t size; /* up to a quarter more than the cell asked for */
    _Alignas(8) mark marked;
} large;

typedef struct {
    size_t objects, bytes;
} survivors;

INLINE bool cell_is_large(const void *c) { return ((uintptr_t)c & 8) != 0; }
INLINE large *large_of(const void *c) { return (large *)c - 1; }

/*
 * For running mutators. NULL if that takes more than `room` bytes, or the system has none.
 * `room` is SIZE_MAX if the heap has no limit.
 */
void *large_new(size_t size, size_t room, bool zeroed);

/* For the collector, in this order: the last once the world runs again. */
void larges_set_marks(bool marked);
/* What has been allocated since the last sweep. */
size_t larges_fresh_bytes(void);
survivors larges_sweep(bool keep_some_dead);
void larges_release_dead(void);

size_t larges_committed_bytes(void);
