#include "heap/large.h"

#include <stdlib.h>
#include <string.h>

#include "heap/os.h"

enum {
    KEPT_BITS = 25,
    MOST_KEPT_BYTES = 1 << KEPT_BITS,
    SHELVES = 8 * (KEPT_BITS + 2),
    TRIM_MALLOC_AFTER_BYTES = 128 << 20,
};

_Static_assert(sizeof(large) % 16 == 8, "a large cell must not be 16-aligned");

static struct {
    pthread_mutex_t lock; /* for the next three; not needed while the world is stopped */
    large *in_use, *kept[SHELVES];
    size_t fresh_bytes; /* since the last collection */
    large *dead;        /* chosen in the pause and freed after it, both under the world's lock */
    size_t peak_bytes, live_bytes;
    _Atomic size_t committed;
} larges = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void push(large **list, large *block) {
    block->next = *list;
    *list = block;
}

/* Eight to each doubling. */
static unsigned shelf_of(size_t size) {
    unsigned power = 63 - (unsigned)__builtin_clzll(size);
    return 8 * power + (unsigned)(size >> (power - 3)) % 8;
}

static large *take_kept(size_t size, size_t most) {
    if (size > MOST_KEPT_BYTES) return NULL;
    pthread_mutex_lock(&larges.lock);
    large **shelf = &larges.kept[shelf_of(size)];
    if (*shelf == NULL || (*shelf)->size < size) shelf++;
    large *block = *shelf != NULL && (*shelf)->size <= most ? *shelf : NULL;
    if (block != NULL) *shelf = block->next;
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
        ASSERT(cell_is_large(block + 1), "malloc must align large blocks to 16 bytes");
        block->size = size;
        larges.committed += size;
    }
    pthread_mutex_lock(&larges.lock);
    push(&larges.in_use, block);
    larges.fresh_bytes += block->size;
    pthread_mutex_unlock(&larges.lock);
    STORE_RELAXED(&block->marked, false); /* the barrier tells new cells by their marks */
    return block + 1;
}

void larges_set_marks(bool marked) {
    for (large *block = larges.in_use; block != NULL; block = block->next)
        STORE_RELAXED(&block->marked, marked);
}

static void give_up_the_kept(void) {
    for (large **shelf = larges.kept; shelf < larges.kept + SHELVES; shelf++)
        for (large *block; (block = *shelf) != NULL; push(&larges.dead, block))
            *shelf = block->next;
}

size_t larges_fresh_bytes(void) { return larges.fresh_bytes; }

survivors larges_sweep(bool keep_some_dead) {
    survivors found = {0};
    size_t all_bytes = 0, room_to_keep = keep_some_dead ? MOST_KEPT_BYTES : 0;
    give_up_the_kept();
    larges.fresh_bytes = 0;
    for (large **link = &larges.in_use, *block; (block = *link) != NULL;) {
        all_bytes += block->size;
        if (LOAD_RELAXED(&block->marked)) {
            found.objects++;
            found.bytes += block->size;
            link = &block->next;
            continue;
        }
        *link = block->next;
        bool keep = block->size <= room_to_keep;
        if (keep) {
            room_to_keep -= block->size;
            POISON(block + 1, block->size);
        }
        push(keep ? &larges.kept[shelf_of(block->size)] : &larges.dead, block);
    }
    larges.live_bytes = found.bytes;
    larges.peak_bytes = LARGER(larges.peak_bytes, all_bytes);
    return found;
}

void larges_release_dead(void) {
    for (large *block; (block = larges.dead) != NULL; free(block)) {
        larges.dead = block->next;
        larges.committed -= block->size;
    }
    if (larges.peak_bytes > 2 * larges.live_bytes + TRIM_MALLOC_AFTER_BYTES) {
        larges.peak_bytes = 0;
        os_trim_malloc();
    }
}

size_t larges_committed_bytes(void) { return LOAD_RELAXED(&larges.committed); }
