#include "heap/barrier.h"

#include "heap/audit.h"
#include "heap/marking.h"

void barrier_flush(mutator *m) {
    marking_shade(m->log, m->logged);
    m->logged = 0;
}

/* Its mark is likely a cache miss, which is over by the time that the log is full. */
INLINE void log_overwritten(mutator *m, value old) {
    if (!value_is_cell(old)) return;
    __builtin_prefetch(cell_mark(value_cell(old)), 1);
    m->log[m->logged++] = old;
    if (UNLIKELY(m->logged == BARRIER_LOG_SIZE)) barrier_flush(m);
}

/* Outside marking, the barrier is on only for the audit. */
INLINE bool is_auditing(void) { return UNLIKELY(heap_phase() != PHASE_MARKING); }

void barrier_note(mutator *m, const void *holder, const slot *place, value old, value v) {
    if (!is_auditing()) {
        log_overwritten(m, old);
        return;
    }
    ASSERT(mutator_is_running(m), "only a running mutator stores");
    ASSERT(place == NULL || cell_contains(holder, place), "a store's place is inside its holder");
    ASSERT(cell_may_hold(holder, v), "a shared cell never refers to a local one");
    audit_note_store(holder, place, old, v);
}

void barrier_store(mutator *m, const void *holder, slot *place, value v) {
    if (is_auditing()) { /* of two racing stores, each must report what it really replaced */
        barrier_note(m, holder, place, atomic_exchange(&place->word, v), v);
        return;
    }
    value old = slot_load(place);
    STORE_RELEASE(&place->word, v);
    log_overwritten(m, old);
}

/* Vector moves keep each aligned word whole, which memmove does not promise. */
INLINE void move_pair(slot *to, const slot *from) {
    typedef volatile value pair __attribute__((vector_size(16), aligned(8)));
    *(pair *)to = *(const pair *)from;
}

void heap_move(mutator *m, const void *holder, slot *to, const slot *from, size_t count) {
    if (count == 0) return;
    bool has_barrier = needs_barrier(m, holder, to + count - 1, VALUE_EMPTY);
    size_t paired = (has_barrier && is_auditing()) || UNDER_TSAN ? 0 : count & ~(size_t)1;
    /* Even a value that only moves along: it may go from ahead of a marker to behind it. */
    for (size_t i = 0; has_barrier && paired != 0 && i < count; i++)
        log_overwritten(m, slot_load(&to[i]));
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
