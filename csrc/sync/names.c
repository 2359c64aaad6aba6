#include "sync/names.h"

#include <stdlib.h>

#include "heap/collector.h"

static struct {
    pthread_mutex_t lock; /* taken only while running */
    named_gate **buckets;
    size_t bucket_count, count;
} names = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const string *name_of(const named_gate *g) { return value_cell(slot_load(&g->name)); }

static named_gate **bucket_of(const named_gate *g) {
    return &names.buckets[string_hash(name_of(g)) & (names.bucket_count - 1)];
}

static void add(named_gate *g) {
    g->next_named = *bucket_of(g);
    *bucket_of(g) = g;
}

static bool grow(void) {
    named_gate **old = names.buckets;
    size_t old_count = names.bucket_count, count = LARGER(2 * old_count, 16);
    named_gate **larger = (named_gate **)calloc(count, sizeof(named_gate *));
    if (larger == NULL) return false;
    names.buckets = larger;
    names.bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (named_gate *g; (g = old[i]) != NULL; add(g)) old[i] = g->next_named;
    free((void *)old);
    return true;
}

static named_gate *find_or_add(named_gate *fresh) {
    if (names.count == names.bucket_count && !grow()) return NULL;
    const string *name = name_of(fresh);
    for (named_gate *g = *bucket_of(fresh); g != NULL; g = g->next_named)
        if (cell_kind(g) == cell_kind(fresh) &&
            string_has_bytes(name_of(g), name->bytes, string_length(name)))
            return g;
    add(fresh);
    names.count++;
    return fresh;
}

named_gate *names_find_or_add(napi_env env, named_gate *fresh) {
    pthread_mutex_lock(&names.lock);
    named_gate *found = find_or_add(fresh);
    pthread_mutex_unlock(&names.lock);
    if (found == NULL) env_out_of_memory(env);
    return found;
}

static void trace_held(tracer *t) {
    for (size_t i = 0; i < names.bucket_count; i++)
        for (const named_gate *g = names.buckets[i]; g != NULL; g = g->next_named) {
            const lock *its_lock = condition_lock(g);
            if (g->holds != 0 || (its_lock != NULL && its_lock->holds != 0)) trace_cell(t, g);
        }
}

static size_t forget_dead(void) {
    for (size_t i = 0; i < names.bucket_count; i++)
        for (named_gate **link = &names.buckets[i], *g; (g = *link) != NULL;) {
            if (cell_is_marked(g)) {
                link = &g->next_named;
            } else {
                *link = g->next_named;
                names.count--;
            }
        }
    return 0;
}

AT_LOAD void register_names(void) {
    static heap_client client = {.trace_roots = trace_held, .sweep_weak = forget_dead};
    heap_add_client(&client);
}
