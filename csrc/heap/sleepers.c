#include "heap/sleepers.h"

#include "heap/collector.h"
#include "heap/os.h"

enum { PARTS_PER_STEP = 8 };

static struct {
    pthread_mutex_t lock; /* taken only while running */
    sleeper *traced, *untraced;
    chore tracing;
} sleepers = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void list_as_traced(sleeper *s) {
    s->parts_traced = 0;
    s->traced_in = heap_epoch();
    s->next = sleepers.traced;
    s->link = &sleepers.traced;
    if (s->next != NULL) s->next->link = &s->next;
    sleepers.traced = s;
}

static void unlist(const sleeper *s) {
    *s->link = s->next;
    if (s->next != NULL) s->next->link = s->link;
}

static void trace_from(const sleeper *s, size_t part, tracer *t) {
    while (s->trace(s, part, t) > part + 1) part++;
}

/* What it holds now was there in the opening pause, or has been allocated since. */
void sleeper_lie_down(sleeper *s, size_t (*trace)(const sleeper *self, size_t part, tracer *t)) {
    s->trace = trace;
    os_lock_briefly(&sleepers.lock);
    list_as_traced(s);
    pthread_mutex_unlock(&sleepers.lock);
}

static NOINLINE void trace_the_rest(const sleeper *s) {
    marker k;
    tracer t = {0};
    marker_open(&k, &t, heap_clock.colour);
    trace_from(s, s->parts_traced, &t);
    marker_close(&k);
}

void sleeper_wake(sleeper *s) {
    if (!sleeper_is_asleep(s)) return;
    os_lock_briefly(&sleepers.lock);
    unlist(s);
    pthread_mutex_unlock(&sleepers.lock);
    if (heap_is_marking() && s->traced_in != heap_epoch()) trace_the_rest(s);
    s->trace = NULL;
}

static bool trace_some(chore *unused, tracer *t) {
    (void)unused;
    os_lock_briefly(&sleepers.lock);
    for (unsigned i = 0; i < PARTS_PER_STEP && sleepers.untraced != NULL; i++) {
        sleeper *s = sleepers.untraced;
        size_t parts = s->trace(s, s->parts_traced, t);
        if (++s->parts_traced < parts) continue;
        unlist(s);
        list_as_traced(s);
    }
    bool has_more = sleepers.untraced != NULL;
    pthread_mutex_unlock(&sleepers.lock);
    return has_more;
}

static void trace_sleepers(tracer *t) {
    if (t->on_edge != NULL) {
        for (const sleeper *s = sleepers.traced; s != NULL; s = s->next) trace_from(s, 0, t);
    } else if (sleepers.traced != NULL) {
        sleepers.untraced = sleepers.traced;
        sleepers.untraced->link = &sleepers.untraced;
        sleepers.traced = NULL;
        chore_add(&sleepers.tracing, trace_some, 0, t);
    }
}

AT_LOAD void register_sleepers(void) {
    static heap_client client = {.trace_roots = trace_sleepers};
    heap_add_client(&client);
}
