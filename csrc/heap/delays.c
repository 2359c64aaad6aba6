#include "heap/delays.h"

#include "heap/collector.h"

static struct {
    _Atomic uint64_t pause_epoch, last_pause, max_pause, total_pause;
    _Atomic uint64_t stalls, longest_stall, total_stall, longest_recent_pause;
} stats;

static void raise_to(_Atomic uint64_t *most, uint64_t candidate) {
    for (uint64_t seen = *most; seen < candidate;)
        if (atomic_compare_exchange_weak(most, &seen, candidate)) return;
}

void delays_note_pause(uint64_t ns) {
    raise_to(&stats.max_pause, ns);
    raise_to(&stats.longest_recent_pause, ns);
    stats.total_pause += ns;
    if (atomic_exchange(&stats.pause_epoch, heap_epoch()) != heap_epoch()) stats.last_pause = ns;
    raise_to(&stats.last_pause, ns);
}

void delays_note_stall(uint64_t ns) {
    stats.stalls++;
    stats.total_stall += ns;
    raise_to(&stats.longest_stall, ns);
}

pause_times delays_of_pauses(void) {
    return (pause_times){stats.last_pause, stats.max_pause, stats.total_pause};
}

static uint64_t take(_Atomic uint64_t *figure, bool reset) {
    return reset ? atomic_exchange(figure, 0) : *figure;
}

ark_gc_stalls heap_get_stalls(bool reset) {
    return (ark_gc_stalls){take(&stats.stalls, reset), take(&stats.longest_stall, reset),
                           take(&stats.total_stall, reset),
                           take(&stats.longest_recent_pause, reset)};
}
