/*
 * How cells and roots show their references. Marking, verifying and inspecting all use this.
 *
 * - Tracing runs with the world stopped, perhaps on several threads, and only reads.
 * - It never recurses: a reference is marked and queued, at once or after a wait in a short ring.
 */
#pragma once

#include "heap/space.h"

/* A cell if `count` is 0, otherwise that many slots. */
typedef struct {
    const void *at;
    size_t count;
} trace_job;

enum { MOST_WAITING = 32 };

typedef struct tracer {
    trace_job *top, *end, *jobs;
    const void *waiting[MOST_WAITING]; /* a ring of cells that are not marked yet */
    size_t arrived, served;
    /* Hears of every reference: `from` is NULL for a root, and `first` is true once per cell. */
    void (*on_edge)(void *context, const cell *from, const cell *to, bool first);
    void *context;
    const cell *from;
    const slot *place; /* for on_edge: where the reference lies, if that is a slot */
    /* For on_edge: the kind of root that is being traced, and the env that has it, if any. */
    const char *root_kind;
    void *root_env;
    bool only_reports; /* to on_edge, and neither marks nor follows */
    bool overflowed;
} tracer;

/* What the heap knows about a kind. Upper layers extend it by embedding it first. */
typedef struct {
    const char *name;
    void (*trace)(const void *c, tracer *t); /* NULL for a leaf */
    bool traces_roots; /* its slots lie outside the heap, and last only while it is reachable */
} cell_descriptor;

extern const cell_descriptor *cell_descriptors[CELL_KINDS] ARK_PRIVATE(cell_descriptors);

bool tracer_grow(tracer *t) ARK_PRIVATE(tracer_grow);

INLINE void tracer_push(tracer *t, const void *at, size_t count) {
    if (LIKELY(t->top != t->end) || tracer_grow(t)) *t->top++ = (trace_job){at, count};
}

INLINE void trace_cell(tracer *t, const void *c) {
    if (c == NULL) return;
    mark *marked = cell_mark(c);
    bool first = !LOAD_RELAXED(marked);
    if (UNLIKELY(t->on_edge != NULL)) {
        t->on_edge(t->context, t->from, c, first);
        if (t->only_reports) return;
    }
    if (!first) return;
    STORE_RELAXED(marked, 1); /* two markers may both get here; tracing twice is harmless */
    if (!cell_is_in_leaf_page(c)) tracer_push(t, c, 0);
}

INLINE void trace_value(tracer *t, value v) {
    if (value_is_cell(v)) trace_cell(t, value_cell(v));
}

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

enum { TRACE_BATCH = 128 };

INLINE void trace_longest_waiting(tracer *t) {
    trace_cell(t, t->waiting[t->served++ % MOST_WAITING]);
}

/* In a large heap a mark is a cache miss. It is fetched while other references are traced. */
INLINE void trace_soon(tracer *t, value v) {
    if (!value_is_cell(v)) return;
    __builtin_prefetch(cell_mark(value_cell(v)), 1);
    if (!cell_is_in_leaf_page(value_cell(v))) __builtin_prefetch(value_cell(v));
    if (t->arrived - t->served == MOST_WAITING) trace_longest_waiting(t);
    t->waiting[t->arrived++ % MOST_WAITING] = value_cell(v);
}

/* The slots must stay where they are until marking ends. */
INLINE void trace_slots(tracer *t, const slot *slots, size_t count) {
    if (UNLIKELY(t->on_edge != NULL)) {
        for (size_t i = 0; i < count; i++) trace_slot(t, &slots[i]);
    } else if (UNLIKELY(count > TRACE_BATCH)) {
        tracer_push(t, slots, count);
    } else {
        for (size_t i = 0; i < count; i++) trace_soon(t, slot_load(&slots[i]));
    }
}

/* Traces all that is queued, with helper threads if asked. False if the queue ran out of memory. */
bool tracer_finish(tracer *t, unsigned helpers);
/* Waits for the last marking's helper threads to exit. */
void tracer_join_helpers(void);
