#include "heap/pacer.h"

#include "heap/cycle.h"
#include "heap/delays.h"
#include "heap/keeper.h"
#include "heap/os.h"
#include "heap/verify.h"

enum {
    SMALLEST_ALLOWANCE = 8 << 20,
    MOST_ALLOWANCES = 8,
    SMALLEST_UNDER_LIMIT = 1 << 20, /* with less room than this, refusals bring the cycles on */
    BURST_MEMORY_NS = 1000000000,
    SLICE_NS = 100000, /* for each page that the thread has allocated */
    LONGEST_SLICE_NS = 4 * SLICE_NS,
    FAILED_STOPS_TO_INSIST = 3,
    STEPS_OF_STRESSED_MARKING = 48,
};

/* Keeps the sums of native sizes, which hosts choose, from overflowing. */
#define LARGEST_CHARGE (UINT64_C(1) << 40)

/* Every thread that allocates reads these, and none needs them to agree exactly. */
static struct {
    _Atomic size_t used, limit;
    _Atomic uint64_t spent;
    _Atomic double growth;
    _Atomic unsigned suspensions;
    _Atomic uint64_t suspended_at; /* this and the next two are values of `spent` */
    _Atomic uint64_t begun_at, paced_from;
    /* What the last cycle found. */
    _Atomic size_t live, root_bytes, native_bytes, least_allowance, work, spent_marking;
    _Atomic size_t live_objects;
    _Atomic unsigned busy_threads;
    _Atomic uint64_t cycles_ended;
} pace = {.growth = 0.75, .least_allowance = SMALLEST_ALLOWANCE};

/* These change in pauses, or in the step that ends sweeping. */
static struct {
    size_t least_allowance, used_when_swept, burst_allowance;
    survivors born_marked;
    uint64_t burst_ends;
} notes;

/* What mutators have allocated marked in this cycle. It changes under the world's lock. */
static survivors born_marked;

static _Thread_local unsigned own_suspensions;

/* ---- The plan ---- */

static size_t allowance_beside(size_t live_bytes) {
    double wanted = SMALLER((double)live_bytes * pace.growth, (double)(SIZE_MAX >> 8));
    return LARGER((size_t)wanted, pace.least_allowance);
}

size_t pacer_allowance(void) {
    size_t live = pace.live, limit = pace.limit,
           allowance = allowance_beside(live + pace.root_bytes);
    return limit >= live + SMALLEST_UNDER_LIMIT ? SMALLER(allowance, limit - live) : allowance;
}

/* What is allocated during a cycle survives it, so more than half the allowance would be lost. */
static size_t runway_within(size_t allowance) {
    size_t wanted =
        keeper_would_mark() ? pace.spent_marking / 4 * 5 + allowance / 8 : allowance / 6;
    return SMALLER(wanted, SMALLER(allowance, pace.live + pace.root_bytes) / 2) + PAGE_BYTES;
}

size_t pacer_fresh_bytes(void) {
    size_t live = pace.live, used = pace.used;
    return used - SMALLER(live, used);
}

/* How far allocation has gone past the goal; negative before it. */
static int64_t overshoot(size_t allowance) {
    uint64_t begun_at = pace.begun_at;
    size_t with_native =
        allowance_beside(pace.live + pace.root_bytes + SMALLER(pace.native_bytes, LARGEST_CHARGE));
    return LARGER((int64_t)(pacer_fresh_bytes() - allowance),
                  (int64_t)(pace.spent - begun_at - with_native));
}

typedef enum { ON_SCHEDULE, BEHIND, PAST_THE_GOAL, OVERDUE, OUT_OF_HAND } urgency;

static bool marking_is_behind(int64_t spent, size_t runway) {
    double head_start = keeper_is_marking() ? (double)runway / 8 : 0;
    double rate = LARGER((double)pace.work / ((double)runway - head_start), 0.25);
    return (double)marking_work_done() < rate * ((double)spent - head_start);
}

static urgency urgency_at(uint64_t position) {
    size_t allowance = pacer_allowance(), runway = runway_within(allowance);
    uint64_t paced_from = pace.paced_from;
    int64_t spent = (int64_t)(pace.spent - paced_from);
    int64_t past = position_is_idle(position) ? overshoot(allowance) : spent - (int64_t)runway;
    if (position_is_idle(position) && past < -(int64_t)runway) return ON_SCHEDULE;
    if (position % PHASES == PHASE_MARKING && !marking_is_behind(spent, runway)) return ON_SCHEDULE;
    if (past > (int64_t)allowance / 2) return past > 2 * (int64_t)allowance ? OUT_OF_HAND : OVERDUE;
    if (position % PHASES > PHASE_MARKING && keeper_is_marking() && past < (int64_t)allowance / 8)
        return ON_SCHEDULE;
    return past > 0 ? PAST_THE_GOAL : BEHIND;
}

size_t pacer_spare_wanted(size_t spare_bytes) {
    size_t allowance = pacer_allowance(), goal = pace.live + allowance / 8 * 7 + spare_bytes;
    size_t held = space_committed_bytes() / GRANULE * (GRANULE - 1) + larges_committed_bytes();
    return SMALLER(runway_within(allowance), goal - SMALLER(held, goal));
}

/* ---- Counting ---- */

/*
 * A call that can start over is refused at the limit. The others get no second chance, so they are
 * not charged for what may well be garbage, and overdraw until their next safepoint.
 */
static size_t bytes_charged(const mutator *m, size_t limit) {
    size_t live = pace.live;
    switch (LOAD_RELAXED(&m->state)) {
    case MUTATOR_RETRYING: return live + m->allocated;
    case MUTATOR_COMMITTED: return m->overdrawn == 0 && live <= limit ? 0 : live + m->overdrawn;
    default: return pace.used;
    }
}

size_t heap_room(const mutator *m) {
    size_t limit = pace.limit;
    if (limit == 0) return SIZE_MAX;
    size_t charged = bytes_charged(m, limit);
    return limit - SMALLER(charged, limit);
}

void heap_ask_for_collection(mutator *m) { atomic_fetch_or(&m->attention, ATTENTION_COLLECT); }

void heap_count_native(mutator *m, size_t bytes) {
    bytes = SMALLER(bytes, LARGEST_CHARGE);
    pace.spent += bytes;
    m->unpaced += bytes;
    if (heap_is_stressed()) atomic_fetch_or(&m->attention, ATTENTION_PACE);
    if (m->unpaced < PAGE_BYTES / 2 || heap_is_stressed()) return;
    keeper_note_activity();
    if (pacer_is_suspended() || urgency_at(cycle_position()) == ON_SCHEDULE) {
        m->unpaced = 0;
    } else {
        atomic_fetch_or(&m->attention, ATTENTION_PACE);
    }
}

void heap_count_allocation(mutator *m, size_t bytes) {
    size_t used = atomic_fetch_add(&pace.used, bytes) + bytes, limit = pace.limit;
    m->allocated += bytes;
    if (limit != 0 && used > limit) {
        m->overdrawn += bytes;
        heap_ask_for_collection(m);
    }
    heap_count_native(m, bytes);
}

uint64_t pacer_spent_bytes(void) { return pace.spent; }
unsigned pacer_busy_threads(void) { return pace.busy_threads; }
size_t pacer_expected_work(void) { return pace.work; }

/* ---- Helping ---- */

static uint64_t slice_for(urgency how, size_t allocated) {
    uint64_t pages = LARGER(allocated / PAGE_BYTES, 1);
    if (how >= OVERDUE) return SMALLER(pages, UINT32_MAX) * LONGEST_SLICE_NS;
    return SMALLER(pages * (how == PAST_THE_GOAL ? 2 : 1), LONGEST_SLICE_NS / SLICE_NS) * SLICE_NS;
}

/* A thread that made a pause give up is the one to try again, since it has been slow anyway. */
static void help(mutator *m, bool was_late) {
    uint64_t began = os_now_ns(), deadline = began;
    for (unsigned round = 0; !pacer_is_suspended(); was_late = false) {
        uint64_t position = cycle_position();
        urgency how = urgency_at(position);
        if (how == ON_SCHEDULE && (!was_late || position_is_idle(position))) return;
        deadline = LARGER(deadline, began + slice_for(how, m->unpaced));
        uint64_t now = os_now_ns();
        if (now >= deadline) return;
        bool insists =
            how == OUT_OF_HAND || (was_late && world_failed_stops() >= FAILED_STOPS_TO_INSIST);
        work_limit limit = {.deadline_ns = SMALLER(deadline, now + SLICE_NS / 2), WORK_BATCH};
        if (cycle_advance(m, position, limit, insists) == CYCLE_ADVANCED) continue;
        if (how < PAST_THE_GOAL) return;
        os_wait_a_moment(round++);
    }
}

static void keep_marking(mutator *m, bool has_allocated) {
    if (m->unpaced >= SMALLEST_ALLOWANCE / MOST_ALLOWANCES) help(m, false);
    work_limit limit = {.batch = pace.work / STEPS_OF_STRESSED_MARKING + 1};
    if (has_allocated && heap_marks_new_cells()) cycle_advance(m, cycle_position(), limit, true);
    while (!heap_marks_new_cells() && !pacer_is_suspended())
        if (cycle_advance(m, cycle_position(), limit, true) == CYCLE_HELD_UP) os_nap();
}

void pacer_attend(mutator *m, unsigned attention) {
    if (attention & ATTENTION_COLLECT) {
        heap_collect(m);
    } else if (heap_stress == STRESS_COLLECTING) {
        if ((attention & ATTENTION_PACE) && !pacer_is_suspended()) verify_or_panic();
    } else if (heap_stress == STRESS_MARKING) {
        keep_marking(m, attention & ATTENTION_PACE);
    } else if (attention & (ATTENTION_PACE | ATTENTION_LATE)) {
        help(m, attention & ATTENTION_LATE);
    }
    keeper_note_activity();
    if (!(attention & ATTENTION_PACE)) return;
    m->unpaced = 0;
    uint64_t ended = pace.cycles_ended;
    if (m->held_back_at != ended) cycle_hold_back();
    m->held_back_at = ended;
}

bool heap_step(mutator *m, uint64_t budget_ns) {
    uint64_t now = os_now_ns(), deadline = now + SMALLER(budget_ns, UINT64_MAX - now);
    for (unsigned round = 0;; now = os_now_ns()) {
        uint64_t position = cycle_position();
        size_t allowance = pacer_allowance();
        /* Halfway is early enough for a host that keeps stepping to end the cycle by itself. */
        if (position_is_idle(position) && overshoot(allowance) < -(int64_t)allowance / 2)
            return true;
        if (now >= deadline) return false;
        work_limit limit = {.deadline_ns = deadline, WORK_BATCH, .is_asked_for = true};
        if (cycle_advance(m, position, limit, false) == CYCLE_HELD_UP) os_wait_a_moment(round++);
    }
}

/* ---- What the cycle reports ---- */

void pacer_forget(mutator *m) {
    survivors_add(&born_marked, m->born_marked);
    m->born_marked = (survivors){0};
}

void pacer_note_beginning(bool is_thorough) {
    size_t allowance = pacer_allowance();
    int64_t runway = (int64_t)runway_within(allowance), late = overshoot(allowance) + runway;
    pace.begun_at = pace.spent;
    pace.paced_from = pace.begun_at - (uint64_t)LARGER(SMALLER(late, runway), 0);
    unsigned busy = 0;
    for (mutator *m = world_mutators(); m != NULL; m = m->next) {
        busy += m->allocated >= SMALLEST_ALLOWANCE / MOST_ALLOWANCES;
        m->allocated = m->overdrawn = 0;
        if (heap_stress == STRESS_COLLECTING) atomic_fetch_and(&m->attention, ~ATTENTION_PACE);
    }
    /* Whoever next runs must empty its caches, and may drop something. */
    world_ask_for_reports();
    pace.busy_threads = is_thorough ? 0 : busy;
    /* A pause holds up every busy thread, so each earns an allowance; else they would not scale. */
    notes.least_allowance =
        SMALLEST_ALLOWANCE * (size_t)LARGER(SMALLER(pace.busy_threads, MOST_ALLOWANCES), 1);
    keeper_note_beginning();
}

void pacer_note_marked(void) {
    pace.work = marking_work_done();
    pace.spent_marking = pace.spent - pace.begun_at;
}

void pacer_note_cleared(size_t native_bytes, size_t root_bytes) {
    for (mutator *m = world_mutators(); m != NULL; m = m->next) pacer_forget(m);
    notes.born_marked = born_marked;
    born_marked = (survivors){0};
    notes.used_when_swept = pace.used;
    pace.native_bytes = native_bytes;
    pace.root_bytes = root_bytes;
}

/* Threads work in bursts, and each burst would otherwise fault in the same pages again. */
static size_t least_allowance_lately(void) {
    uint64_t now = os_now_ns();
    if (notes.least_allowance >= notes.burst_allowance || now >= notes.burst_ends) {
        notes.burst_allowance = notes.least_allowance;
        notes.burst_ends = now + BURST_MEMORY_NS;
    }
    return notes.burst_allowance;
}

size_t pacer_note_swept(survivors found, bool is_thorough) {
    pace.live_objects = found.objects - notes.born_marked.objects;
    pace.live = found.bytes - notes.born_marked.bytes;
    pace.used += found.bytes - notes.used_when_swept;
    pace.least_allowance = notes.least_allowance;
    size_t lately = least_allowance_lately(), expected = LARGER(pacer_allowance(), lately);
    return is_thorough ? SMALLEST_ALLOWANCE : expected + expected / 8;
}

void pacer_note_end(void) { pace.cycles_ended++; }

ark_gc_stats heap_get_stats(void) {
    pause_times pauses = delays_of_pauses();
    return (ark_gc_stats){.collections = pace.cycles_ended,
                          .live_objects = pace.live_objects,
                          .live_bytes = pace.live,
                          .used_bytes = pace.used,
                          .committed_bytes = space_committed_bytes() + larges_committed_bytes(),
                          .native_bytes = pace.native_bytes,
                          .limit = pace.limit,
                          .last_pause_ns = pauses.last_ns,
                          .max_pause_ns = pauses.max_ns,
                          .total_pause_ns = pauses.total_ns};
}

/* ---- Settings ---- */

void heap_set_limit(size_t bytes) { pace.limit = bytes; }
void heap_set_growth(double factor) { pace.growth = factor - 1; }
bool pacer_is_suspended(void) { return pace.suspensions != 0; }

/* The lock waits for a pause that has begun. */
void heap_suspend(void) {
    world_lock();
    if (pace.suspensions++ == 0) pace.suspended_at = pace.spent;
    own_suspensions++;
    world_unlock();
}

bool heap_resume(void) {
    world_lock();
    bool is_matched = pace.suspensions > 0;
    own_suspensions -= own_suspensions > 0;
    /* What was allocated meanwhile is no debt, or paying it would be one long stall. */
    if (is_matched && --pace.suspensions == 0)
        pace.paced_from += pace.spent - LARGER(pace.suspended_at, pace.begun_at);
    world_unlock();
    keeper_note_resumption();
    return is_matched;
}

static void forget_suspensions_of_lost_threads(void) {
    pace.suspensions = SMALLER(pace.suspensions, own_suspensions);
}

AT_LOAD void register_pacer(void) {
    pthread_atfork(NULL, NULL, forget_suspensions_of_lost_threads);
}
