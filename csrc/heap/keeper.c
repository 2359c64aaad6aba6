#include "heap/keeper.h"

#include <limits.h>
#include <stdlib.h>

#include "heap/cycle.h"
#include "heap/os.h"
#include "heap/pacer.h"
#include "heap/space_ahead.h"

enum {
    SMALLEST_HEAP_TO_KEEP = 16 << 20,
    WORK_PER_THREAD = 200000, /* below this, waking one costs the mutators more than it saves */
    MOST_AUTOMATIC_THREADS = 4,
    LEAST_READY_BYTES = 2 * CHUNK_BYTES,
    TURN_NS = 1000000,
    TAKE_OVER_AFTER_NS = 100000000,
    IDLE_CYCLE_SHARE = 20, /* of a core, at most, for a heap that is in light use */
};

#define LOOK_NS UINT64_C(1000000000)
#define QUIET_AFTER_NS (3 * LOOK_NS)
#define UNUSED_AFTER_NS (4 * LOOK_NS)

typedef enum { ABSENT, PRESENT, BARRED } presence;

static struct {
    _Atomic int setting;
    _Atomic unsigned presence, forks;
    _Atomic int thread_id; /* of the latest keeper */
    _Atomic uint32_t calls;
    _Atomic bool saw_activity, saw_use, saw_growth, awaits_resumption;
    _Atomic unsigned wanted; /* threads for this cycle, the keeper included */
    _Atomic unsigned cpus;
    uint64_t idle_cycle_ns; /* the keeper's own */
} keeper = {.setting = ARK_GC_AUTO_THREADS};

static bool is_allowed(void) {
    int setting = keeper.setting;
    return keeper.forks == 0 && (setting > 0 || (setting != 0 && !heap_is_stressed()));
}

static bool has_a_reason(void) {
    bool is_large = space_committed_bytes() + larges_committed_bytes() >= SMALLEST_HEAP_TO_KEEP;
    if (!is_allowed()) return false;
    return heap_phase() == PHASE_IDLE ? is_large && keeper.saw_activity
                                      : is_large || keeper.wanted > 0;
}

static unsigned threads_for_a_cycle(void) {
    if (keeper.setting != ARK_GC_AUTO_THREADS) return (unsigned)keeper.setting;
    unsigned busy = LARGER(pacer_busy_threads(), 1), cpus = keeper.cpus;
    size_t worthwhile = SMALLER(pacer_expected_work() / WORK_PER_THREAD, MOST_AUTOMATIC_THREADS);
    return (unsigned)SMALLER(worthwhile, cpus - SMALLER(busy, cpus));
}

bool keeper_would_mark(void) { return keeper.wanted > 0 && is_allowed(); }
bool keeper_is_marking(void) { return keeper_would_mark() && keeper.presence == PRESENT; }

/* ---- Work ---- */

static mutator *enlist(void) {
    mutator *m = calloc(1, sizeof *m);
    if (m == NULL) return NULL;
    m->only_collects = true;
    mutator_register(m);
    return m;
}

static void discharge(mutator *m) {
    if (m != NULL) mutator_unregister(m);
    free(m);
}

static bool lacks_spare_pages(bool is_marking) {
    size_t spare = space_spare_bytes();
    return spare < LEAST_READY_BYTES || (!is_marking && spare < pacer_spare_wanted(spare));
}

/* One chunk, and while it has marking to do only if there is next to none. False if it made none.
 */
static bool prepare_memory(mutator *m, bool is_marking) {
    if (!keeper.saw_growth) return false;
    chunk *fresh = lacks_spare_pages(is_marking) ? space_prepare_chunk() : NULL;
    if (fresh == NULL) {
        keeper.saw_growth = false;
        return false;
    }
    mutator_enter_to_collect(m);
    space_add_prepared(fresh);
    mutator_leave(m);
    return true;
}

static void work_on_cycle(mutator *m) {
    uint64_t epoch = heap_epoch();
    unsigned round = 0;
    for (uint64_t position; is_allowed() && !pacer_is_suspended() &&
                            !cycle_has_ended(epoch, position = cycle_position());) {
        if (heap_marks_new_cells()) (void)prepare_memory(m, true);
        work_limit limit = {.deadline_ns = os_now_ns() + TURN_NS, WORK_BATCH};
        round = cycle_advance(m, position, limit, false) == CYCLE_HELD_UP ? round + 1 : 0;
        if (round > 0) os_wait_a_moment(round);
    }
}

static void *run_helper(void *thread_id) {
    *(int *)thread_id = os_become_background_thread("ark-marker");
    mutator *m = enlist();
    if (m != NULL) work_on_cycle(m);
    discharge(m);
    return NULL;
}

static void work_with_helpers(mutator *m) {
    pthread_t helpers[ARK_GC_MAX_THREADS];
    int thread_ids[ARK_GC_MAX_THREADS];
    unsigned count = 0;
    while (count + 1 < keeper.wanted &&
           os_start_thread(&helpers[count], run_helper, &thread_ids[count]))
        count++;
    work_on_cycle(m);
    while (count-- > 0) {
        pthread_join(helpers[count], NULL);
        os_await_exit(thread_ids[count]);
    }
}

/* True if it slept all that time, and little was allocated meanwhile. */
static bool stays_quiet(uint32_t calls, uint64_t ns, size_t little) {
    uint64_t deadline = os_now_ns() + ns, spent = pacer_spent_bytes();
    while (keeper.calls == calls && os_now_ns() < deadline) os_wait(&keeper.calls, calls, deadline);
    return keeper.calls == calls && pacer_spent_bytes() - spent < little;
}

/* Whether a mutator has run since it last asked. */
static bool heap_was_used(void) {
    world_lock();
    world_ask_for_reports();
    world_unlock();
    return atomic_exchange(&keeper.saw_use, false);
}

/* In light use, a large heap waits longer, since collecting it costs more. Unused, it does not. */
static bool becomes_idle(uint32_t calls) {
    uint64_t enough = LARGER(QUIET_AFTER_NS, IDLE_CYCLE_SHARE * keeper.idle_cycle_ns);
    for (uint64_t quiet = 0, unused = 0; quiet < enough && unused < UNUSED_AFTER_NS;) {
        bool is_quiet = stays_quiet(calls, LOOK_NS, pacer_allowance() / 32);
        if (keeper.calls != calls) return false;
        quiet = is_quiet ? quiet + LOOK_NS : 0;
        unused = heap_was_used() || !is_quiet ? 0 : unused + LOOK_NS;
    }
    return true;
}

static void collect_idle_heap(mutator *m) {
    uint64_t began = os_now_ns(), position = cycle_position();
    world_lock();
    cycle_ask_for_thorough();
    world_unlock();
    work_limit limit = {.batch = WORK_BATCH};
    while (position_is_idle(position) && is_allowed() && !pacer_is_suspended() &&
           cycle_advance(m, position, limit, false) == CYCLE_HELD_UP)
        os_nap();
    work_on_cycle(m);
    keeper.idle_cycle_ns = os_now_ns() - began;
}

static void keep(mutator *m) {
    for (uint32_t calls; calls = keeper.calls, has_a_reason();) {
        bool has_cycle_work = heap_phase() != PHASE_IDLE && !pacer_is_suspended();
        if (!has_cycle_work && prepare_memory(m, false)) continue;
        if (pacer_is_suspended()) {
            keeper.awaits_resumption = true;
            if (pacer_is_suspended()) os_wait(&keeper.calls, calls, OS_FOREVER);
        } else if (heap_phase() == PHASE_IDLE) {
            if (becomes_idle(calls)) collect_idle_heap(m);
        } else if (keeper.wanted > 0) {
            work_with_helpers(m);
        } else if (stays_quiet(calls, TAKE_OVER_AFTER_NS, SMALLEST_HEAP_TO_KEEP / 16)) {
            work_on_cycle(m); /* the mutators have turned to other things */
        }
        if (heap_phase() == PHASE_IDLE) cycle_trim_malloc();
    }
}

/* ---- Coming and going ---- */

static bool claim_presence(void) {
    unsigned expected = ABSENT;
    return keeper.presence == ABSENT && has_a_reason() &&
           atomic_compare_exchange_strong(&keeper.presence, &expected, PRESENT);
}

/* Whoever gave it a reason after its last look may have taken it for present, so it looks again. */
static void *run_keeper(void *unused) {
    keeper.thread_id = os_become_background_thread("ark-collector");
    for (bool goes_on = true; goes_on;) {
        mutator *m = enlist();
        if (m != NULL) keep(m);
        goes_on = m != NULL;
        discharge(m);
        keeper.presence = ABSENT;
        goes_on = goes_on && claim_presence();
    }
    return unused;
}

static void start_if_needed(void) {
    if (!claim_presence()) return;
    pthread_t thread;
    if (os_start_thread(&thread, run_keeper, NULL)) {
        pthread_detach(thread);
    } else {
        keeper.presence = ABSENT;
    }
}

static void call(void) {
    keeper.calls++;
    if (keeper.presence == PRESENT) os_wake(&keeper.calls, 1);
}

void keeper_note_resumption(void) {
    if (atomic_exchange(&keeper.awaits_resumption, false)) call();
}

void keeper_note_activity(void) {
    if (!keeper.saw_use) keeper.saw_use = true;
    /* Once a cycle, and outside its pause, since these are system calls. */
    if (!keeper.saw_activity && !atomic_exchange(&keeper.saw_activity, true)) {
        if (keeper.cpus == 0 || pacer_expected_work() >= WORK_PER_THREAD)
            keeper.cpus = os_cpu_count();
        call();
    }
    if (keeper_would_mark() && space_has_grown() && lacks_spare_pages(false)) {
        keeper.saw_growth = true;
        call();
    }
    start_if_needed();
}

void keeper_note_beginning(void) {
    keeper.saw_activity = false;
    (void)space_has_grown(); /* or an idle heap would seem to grow at its next use */
    keeper.wanted = threads_for_a_cycle();
}

void heap_set_threads(int count) {
    keeper.setting = count;
    keeper.wanted = threads_for_a_cycle();
    call();
    start_if_needed();
}

void keeper_dismiss(void) {
    keeper.forks++;
    call();
    for (unsigned round = 0, expected = ABSENT;
         !atomic_compare_exchange_strong(&keeper.presence, &expected, BARRED); expected = ABSENT)
        os_back_off(round++);
    int last = atomic_exchange(&keeper.thread_id, 0);
    if (last != 0) os_await_exit(last);
}

void keeper_allow(bool in_child) {
    keeper.forks -= in_child ? keeper.forks : 1; /* another thread may be about to fork */
    keeper.presence = ABSENT;
}
