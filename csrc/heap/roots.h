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

slot *root_new_slowly(mutator *m, value v) ARK_PRIVATE(root_new_slowly);

/* `v` is not empty. NULL if there is no memory. */
INLINE slot *root_new(mutator *m, value v) {
    slot *root = m->next_root;
    if (UNLIKELY(root == m->roots_end || slot_load(root) != VALUE_EMPTY))
        return root_new_slowly(m, v);
    m->next_root = root + 1;
    slot_publish(root, v);
    return root;
}

INLINE void root_release(slot *root) { slot_publish(root, VALUE_EMPTY); }

void roots_abandon_block(mutator *m);
/* Also recycles blocks. Gives the bytes of those that stay. */
size_t roots_trace(tracer *t);
