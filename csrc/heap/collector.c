#include "heap/collector.h"

#include <stdlib.h>
#include <string.h>

#include "heap/audit.h"
#include "heap/os.h"
#include "heap/roots.h"

enum {
    SMALLEST_ALLOWANCE = 8 << 20,
    MOST_ALLOWANCES = 8,
    BURST_MEMORY_NS = 1000000000,
    OBJECTS_PER_HELPER = 100000, /* below this, starting a thread costs more than it saves */
};

/* Keeps the sums of native sizes, which hosts choose, from overflowing. */
#define LARGEST_CHARGE (INT64_C(1) << 40)

_Atomic bool heap_stress;

static struct {
    heap_client *clients;
    _Atomic int64_t allowance;
    _Atomic size_t used;
    _Atomic size_t limit;
    /* The rest are written in the pause. */
    size_t used_when_due;
    size_t burst_allowance;
    uint64_t burst_ends;
    ark_gc_stats stats;
} heap = {.allowance = SMALLEST_ALLOWANCE, .used_when_due = SMALLEST_ALLOWANCE};

AT_LOAD void read_stress_setting(void) {
    const char *setting = getenv("ARK_GC_STRESS");
    heap_stress = setting != NULL && strcmp(setting, "1") == 0;
}

void heap_add_client(heap_client *client) {
    client->next = heap.clients;
    heap.clients = client;
}

/*
 * A call that can start over is refused at the limit. The others get no second chance, so they are
 * not charged for what may well be garbage, and overdraw until their next safepoint.
 */
static size_t bytes_charged(const mutator *m, size_t limit) {
    size_t live = heap.stats.live_bytes;
    switch (LOAD_RELAXED(&m->state)) {
    case MUTATOR_RETRYING: return live + m->allocated;
    case MUTATOR_COMMITTED: return m->overdrawn == 0 && live <= limit ? 0 : live + m->overdrawn;
    default: return LOAD_RELAXED(&heap.used);
    }
}

size_t heap_room(const mutator *m) {
    size_t limit = LOAD_RELAXED(&heap.limit);
    if (limit == 0) return SIZE_MAX;
    size_t charged = bytes_charged(m, limit);
    return limit - SMALLER(charged, limit);
}

void heap_ask_for_collection(mutator *m) {
    atomic_store(&heap.allowance, 0);
    atomic_fetch_or(&m->attention, ATTENTION_COLLECT);
}

void heap_count_native(mutator *m, size_t bytes) {
    int64_t charge = (int64_t)SMALLER(bytes, LARGEST_CHARGE);
    if (atomic_fetch_sub(&heap.allowance, charge) <= charge || heap_is_stressed())
        heap_ask_for_collection(m);
}

void heap_count_allocation(mutator *m, size_t bytes) {
    size_t used = atomic_fetch_add(&heap.used, bytes) + bytes, limit = LOAD_RELAXED(&heap.limit);
    bool overdraws = limit != 0 && used > limit;
    m->allocated += bytes;
    if (overdraws) m->overdrawn += bytes;
    if (overdraws || used >= heap.used_when_due) {
        heap_ask_for_collection(m);
    } else {
        heap_count_native(m, bytes);
    }
}

void heap_set_limit(size_t bytes) { atomic_store(&heap.limit, bytes); }

ark_gc_stats heap_get_stats(void) {
    ark_gc_stats stats = heap.stats;
    stats.used_bytes = LOAD_RELAXED(&heap.used);
    stats.limit = LOAD_RELAXED(&heap.limit);
    stats.committed_bytes = space_committed_bytes() + larges_committed_bytes();
    return stats;
}

uint64_t heap_epoch(void) { return heap.stats.collections; }

static unsigned helpers_worth_starting(void) {
    size_t wanted = heap.stats.live_objects / OBJECTS_PER_HELPER;
    return wanted == 0 ? 0 : (unsigned)SMALLER(wanted, os_cpu_count() - 1);
}

static void set_marks(bool marked) {
    space_set_marks(marked);
    larges_set_marks(marked);
}

/* Gives the bytes that roots take, or SIZE_MAX if marking failed. */
static size_t mark_and_clear_weak(tracer *t) {
    for (mutator *m = world_mutators(); m != NULL; m = m->next) {
        memset(m->allocators, 0, sizeof m->allocators);
        m->allocated = m->overdrawn = 0;
    }
    set_marks(false);
    trace_roots_as(t, "proxy", NULL);
    size_t root_bytes = roots_trace(t);
    for (heap_client *c = heap.clients; c != NULL; c = c->next) {
        trace_roots_as(t, "runtime", NULL);
        if (c->trace_roots != NULL) c->trace_roots(t);
    }
    if (!tracer_finish(t, t->on_edge == NULL ? helpers_worth_starting() : 0)) {
        set_marks(true); /* with no memory to find the garbage, keep it all */
        return SIZE_MAX;
    }
    heap.stats.native_bytes = 0;
    for (heap_client *c = heap.clients; c != NULL; c = c->next)
        if (c->sweep_weak != NULL) heap.stats.native_bytes += c->sweep_weak();
    return root_bytes;
}

/* A pause holds up every busy thread, so each earns an allowance; else they would not scale. */
static size_t least_allowance(void) {
    size_t busy = 0;
    for (const mutator *m = world_mutators(); m != NULL; m = m->next)
        busy += m->allocated >= SMALLEST_ALLOWANCE / MOST_ALLOWANCES;
    return SMALLEST_ALLOWANCE * LARGER(SMALLER(busy, MOST_ALLOWANCES), 1);
}

/* Threads work in bursts, and each burst would otherwise fault in the same pages again. */
static size_t least_allowance_lately(size_t least) {
    uint64_t now = os_now_ns();
    if (least >= heap.burst_allowance || now >= heap.burst_ends) {
        heap.burst_allowance = least;
        heap.burst_ends = now + BURST_MEMORY_NS;
    }
    return heap.burst_allowance;
}

static size_t allowance_beside(size_t live_bytes, size_t least) {
    return LARGER(live_bytes / 4 * 3, least);
}

/* Otherwise their dead blocks would lie idle, on top of the allowance. */
static bool allocates_mostly_larges(void) {
    return 2 * larges_fresh_bytes() >= LOAD_RELAXED(&heap.used) - heap.stats.live_bytes;
}

static void sweep(collect_mode mode, size_t root_bytes, size_t least) {
    survivors in_pages = space_count_survivors(heap_is_stressed()),
              in_blocks = larges_sweep(mode == COLLECT_IF_DUE && allocates_mostly_larges()),
              live = {in_pages.objects + in_blocks.objects, in_pages.bytes + in_blocks.bytes};
    size_t native_bytes = SMALLER(heap.stats.native_bytes, LARGEST_CHARGE);
    size_t growth = allowance_beside(live.bytes + root_bytes, least);
    size_t lately = least_allowance_lately(least), expected = LARGER(growth, lately);
    space_sort_pages(mode == COLLECT_NOW ? SMALLEST_ALLOWANCE : expected + expected / 8);
    heap.used_when_due = live.bytes + growth;
    atomic_store(&heap.allowance,
                 (int64_t)allowance_beside(live.bytes + root_bytes + native_bytes, least));
    atomic_store(&heap.used, live.bytes);
    heap.stats.live_objects = live.objects;
    heap.stats.live_bytes = live.bytes;
}

static void record_pause(uint64_t pause) {
    heap.stats.collections++;
    heap.stats.last_pause_ns = pause;
    heap.stats.max_pause_ns = LARGER(heap.stats.max_pause_ns, pause);
    heap.stats.total_pause_ns += pause;
}

/* A tracer that checks the heap's rules as it marks. */
typedef struct {
    tracer base;
    bool audits;
    const char *broken;
} verifier;

static void verify_edge(void *context, const cell *from, const cell *to, bool first) {
    if (first && !cell_is_large(to)) {
        size_t size = page_of(to)->cell_size;
        ASSERT(size != 0 && (uintptr_t)to % PAGE_BYTES % size == 0, "a reference leads to no cell");
    }
    const cell_descriptor *descriptor = cell_descriptors[cell_kind(to)];
    ASSERT(descriptor != NULL, "a reference leads to a dead cell");
    verifier *v = context;
    if (v->audits) audit_note_edge(from, v->base.place, to, first);
    if (from != NULL && !cell_has(from, CELL_LOCAL) && cell_has(to, CELL_LOCAL))
        v->broken = "a shared cell refers to a local one";
    if (descriptor->trace != NULL && cell_is_in_leaf_page(to))
        v->broken = "a cell with references was allocated as a leaf";
}

static bool collect_under_lock(collect_mode mode, tracer *t, void (*before_resuming)(void *)) {
    uint64_t stopped_at = world_stop();
    verifier *v = t->on_edge == verify_edge ? t->context : NULL;
    const char *unnoted = audit_close();
    ASSERT(unnoted == NULL || v != NULL, unnoted);
    if (v != NULL) v->broken = unnoted;
    size_t least = mode == COLLECT_NOW ? SMALLEST_ALLOWANCE : least_allowance();
    size_t root_bytes = mark_and_clear_weak(t);
    bool marked = root_bytes != SIZE_MAX;
    if (marked && v != NULL && v->audits) audit_open();
    if (marked && before_resuming != NULL) before_resuming(t->context);
    sweep(mode, marked ? root_bytes : 0, least);
    record_pause(os_now_ns() - stopped_at);
    world_resume();
    tracer_join_helpers();
    space_release_spare();
    larges_release_dead();
    for (heap_client *c = heap.clients; c != NULL; c = c->next)
        if (c->after_pause != NULL) c->after_pause();
    return marked;
}

void heap_collect(collect_mode mode) {
    bool stressed = heap_is_stressed();
    verifier v = {{.on_edge = stressed ? verify_edge : NULL, .context = &v}, .audits = stressed};
    world_lock();
    if (mode == COLLECT_NOW || atomic_load(&heap.allowance) <= 0)
        collect_under_lock(mode, &v.base, NULL);
    world_unlock();
    ASSERT(v.broken == NULL, v.broken);
    for (heap_client *c = heap.clients; c != NULL && mode == COLLECT_IF_DUE; c = c->next)
        if (c->hold_back != NULL) c->hold_back();
}

bool heap_walk(tracer *t, void (*before_resuming)(void *context)) {
    world_lock();
    bool complete = collect_under_lock(COLLECT_NOW, t, before_resuming);
    world_unlock();
    return complete;
}

const char *heap_verify(void) {
    verifier v = {{.on_edge = verify_edge, .context = &v}, .audits = heap_is_stressed()};
    return heap_walk(&v.base, NULL) ? v.broken : "no memory to verify the heap";
}
