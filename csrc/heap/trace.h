/*
 * How cells and roots show their references. Marking, verifying and inspecting all use this.
 *
 * - A cell is traced while mutators change it, perhaps by several threads at once. So a trace
 *   function only reads, and whatever may change it reads atomically, as trace_word does.
 * - It never recurses: a reference is marked and queued, at once or after a wait in a short ring.
 * - A tracer with `on_edge` runs with the world stopped.
 */
#pragma once

#include "heap/space.h"

enum {
    JOB_CELL = 0,  /* `count` is its span */
    JOB_SLOTS = 1, /* so many */
    JOB_REST = 2,  /* of a cell, from that position on */
    JOB_SORTS = 3,
};

typedef struct {
    uintptr_t at; /* an address, plus the sort of job */
    size_t count;
} trace_job;

enum { MOST_WAITING = 32, TRACER_JOBS = 512, TRACE_BATCH = 128 };

typedef struct tracer {
    trace_job *top, *end, *jobs;
    const void *waiting[MOST_WAITING]; /* a ring of cells that are not marked yet */
    size_t arrived, served;
    size_t work;     /* slots and cells looked at */
    size_t position; /* where a trace function that uses trace_part is to go on */
    uint8_t colour;
    bool is_eager;     /* what it is shown may move once the pause ends, so it postpones nothing */
    bool only_reports; /* to on_edge, and neither marks nor follows */
    /* Hears of every reference: `from` is NULL for a root, and `first` is true once per cell. */
    void (*on_edge)(void *context, const cell *from, const cell *to, bool first);
    void *context;
    const cell *from;
    const slot *place; /* for on_edge: where the reference lies, if that is a slot */
    /* For on_edge: the kind of root that is being traced, and the env that has it, if any. */
    const char *root_kind;
    void *root_env;
} tracer;

/* What the heap knows about a kind. Upper layers extend it by embedding it first. */
typedef struct {
    const char *name;
    void (*trace)(const void *c, tracer *t); /* NULL for a leaf */
} cell_descriptor;

extern const cell_descriptor *cell_descriptors[CELL_KINDS] ARK_PRIVATE(cell_descriptors);

/* Gives the older half of its jobs to whoever marks next. */
void tracer_share(tracer *t) ARK_PRIVATE(tracer_share);

INLINE void tracer_push(tracer *t, const void *at, unsigned sort, size_t count) {
    if (UNLIKELY(t->top == t->end)) tracer_share(t);
    *t->top++ = (trace_job){(uintptr_t)at + sort, count};
}

/* Two markers may both find a cell unmarked. Tracing it twice is harmless. */
INLINE void tracer_mark(tracer *t, const void *c) {
    mark *place = cell_mark(c);
    uint8_t seen = LOAD_RELAXED(place);
    if (seen & t->colour) return;
    STORE_RELAXED(place, seen | t->colour);
    if (seen & MARK_SPAN) tracer_push(t, c, JOB_CELL, (seen & MARK_SPAN) >> MARK_SPAN_SHIFT);
}

INLINE void trace_cell(tracer *t, const void *c) {
    if (c == NULL) return;
    if (UNLIKELY(t->on_edge != NULL)) {
        t->on_edge(t->context, t->from, c, !(LOAD_RELAXED(cell_mark(c)) & t->colour));
        if (t->only_reports) return;
    }
    tracer_mark(t, c);
}

INLINE void trace_value(tracer *t, value v) {
    if (value_is_cell(v)) trace_cell(t, value_cell(v));
}

/* A reference that is no slot, because no other mutator reads it while it changes. */
typedef value __attribute__((may_alias)) plain_word;

/* For a member that heap_store_word changes. */
INLINE value word_load(const void *place) {
    return __atomic_load_n((const plain_word *)place, __ATOMIC_ACQUIRE);
}
INLINE void trace_word(tracer *t, const void *place) { trace_value(t, word_load(place)); }

INLINE void trace_slot(tracer *t, const slot *s) {
    t->place = s;
    trace_value(t, slot_load(s));
    t->place = NULL;
}

/* Names the roots that are traced next, for those who hunt leaks. */
INLINE void trace_roots_as(tracer *t, const char *kind, void *env) {
    t->root_kind = kind;
    t->root_env = env;
}

INLINE void trace_longest_waiting(tracer *t) {
    tracer_mark(t, t->waiting[t->served++ % MOST_WAITING]);
}

/* In a large heap a mark is a cache miss. It is fetched while other references are traced. */
INLINE void trace_soon(tracer *t, value v) {
    if (!value_is_cell(v)) return;
    __builtin_prefetch(cell_mark(value_cell(v)), 1);
    size_t waiting = t->arrived - t->served;
    if (waiting == MOST_WAITING) {
        trace_longest_waiting(t);
    } else if (waiting < 2) { /* as along a list, where there is nothing else to do meanwhile */
        __builtin_prefetch(value_cell(v));
    }
    t->waiting[t->arrived++ % MOST_WAITING] = value_cell(v);
}

/* For one of many roots that are no slots. */
INLINE void trace_root(tracer *t, value v) {
    t->work++;
    t->on_edge != NULL ? trace_value(t, v) : trace_soon(t, v);
}

/* Unless the tracer is eager, the slots lie in a cell, or are no more than TRACE_BATCH. */
INLINE void trace_slots(tracer *t, const slot *slots, size_t count) {
    if (UNLIKELY(t->on_edge != NULL)) {
        for (size_t i = 0; i < count; i++) trace_slot(t, &slots[i]);
    } else if (UNLIKELY(count > TRACE_BATCH) && !t->is_eager) {
        tracer_push(t, slots, JOB_SLOTS, count);
    } else {
        t->work += count;
        for (size_t i = 0; i < count; i++) trace_soon(t, slot_load(&slots[i]));
    }
}

/*
 * For a cell with `count` parts that are not plain slots. Trace those from `t->position` up to the
 * result; the trace function is called again for the others.
 */
INLINE size_t trace_part(tracer *t, const void *c, size_t count) {
    size_t end = t->on_edge != NULL ? count : SMALLER(count, t->position + TRACE_BATCH);
    if (end < count) tracer_push(t, c, JOB_REST, end);
    t->work += end - t->position;
    return end;
}
