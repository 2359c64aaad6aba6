#include "heap/mutator.h"

#include <limits.h>

#include "heap/barrier.h"
#include "heap/delays.h"
#include "heap/keeper.h"
#include "heap/os.h"
#include "heap/pacer.h"
#include "heap/roots.h"
#include "heap/solo.h"

enum {
    SPIN_BEFORE_SLEEP_NS = 60000,
    LONGEST_COURTESY_NS = 2000000,
    LONGEST_WAIT_FOR_ALL_NS = 80000,
    POLITE_ROUNDS = 2,
    FOR_THE_PACER = ATTENTION_PACE | ATTENTION_COLLECT | ATTENTION_LATE | ATTENTION_REPORT,
};

static struct {
    pthread_mutex_t lock;
    pthread_mutex_t turnstile; /* held by whoever is next in line for the lock */
    mutator *mutators;
    bool prepared, is_stopped, has_barrier;
    bool can_fence_all;
    _Atomic uint32_t resumptions;
    _Atomic uint32_t parked; /* mutators that a stop has held up and that have not run since */
    _Atomic unsigned failed_stops;
    uint64_t stopped_at;
    uint64_t courtesy_until;
} world = {.lock = PTHREAD_MUTEX_INITIALIZER, .turnstile = PTHREAD_MUTEX_INITIALIZER};

mutator dead_mutator = {.attention = ATTENTION_DEAD};

/* A bare mutex would go back to a thread that collects in a loop before any waiter had woken. */
void world_lock(void) {
    pthread_mutex_lock(&world.turnstile);
    pthread_mutex_lock(&world.lock);
    pthread_mutex_unlock(&world.turnstile);
}

bool world_try_lock(void) { return pthread_mutex_trylock(&world.lock) == 0; }
void world_unlock(void) { pthread_mutex_unlock(&world.lock); }
mutator *world_mutators(void) { return world.mutators; }
unsigned world_failed_stops(void) { return world.failed_stops; }

/* Without this, a thread that collects in a loop would starve the others. */
static bool the_parked_have_run(void) {
    return atomic_load(&world.parked) == 0 && os_now_ns() >= world.courtesy_until;
}

static bool is_running(const mutator *m) { return atomic_load(&m->state) != MUTATOR_OUTSIDE; }
static bool has_attention(const mutator *m, unsigned bit) {
    return atomic_load(&m->attention) & bit;
}

static void ask_all_to_stop(void) {
    ASSERT(!world.is_stopped, "pauses do not nest");
    world.stopped_at = os_now_ns();
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        atomic_fetch_or(&m->attention, ATTENTION_STOP);
    if (world.can_fence_all) os_fence_all();
}

static bool all_stop_soon(void) {
    uint64_t deadline = os_now_ns() + LONGEST_WAIT_FOR_ALL_NS;
    for (const mutator *m = world.mutators; m != NULL; m = m->next)
        for (; is_running(m); os_spin_hint())
            if (os_now_ns() >= deadline) return false;
    return true;
}

static void await_those_asked(void) {
    for (const mutator *m = world.mutators; m != NULL; m = m->next)
        for (unsigned round = 0; has_attention(m, ATTENTION_STOP) && is_running(m); round++)
            os_back_off(round);
}

/* Those with one of the bits in `held` stay stopped. Gives the time since they were asked to. */
static uint64_t let_go(unsigned held) {
    uint64_t now = os_now_ns(), pause = now - world.stopped_at;
    bool held_someone_up = atomic_load(&world.parked) != 0;
    world.courtesy_until = held_someone_up ? now + SMALLER(pause, LONGEST_COURTESY_NS) : 0;
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        if (!has_attention(m, held)) atomic_fetch_and(&m->attention, ~ATTENTION_STOP);
    atomic_fetch_add(&world.resumptions, 1);
    if (atomic_load(&world.parked) != 0) os_wake(&world.resumptions, INT_MAX);
    return pause;
}

static void flag_the_late(void) {
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        if (is_running(m)) atomic_fetch_or(&m->attention, ATTENTION_LATE);
}

static void note_stopped(void) {
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        if (has_attention(m, ATTENTION_LATE)) atomic_fetch_and(&m->attention, ~ATTENTION_LATE);
    world.failed_stops = 0;
    world.is_stopped = true;
}

static void stop_after(unsigned polite_rounds) {
    for (unsigned round = 0; !the_parked_have_run(); round++) os_back_off(round);
    for (ask_all_to_stop(); polite_rounds > 0 && !all_stop_soon(); polite_rounds--) {
        flag_the_late();
        let_go(ATTENTION_LATE);
        await_those_asked();
        ask_all_to_stop();
    }
    await_those_asked();
    note_stopped();
}

void world_stop(void) { stop_after(POLITE_ROUNDS); }
void world_stop_at_once(void) { stop_after(0); }

bool world_try_stop(void) {
    if (!the_parked_have_run()) return false;
    for (const mutator *m = world.mutators; m != NULL; m = m->next)
        if (has_attention(m, ATTENTION_LATE) && is_running(m)) return false;
    ask_all_to_stop();
    if (all_stop_soon()) {
        note_stopped();
        return true;
    }
    flag_the_late();
    world.failed_stops++;
    delays_note_pause(let_go(0));
    return false;
}

void world_set_barrier(bool on) {
    ASSERT(world.is_stopped, "the barrier changes only in a pause");
    world.has_barrier = on;
    for (mutator *m = world.mutators; m != NULL; m = m->next) m->has_barrier = on;
}

uint64_t world_resume(void) {
    ASSERT(world.is_stopped, "only a stopped world resumes");
    world.is_stopped = false;
    return let_go(0);
}

static void wait_for_resumption(const mutator *m, uint64_t since) {
    for (;;) {
        uint32_t seen = atomic_load(&world.resumptions);
        if (!has_attention(m, ATTENTION_STOP)) return;
        if (os_now_ns() < since + SPIN_BEFORE_SLEEP_NS) {
            os_spin_hint();
        } else {
            os_wait(&world.resumptions, seen, OS_FOREVER);
        }
    }
}

/* Gives its attention. If it has to wait, it notes when in `*held_since`, unless that is set. */
static unsigned run_between_pauses(mutator *m, uint8_t state, uint64_t *held_since) {
    for (bool parked = false;; parked = true) {
        atomic_store(&m->state, state);
        unsigned attention = atomic_load(&m->attention);
        if (parked) atomic_fetch_sub(&world.parked, 1);
        if (!(attention & ATTENTION_STOP)) return attention;
        mutator_leave(m);
        uint64_t now = os_now_ns();
        if (*held_since == 0) *held_since = now;
        atomic_fetch_add(&world.parked, 1);
        wait_for_resumption(m, now);
    }
}

bool mutator_attend(mutator *m) {
    uint8_t state = LOAD_RELAXED(&m->state);
    uint64_t held_since = 0;
    unsigned attention;
    while ((attention = run_between_pauses(m, state, &held_since)) &
           (FOR_THE_PACER | ATTENTION_WATCHED)) {
        if (attention & ATTENTION_WATCHED) {
            solo_answer(m);
            continue;
        }
        mutator_leave(m);
        if (held_since == 0 && (attention & FOR_THE_PACER) != ATTENTION_REPORT)
            held_since = os_now_ns();
        pacer_attend(m, atomic_fetch_and(&m->attention, ~FOR_THE_PACER));
    }
    if (m->epoch != heap_epoch() && m->forget_cells != NULL) {
        m->epoch = heap_epoch();
        m->forget_cells(m);
    }
    if (held_since != 0) delays_note_stall(os_now_ns() - held_since);
    return !(attention & ATTENTION_DEAD);
}

void mutator_enter_to_collect(mutator *m) {
    if (run_between_pauses(m, MUTATOR_COMMITTED, &(uint64_t){0}) & ATTENTION_LATE)
        atomic_fetch_and(&m->attention, ~ATTENTION_LATE);
}

void mutator_await_others(mutator *m) {
    ASSERT(mutator_is_running(m), "only a running mutator awaits the others");
    mutator_leave(m);
    world_lock();
    world_stop();
    world_resume();
    world_unlock();
    mutator_resume(m);
}

static void stop_for_fork(void) {
    keeper_dismiss();
    world_lock();
    world_stop_at_once();
}

void world_ask_for_reports(void) {
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        if (!has_attention(m, ATTENTION_REPORT)) atomic_fetch_or(&m->attention, ATTENTION_REPORT);
}

static void resume_after_fork(bool in_child) {
    world_ask_for_reports();
    world_resume();
    world_unlock();
    keeper_allow(in_child);
}

static void resume_in_parent(void) { resume_after_fork(false); }

static void resume_in_child(void) {
    /* The other threads are gone, perhaps halfway through parking, or in line for the lock. */
    pthread_mutex_init(&world.turnstile, NULL);
    atomic_store(&world.parked, 0);
    for (mutator *m = world.mutators; m != NULL; m = m->next) mutator_leave(m);
    resume_after_fork(true);
}

AT_LOAD void prepare_for_forks(void) {
    pthread_atfork(stop_for_fork, resume_in_parent, resume_in_child);
}

void mutator_register(mutator *m) {
    ASSERT(!mutator_is_running(m), "a mutator registers before it runs");
    world_lock();
    m->has_barrier = world.has_barrier;
    /* Not at load: in a process with threads, this takes milliseconds. */
    if (!world.prepared) world.can_fence_all = os_prepare_fence_all();
    world.prepared = true;
    atomic_store(&m->attention, ATTENTION_REPORT | (world.can_fence_all ? 0 : ATTENTION_FENCE));
    solo_admit(m);
    m->next = world.mutators;
    m->link = &world.mutators;
    if (m->next != NULL) m->next->link = &m->next;
    world.mutators = m;
    world_unlock();
}

void mutator_unregister(mutator *m) {
    ASSERT(!mutator_is_running(m), "a mutator leaves before it unregisters");
    world_lock();
    roots_abandon_block(m);
    solo_forget(m);
    barrier_flush(m);
    pacer_forget(m);
    *m->link = m->next;
    if (m->next != NULL) m->next->link = m->link;
    world_unlock();
}
