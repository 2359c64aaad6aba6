#include "heap/collector.h"

#include <stdlib.h>
#include <string.h>

#include "heap/cycle.h"
#include "heap/keeper.h"
#include "heap/os.h"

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
    work_limit limit = {.deadline_ns = OS_FOREVER, WORK_BATCH, .is_asked_for = true};
    unsigned round = 0;
    for (uint64_t position; !cycle_has_ended(epoch, position = cycle_position());) {
        round = cycle_advance(m, position, limit, true) == CYCLE_HELD_UP ? round + 1 : 0;
        if (round > 0) os_wait_a_moment(round);
        if (position_is_idle(position)) keeper_note_activity();
    }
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
