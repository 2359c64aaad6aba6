#include "loop/signal_word.h"

enum {
    /* Sleeping and being woken takes some tens of microseconds, so a shorter wait is spun. */
    SPIN_NS = 30000,
    SPINS_PER_ROUND = 64,
    /* A yield this long gave the core to other work, whereas a sleeper is woken ahead of that. */
    COSTLY_YIELD_NS = 500000,
    PENALTY_FACTOR = 8,
    LONGEST_PENALTY_NS = 100000000,
};

/* What this thread's last waits have shown. */
static _Thread_local struct {
    uint32_t last_signal;
    uint64_t no_yields_until;
} habit;

static bool spin_a_round(const _Atomic uint32_t *word) {
    for (unsigned i = 0; i < SPINS_PER_ROUND && !signal_is_set(word); i++) os_spin_hint();
    return signal_is_set(word);
}

static bool spin_until(const _Atomic uint32_t *word, uint64_t deadline_ns) {
    /* Spinning only delays a partner that needs this very core. */
    bool shares_core = habit.last_signal == signal_of_this_core();
    if (!shares_core && spin_a_round(word)) return true;
    uint64_t now = os_now_ns(), end = SMALLER(now + SPIN_NS, deadline_ns);
    bool may_yield = now >= habit.no_yields_until;
    for (uint64_t before = now; now < end && (may_yield || !shares_core); before = now) {
        if (may_yield) sched_yield();
        now = os_now_ns();
        if (now - before > COSTLY_YIELD_NS)
            habit.no_yields_until =
                now + SMALLER((now - before) * PENALTY_FACTOR, LONGEST_PENALTY_NS);
        if (shares_core ? signal_is_set(word) : spin_a_round(word)) return true;
    }
    return false;
}

bool signal_wait(_Atomic uint32_t *word, uint64_t deadline_ns, bool spin) {
    uint32_t seen = SIGNAL_CLEAR;
    if (!(spin && spin_until(word, deadline_ns)) &&
        (atomic_compare_exchange_strong(word, &seen, SIGNAL_ASLEEP) || seen == SIGNAL_ASLEEP))
        os_wait(word, SIGNAL_ASLEEP, deadline_ns);
    if ((seen = LOAD_ACQUIRE(word)) < SIGNAL_SET) return false;
    habit.last_signal = seen;
    return true;
}

void signal_pause(uint64_t deadline_ns, bool spin) {
    _Atomic uint32_t unsignalled = SIGNAL_CLEAR;
    if (spin) {
        spin_until(&unsignalled, deadline_ns);
    } else {
        os_wait(&unsignalled, SIGNAL_CLEAR, deadline_ns);
    }
}
