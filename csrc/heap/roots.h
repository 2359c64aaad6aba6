/*
 * Roots that belong to no env: slots outside the heap that the collector always marks.
 *
 * - A running mutator takes them from a block of its own, so making one needs no lock.
 * - An empty slot is a free one, so releasing is one store, from any thread in any state.
 * - They are traced while mutators run. Until that is done, releasing leaves the value in place
 *   with the cycle's colour above it. Whoever then empties or reuses the slot marks the value.
 * - Only the collector frees or hands on a block.
 */
#pragma once

#include "heap/mutator.h"
#include "heap/trace.h"

/*
 * For a slot outside the heap. Unless it is traced in the opening pause, give heap_shade the value
 * that this replaces. A slot inside the heap needs heap/barrier.h.
 */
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

/* Not 0 while the collector wants to hear of releases. */
extern _Atomic uint8_t roots_watch ARK_PRIVATE(roots_watch);
void root_release_slowly(slot *root) ARK_PRIVATE(root_release_slowly);

INLINE void root_release(slot *root) {
    if (UNLIKELY(LOAD_RELAXED(&roots_watch) != 0)) {
        root_release_slowly(root);
    } else {
        root_store(root, VALUE_EMPTY);
    }
}

void roots_abandon_block(mutator *m);
/* In the opening pause. The tracing also recycles blocks. */
void roots_trace(tracer *t);
/* What the roots take that the last tracing found in use. */
size_t roots_bytes(void);
/* After marking: whether many blocks have been freed since it last said so. */
bool roots_have_shrunk(void);
