/*
 * Conditional stores, and the solo that makes them cheap. A mutator that has the heap to itself
 * needs no locked instruction to compare and store.
 *
 * - `m->is_alone` promises that no other mutator runs before m's next safepoint.
 * - Every so many locked stores, a mutator sets ATTENTION_WATCHED on all the others. If the next
 *   time none has run, it is alone. Neither step waits for anybody.
 * - A watched mutator clears its flag when it enters, and ends another's solo with a pause.
 * - A solo that ends soon doubles the wait for the next one, which bounds the cost of those pauses.
 */
#pragma once

#include "heap/barrier.h"

/* How a conditional store went. A failure has thrown; a stale one found another value. */
typedef enum { UPDATE_FAILED, UPDATE_DONE, UPDATE_STALE } update_outcome;

/* `m` is running. It is no safepoint. */
COLD void solo_seek(mutator *m) ARK_PRIVATE(solo_seek);

/* For each locked instruction that a solo would have saved. */
INLINE void solo_count(mutator *m) {
    if (UNLIKELY(m->solo_countdown-- == 0)) solo_seek(m);
}

/* Stores `v` if the slot still holds the very word `expected`. */
INLINE bool heap_update(mutator *m, const void *holder, slot *place, value expected, value v) {
    if (LIKELY(m->is_alone)) {
        if (UNLIKELY(slot_load(place) != expected)) return false;
        heap_store(m, holder, place, v);
        return true;
    }
    solo_count(m);
    return heap_replace(m, holder, place, expected, v);
}

/* For a running mutator that is watched. It is a safepoint, which may leave `m` outside. */
void solo_answer(mutator *m);
/* Both under the world's lock: for a mutator that registers, and one that unregisters. */
void solo_admit(mutator *m);
void solo_forget(const mutator *m);
