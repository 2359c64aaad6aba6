/*
 * Allocation, the only source of cells.
 *
 * - It never collects. It counts the bytes, and the mutator's next safepoint pays for them.
 * - It gives NULL at the heap limit or when the system has no memory. A public call that has had no
 *   effects yet then collects and starts over, so garbage never makes it fail.
 * - The memory is not cleared. The collector looks only at reachable cells, so a cell must be
 *   complete by the first safepoint at which something refers to it.
 */
#pragma once

#include "heap/mutator.h"

typedef enum { WITH_REFERENCES, LEAF } cell_contents;

void *heap_allocate_slowly(mutator *m, size_t size, cell_contents contents, bool zeroed)
    ARK_PRIVATE(heap_allocate_slowly);

INLINE void *heap_allocate(mutator *m, size_t size, cell_contents contents) {
    ASSERT_SLOW(mutator_is_running(m), "only a running mutator allocates");
    if (LIKELY(size <= MAX_SMALL_BYTES)) {
        unsigned size_class = size_class_of(size);
        allocator *a = &m->allocators[2 * size_class + contents];
        char *fresh = a->cursor;
        if (LIKELY(fresh != a->end)) {
            a->cursor = fresh + size_class_bytes(size_class);
            UNPOISON(fresh, (size + 7) & ~(size_t)7);
            return fresh;
        }
    }
    return heap_allocate_slowly(m, size, contents, false);
}

void *heap_allocate_zeroed(mutator *m, size_t size, cell_contents contents)
    ARK_PRIVATE(heap_allocate_zeroed);

/* Makes the `nth` allocation from now fail, heap_may_malloc included. */
void heap_fail_allocation(mutator *m, size_t nth);
/* Ask before a running mutator mallocs, so that tests can make that fail too. */
INLINE bool heap_may_malloc(mutator *m) {
    if (LIKELY(m->fail_countdown == 0) || --m->fail_countdown != 0) return true;
    m->failed_on_request = true;
    return false;
}
