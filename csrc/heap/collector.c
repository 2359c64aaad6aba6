#include "heap/collector.h"

#include <stdlib.h>
#include <string.h>

#include "heap/cycle.h"

_Atomic uint8_t heap_stress;

AT_LOAD void read_stress_setting(void) {
    const char *setting = getenv("ARK_GC_STRESS");
    if (setting != NULL && strcmp(setting, "1") == 0) heap_stress = STRESS_COLLECTING;
    if (setting != NULL && strcmp(setting, "marking") == 0) heap_stress = STRESS_MARKING;
}

void heap_collect(mutator *m) {
    if (heap_stress == STRESS_COLLECTING) {
        const char *broken = heap_verify();
        ASSERT(broken == NULL, broken);
        return;
    }
    world_lock();
    uint64_t epoch = cycle_ask_for_thorough();
    world_unlock();
    cycle_see_through(m, epoch);
    /* Another thread may have ended clearing, and not yet have told the clients. */
    world_lock();
    world_unlock();
    cycle_trim_malloc();
}

bool heap_walk(tracer *t, void (*before_resuming)(void *context)) {
    world_lock();
    world_stop_at_once();
    cycle_finish_stopped();
    cycle_ask_for_thorough();
    bool is_complete = cycle_run_stopped(t, before_resuming);
    cycle_resume_world();
    world_unlock();
    return is_complete;
}
