#include "heap/large.h"

#include <stdlib.h>
#include <string.h>

#include "heap/os.h"

enum {
    SMALLEST_KEPT_BYTES = 64 << 10, /* malloc itself keeps smaller ones */
    MOST_KEPT_BYTES = 32 << 20,
    TRIM_MALLOC_AFTER_BYTES = 128 << 20,
};

_Static_assert(sizeof(large) % 16 == 8, "a large cell must not be 16-aligned");

static struct {
    pthread_mutex_t lock; /* for the first two lists; not needed while the world is stopped */
    large *in_use, *kept;
    large *dead; /* chosen in the pause and freed after it, both under the world's lock */
    size_t peak_bytes, live_bytes;
    _Atomic size_t committed;
} larges = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void push(large **list, large *block) {
    block->next = *list;
    *list = block;
}

static large *take_kept(size_t size, size_t largest) {
    if (size < SMALLEST_KEPT_BYTES) return NULL;
    pthread_mutex_lock(&larges.lock);
    large **link = &larges.kept, *block;
    while ((block = *link) != NULL && (block->size < size || block->size > largest))
        link = &block->next;
    if (block != NULL) *link = block->next;
    pthread_mutex_unlock(&larges.lock);
    return block;
}

void *large_new(size_t size, size_t room, bool zeroed) {
    if (size > room || size > PTRDIFF_MAX / 2) return NULL;
    large *block = take_kept(size, SMALLER(size + size / 8, room));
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
    pthread_mutex_unlock(&larges.lock);
    return block + 1;
}

void larges_set_marks(bool marked) {
    for (large *block = larges.in_use; block != NULL; block = block->next)
        STORE_RELAXED(&block->marked, marked);
}

survivors larges_sweep(bool keep_some_dead) {
    survivors found = {0};
    size_t all_bytes = 0, room_to_keep = keep_some_dead ? MOST_KEPT_BYTES : 0;
    larges.dead = larges.kept;
    larges.kept = NULL;
    for (large **link = &larges.in_use, *block; (block = *link) != NULL;) {
        all_bytes += block->size;
        if (LOAD_RELAXED(&block->marked)) {
            found.objects++;
            found.bytes += block->size;
            link = &block->next;
            continue;
        }
        *link = block->next;
        bool keep = block->size >= SMALLEST_KEPT_BYTES && block->size <= room_to_keep;
        if (keep) {
            room_to_keep -= block->size;
            POISON(block + 1, block->size);
        }
        push(keep ? &larges.kept : &larges.dead, block);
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
