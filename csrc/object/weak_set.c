#include "object/weak_set.h"

#include <stdlib.h>

#include "heap/collector.h"
#include "heap/os.h"

enum { SMALLEST_TABLE = 256 };

static weak_set *sets;

static void insert(weak_table *table, uint64_t hash, void *member) {
    size_t at = hash;
    while (LOAD_RELAXED(&table->entries[at & table->mask].member) != NULL) at++;
    table->entries[at & table->mask].hash = hash;
    STORE_RELEASE(&table->entries[at & table->mask].member, member);
}

static bool has_died(const void *member) {
    return heap_phase() == PHASE_CLEARING && !cell_is_marked(member);
}

/* Into a table that is a quarter full at most. */
static bool rebuild(weak_set *set) {
    size_t capacity = SMALLEST_TABLE;
    while (capacity < 4 * set->count) capacity *= 2;
    weak_table *old = set->table, *fresh = calloc(1, sizeof *fresh + capacity * sizeof(weak_entry));
    if (fresh == NULL) return false;
    fresh->outgrown = old;
    fresh->mask = capacity - 1;
    set->count = 0;
    for (size_t i = 0; old != NULL && i <= old->mask; i++) {
        void *member = LOAD_RELAXED(&old->entries[i].member);
        if (member == NULL || member == WEAK_DEAD || has_died(member)) continue;
        insert(fresh, old->entries[i].hash, member);
        set->count++;
    }
    set->taken = set->count;
    STORE_RELEASE(&set->table, fresh);
    return true;
}

void *weak_set_add(napi_env env, weak_set *set, uint64_t hash, weak_match matches,
                   const void *wanted, void *fresh) {
    os_lock_briefly(&set->lock);
    void *member = weak_set_find(set, hash, matches, wanted);
    size_t capacity = set->table != NULL ? set->table->mask + 1 : 0;
    if (member == NULL && (set->taken < capacity / 2 || rebuild(set))) {
        insert(set->table, hash, member = fresh);
        set->count++;
        set->taken++;
    }
    pthread_mutex_unlock(&set->lock);
    if (member == NULL) env_out_of_memory(env);
    return member;
}

static void drop_some_dead(weak_set *set, weak_table *table) {
    for (size_t end, i = chore_take_entries(&set->clearing, &end); i < end; i++) {
        void *member = LOAD_RELAXED(&table->entries[i].member);
        if (member == NULL || member == WEAK_DEAD || cell_is_marked(member)) continue;
        STORE_RELAXED(&table->entries[i].member, WEAK_DEAD);
        set->count--;
    }
}

static bool clear_some(chore *clearing, tracer *unused) {
    (void)unused;
    weak_set *set = CHORE_OWNER(weak_set, clearing, clearing);
    for (weak_table *old; (old = set->unused) != NULL; free(old)) set->unused = old->outgrown;
    if (pthread_mutex_trylock(&set->lock) != 0) return true; /* a rebuild may take long */
    if (set->table != set->being_cleared) {
        clearing->position = 0; /* the rebuild has left the dead behind */
    } else {
        drop_some_dead(set, set->table);
        if (clearing->position == 0 && set->is_roomy) (void)rebuild(set);
    }
    pthread_mutex_unlock(&set->lock);
    return clearing->position > 0;
}

static void clear_sets(void) {
    for (weak_set *set = sets; set != NULL; set = set->next) {
        weak_table *table = set->table;
        if (table == NULL) continue;
        size_t capacity = table->mask + 1;
        /* Judged before the dead go, so that a table that refills every cycle keeps its size. */
        set->is_roomy = capacity > SMALLEST_TABLE && set->count < capacity / 16;
        set->being_cleared = table;
        set->unused = table->outgrown;
        table->outgrown = NULL;
        chore_add(&set->clearing, clear_some, capacity, NULL);
    }
}

void weak_set_register(weak_set *set) {
    static heap_client client = {.begin_clearing = clear_sets};
    if (sets == NULL) heap_add_client(&client);
    pthread_mutex_init(&set->lock, NULL);
    set->next = sets;
    sets = set;
}
