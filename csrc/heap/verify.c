#include "heap/verify.h"

#include <stdio.h>

#include "heap/audit.h"
#include "heap/cycle.h"
#include "heap/roots.h"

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
    if (descriptor->trace != NULL && cell_is_leaf(to))
        v->broken = "a cell with references was allocated as a leaf";
}

static void open_audit(void *context) {
    if (((const verifier *)context)->audits) audit_open();
}

static const char *collect_and_verify(bool thoroughly) {
    verifier v = {{.on_edge = verify_edge, .context = &v},
                  .audits = heap_stress == STRESS_COLLECTING};
    uint64_t epoch = heap_epoch();
    world_lock();
    if (!thoroughly && heap_epoch() != epoch) { /* another thread's collection has served */
        world_unlock();
        return NULL;
    }
    world_stop_at_once();
    cycle_finish_stopped();
    v.broken = audit_close();
    if (thoroughly) cycle_ask_for_thorough();
    bool is_complete = cycle_run_stopped(&v.base, open_audit);
    cycle_resume_world();
    world_unlock();
    return is_complete || !thoroughly ? v.broken : "no memory to verify the heap";
}

const char *heap_verify(void) { return collect_and_verify(true); }

void verify_or_panic(void) {
    const char *broken = collect_and_verify(false);
    ASSERT(broken == NULL, broken);
}

static void check_marked(void *context, const cell *from, const cell *to, bool first) {
    verify_edge(context, from, to, first);
    if (cell_is_marked(to)) return;
    char message[128];
    (void)snprintf(message, sizeof message, "marking missed a %s that a %s holds",
                   cell_descriptors[cell_kind(to)]->name,
                   from != NULL ? cell_descriptors[cell_kind(from)]->name : "root");
    runtime_panic(__FILE__, __LINE__, message);
}

void verify_marking(void) {
    verifier v = {.base = {.on_edge = check_marked, .context = &v}};
    marker k;
    marker_open(&k, &v.base, MARK_CHECKED);
    roots_trace(&v.base);
    cycle_trace_roots(&v.base);
    marker_drain(&k, &NO_WORK_LIMIT);
    marker_close(&k);
    ASSERT(v.broken == NULL, v.broken);
}
