#include "heap/mutator.h"

#include <limits.h>

#include "heap/collector.h"
#include "heap/os.h"
#include "heap/roots.h"
#include "heap/solo.h"

enum { SPINS_BEFORE_SLEEP = 2000, LONGEST_COURTESY_NS = 2000000 };

static struct {
    pthread_mutex_t lock;
    pthread_mutex_t turnstile; /* held by whoever is next in line for the lock */
    mutator *mutators;
    bool prepared, is_stopped, has_barrier;
    bool can_fence_all;
    _Atomic uint32_t resumptions;
    _Atomic uint32_t parked; /* mutators that a stop has held up and that have not run since */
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

/* Without this, a thread that collects in a loop would starve the others. */
static void let_the_parked_run(void) {
    for (unsigned round = 0; atomic_load(&world.parked) != 0 || os_now_ns() < world.courtesy_until;
         round++)
        os_back_off(round);
}

uint64_t world_stop(void) {
    ASSERT(!world.is_stopped, "pauses do not nest");
    let_the_parked_run();
    world.stopped_at = os_now_ns();
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        atomic_fetch_or(&m->attention, ATTENTION_STOP);
    if (world.can_fence_all) os_fence_all();
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        for (unsigned round = 0; atomic_load(&m->state) != MUTATOR_OUTSIDE; round++)
            os_back_off(round);
    world.is_stopped = true;
    return world.stopped_at;
}

void world_set_barrier(bool on) {
    ASSERT(world.is_stopped, "the barrier changes only in a pause");
    world.has_barrier = on;
    for (mutator *m = world.mutators; m != NULL; m = m->next) m->has_barrier = on;
}

void world_resume(void) {
    ASSERT(world.is_stopped, "only a stopped world resumes");
    world.is_stopped = false;
    uint64_t now = os_now_ns(), pause = now - world.stopped_at;
    bool held_someone_up = atomic_load(&world.parked) != 0;
    world.courtesy_until = held_someone_up ? now + SMALLER(pause, LONGEST_COURTESY_NS) : 0;
    for (mutator *m = world.mutators; m != NULL; m = m->next)
        atomic_fetch_and(&m->attention, ~ATTENTION_STOP);
    atomic_fetch_add(&world.resumptions, 1);
    if (atomic_load(&world.parked) != 0) os_wake(&world.resumptions, INT_MAX);
}

static void wait_for_resumption(const mutator *m) {
    for (unsigned spins = 0;; spins++) {
        uint32_t seen = atomic_load(&world.resumptions);
        if (!(atomic_load(&m->attention) & ATTENTION_STOP)) return;
        if (spins < SPINS_BEFORE_SLEEP) {
            os_spin_hint();
        } else {
            os_wait(&world.resumptions, seen, OS_FOREVER);
        }
    }
}

bool mutator_attend(mutator *m) {
    uint8_t state = LOAD_RELAXED(&m->state);
    for (bool parked = false;;) {
        atomic_store(&m->state, state);
        uint8_t attention = atomic_load(&m->attention);
        if (parked) atomic_fetch_sub(&world.parked, 1);
        if (attention & ATTENTION_WATCHED) {
            parked = false;
            solo_answer(m);
            continue;
        }
        if (!(attention & (ATTENTION_STOP | ATTENTION_COLLECT)))
            return !(attention & ATTENTION_DEAD);
        mutator_leave(m);
        parked = attention & ATTENTION_STOP;
        if (parked) {
            atomic_fetch_add(&world.parked, 1);
            wait_for_resumption(m);
        } else {
            atomic_fetch_and(&m->attention, ~ATTENTION_COLLECT);
            heap_collect(COLLECT_IF_DUE);
        }
    }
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
    world_lock();
    world_stop();
}

static void resume_in_parent(void) {
    world_resume();
    world_unlock();
}

static void resume_in_child(void) {
    /* The other threads are gone, perhaps halfway through parking, or in line for the lock. */
    pthread_mutex_init(&world.turnstile, NULL);
    atomic_store(&world.parked, 0);
    for (mutator *m = world.mutators; m != NULL; m = m->next) mutator_leave(m);
    resume_in_parent();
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
    atomic_store(&m->attention, world.can_fence_all ? 0 : ATTENTION_FENCE);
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
    *m->link = m->next;
    if (m->next != NULL) m->next->link = m->link;
    world_unlock();
}
