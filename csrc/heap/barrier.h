/*
 * The store primitives: the only way to change a reference in a published cell.
 *
 * - A cell is published once it has lived through a safepoint, or another thread can see it. Until
 *   then its maker fills it with slot_init or plain assignments.
 * - `m` is running. `holder` is the cell whose memory has the place: for an array's element, that
 *   is the vector, not the array.
 * - They check nothing about a user's value. That is store_admit's job, in object/store.h.
 * - While `m->has_barrier`, every change reaches barrier_note with the value that it replaced. That
 *   flag changes only in a pause, and no primitive is a safepoint.
 * - It is on while marking, when the barrier logs that value for heap/marking.h to shade. Only the
 *   first to overwrite a slot has the value that matters, so racing stores need no exchange.
 */
#pragma once

#include "heap/mutator.h"
#include "heap/trace.h"

/* The barrier. `place` is NULL for a plain word or a header. */
void barrier_note(mutator *m, const void *holder, const slot *place, value old, value v)
    ARK_PRIVATE(barrier_note);
void barrier_store(mutator *m, const void *holder, slot *place, value v) ARK_PRIVATE(barrier_store);
/* Shades what it has logged. For the mutator itself, or under the world's lock if it is not
 * running. */
void barrier_flush(mutator *m);

INLINE bool cell_contains(const void *holder, const void *place) {
    return (uintptr_t)place - (uintptr_t)holder < cell_size(holder);
}

INLINE bool cell_may_hold(const void *holder, value v) {
    return !value_is_cell(v) || !cell_has(value_cell(v), CELL_LOCAL) ||
           cell_has(holder, CELL_LOCAL);
}

INLINE bool needs_barrier(const mutator *m, const void *holder, const void *place, value v) {
    ASSERT_SLOW(mutator_is_running(m), "only a running mutator stores");
    ASSERT_SLOW(cell_contains(holder, place), "a store's place is inside its holder");
    ASSERT_SLOW(cell_may_hold(holder, v), "a shared cell never refers to a local one");
    return UNLIKELY(m->has_barrier);
}

INLINE void heap_store(mutator *m, const void *holder, slot *place, value v) {
    if (needs_barrier(m, holder, place, v)) {
        barrier_store(m, holder, place, v);
    } else {
        STORE_RELEASE(&place->word, v);
    }
}

/* For fast paths that make no call. It stores nothing, and gives false, if the barrier must know.
 */
INLINE bool heap_try_store(const mutator *m, slot *place, value v) {
    ASSERT_SLOW(mutator_is_running(m), "only a running mutator stores");
    if (UNLIKELY(m->has_barrier) && (value_is_cell(v) || value_is_cell(slot_load(place))))
        return false;
    STORE_RELEASE(&place->word, v);
    return true;
}

/* For a slot that holds garbage, because its holder's trace has not reached that far yet. */
INLINE void heap_append(mutator *m, const void *holder, slot *place, value v) {
    slot_init(place, v);
    if (needs_barrier(m, holder, place, v)) barrier_note(m, holder, place, VALUE_EMPTY, v);
}

/* Compare-and-swap. */
INLINE bool heap_replace(mutator *m, const void *holder, slot *place, value expected, value v) {
    if (!atomic_compare_exchange_strong(&place->word, &expected, v)) return false;
    if (needs_barrier(m, holder, place, v)) barrier_note(m, holder, place, expected, v);
    return true;
}

/* Gives what the slot held. */
INLINE value heap_exchange(mutator *m, const void *holder, slot *place, value v) {
    value old = atomic_exchange(&place->word, v);
    if (needs_barrier(m, holder, place, v)) barrier_note(m, holder, place, old, v);
    return old;
}

/* As memmove, but a racing reader sees only whole values. With no slots, `holder` may be NULL. */
void heap_move(mutator *m, const void *holder, slot *to, const slot *from, size_t count)
    ARK_PRIVATE(heap_move);

INLINE void heap_fill(mutator *m, const void *holder, slot *first, size_t count, value v) {
    if (count != 0 && needs_barrier(m, holder, first + count - 1, v)) {
        for (size_t i = 0; i < count; i++) barrier_store(m, holder, &first[i], v);
    } else {
        for (size_t i = 0; i < count; i++) STORE_RELEASE(&first[i].word, v);
    }
}

/* `place` is a member of type `value`, or a pointer to a cell. It has one writer at a time. */
INLINE void heap_store_word(mutator *m, const void *holder, void *place, value v) {
    plain_word *word = place;
    if (needs_barrier(m, holder, place, v)) barrier_note(m, holder, NULL, *word, v);
    __atomic_store_n(word, v, __ATOMIC_RELEASE);
}

/* For a header whose payload is a reference. Only one thread writes this cell's header. */
INLINE void heap_store_header(mutator *m, void *holder, value payload) {
    uint64_t old = cell_header(holder);
    if (needs_barrier(m, holder, holder, payload))
        barrier_note(m, holder, NULL, old >> CELL_PAYLOAD_SHIFT, payload);
    STORE_RELEASE(&((cell *)holder)->header, (uint16_t)old | payload << CELL_PAYLOAD_SHIFT);
}

/* The same among racing threads: the first to set the flag `once` also sets the payload. */
void heap_store_header_once(mutator *m, void *holder, uint64_t once, value payload);
