/*
 * Large cells, each in a block from malloc.
 *
 * - A large cell is not 16-aligned, so its address tells it from a small one.
 * - A few dead blocks are kept until the next collection. Otherwise a loop that makes large garbage
 *   would spend most of its time having the kernel clear the same memory again.
 */
#pragma once

#include "heap/marks.h"

/* Stands right before a large cell. */
typedef struct large {
    struct large *next;
    size_t size; /* up to a quarter more than the cell asked for */
    _Alignas(8) mark marked;
} large;

INLINE bool cell_is_large(const void *c) { return ((uintptr_t)c & 8) != 0; }
INLINE large *large_of(const void *c) { return (large *)c - 1; }

/*
 * For running mutators, who then set the mark. NULL if that takes more than `room` bytes, or the
 * system has none. `room` is SIZE_MAX if the heap has no limit.
 */
void *large_new(size_t size, size_t room, bool zeroed);

/* For the collector, in a pause. */
void larges_mark_all(void);
/* What has been allocated since the last sweep began. */
size_t larges_fresh_bytes(void);
void larges_begin_sweep(bool keep_some_dead);

/* For one collector at a time. It adds to `found`, and gives false once all is swept. */
bool larges_sweep_some(survivors *found);
/* Whether so much has been freed since it last said so that malloc should be trimmed. */
bool larges_have_shrunk(void);

size_t larges_committed_bytes(void);
