#include "heap/allocate.h"

#include <string.h>

#include "heap/collector.h"

enum { CELLS_PER_WINDOW = 64 };

/* It has no branch on a mark, since after random deaths no processor can predict those. */
static NOINLINE bool find_window(allocator *a) {
    size_t size = a->page->cell_size, cells = PAGE_BYTES / size;
    const mark *marks = cell_mark(page_start(a->page));
    uint64_t found = 0;
    while (found == 0 && a->next_window < cells) {
        a->window = a->next_window;
        a->next_window = (uint32_t)SMALLER(a->window + CELLS_PER_WINDOW, cells);
        for (size_t i = a->next_window; i-- > a->window;)
            found = 2 * found + !(LOAD_RELAXED(&marks[i * (size / GRANULE)]) & MARK_COLOURS);
    }
    a->free_in_window = found;
    return found != 0;
}

/* Moves to the page's next run of dead cells. */
static bool find_run(allocator *a) {
    if (a->page == NULL) return false;
    size_t size = a->page->cell_size;
    char *start = page_start(a->page);
    if (a->page->survivors == 0) {
        if (a->run_end != start) return false;
        a->run_end = start + PAGE_BYTES / size * size;
        return true;
    }
    if (a->free_in_window == 0 && !find_window(a)) return false;
    /* The carry clears the lowest run of ones, and sets the bit after it. */
    uint64_t dead = a->free_in_window, carried = dead + (dead & -dead);
    size_t end = carried != 0 ? (size_t)__builtin_ctzll(carried) : CELLS_PER_WINDOW;
    a->free_in_window = dead & carried;
    a->cursor = start + (a->window + (size_t)__builtin_ctzll(dead)) * size;
    a->run_end = start + (a->window + end) * size;
    return true;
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
    m->allocators[page_class] = (allocator){start, start, start, .page = taken};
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
