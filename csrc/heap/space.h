/*
 * The heap's memory for small cells: pages of equal cells inside aligned chunks.
 *
 * - Every cell has a mark byte beside it. An allocator takes a swept page once, and fills the gaps
 *   between the cells that have a colour. The page is offered again after the next sweep.
 * - A page holds either leaves or cells with references. Its marks say which, so marking touches
 *   neither a leaf nor the page's description.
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
    uint8_t blank_mark; /* what its marks are, but for their colours */
} page;

/* The marks fill a chunk's first pages, whose own unused marks make room for the rest. */
typedef union chunk {
    mark marks[CHUNK_BYTES / GRANULE];
    struct {
        page pages[PAGES_PER_CHUNK];
        union chunk *next, *next_with_room;
        uint64_t empty, committed; /* a bit for each page */
        bool is_thinned;           /* the system has taken some of its pages back */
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

INLINE mark *cell_mark(const void *c) {
    return UNLIKELY(cell_is_large(c)) ? &large_of(c)->marked
                                      : &chunk_of(c)->marks[chunk_offset(c) / GRANULE];
}

INLINE bool cell_is_marked(const void *c) { return LOAD_RELAXED(cell_mark(c)) & heap_clock.colour; }
INLINE bool cell_is_leaf(const void *c) { return !(LOAD_RELAXED(cell_mark(c)) & MARK_SPAN); }
INLINE size_t cell_size(const void *c) {
    return cell_is_large(c) ? large_of(c)->size : page_of(c)->cell_size;
}

/* For running mutators. NULL if that takes more than `room` bytes, or the system has none. */
page *space_take_page(unsigned page_class, size_t room, size_t *free_bytes);

/* For the collector, in a pause. */
void space_mark_all(void);
void space_begin_sweep(bool scribble_on_the_dead);

/* For running mutators. It sweeps one chunk, and gives false if none is left to take. */
bool space_sweep_some(void);
/* True once the last chunk is done, and then it adds to `found`. */
bool space_is_swept(survivors *found);
/* After the sweep: gives back one chunk's spare pages, unless there are few enough by now. */
bool space_release_some(size_t spare_bytes_to_keep);

size_t space_committed_bytes(void);
