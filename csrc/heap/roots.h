/*
 * Roots that belong to no env: slots outside the heap that the collector always marks.
 *
 * - A running mutator takes them from a block of its own, so making one needs no lock.
 * - An empty slot is a free one, so releasing is one store, from any thread in any state.
 * - Only the collector frees or hands on a block.
 */
#pragma once

#include "heap/mutator.h"
#include "heap/trace.h"

/* For any slot outside the heap. One inside it needs heap/barrier.h. */
INLINE void root_store(slot *root, value v) { STORE_RELEASE(&root->word, v); }

slot *root_new_slowly(mutator *m, value v) ARK_PRIVATE(root_new_slowly);

/* `v` is not empty. NULL if there is no memory. */
INLINE slot *root_new(mutator *m, value v) {
    ASSERT_SLOW(mutator_is_running(m), "only a running mutator makes a root");
    ASSERT_SLOW(v != VALUE_EMPTY, "an empty root would be a free one");
    slot *root = m->next_root;
    if (UNLIKELY(root == m->roots_end || slot_load(root) != VALUE_EMPTY))
        return root_new_slowly(m, v);
    m->next_root = root + 1;
    root_store(root, v);
    return root;
}

INLINE void root_release(slot *root) { root_store(root, VALUE_EMPTY); }

void roots_abandon_block(mutator *m);
/* Also recycles blocks. Gives the bytes of those that stay. */
size_t roots_trace(tracer *t);
