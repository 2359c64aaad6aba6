#include "heap/roots.h"

#include <stdlib.h>

#include "heap/allocate.h"
#include "heap/collector.h"
#include "heap/os.h"

enum { ROOTS_PER_BLOCK = 252 };

typedef struct root_block {
    struct root_block *next;
    struct root_block *next_roomy;
    bool owned;
    slot roots[ROOTS_PER_BLOCK];
} root_block;

static struct {
    pthread_mutex_t lock; /* taken only while running */
    root_block *all;
    root_block *roomy;
} blocks = {.lock = PTHREAD_MUTEX_INITIALIZER};

static root_block *take_block(mutator *m) {
    if (!heap_may_malloc(m)) return NULL;
    pthread_mutex_lock(&blocks.lock);
    root_block *block = blocks.roomy;
    if (block != NULL) {
        blocks.roomy = block->next_roomy;
    } else if ((block = calloc(1, sizeof *block)) != NULL) {
        block->next = blocks.all;
        blocks.all = block;
        heap_count_native(m, sizeof *block); /* only a collection gets released roots back */
    }
    if (block != NULL) block->owned = true;
    pthread_mutex_unlock(&blocks.lock);
    return block;
}

void roots_abandon_block(mutator *m) {
    if (m->root_block != NULL) m->root_block->owned = false;
}

slot *root_new_slowly(mutator *m, value v) {
    for (;;) {
        for (; m->next_root != m->roots_end; m->next_root++, m->roots_skipped++) {
            if (slot_load(m->next_root) != VALUE_EMPTY) continue;
            root_store(m->next_root, v);
            return m->next_root++;
        }
        /* Most roots are short-lived, so go round the same block until it has filled up. */
        if (m->root_block == NULL || m->roots_skipped > ROOTS_PER_BLOCK * 3 / 4) {
            root_block *block = take_block(m);
            if (block == NULL) return NULL;
            roots_abandon_block(m);
            m->root_block = block;
        }
        m->next_root = m->root_block->roots;
        m->roots_end = m->next_root + ROOTS_PER_BLOCK;
        m->roots_skipped = 0;
    }
}

size_t roots_trace(tracer *t) {
    size_t bytes = 0;
    blocks.roomy = NULL;
    for (root_block **link = &blocks.all, *block; (block = *link) != NULL;) {
        size_t used = 0;
        for (size_t i = 0; i < ROOTS_PER_BLOCK; i++)
            used += slot_load(&block->roots[i]) != VALUE_EMPTY;
        if (used == 0 && !block->owned) {
            *link = block->next;
            free(block);
            continue;
        }
        if (used <= ROOTS_PER_BLOCK / 2 && !block->owned) {
            block->next_roomy = blocks.roomy;
            blocks.roomy = block;
        }
        trace_slots(t, block->roots, ROOTS_PER_BLOCK);
        bytes += sizeof *block;
        link = &block->next;
    }
    return bytes;
}
