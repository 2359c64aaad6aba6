/*
 * A table of global references, strong while their count is above zero.
 *
 * - A token is an index and a serial number, so a deleted or foreign one is recognised.
 * - Entries never move, so a lookup needs no lock. Changes need the table's owner, or its lock.
 * - The collector traces and clears it while it is in use. So a value is shaded when it stops being
 *   held strongly, and one that may be held weakly is read with reference_value.
 */
#pragma once

#include "heap/chores.h"
#include "heap/marking.h"

enum {
    TOKEN_INDEX_BITS = 28,
    FIRST_SEGMENT_BITS = 6,
    REFERENCE_SEGMENTS = TOKEN_INDEX_BITS - FIRST_SEGMENT_BITS + 1
};

/* Doubles of 2^513 and above would have these top bits, so handles never hold them directly. */
#define TOKEN_TAG (UINT64_C(3) << 61)
#define REFERENCE_TAG (TOKEN_TAG | UINT64_C(1) << 60)
#define TOKEN_INDEX_MASK ((UINT32_C(1) << TOKEN_INDEX_BITS) - 1)

INLINE uint64_t token_new(uint64_t tag, uint32_t serial, uint32_t index) {
    return tag | (uint64_t)serial << TOKEN_INDEX_BITS | index;
}
/* A different start for each table and env, so that their serial numbers stay far apart. */
uint32_t token_first_serial(void);

typedef struct {
    slot content; /* empty once a weak reference has been cleared */
    _Atomic uint64_t token;
    _Atomic uint32_t count;
    union {
        uint32_t next;   /* one more than the index of the next free or pinned entry */
        uint32_t traits; /* of any other: its maker's own, and at first 0 */
    };
} reference;

typedef struct {
    _Atomic(reference *) segments[REFERENCE_SEGMENTS]; /* each twice the size of the last */
    uint32_t used, first_free, serial;
    chore walk;
} reference_table;

INLINE reference *reference_at(const reference_table *table, uint32_t index) {
    uint32_t position = index + (1 << FIRST_SEGMENT_BITS);
    unsigned power = 31 - (unsigned)__builtin_clz(position);
    reference *segment = LOAD_ACQUIRE(&table->segments[power - FIRST_SEGMENT_BITS]);
    return segment != NULL ? &segment[position - (UINT32_C(1) << power)] : NULL;
}

/* NULL unless the token names a live reference of this table. */
INLINE reference *reference_find(const reference_table *table, uint64_t token) {
    reference *found = reference_at(table, token & TOKEN_INDEX_MASK);
    return found != NULL && token != 0 && LOAD_ACQUIRE(&found->token) == token ? found : NULL;
}

/* Empty if it was weak, and its value has died. */
INLINE value reference_value(const reference *entry) {
    value v = slot_load(&entry->content);
    return !value_is_cell(v) || weak_revive(value_cell(v)) ? v : VALUE_EMPTY;
}

INLINE void reference_set_count(reference *entry, uint32_t count) {
    heap_shade(slot_load(&entry->content));
    STORE_RELAXED(&entry->count, count);
}

/* NULL if there is no memory. */
reference *reference_new(reference_table *table, value v, uint32_t count);
void reference_delete(reference_table *table, reference *entry);
void references_count(const reference_table *table, size_t *strong, size_t *weak);
/* Each of these two begins in a pause, and goes on as a chore. */
void references_trace(reference_table *table, tracer *t);
void references_clear_dead(reference_table *table);
void references_free(reference_table *table);

/* The process's table of sendable references, for running mutators. Failure is 0 or false. */
uint64_t sendable_reference_new(value v);
value sendable_reference_get(uint64_t token);
bool sendable_reference_delete(uint64_t token);
size_t sendable_reference_count(void);
