#include "heap/cycle.h"

#include <string.h>

#include "heap/audit.h"
#include "heap/barrier.h"
#include "heap/delays.h"
#include "heap/inquiry.h"
#include "heap/keeper.h"
#include "heap/os.h"
#include "heap/pacer.h"
#include "heap/roots.h"
#include "heap/verify.h"

enum { WORK_IN_A_PAUSE_NS = 15000 };

collector_clock heap_clock = {.colour = 1};

static struct {
    heap_client *clients;
    /* These change in pauses. */
    uint64_t thorough_epoch;
    bool is_thorough, has_cleared;
    /* For the steps of sweeping and releasing that only one thread at a time may take. */
    pthread_mutex_t lock;
    survivors found;
    size_t spare_to_keep;
    _Atomic bool malloc_needs_trim;
} cycle = {.lock = PTHREAD_MUTEX_INITIALIZER};

void heap_add_client(heap_client *client) {
    client->next = cycle.clients;
    cycle.clients = client;
}

void cycle_hold_back(void) {
    for (const heap_client *c = cycle.clients; c != NULL; c = c->next)
        if (c->hold_back != NULL) c->hold_back();
}

static void enter_phase(collector_phase phase) {
    STORE_RELEASE(&heap_clock.phase, phase);
    atomic_store(&heap_clock.position, (heap_epoch() + (phase == PHASE_MARKING)) * PHASES + phase);
}

/* ---- The pauses ---- */

/* Whether new cells are marked is about to change, and a run of free cells is marked as a whole. */
static void take_pages_from_allocators(void) {
    for (mutator *m = world_mutators(); m != NULL; m = m->next) {
        if (m->has_pages) memset(m->allocators, 0, sizeof m->allocators);
        m->has_pages = false;
    }
}

void cycle_trace_roots(tracer *t) {
    t->is_eager = true;
    t->from = NULL;
    for (const heap_client *c = cycle.clients; c != NULL; c = c->next) {
        trace_roots_as(t, "runtime", NULL);
        if (c->trace_roots != NULL) c->trace_roots(t);
    }
    t->is_eager = t->on_edge != NULL;
}

static void begin_marking(marker *k, tracer *t) {
    const char *unnoted = audit_close();
    ASSERT(unnoted == NULL, unnoted);
    heap_clock.colour ^= MARK_COLOURS;
    enter_phase(PHASE_MARKING);
    cycle.is_thorough = cycle.thorough_epoch == heap_epoch();
    pacer_note_beginning(cycle.is_thorough);
    take_pages_from_allocators();
    world_set_barrier(true);
    marking_begin();
    marker_open(k, t, heap_clock.colour);
    if (t->on_edge == NULL) inquiry_begin();
    roots_trace(t);
    cycle_trace_roots(t);
}

static void begin_clearing(void) {
    world_set_barrier(false);
    pacer_note_marked();
    if (marking_has_overflowed()) { /* with no memory to find the garbage, keep it all */
        space_mark_all();
        larges_mark_all();
    }
    enter_phase(PHASE_CLEARING);
    for (const heap_client *c = cycle.clients; c != NULL; c = c->next)
        if (c->begin_clearing != NULL) c->begin_clearing();
}

static void begin_sweeping(void) {
    size_t native_bytes = 0;
    for (const heap_client *c = cycle.clients; c != NULL; c = c->next)
        if (c->end_clearing != NULL) native_bytes += c->end_clearing();
    cycle.has_cleared = true;
    take_pages_from_allocators();
    /* Dead blocks that nobody asks for would lie idle, on top of the allowance. */
    larges_begin_sweep(!cycle.is_thorough && 2 * larges_fresh_bytes() >= pacer_fresh_bytes());
    space_begin_sweep(heap_is_stressed());
    pacer_note_cleared(native_bytes, roots_bytes());
    cycle.found = (survivors){0};
    enter_phase(PHASE_SWEEPING);
}

/* ---- The steps between them ---- */

typedef enum { MORE_TO_DO, OTHERS_HAVE_IT, NEEDS_A_PAUSE } progress;

static progress mark_or_clear(const work_limit *limit) {
    marker k;
    tracer t = {0};
    marker_open(&k, &t, heap_clock.colour);
    bool has_time = true;
    while (has_time && chores_step(&t)) {
        marker_postpone_excess(&k);
        has_time = !work_must_end(limit);
    }
    bool ran_dry = has_time && marker_drain(&k, limit);
    marker_close(&k);
    if (!ran_dry) return MORE_TO_DO;
    return chores_are_done() && marking_has_run_dry() ? NEEDS_A_PAUSE : OTHERS_HAVE_IT;
}

/* Under the cycle's lock. False if it has to wait for another thread's chunk. */
static bool take_serial_step(void) {
    if (heap_phase() == PHASE_SWEEPING) {
        if (larges_sweep_some(&cycle.found) || space_sweep_some()) return true;
        if (!space_is_swept(&cycle.found)) return false;
        cycle.spare_to_keep = pacer_note_swept(cycle.found, cycle.is_thorough);
        enter_phase(PHASE_RELEASING);
    } else if (heap_phase() == PHASE_RELEASING && !space_release_some(cycle.spare_to_keep)) {
        if (larges_have_shrunk()) cycle.malloc_needs_trim = true;
        if (cycle.is_thorough && roots_have_shrunk()) cycle.malloc_needs_trim = true;
        pacer_note_end();
        enter_phase(PHASE_IDLE);
    }
    return true;
}

static progress sweep_or_release(const work_limit *limit) {
    do {
        bool stepped = pthread_mutex_trylock(&cycle.lock) == 0;
        if (stepped) {
            stepped = take_serial_step();
            pthread_mutex_unlock(&cycle.lock);
        }
        if (!stepped && !space_sweep_some()) return OTHERS_HAVE_IT;
    } while (heap_phase() != PHASE_IDLE && !work_must_end(limit));
    return MORE_TO_DO;
}

static progress work(const work_limit *limit) {
    if (heap_phase() == PHASE_IDLE) return NEEDS_A_PAUSE;
    return heap_marks_new_cells() ? mark_or_clear(limit) : sweep_or_release(limit);
}

static bool finish_marking(const work_limit *limit) {
    while (mark_or_clear(limit) == NEEDS_A_PAUSE)
        if (!inquiry_begin_answering()) return true;
    return false;
}

/* With the world stopped: ends marking and then clearing, as far as the limit allows. */
static void end_phases(const work_limit *limit) {
    for (mutator *m = world_mutators(); m != NULL; m = m->next) barrier_flush(m);
    if (heap_is_marking() && finish_marking(limit)) {
        if (heap_stress == STRESS_MARKING && !marking_has_overflowed()) verify_marking();
        begin_clearing();
    }
    if (heap_phase() == PHASE_CLEARING && mark_or_clear(limit) == NEEDS_A_PAUSE) begin_sweeping();
}

static void use_pause(size_t batch) {
    if (heap_phase() == PHASE_IDLE) {
        marker k;
        tracer t = {0};
        begin_marking(&k, &t);
        marker_close(&k);
    }
    uint64_t deadline = heap_is_stressed() ? 0 : os_now_ns() + WORK_IN_A_PAUSE_NS;
    end_phases(&(work_limit){.deadline_ns = deadline, .batch = batch});
}

void cycle_resume_world(void) {
    delays_note_pause(world_resume());
    for (const heap_client *c = cycle.clients; c != NULL && cycle.has_cleared; c = c->next)
        if (c->after_clearing != NULL) c->after_clearing();
    cycle.has_cleared = false;
}

static cycle_outcome pause_at(uint64_t position, const work_limit *limit, bool is_patient) {
    if (is_patient) {
        world_lock();
    } else if (!world_try_lock()) {
        return CYCLE_HELD_UP;
    }
    bool is_overtaken = cycle_position() != position;
    bool stopped = !is_overtaken && (limit->is_asked_for || !pacer_is_suspended()) &&
                   (is_patient ? world_stop(), true : world_try_stop());
    if (stopped) {
        use_pause(limit->batch);
        cycle_resume_world();
    }
    world_unlock();
    return stopped || is_overtaken ? CYCLE_ADVANCED : CYCLE_HELD_UP;
}

cycle_outcome cycle_advance(mutator *m, uint64_t position, work_limit limit, bool is_patient) {
    limit.worker = m;
    mutator_enter_to_collect(m);
    progress made = cycle_position() == position ? work(&limit) : MORE_TO_DO;
    mutator_leave(m);
    if (made != NEEDS_A_PAUSE) return made == MORE_TO_DO ? CYCLE_ADVANCED : CYCLE_HELD_UP;
    /* Sweeping may have ended just after the look at the position. */
    return position % PHASES < PHASE_SWEEPING ? pause_at(position, &limit, is_patient)
                                              : CYCLE_ADVANCED;
}

/* ---- Whole cycles ---- */

void cycle_see_through(mutator *m, uint64_t epoch) {
    work_limit limit = {.deadline_ns = OS_FOREVER, WORK_BATCH, .is_asked_for = true};
    unsigned round = 0;
    for (uint64_t position; !cycle_has_ended(epoch, position = cycle_position());) {
        round = cycle_advance(m, position, limit, true) == CYCLE_HELD_UP ? round + 1 : 0;
        if (round > 0) os_wait_a_moment(round);
        if (position_is_idle(position)) keeper_note_activity();
    }
}

uint64_t cycle_ask_for_thorough(void) { return cycle.thorough_epoch = heap_epoch() + 1; }

void cycle_finish_stopped(void) {
    if (heap_marks_new_cells()) end_phases(&NO_WORK_LIMIT);
    if (heap_phase() != PHASE_IDLE) sweep_or_release(&NO_WORK_LIMIT);
    ASSERT(heap_phase() == PHASE_IDLE, "nobody holds up a cycle while the world is stopped");
}

bool cycle_run_stopped(tracer *t, void (*when_marked)(void *context)) {
    marker k;
    begin_marking(&k, t);
    marker_drain(&k, &NO_WORK_LIMIT);
    marker_close(&k);
    bool is_complete = !marking_has_overflowed();
    begin_clearing();
    end_phases(&NO_WORK_LIMIT);
    if (is_complete && when_marked != NULL) when_marked(t->context);
    cycle_finish_stopped();
    return is_complete;
}

void cycle_trim_malloc(void) {
    if (atomic_exchange(&cycle.malloc_needs_trim, false)) os_trim_malloc();
}
