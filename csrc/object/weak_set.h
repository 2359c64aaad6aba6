/*
 * Process-wide sets of cells that do not keep their members alive: names, transitions, symbols.
 *
 * - Lookups take no lock. An entry is written once, its hash first. When its member dies it stays
 *   taken, until the table is rebuilt.
 * - An outgrown table is freed after the next pause, when nobody can be reading it.
 * - Only running mutators use a set. A member that they find is alive, and stays so in this cycle.
 */
#pragma once

#include <pthread.h>

#include "object/env.h"

typedef struct {
    _Atomic(void *) member;
    uint64_t hash;
} weak_entry;

typedef struct weak_table {
    struct weak_table *outgrown;
    size_t mask;
    weak_entry entries[];
} weak_table;

typedef struct weak_set {
    _Atomic(weak_table *) table;
    pthread_mutex_t lock;
    size_t count, taken; /* members, and entries that have or had one */
    /* The collector's. */
    chore clearing;
    const weak_table *being_cleared;
    weak_table *unused;
    bool is_roomy;
    struct weak_set *next;
} weak_set;

#define WEAK_DEAD ((void *)1)

typedef bool (*weak_match)(const void *member, const void *wanted);

/* From an AT_LOAD function, on a static set. */
void weak_set_register(weak_set *set);

INLINE void *weak_set_find(const weak_set *set, uint64_t hash, weak_match matches,
                           const void *wanted) {
    const weak_table *table = LOAD_ACQUIRE(&set->table);
    if (UNLIKELY(table == NULL)) return NULL;
    for (size_t at = hash;; at++) {
        const weak_entry *entry = &table->entries[at & table->mask];
        void *member = LOAD_ACQUIRE(&entry->member);
        if (member == NULL) return NULL;
        if (entry->hash == hash && member != WEAK_DEAD && matches(member, wanted) &&
            weak_revive(member))
            return member;
    }
}

/* Adds `fresh` unless another thread has just added its equal. Gives the member, or NULL. */
void *weak_set_add(napi_env env, weak_set *set, uint64_t hash, weak_match matches,
                   const void *wanted, void *fresh);
