#include "heap/audit.h"

#include <stdio.h>
#include <stdlib.h>

#include "heap/mutator.h"

static struct {
    bool is_open, is_incomplete;
    const cell **cells;
    size_t count, capacity;
    _Atomic uint64_t sums[CELL_KINDS];
} audit;

static uint64_t hash_of(const void *holder, const slot *place, value target) {
    if (!value_is_cell(target)) return 0;
    uintptr_t where = (uintptr_t)(place != NULL ? (const void *)place : holder);
    __uint128_t product = (__uint128_t)(where * GOLDEN_RATIO) * (target ^ GOLDEN_RATIO);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

void audit_note_store(const void *holder, const slot *place, value old, value v) {
    if (!cell_is_marked(holder)) return;
    atomic_fetch_add_explicit(&audit.sums[cell_kind(holder)],
                              hash_of(holder, place, v) - hash_of(holder, place, old),
                              memory_order_relaxed);
}

/* In a pause, so it needs no locked instruction. */
static void add_to_sum(const cell *holder, uint64_t amount) {
    _Atomic uint64_t *sum = &audit.sums[cell_kind(holder)];
    STORE_RELAXED(sum, LOAD_RELAXED(sum) + amount);
}

static bool is_audited(const cell *c) { return cell_descriptors[cell_kind(c)]->trace != NULL; }

static void list_cell(const cell *c) {
    if (audit.count == audit.capacity) {
        size_t capacity = LARGER(2 * audit.capacity, 1024);
        const cell **cells =
            (const cell **)realloc((void *)audit.cells, capacity * sizeof(const cell *));
        audit.is_incomplete |= cells == NULL;
        if (cells == NULL) return;
        audit.cells = cells;
        audit.capacity = capacity;
    }
    audit.cells[audit.count++] = c;
}

void audit_note_edge(const cell *from, const slot *place, const cell *to, bool first) {
    if (first && is_audited(to)) list_cell(to);
    if (from != NULL && is_audited(from)) add_to_sum(from, hash_of(from, place, cell_value(to)));
}

void audit_open(void) {
    audit.is_open = !audit.is_incomplete;
    world_set_barrier(audit.is_open);
}

static void subtract_edge(void *context, const cell *from, const cell *to, bool first) {
    (void)first;
    add_to_sum(from, -hash_of(from, ((const tracer *)context)->place, cell_value(to)));
}

static const char *find_unnoted_store(void) {
    tracer t = {.on_edge = subtract_edge, .context = &t, .only_reports = true};
    for (size_t i = 0; i < audit.count; i++) {
        t.from = audit.cells[i];
        cell_descriptors[cell_kind(t.from)]->trace(t.from, &t);
    }
    static _Thread_local char message[128];
    for (unsigned kind = 0; kind < CELL_KINDS; kind++) {
        if (LOAD_RELAXED(&audit.sums[kind]) == 0) continue;
        (void)snprintf(message, sizeof message,
                       "a reference in a published %s changed without a store primitive",
                       cell_descriptors[kind]->name);
        return message;
    }
    return NULL;
}

const char *audit_close(void) {
    const char *broken = audit.is_open ? find_unnoted_store() : NULL;
    if (audit.is_open) world_set_barrier(false);
    for (unsigned kind = 0; kind < CELL_KINDS; kind++) STORE_RELAXED(&audit.sums[kind], 0);
    audit.is_open = audit.is_incomplete = false;
    audit.count = 0;
    return broken;
}
