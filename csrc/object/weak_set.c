#include "object/weak_set.h"

#include <stdlib.h>

#include "heap/collector.h"

enum { SMALLEST_TABLE = 256 };

static weak_set *sets;

static void insert(weak_table *table, uint64_t hash, void *member) {
    size_t at = hash;
    while (LOAD_RELAXED(&table->entries[at & table->mask].member) != NULL) at++;
    table->entries[at & table->mask].hash = hash;
    STORE_RELEASE(&table->entries[at & table->mask].member, member);
}

static bool resize(weak_set *set, size_t capacity) {
    weak_table *old = set->table, *fresh = calloc(1, sizeof *fresh + capacity * sizeof(weak_entry));
    if (fresh == NULL) return false;
    fresh->outgrown = old;
    fresh->mask = capacity - 1;
    for (size_t i = 0; old != NULL && i <= old->mask; i++) {
        void *member = LOAD_RELAXED(&old->entries[i].member);
        if (member != NULL) insert(fresh, old->entries[i].hash, member);
    }
    STORE_RELEASE(&set->table, fresh);
    return true;
}

void *weak_set_add(napi_env env, weak_set *set, uint64_t hash, weak_match matches,
                   const void *wanted, void *fresh) {
    pthread_mutex_lock(&set->lock);
    void *member = weak_set_find(set, hash, matches, wanted);
    size_t capacity = set->table != NULL ? set->table->mask + 1 : 0;
    if (member == NULL &&
        (set->count < capacity / 2 || resize(set, LARGER(2 * capacity, SMALLEST_TABLE)))) {
        insert(set->table, hash, member = fresh);
        set->count++;
    }
    pthread_mutex_unlock(&set->lock);
    if (member == NULL) env_out_of_memory(env);
    return member;
}

/* Starts at a free entry, so that each run of entries is closed up from its beginning. */
static void drop_the_dead(weak_set *set, weak_table *table) {
    size_t start = 0;
    while (LOAD_RELAXED(&table->entries[start].member) != NULL) start++;
    bool run_has_gap = false;
    for (size_t i = 1; i <= table->mask; i++) {
        weak_entry *entry = &table->entries[(start + i) & table->mask];
        void *member = LOAD_RELAXED(&entry->member);
        if (member == NULL) {
            run_has_gap = false;
        } else if (!cell_is_marked(member)) {
            STORE_RELAXED(&entry->member, NULL);
            set->count--;
            run_has_gap = true;
        } else if (run_has_gap) {
            STORE_RELAXED(&entry->member, NULL);
            insert(table, entry->hash, member);
        }
    }
}

static size_t sweep_sets(void) {
    for (weak_set *set = sets; set != NULL; set = set->next) {
        if (set->table == NULL) continue;
        size_t capacity = set->table->mask + 1;
        /* Judged before the sweep, so that a table that refills every cycle keeps its size. */
        bool roomy = capacity > SMALLEST_TABLE && set->count < capacity / 16;
        drop_the_dead(set, set->table);
        while (roomy && capacity > SMALLEST_TABLE && set->count < capacity / 8) capacity /= 2;
        if (roomy) (void)resize(set, capacity);
        for (weak_table *old; (old = set->table->outgrown) != NULL; free(old))
            set->table->outgrown = old->outgrown;
    }
    return 0;
}

void weak_set_register(weak_set *set) {
    static heap_client client = {.sweep_weak = sweep_sets};
    if (sets == NULL) heap_add_client(&client);
    pthread_mutex_init(&set->lock, NULL);
    set->next = sets;
    sets = set;
}
