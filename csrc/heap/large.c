#include "heap/large.h"

#include <stdlib.h>
#include <string.h>

#include "heap/os.h"

enum {
    KEPT_BITS = 25,
    MOST_KEPT_BYTES = 1 << KEPT_BITS,
    SHELVES = 8 * (KEPT_BITS + 2),
    TRIM_MALLOC_AFTER_BYTES = 16 << 20,
    BLOCKS_PER_STEP = 32,
    MOST_FREED_AT_ONCE = 2 << 20,
};

_Static_assert(sizeof(large) % 16 == 8, "a large cell must not be 16-aligned");

static struct {
    pthread_mutex_t lock; /* taken only while running */
    large *in_use, *kept[SHELVES];
    size_t fresh_bytes;
    _Atomic size_t committed;
} larges = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The sweeper's own. */
static struct {
    large *unswept, *unwanted[SHELVES];
    unsigned shelves_left;
    large *dying;
    size_t dying_bytes; /* how much of it the system has not been given yet */
    size_t room_to_keep, peak_bytes;
} sweep;

static void push(large **list, large *block) {
    block->next = *list;
    *list = block;
}

static large *pop(large **list) {
    large *block = *list;
    *list = block->next;
    return block;
}

/* Eight to each doubling. */
static unsigned shelf_of(size_t size) {
    unsigned power = 63 - (unsigned)__builtin_clzll(size);
    return 8 * power + (unsigned)(size >> (power - 3)) % 8;
}

static large *take_kept(size_t size, size_t most) {
    if (size > MOST_KEPT_BYTES) return NULL;
    os_lock_briefly(&larges.lock);
    large **shelf = &larges.kept[shelf_of(size)];
    if (*shelf == NULL || (*shelf)->size < size) shelf++;
    large *block = *shelf != NULL && (*shelf)->size <= most ? pop(shelf) : NULL;
    pthread_mutex_unlock(&larges.lock);
    return block;
}

void *large_new(size_t size, size_t room, bool zeroed) {
    if (size > room || size > PTRDIFF_MAX / 2) return NULL;
    /* Under a limit, a larger block would take up room for as long as its new cell lives. */
    large *block = take_kept(size, room == SIZE_MAX ? SIZE_MAX : size);
    if (block != NULL) {
        UNPOISON(block + 1, size);
        if (zeroed) memset(block + 1, 0, size);
    } else {
        block = zeroed ? calloc(1, sizeof *block + size) : malloc(sizeof *block + size);
        if (block == NULL) return NULL;
        if (!os_fits_values(block, sizeof *block + size)) return free(block), NULL;
        ASSERT(cell_is_large(block + 1), "malloc must align large blocks to 16 bytes");
        block->size = size;
        larges.committed += size;
    }
    os_lock_briefly(&larges.lock);
    push(&larges.in_use, block);
    larges.fresh_bytes += block->size;
    pthread_mutex_unlock(&larges.lock);
    return block + 1;
}

void larges_mark_all(void) {
    for (large *block = larges.in_use; block != NULL; block = block->next)
        mark_add(&block->marked, heap_clock.colour);
}

size_t larges_fresh_bytes(void) { return larges.fresh_bytes; }

void larges_begin_sweep(bool keep_some_dead) {
    sweep.unswept = larges.in_use;
    larges.in_use = NULL;
    memcpy((void *)sweep.unwanted, (const void *)larges.kept, sizeof larges.kept);
    memset((void *)larges.kept, 0, sizeof larges.kept);
    sweep.shelves_left = SHELVES;
    larges.fresh_bytes = 0;
    sweep.room_to_keep = keep_some_dead ? MOST_KEPT_BYTES : 0;
    sweep.peak_bytes = LARGER(sweep.peak_bytes, larges_committed_bytes());
}

static void condemn(large *block) {
    sweep.dying = block;
    sweep.dying_bytes = block->size;
}

/* Unmapping a huge block would take milliseconds, so its pages go back a piece at a time. */
static void free_some(void) {
    large *block = sweep.dying;
    if (block->size > MOST_KEPT_BYTES && sweep.dying_bytes > MOST_FREED_AT_ONCE) {
        char *end = (char *)(block + 1) + sweep.dying_bytes;
        end -= (uintptr_t)end % os_page_bytes();
        char *start = end - MOST_FREED_AT_ONCE / 2;
        (void)os_discard(start, (size_t)(end - start));
        sweep.dying_bytes = (size_t)(start - (char *)(block + 1));
        return;
    }
    larges.committed -= block->size;
    sweep.dying = NULL;
    free(block);
}

static void sweep_block(large *block, survivors *found) {
    uint8_t seen = LOAD_RELAXED(&block->marked);
    large **list = &larges.in_use;
    if (seen & heap_clock.colour) {
        STORE_RELAXED(&block->marked, seen & (MARK_SPAN | heap_clock.colour));
        survivors_add(found, (survivors){1, block->size});
    } else if (block->size <= sweep.room_to_keep) {
        sweep.room_to_keep -= block->size;
        POISON(block + 1, block->size);
        list = &larges.kept[shelf_of(block->size)];
    } else {
        condemn(block);
        return;
    }
    os_lock_briefly(&larges.lock);
    push(list, block);
    pthread_mutex_unlock(&larges.lock);
}

bool larges_sweep_some(survivors *found) {
    for (unsigned i = 0; i < BLOCKS_PER_STEP && sweep.dying == NULL; i++) {
        while (sweep.shelves_left > 0 && sweep.unwanted[sweep.shelves_left - 1] == NULL)
            sweep.shelves_left--;
        if (sweep.unswept != NULL) {
            sweep_block(pop(&sweep.unswept), found);
        } else if (sweep.shelves_left > 0) {
            condemn(pop(&sweep.unwanted[sweep.shelves_left - 1]));
        } else {
            return false;
        }
    }
    if (sweep.dying != NULL) free_some();
    return true;
}

bool larges_have_shrunk(void) {
    bool shrunk = sweep.peak_bytes > 2 * larges_committed_bytes() + TRIM_MALLOC_AFTER_BYTES;
    if (shrunk) sweep.peak_bytes = 0;
    return shrunk;
}

size_t larges_committed_bytes(void) { return LOAD_RELAXED(&larges.committed); }
