#include "heap/solo.h"

#include "heap/os.h"

enum { SHORTEST_WAIT = 1 << 12, LONGEST_WAIT = 1 << 20, WORTHWHILE_NS = 1000000 };

/* It changes under the world's lock. */
static struct {
    _Atomic(mutator *) holder;
    uint64_t began_at;
    _Atomic uint32_t wait; /* in locked stores */
} solo = {.wait = SHORTEST_WAIT};

/* Whether none has run since the last look. All are watched afterwards. */
static bool watch_others(const mutator *m) {
    bool are_idle = true;
    for (mutator *other = world_mutators(); other != NULL; other = other->next) {
        if (other == m || other->only_collects) continue;
        bool was_watched = (atomic_load(&other->attention) & ATTENTION_WATCHED) != 0;
        if (!was_watched) atomic_fetch_or(&other->attention, ATTENTION_WATCHED);
        are_idle &= was_watched && atomic_load(&other->state) == MUTATOR_OUTSIDE;
    }
    return are_idle;
}

void solo_seek(mutator *m) {
    m->solo_countdown = LOAD_RELAXED(&solo.wait);
    if (m->is_alone || !world_try_lock()) return;
    if (watch_others(m)) {
        /* Whoever clears its flag from here on sees the holder, or else the second look sees it. */
        atomic_store(&solo.holder, m);
        if (!(LOAD_RELAXED(&m->attention) & ATTENTION_FENCE)) os_fence_all();
        m->is_alone = watch_others(m);
        if (!m->is_alone) atomic_store(&solo.holder, NULL);
        solo.began_at = os_now_ns();
    }
    world_unlock();
}

static void end_solo(void) {
    mutator *holder = atomic_load(&solo.holder);
    if (holder == NULL) return;
    world_stop();
    bool was_worthwhile = os_now_ns() - solo.began_at >= WORTHWHILE_NS;
    uint32_t longer = SMALLER(2 * LOAD_RELAXED(&solo.wait), LONGEST_WAIT);
    STORE_RELAXED(&solo.wait, was_worthwhile ? SHORTEST_WAIT : longer);
    holder->is_alone = false;
    atomic_store(&solo.holder, NULL);
    world_resume();
}

void solo_answer(mutator *m) {
    atomic_fetch_and(&m->attention, ~ATTENTION_WATCHED);
    const mutator *holder = atomic_load(&solo.holder);
    if (holder == NULL || holder == m) return;
    mutator_leave(m);
    world_lock();
    end_solo();
    world_unlock();
}

void solo_admit(mutator *m) {
    if (atomic_load(&solo.holder) != NULL) atomic_fetch_or(&m->attention, ATTENTION_WATCHED);
}

void solo_forget(const mutator *m) {
    if (atomic_load(&solo.holder) == m) atomic_store(&solo.holder, NULL);
}
