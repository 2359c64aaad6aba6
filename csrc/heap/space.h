/*
 * The heap's memory for small cells: pages of equal cells inside aligned chunks.
 *
 * - Every cell has a mark byte beside it. Between collections, the marks of a page say which cells
 *   survived the last one; an allocator takes the page once and fills the gaps.
 * - A page holds either leaves or cells with references, so marking never touches a leaf.
 */
#pragma once

#include "heap/large.h"

enum {
    GRANULE = 16,
    PAGE_BYTES = 32 * 1024,
    CHUNK_BYTES = 2 * 1024 * 1024,
    PAGES_PER_CHUNK = CHUNK_BYTES / PAGE_BYTES,
    MAX_SMALL_BYTES = 8 * 1024,
    SIZE_CLASSES = 36,
    PAGE_CLASSES = 2 * SIZE_CLASSES, /* twice the size class, plus 1 for leaves */
};

typedef struct page {
    struct page *next;
    uint16_t cell_size; /* 0 while the page is empty */
    uint16_t survivors;
    uint8_t page_class;
    bool committed;
} page;

/* The marks fill a chunk's first pages, whose own unused marks make room for the rest. */
typedef union chunk {
    mark marks[CHUNK_BYTES / GRANULE];
    struct {
        page pages[PAGES_PER_CHUNK];
        union chunk *next;
    };
} chunk;

INLINE unsigned size_class_of(size_t size) {
    if (size <= 256) return (unsigned)(size - 1) / GRANULE;
    unsigned power = 63 - (unsigned)__builtin_clzll(size - 1); /* four classes per doubling */
    return 4 * (power - 5) + (unsigned)((size - 1) >> (power - 2));
}

INLINE size_t size_class_bytes(unsigned size_class) {
    if (size_class < 16) return (size_t)(size_class + 1) * GRANULE;
    return (size_t)(size_class % 4 + 5) << (size_class / 4 + 2);
}

INLINE size_t chunk_offset(const void *address) { return (uintptr_t)address % CHUNK_BYTES; }
INLINE chunk *chunk_of(const void *address) {
    return (chunk *)((char *)address - chunk_offset(address));
}
INLINE page *page_of(const void *c) { return &chunk_of(c)->pages[chunk_offset(c) / PAGE_BYTES]; }
INLINE char *page_start(const page *p) {
    return (char *)chunk_of(p) + (p - chunk_of(p)->pages) * PAGE_BYTES;
}

INLINE bool cell_is_in_leaf_page(const void *c) {
    return !cell_is_large(c) && page_of(c)->page_class % 2 == 1;
}

INLINE mark *cell_mark(const void *c) {
    return UNLIKELY(cell_is_large(c)) ? &large_of(c)->marked
                                      : &chunk_of(c)->marks[chunk_offset(c) / GRANULE];
}

/* Meaningful for a weak reference, between marking and the end of the pause. */
INLINE bool cell_is_marked(const void *c) { return LOAD_RELAXED(cell_mark(c)) != 0; }
INLINE size_t cell_size(const void *c) {
    return cell_is_large(c) ? large_of(c)->size : page_of(c)->cell_size;
}

/* For running mutators. NULL if that takes more than `room` bytes, or the system has none. */
page *space_take_page(unsigned page_class, size_t room, size_t *free_bytes);

/* For the collector, in this order, with the world stopped. */
void space_set_marks(bool marked);
survivors space_count_survivors(bool scribble_on_the_dead);
void space_sort_pages(size_t spare_bytes_to_keep);
/* For the collector, once the world runs again. */
void space_release_spare(void);

size_t space_committed_bytes(void);
