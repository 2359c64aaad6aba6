#include "heap/roots.h"

#include <stdlib.h>

#include "heap/allocate.h"
#include "heap/collector.h"
#include "heap/inquiry.h"
#include "heap/keeper.h"
#include "heap/os.h"

enum {
    ROOTS_PER_BLOCK = 252,
    CROWDED = ROOTS_PER_BLOCK * 3 / 4,
    RELEASED_SHIFT = 48,
    TRIM_MALLOC_AFTER_BYTES = 2 << 20,
    WATCH_FOR_ACTIVITY = MARK_COLOURS + 1, /* in roots_watch, beside the colour */
};

typedef struct root_block {
    struct root_block *next;
    struct root_block *next_roomy;
    _Atomic bool owned;
    slot roots[ROOTS_PER_BLOCK];
} root_block;

_Atomic uint8_t roots_watch;

static struct {
    pthread_mutex_t lock; /* for the next two; taken only while running */
    root_block *all;
    root_block *roomy;
    root_block *untraced;
    chore tracing; /* its position counts the roots in use */
    size_t freed_bytes;
} blocks = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_released(value word) { return (word >> RELEASED_SHIFT) - 1 < MARK_COLOURS; }

/* A release that another cycle's colour shows came before this cycle began. */
static value value_to_keep(value released, uint8_t colour) {
    return released >> RELEASED_SHIFT == colour ? released - ((value)colour << RELEASED_SHIFT)
                                                : VALUE_EMPTY;
}

/* If it sees no colour, the root's last use came before the opening pause, or it has been traced.
 */
void root_release_slowly(slot *root) {
    uint8_t watch = LOAD_ACQUIRE(&roots_watch);
    value v = slot_load(root), colour = watch & MARK_COLOURS;
    root_store(root, colour != 0 && value_is_cell(v) ? v | colour << RELEASED_SHIFT : VALUE_EMPTY);
    if (!(watch & WATCH_FOR_ACTIVITY)) return;
    atomic_fetch_and(&roots_watch, ~WATCH_FOR_ACTIVITY);
    keeper_note_activity();
}

static root_block *take_block(mutator *m) {
    if (!heap_may_malloc(m)) return NULL;
    os_lock_briefly(&blocks.lock);
    root_block *block = blocks.roomy;
    bool is_fresh = block == NULL;
    if (!is_fresh) {
        blocks.roomy = block->next_roomy;
    } else if ((block = calloc(1, sizeof *block)) != NULL) {
        block->next = blocks.all;
        blocks.all = block;
    }
    pthread_mutex_unlock(&blocks.lock);
    if (block == NULL) return NULL;
    STORE_RELAXED(&block->owned, true);
    if (is_fresh) heap_count_native(m, sizeof *block); /* only a collection gets it back */
    return block;
}

void roots_abandon_block(mutator *m) {
    if (m->root_block != NULL) STORE_RELEASE(&m->root_block->owned, false);
}

slot *root_new_slowly(mutator *m, value v) {
    for (;;) {
        for (; m->next_root != m->roots_end; m->next_root++, m->roots_skipped++) {
            value word = slot_load(m->next_root);
            if (is_released(word)) {
                heap_shade(value_to_keep(word, heap_clock.colour));
            } else if (word != VALUE_EMPTY) {
                continue;
            }
            root_store(m->next_root, v);
            return m->next_root++;
        }
        /* Most roots are short-lived, so go round the same block until it has filled up. */
        if (m->root_block == NULL || m->roots_skipped > CROWDED) {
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

/* Gives how many of its roots are in use. */
static size_t trace_block(root_block *block, tracer *t) {
    size_t used = 0;
    hidden_roots hidden = inquiry_roots_from(block->roots);
    for (slot *root = block->roots; root < block->roots + ROOTS_PER_BLOCK; root++) {
        value word = slot_load(root);
        if (UNLIKELY(is_released(word))) {
            trace_value(t, value_to_keep(word, t->colour));
            atomic_compare_exchange_strong(&root->word, &word, VALUE_EMPTY);
        } else if (word != VALUE_EMPTY) {
            used++;
            t->place = root;
            if (!inquiry_hides(&hidden, root)) trace_root(t, word);
        }
    }
    t->place = NULL;
    t->work += ROOTS_PER_BLOCK - used;
    return used;
}

static bool trace_next_block(chore *self, tracer *t) {
    root_block *block = blocks.untraced;
    if (block == NULL) {
        atomic_fetch_and(&roots_watch, ~MARK_COLOURS);
        return false;
    }
    blocks.untraced = block->next;
    /* Nobody can take a block before it is listed again, so one that has no owner gains no root. */
    bool is_owned = LOAD_ACQUIRE(&block->owned);
    size_t used = trace_block(block, t);
    if (used == 0 && !is_owned) {
        blocks.freed_bytes += sizeof *block;
        free(block);
        return true;
    }
    self->position += used;
    os_lock_briefly(&blocks.lock);
    block->next = blocks.all;
    blocks.all = block;
    if (used <= CROWDED && !is_owned) {
        block->next_roomy = blocks.roomy;
        blocks.roomy = block;
    }
    pthread_mutex_unlock(&blocks.lock);
    return true;
}

void roots_trace(tracer *t) {
    blocks.untraced = blocks.all;
    blocks.all = blocks.roomy = NULL;
    atomic_store(&roots_watch, WATCH_FOR_ACTIVITY | (t->on_edge == NULL ? t->colour : 0));
    trace_roots_as(t, "proxy", NULL);
    chore_add(&blocks.tracing, trace_next_block, 0, t);
}

size_t roots_bytes(void) { return blocks.tracing.position * sizeof(slot); }

bool roots_have_shrunk(void) {
    bool shrunk = blocks.freed_bytes > roots_bytes() + TRIM_MALLOC_AFTER_BYTES;
    if (shrunk) blocks.freed_bytes = 0;
    return shrunk;
}
