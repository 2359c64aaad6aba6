#include "heap/barrier.h"

#include "heap/audit.h"

void barrier_note(mutator *m, const void *holder, const slot *place, value old, value v) {
    ASSERT(mutator_is_running(m), "only a running mutator stores");
    ASSERT(place == NULL || cell_contains(holder, place), "a store's place is inside its holder");
    ASSERT(cell_may_hold(holder, v), "a shared cell never refers to a local one");
    audit_note_store(holder, place, old, v);
}

/* An exchange, so that of two racing stores each reports the value that it really replaced. */
void barrier_store(mutator *m, const void *holder, slot *place, value v) {
    value old = atomic_exchange_explicit(&place->word, v, memory_order_release);
    barrier_note(m, holder, place, old, v);
}

/* Vector moves keep each aligned word whole, which memmove does not promise. */
INLINE void move_pair(slot *to, const slot *from) {
    typedef volatile value pair __attribute__((vector_size(16), aligned(8)));
    *(pair *)to = *(const pair *)from;
}

void heap_move(mutator *m, const void *holder, slot *to, const slot *from, size_t count) {
    if (count == 0) return;
    bool one_by_one = needs_barrier(m, holder, to + count - 1, VALUE_EMPTY) || UNDER_TSAN;
    size_t paired = one_by_one ? 0 : count & ~(size_t)1;
    FENCE(memory_order_release);
    if (to < from) {
#pragma GCC unroll 4
        for (size_t i = 0; i < paired; i += 2) move_pair(to + i, from + i);
        for (size_t i = paired; i < count; i++) heap_store(m, holder, &to[i], slot_load(&from[i]));
    } else if (to > from) {
        for (size_t i = count; i-- > paired;) heap_store(m, holder, &to[i], slot_load(&from[i]));
#pragma GCC unroll 4
        for (size_t i = paired; i > 0; i -= 2) move_pair(to + i - 2, from + i - 2);
    }
}

void heap_store_header_once(mutator *m, void *holder, uint64_t once, value payload) {
    uint64_t old = cell_header(holder);
    do {
        if (old & once) return;
    } while (!atomic_compare_exchange_weak(&((cell *)holder)->header, &old,
                                           (uint16_t)old | once | payload << CELL_PAYLOAD_SHIFT));
    if (needs_barrier(m, holder, holder, payload))
        barrier_note(m, holder, NULL, old >> CELL_PAYLOAD_SHIFT, payload);
}
