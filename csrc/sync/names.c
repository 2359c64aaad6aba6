#include "sync/names.h"

#include <stdlib.h>

#include "heap/collector.h"

enum { BUCKETS_PER_STEP = 32 };

static struct {
    pthread_mutex_t lock; /* taken only while running */
    named_gate **buckets;
    size_t bucket_count, count;
    chore walk; /* upward, since growing moves a gate only to a later bucket */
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
            string_has_bytes(name_of(g), name->bytes, string_length(name)) && weak_revive(g))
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

static bool is_held(lock *l) {
    if (l == NULL) return false;
    INSIDE_GATE(l);
    return l->holds != 0;
}

static void trace_held(named_gate **bucket, tracer *t) {
    for (named_gate *g = *bucket; g != NULL; g = g->next_named)
        if (is_held(lock_behind(g))) trace_cell(t, g);
}

static void forget_dead(named_gate **link) {
    for (named_gate *g; (g = *link) != NULL;) {
        if (cell_is_marked(g)) {
            link = &g->next_named;
        } else {
            *link = g->next_named;
            names.count--;
        }
    }
}

static bool walk_some(chore *walk, tracer *t) {
    pthread_mutex_lock(&names.lock);
    size_t end = SMALLER(walk->position + BUCKETS_PER_STEP, names.bucket_count);
    for (; walk->position < end; walk->position++) {
        named_gate **bucket = &names.buckets[walk->position];
        heap_is_marking() ? trace_held(bucket, t) : forget_dead(bucket);
    }
    bool has_more = end < names.bucket_count;
    pthread_mutex_unlock(&names.lock);
    return has_more;
}

/* A check of the marks would fault a condition whose lock was taken after it had died. */
static void trace_names(tracer *t) {
    if (names.count > 0 && t->colour != MARK_CHECKED) chore_add(&names.walk, walk_some, 0, t);
}

static void clear_names(void) {
    if (names.count > 0) chore_add(&names.walk, walk_some, 0, NULL);
}

AT_LOAD void register_names(void) {
    static heap_client client = {.trace_roots = trace_names, .begin_clearing = clear_names};
    heap_add_client(&client);
}
