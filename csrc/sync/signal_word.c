#include "sync/signal_word.h"

#include <sched.h>

/* Sleeping and being woken takes some tens of microseconds, so a shorter wait is better spun. */
enum { SPINS_PER_ROUND = 48, SPIN_NS = 30000 };

static bool spin_until(const _Atomic uint32_t *word, uint64_t deadline_ns) {
    for (uint64_t end = 0;;) {
        for (unsigned i = 0; i < SPINS_PER_ROUND; i++) {
            if (signal_is_set(word)) return true;
            os_spin_hint();
        }
        uint64_t now = os_now_ns();
        if (end == 0) end = SMALLER(now + SPIN_NS, deadline_ns);
        if (now >= end) return false;
        sched_yield(); /* the thread that will set the word may be waiting for this core */
    }
}

bool signal_wait(_Atomic uint32_t *word, uint64_t deadline_ns, bool spin) {
    if (spin && spin_until(word, deadline_ns)) return true;
    uint32_t seen = SIGNAL_CLEAR;
    if (atomic_compare_exchange_strong(word, &seen, SIGNAL_ASLEEP) || seen == SIGNAL_ASLEEP)
        os_wait(word, SIGNAL_ASLEEP, deadline_ns);
    return signal_is_set(word);
}
