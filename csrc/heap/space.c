#include "heap/space.h"

#include <string.h>

#include "heap/os.h"

enum {
    FIRST_PAGE = sizeof(chunk) / PAGE_BYTES,
    MARKS_PER_PAGE = PAGE_BYTES / GRANULE,
    SMALL_HEAP_BYTES = 2 * CHUNK_BYTES, /* huge pages would only bloat a heap below this */
    DEAD_BYTE = 0xDB,
};

_Static_assert(offsetof(chunk, next) + sizeof(void *) <= sizeof(chunk) / GRANULE,
               "a chunk's description must fit in the marks of its first pages");

static struct {
    pthread_mutex_t lock; /* not needed while the world is stopped */
    chunk *chunks;
    page *partial[PAGE_CLASSES];
    page *empty;
    page *discarded;
    _Atomic size_t committed;
} space = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Chosen in the pause and released after it, both under the world's lock. */
static struct {
    chunk *chunks;
    page *pages;
} spare;

static void push_page(page **list, page *p) {
    p->next = *list;
    *list = p;
}

static bool add_chunk(void) {
    chunk *fresh = os_map_aligned(CHUNK_BYTES, LOAD_RELAXED(&space.committed) >= SMALL_HEAP_BYTES);
    if (fresh == NULL) return false;
    POISON(fresh + 1, CHUNK_BYTES - sizeof *fresh);
    fresh->next = space.chunks;
    space.chunks = fresh;
    space.committed += sizeof *fresh;
    for (unsigned i = PAGES_PER_CHUNK; i-- > FIRST_PAGE;)
        push_page(&space.discarded, &fresh->pages[i]);
    return true;
}

static page **list_with_room(unsigned page_class) {
    if (space.partial[page_class] != NULL) return &space.partial[page_class];
    if (space.empty != NULL) return &space.empty;
    return space.discarded != NULL || add_chunk() ? &space.discarded : NULL;
}

page *space_take_page(unsigned page_class, size_t room, size_t *free_bytes) {
    size_t size = size_class_bytes(page_class / 2);
    page *taken = NULL;
    pthread_mutex_lock(&space.lock);
    page **list = list_with_room(page_class);
    if (list != NULL) *free_bytes = PAGE_BYTES - (*list)->survivors * size;
    if (list != NULL && *free_bytes <= room) {
        taken = *list;
        *list = taken->next;
        if (!taken->committed) space.committed += PAGE_BYTES;
        taken->committed = true;
        /* Others may be reading the size of a page that has survivors. */
        if (taken->cell_size == 0) taken->cell_size = (uint16_t)size;
        taken->page_class = (uint8_t)page_class;
    }
    pthread_mutex_unlock(&space.lock);
    return taken;
}

static uint8_t *marks_of(const page *p) { return (uint8_t *)cell_mark(page_start(p)); }

void space_set_marks(bool marked) {
    for (chunk *c = space.chunks; c != NULL; c = c->next) {
        for (page *p = &c->pages[FIRST_PAGE]; p < &c->pages[PAGES_PER_CHUNK]; p++) {
            if (p->cell_size == 0) continue;
            if (!marked && p->survivors != 0) memset(marks_of(p), 0, MARKS_PER_PAGE);
            for (size_t at = 0; marked && at + p->cell_size <= PAGE_BYTES; at += p->cell_size)
                marks_of(p)[at / GRANULE] = 1;
        }
    }
}

static uint16_t count_marks(const page *p) {
    const uint64_t *words = (const uint64_t *)marks_of(p);
    uint64_t total = 0;
    /* A mark is 0 or 1, so 128 words add up without a carry between their bytes. */
    for (size_t start = 0; start < MARKS_PER_PAGE / 8; start += 128) {
        uint64_t sums = 0;
        for (size_t i = 0; i < 128; i++) sums += words[start + i];
        total += (sums & 0x00FF00FF00FF00FF) + (sums >> 8 & 0x00FF00FF00FF00FF);
    }
    return (uint16_t)(total * 0x0001000100010001 >> 48);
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

survivors space_count_survivors(bool scribble_on_the_dead) {
    survivors found = {0};
    for (chunk *c = space.chunks; c != NULL; c = c->next) {
        for (page *p = &c->pages[FIRST_PAGE]; p < &c->pages[PAGES_PER_CHUNK]; p++) {
            if (p->cell_size == 0) continue;
            p->survivors = count_marks(p);
            found.objects += p->survivors;
            found.bytes += (size_t)p->survivors * p->cell_size;
            if (UNDER_ASAN || scribble_on_the_dead) poison_the_dead(p);
            if (p->survivors == 0) p->cell_size = 0;
        }
    }
    return found;
}

static bool chunk_is_empty(const chunk *c) {
    for (unsigned i = FIRST_PAGE; i < PAGES_PER_CHUNK; i++)
        if (c->pages[i].cell_size != 0) return false;
    return true;
}

/* Files each page under its list, and counts the empty ones against `*keep`. */
static void sort_pages_of(chunk *c, size_t *keep) {
    for (unsigned i = PAGES_PER_CHUNK; i-- > FIRST_PAGE;) {
        page *p = &c->pages[i];
        if (p->cell_size != 0) {
            if (p->survivors < PAGE_BYTES / p->cell_size)
                push_page(&space.partial[p->page_class], p);
        } else if (!p->committed) {
            push_page(&space.discarded, p);
        } else {
            push_page(*keep > 0 ? &space.empty : &spare.pages, p);
            *keep -= SMALLER(*keep, (size_t)PAGE_BYTES);
        }
    }
}

void space_sort_pages(size_t spare_bytes_to_keep) {
    memset(space.partial, 0, sizeof space.partial);
    space.empty = space.discarded = NULL;
    /* Keep spare pages in chunks that must stay anyway, before those of empty chunks. */
    for (chunk *c = space.chunks; c != NULL; c = c->next)
        if (!chunk_is_empty(c)) sort_pages_of(c, &spare_bytes_to_keep);
    for (chunk **link = &space.chunks, *c; (c = *link) != NULL;) {
        bool empty = chunk_is_empty(c);
        if (empty && spare_bytes_to_keep == 0) {
            *link = c->next;
            c->next = spare.chunks;
            spare.chunks = c;
            continue;
        }
        if (empty) {
            /* Keep all of it: discarding a part would split a huge page. */
            sort_pages_of(c, &(size_t){SIZE_MAX});
            spare_bytes_to_keep -= SMALLER(spare_bytes_to_keep, CHUNK_BYTES - sizeof *c);
        }
        link = &c->next;
    }
}

static void release_chunk(chunk *c) {
    space.committed -= sizeof *c;
    for (unsigned i = FIRST_PAGE; i < PAGES_PER_CHUNK; i++)
        if (c->pages[i].committed) space.committed -= PAGE_BYTES;
    UNPOISON(c, CHUNK_BYTES);
    os_unmap(c, CHUNK_BYTES);
}

static void release_page(page *p) {
    os_discard(page_start(p), PAGE_BYTES);
    p->committed = false;
    space.committed -= PAGE_BYTES;
    pthread_mutex_lock(&space.lock);
    push_page(&space.discarded, p);
    pthread_mutex_unlock(&space.lock);
}

void space_release_spare(void) {
    for (chunk *c; (c = spare.chunks) != NULL; release_chunk(c)) spare.chunks = c->next;
    for (page *p; (p = spare.pages) != NULL; release_page(p)) spare.pages = p->next;
}

size_t space_committed_bytes(void) { return LOAD_RELAXED(&space.committed); }
