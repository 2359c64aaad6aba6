/* A word on which threads wait: each spins briefly, then sleeps until another sets the word. */
#pragma once

#include <sched.h>

#include "heap/os.h"

/* A word that is set holds SIGNAL_SET plus the number of the core that set it. */
enum { SIGNAL_CLEAR, SIGNAL_ASLEEP, SIGNAL_SET };

INLINE uint32_t signal_of_this_core(void) { return SIGNAL_SET + (uint16_t)sched_getcpu(); }
INLINE bool signal_is_set(const _Atomic uint32_t *word) { return LOAD_ACQUIRE(word) >= SIGNAL_SET; }
/* Gives the state before. If that is SIGNAL_ASLEEP, the caller must wake its sleepers. */
INLINE uint32_t signal_set(_Atomic uint32_t *word) {
    return atomic_exchange(word, signal_of_this_core());
}
/* False if the deadline passed or the sleep was interrupted. */
bool signal_wait(_Atomic uint32_t *word, uint64_t deadline_ns, bool spin);
/* Waits for nothing but the time. It may return early. */
void signal_pause(uint64_t deadline_ns, bool spin);
