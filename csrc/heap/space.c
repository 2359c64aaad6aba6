#include "heap/space.h"

#include <string.h>

#include "heap/keeper.h"
#include "heap/os.h"
#include "heap/space_ahead.h"

enum {
    FIRST_PAGE = sizeof(chunk) / PAGE_BYTES,
    MARKS_PER_PAGE = PAGE_BYTES / GRANULE,
    SMALL_HEAP_BYTES = 2 * CHUNK_BYTES, /* huge pages would only bloat a heap below this */
    SLOW_TOUCH_NS = 1000000,
    CHUNKS_AFTER_A_SLOW_TOUCH = 256,
    DEAD_BYTE = 0xDB,
    WIDEST_SPAN = 8,
    MOST_SWEPT_FOR_A_PAGE = 2, /* chunks; past that, fresh memory is better than a stall */
};

#define ALL_PAGES (UINT64_MAX << FIRST_PAGE)
#define EACH_MARK(bits) (UINT64_C(0x0101010101010101) * (bits))

_Static_assert(PAGES_PER_CHUNK == 64, "a chunk has a bit for each page");
_Static_assert(offsetof(chunk, is_thinned) < sizeof(chunk) / GRANULE,
               "a chunk's description must fit in the marks of its first pages");

static struct {
    pthread_mutex_t lock; /* taken only while running */
    chunk *in_use, *unswept, *vacant;
    /* Those in use that have empty pages: spare ones, and ones that the system has, mostly. */
    chunk *with_spare, *with_bare;
    page *partial[PAGE_CLASSES];
    _Atomic size_t spare_pages; /* committed, in `with_spare` and `vacant` */
    unsigned sweepers;
    unsigned small_chunks_due; /* before an allocator tries a huge page again */
    bool scribbles;
    _Atomic bool has_grown;
    survivors found;
    _Atomic size_t committed;
} space = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t count_pages(uint64_t pages) { return (size_t)__builtin_popcountll(pages); }
static uint64_t spare_in(const chunk *c) { return c->empty & c->committed; }
static uint8_t *marks_of(const page *p) { return (uint8_t *)cell_mark(page_start(p)); }

static void push_chunk(chunk **list, chunk *c) {
    c->next = *list;
    *list = c;
}

static chunk *pop_chunk(chunk **list) {
    chunk *c = *list;
    if (c != NULL) *list = c->next;
    return c;
}

static void offer_empty_pages(chunk *c, bool as_spare) {
    if (c->empty == 0) return;
    chunk **list = as_spare ? &space.with_spare : &space.with_bare;
    c->next_with_room = *list;
    *list = c;
}

static void put_to_use(chunk *c) {
    push_chunk(&space.in_use, c);
    offer_empty_pages(c, spare_in(c) != 0);
}

/* ---- Taking pages ---- */

static chunk *map_chunk(bool may_be_huge) {
    bool is_small_heap = LOAD_RELAXED(&space.committed) < SMALL_HEAP_BYTES;
    chunk *fresh = os_map_aligned(CHUNK_BYTES, may_be_huge && !is_small_heap);
    if (fresh == NULL) return NULL;
    fresh->empty = ALL_PAGES;
    space.committed += sizeof *fresh;
    return fresh;
}

/* Where huge pages are slow to come, touching one is a stall. A keeper that lags shows that too. */
static chunk *map_chunk_for_allocator(void) {
    if (keeper_is_marking()) return map_chunk(false);
    if (space.small_chunks_due > 0) {
        space.small_chunks_due--;
        return map_chunk(false);
    }
    uint64_t began = os_now_ns();
    chunk *fresh = map_chunk(true);
    if (os_now_ns() - began > SLOW_TOUCH_NS) space.small_chunks_due = CHUNKS_AFTER_A_SLOW_TOUCH;
    return fresh;
}

static void begin_on(chunk *unused) {
    if (unused == NULL) return;
    POISON(unused + 1, CHUNK_BYTES - sizeof *unused);
    put_to_use(unused);
    STORE_RELAXED(&space.has_grown, true);
}

static page *take_empty_page(void) {
    if (space.with_spare == NULL) begin_on(pop_chunk(&space.vacant));
    if (space.with_spare == NULL && space.with_bare == NULL) begin_on(map_chunk_for_allocator());
    chunk **list = space.with_spare != NULL ? &space.with_spare : &space.with_bare, *c = *list;
    if (c == NULL) return NULL;
    unsigned index = (unsigned)__builtin_ctzll(spare_in(c) != 0 ? spare_in(c) : c->empty);
    uint64_t bit = UINT64_C(1) << index;
    if (!(c->committed & bit)) space.committed += PAGE_BYTES;
    c->committed |= bit;
    c->empty &= ~bit;
    bool was_spare = list == &space.with_spare;
    space.spare_pages -= was_spare;
    *list = c->next_with_room;
    offer_empty_pages(c, was_spare && spare_in(c) != 0);
    return &c->pages[index];
}

static void format(page *p, unsigned page_class) {
    size_t size = size_class_bytes(page_class / 2);
    size_t span = page_class % 2 == 1 ? 0 : SMALLER(size / GRANULE, WIDEST_SPAN);
    uint8_t blank = (uint8_t)(span << MARK_SPAN_SHIFT);
    /* A marker may be looking through them. */
    for (size_t at = 0; p->blank_mark != blank && at < MARKS_PER_PAGE; at += sizeof(uint64_t))
        __atomic_store_n((uint64_t *)(marks_of(p) + at), EACH_MARK(blank), __ATOMIC_RELAXED);
    *p =
        (page){.cell_size = (uint16_t)size, .page_class = (uint8_t)page_class, .blank_mark = blank};
}

static size_t free_bytes_in(const page *p) {
    return PAGE_BYTES - (p != NULL ? (size_t)p->survivors * p->cell_size : 0);
}

page *space_take_page(unsigned page_class, size_t room, size_t *free_bytes) {
    page **partial = &space.partial[page_class];
    os_lock_briefly(&space.lock);
    for (unsigned swept = 0; swept < MOST_SWEPT_FOR_A_PAGE && space.unswept != NULL &&
                             *partial == NULL && space.spare_pages == 0;
         swept++) {
        pthread_mutex_unlock(&space.lock);
        (void)space_sweep_some();
        os_lock_briefly(&space.lock);
    }
    page *taken = NULL;
    if ((*free_bytes = free_bytes_in(*partial)) <= room) {
        taken = *partial != NULL ? *partial : take_empty_page();
        if (*partial != NULL) *partial = taken->next;
    }
    pthread_mutex_unlock(&space.lock);
    if (taken != NULL && taken->cell_size == 0) format(taken, page_class);
    return taken;
}

bool space_has_grown(void) {
    return LOAD_RELAXED(&space.has_grown) && atomic_exchange(&space.has_grown, false);
}

size_t space_spare_bytes(void) { return space.spare_pages * PAGE_BYTES; }

chunk *space_prepare_chunk(void) {
    chunk *fresh = map_chunk(true);
    if (fresh == NULL) return NULL;
    for (size_t step = os_page_bytes(), at = step; at < CHUNK_BYTES; at += step)
        ((volatile char *)fresh)[at] = 0;
    fresh->committed = ALL_PAGES;
    space.committed += count_pages(ALL_PAGES) * PAGE_BYTES;
    return fresh;
}

void space_add_prepared(chunk *c) {
    os_lock_briefly(&space.lock);
    push_chunk(&space.vacant, c);
    space.spare_pages += count_pages(ALL_PAGES);
    pthread_mutex_unlock(&space.lock);
}

/* ---- Sweeping ---- */

void space_mark_all(void) {
    for (chunk *c = space.in_use; c != NULL; c = c->next)
        for (page *p = &c->pages[FIRST_PAGE]; p < &c->pages[PAGES_PER_CHUNK]; p++)
            for (size_t at = 0; p->cell_size != 0 && at + p->cell_size <= PAGE_BYTES;
                 at += p->cell_size)
                marks_of(p)[at / GRANULE] |= heap_clock.colour;
}

void space_begin_sweep(bool scribble_on_the_dead) {
    for (const chunk *c = space.with_spare; c != NULL; c = c->next_with_room)
        space.spare_pages -= count_pages(spare_in(c));
    memset((void *)space.partial, 0, sizeof space.partial);
    space.unswept = space.in_use;
    space.in_use = space.with_spare = space.with_bare = NULL;
    space.scribbles = UNDER_ASAN || scribble_on_the_dead;
    space.found = (survivors){0};
}

/* Leaves only the latest colour, and counts the cells that have it. */
static uint16_t sweep_marks(const page *p) {
    uint64_t *words = (uint64_t *)marks_of(p), total = 0;
    uint64_t colour = EACH_MARK(heap_clock.colour), blank = EACH_MARK(p->blank_mark);
    /* A colour is 1 or 2, so 64 words add up without a carry between their bytes. */
    for (size_t start = 0; start < MARKS_PER_PAGE / 8; start += 64) {
        uint64_t sums = 0;
        for (size_t i = start; i < start + 64; i++) {
            uint64_t marked = words[i] & colour;
            words[i] = marked | blank;
            sums += marked;
        }
        total += (sums & 0x00FF00FF00FF00FF) + (sums >> 8 & 0x00FF00FF00FF00FF);
    }
    return (uint16_t)((total * 0x0001000100010001 >> 48) / heap_clock.colour);
}

static void poison_the_dead(const page *p) {
    char *start = page_start(p);
    for (size_t at = 0; at + p->cell_size <= PAGE_BYTES; at += p->cell_size) {
        if (cell_is_marked(start + at)) continue;
        UNPOISON(start + at, GRANULE);
        memset(start + at, DEAD_BYTE, GRANULE);
        POISON(start + at, p->cell_size);
    }
}

static survivors sweep_pages(chunk *c) {
    survivors found = {0};
    for (unsigned i = FIRST_PAGE; i < PAGES_PER_CHUNK; i++) {
        page *p = &c->pages[i];
        if (p->cell_size == 0) continue;
        p->survivors = sweep_marks(p);
        survivors_add(&found, (survivors){p->survivors, (size_t)p->survivors * p->cell_size});
        if (space.scribbles) poison_the_dead(p);
        if (p->survivors != 0) continue;
        p->cell_size = 0;
        c->empty |= UINT64_C(1) << i;
    }
    if (c->is_thinned && c->committed == ALL_PAGES) {
        c->is_thinned = false;
        os_prefer_huge_pages(c, CHUNK_BYTES);
    }
    return found;
}

static void file_swept_chunk(chunk *c) {
    space.spare_pages += count_pages(spare_in(c));
    if (c->empty == ALL_PAGES) {
        push_chunk(&space.vacant, c);
        return;
    }
    put_to_use(c);
    for (page *p = &c->pages[PAGES_PER_CHUNK - 1]; p >= &c->pages[FIRST_PAGE]; p--) {
        if (p->cell_size == 0 || free_bytes_in(p) < p->cell_size) continue;
        p->next = space.partial[p->page_class];
        space.partial[p->page_class] = p;
    }
}

bool space_sweep_some(void) {
    os_lock_briefly(&space.lock);
    chunk *c = pop_chunk(&space.unswept);
    space.sweepers += c != NULL;
    pthread_mutex_unlock(&space.lock);
    if (c == NULL) return false;
    survivors found = sweep_pages(c);
    os_lock_briefly(&space.lock);
    file_swept_chunk(c);
    survivors_add(&space.found, found);
    space.sweepers--;
    pthread_mutex_unlock(&space.lock);
    return true;
}

bool space_is_swept(survivors *found) {
    os_lock_briefly(&space.lock);
    bool is_swept = space.unswept == NULL && space.sweepers == 0;
    if (is_swept) survivors_add(found, space.found);
    pthread_mutex_unlock(&space.lock);
    return is_swept;
}

/* ---- Giving memory back ---- */

static void unmap(chunk *c) {
    space.committed -= sizeof *c + count_pages(c->committed) * PAGE_BYTES;
    UNPOISON(c, CHUNK_BYTES);
    os_unmap(c, CHUNK_BYTES);
}

/* The system takes only whole pages of its own, which may be larger than ours, and may refuse. */
static void discard_empty_pages(chunk *c) {
    unsigned group = (unsigned)LARGER(os_page_bytes() / PAGE_BYTES, 1);
    if (!c->is_thinned) os_avoid_huge_pages(c, CHUNK_BYTES); /* or it would fill the gaps again */
    c->is_thinned = true;
    uint64_t run = 0;
    for (unsigned i = 0; i <= PAGES_PER_CHUNK; i += group) {
        uint64_t pages = i < PAGES_PER_CHUNK ? UINT64_MAX >> (64 - group) << i : 0;
        if (pages != 0 && (c->empty & pages) == pages) {
            run |= pages;
            continue;
        }
        if (run != 0 && os_discard(page_start(&c->pages[__builtin_ctzll(run)]),
                                   count_pages(run) * PAGE_BYTES)) {
            space.committed -= count_pages(run & c->committed) * PAGE_BYTES;
            c->committed &= ~run;
        }
        run = 0;
    }
}

/* Vacant chunks go first. Discarding a part of another splits a huge page. */
bool space_release_some(size_t spare_bytes_to_keep) {
    os_lock_briefly(&space.lock);
    chunk *c = space.vacant != NULL ? space.vacant : space.with_spare;
    size_t pages = c != NULL ? count_pages(spare_in(c)) : 0;
    bool releases = c != NULL && (space.spare_pages - pages) * PAGE_BYTES >= spare_bytes_to_keep;
    bool is_vacant = c == space.vacant;
    if (releases) {
        space.spare_pages -= pages;
        if (is_vacant) space.vacant = c->next;
        if (!is_vacant) space.with_spare = c->next_with_room;
    }
    pthread_mutex_unlock(&space.lock);
    if (!releases) return false;
    if (is_vacant) {
        unmap(c);
        return true;
    }
    discard_empty_pages(c);
    os_lock_briefly(&space.lock);
    offer_empty_pages(c, false);
    pthread_mutex_unlock(&space.lock);
    return true;
}

size_t space_committed_bytes(void) { return LOAD_RELAXED(&space.committed); }
