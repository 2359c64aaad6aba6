/*
 * How cells and roots show their references. Marking, verifying and inspecting all use this.
 *
 * - Tracing runs with the world stopped, perhaps on several threads, and only reads.
 * - It never recurses: a reference is marked and queued.
 */
#pragma once

#include "heap/space.h"

/* A cell if `count` is 0, otherwise that many slots. */
typedef struct {
    const void *at;
    size_t count;
} trace_job;

typedef struct tracer {
    trace_job *top, *end, *jobs;
    /* Hears of every reference: `from` is NULL for a root, and `first` is true once per cell. */
    void (*on_edge)(void *context, const cell *from, const cell *to, bool first);
    void *context;
    const cell *from;
    /* For on_edge: the kind of root that is being traced, and the env that has it, if any. */
    const char *root_kind;
    void *root_env;
    bool overflowed;
} tracer;

/* What the heap knows about a kind. Upper layers extend it by embedding it first. */
typedef struct {
    const char *name;
    void (*trace)(const void *c, tracer *t); /* NULL for a leaf */
} cell_descriptor;

extern const cell_descriptor *cell_descriptors[256];

bool tracer_grow(tracer *t);

INLINE void tracer_push(tracer *t, const void *at, size_t count) {
    if (LIKELY(t->top != t->end) || tracer_grow(t)) *t->top++ = (trace_job){at, count};
}

INLINE void trace_cell(tracer *t, const void *c) {
    if (c == NULL) return;
    mark *marked = cell_mark(c);
    bool first = !LOAD_RELAXED(marked);
    if (UNLIKELY(t->on_edge != NULL)) t->on_edge(t->context, t->from, c, first);
    if (!first) return;
    STORE_RELAXED(marked, 1); /* two markers may both get here; tracing twice is harmless */
    if (!cell_is_large(c) && page_of(c)->page_class % 2 == 1) return;
    __builtin_prefetch(c);
    tracer_push(t, c, 0);
}

INLINE void trace_value(tracer *t, value v) {
    if (value_is_cell(v)) trace_cell(t, value_cell(v));
}

INLINE void trace_slot(tracer *t, const slot *s) { trace_value(t, slot_load(s)); }

/* Names the roots that are traced next, for those who hunt leaks. */
INLINE void trace_roots_as(tracer *t, const char *kind, void *env) {
    t->root_kind = kind;
    t->root_env = env;
}

enum { TRACE_BATCH = 128 };

/* The slots must stay where they are until marking ends. */
INLINE void trace_slots(tracer *t, const slot *slots, size_t count) {
    if (UNLIKELY(count > TRACE_BATCH) && t->on_edge == NULL) {
        tracer_push(t, slots, count);
        return;
    }
    for (size_t i = 0; i < count; i++) trace_slot(t, &slots[i]);
}

/* Traces all that is queued, with helper threads if asked. False if the queue ran out of memory. */
bool tracer_finish(tracer *t, unsigned helpers);
/* Waits for the last marking's helper threads to exit. */
void tracer_join_helpers(void);
