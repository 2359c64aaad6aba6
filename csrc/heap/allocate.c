#include "heap/allocate.h"

#include <string.h>

#include "heap/collector.h"

INLINE bool is_taken(const char *place) {
    return LOAD_RELAXED(&chunk_of(place)->marks[chunk_offset(place) / GRANULE]) & MARK_COLOURS;
}

/* Moves to the page's next run of dead cells. */
static bool find_run(allocator *a) {
    if (a->page == NULL) return false;
    size_t size = a->page->cell_size;
    char *last = page_start(a->page) + PAGE_BYTES - size;
    char *at = a->run_end;
    if (at > last) return false;
    if (a->page->survivors == 0) {
        a->cursor = at;
        a->run_end = at + PAGE_BYTES / size * size;
        return true;
    }
    while (at <= last && is_taken(at)) at += size;
    a->cursor = at;
    while (at <= last && !is_taken(at)) at += size;
    a->run_end = at;
    return a->cursor != at;
}

/* All at once, so that the fast path need not know. */
static void mark_run(mutator *m, const allocator *a) {
    size_t size = a->page->cell_size, count = 0;
    uint8_t marked = a->page->blank_mark | heap_clock.colour;
    mark *place = cell_mark(a->cursor);
    for (const char *at = a->cursor; at != a->run_end; at += size, place += size / GRANULE, count++)
        STORE_RELAXED(place, marked);
    survivors_add(&m->born_marked, (survivors){count, count * size});
}

static bool take_page(mutator *m, unsigned page_class) {
    size_t free_bytes;
    page *taken = space_take_page(page_class, heap_room(m), &free_bytes);
    if (taken == NULL) return false;
    heap_count_allocation(m, free_bytes);
    char *start = page_start(taken);
    m->allocators[page_class] = (allocator){start, start, start, taken};
    m->has_pages = true;
    return true;
}

static void *allocate_small(mutator *m, size_t size, cell_contents contents) {
    unsigned page_class = 2 * size_class_of(size) + contents;
    allocator *a = &m->allocators[page_class];
    if (a->cursor == a->run_end) {
        while (!find_run(a)) {
            a->end = a->cursor;
            if (!take_page(m, page_class)) return NULL;
        }
        if (heap_marks_new_cells()) mark_run(m, a);
    }
    char *fresh = a->cursor;
    a->cursor += a->page->cell_size;
    a->end = m->fail_countdown != 0 || heap_is_stressed() ? a->cursor : a->run_end;
    UNPOISON(fresh, (size + 7) & ~(size_t)7);
    return fresh;
}

static void *allocate_large(mutator *m, size_t size, cell_contents contents, bool zeroed) {
    void *fresh = large_new(size, heap_room(m), zeroed);
    if (fresh == NULL) return NULL;
    STORE_RELAXED(cell_mark(fresh), (contents == LEAF ? 0 : 1 << MARK_SPAN_SHIFT) |
                                        (heap_marks_new_cells() ? heap_clock.colour : 0));
    if (heap_marks_new_cells()) survivors_add(&m->born_marked, (survivors){1, cell_size(fresh)});
    return fresh;
}

void *heap_allocate_slowly(mutator *m, size_t size, cell_contents contents, bool zeroed) {
    ASSERT(mutator_is_running(m), "only a running mutator allocates");
    if (!heap_may_malloc(m)) return NULL;
    bool small = size <= MAX_SMALL_BYTES;
    void *fresh =
        small ? allocate_small(m, size, contents) : allocate_large(m, size, contents, zeroed);
    if (fresh == NULL) {
        m->refused = true;
        /* This call cannot collect and start over, but the next need not fail for garbage too. */
        if (LOAD_RELAXED(&m->state) == MUTATOR_COMMITTED) heap_ask_for_collection(m);
    } else if (!small || heap_is_stressed()) {
        heap_count_allocation(m, small ? 0 : cell_size(fresh));
    }
    return fresh;
}

void *heap_allocate_zeroed(mutator *m, size_t size, cell_contents contents) {
    if (size > MAX_SMALL_BYTES) return heap_allocate_slowly(m, size, contents, true);
    void *fresh = heap_allocate(m, size, contents);
    return fresh != NULL ? memset(fresh, 0, size) : NULL;
}

void heap_fail_allocation(mutator *m, size_t nth) {
    m->fail_countdown = nth;
    for (unsigned i = 0; i < PAGE_CLASSES; i++) m->allocators[i].end = m->allocators[i].cursor;
}
