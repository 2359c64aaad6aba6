/*
 * Deep freezing. A small value is frozen in one pause. A larger one is walked while other threads
 * run: once to find what would make it fail, and again once it is flagged, for what they have put
 * into it meanwhile.
 */
#include "containers/array/array.h"
#include "containers/buffer/buffer.h"
#include "graph/deep.h"
#include "heap/os.h"

enum {
    MOST_IN_A_PAUSE = 1024, /* objects and the values in them */
    POLL_INTERVAL = 256,
    PATIENCE_NS = 1000000000,
};

typedef enum { FINE, TOO_LARGE, NO_MEMORY, MET_WRITER, MET_OUTSIDE_WRITER } outcome;

typedef struct {
    napi_env env;
    graph *g; /* its nodes are what is to be frozen */
    bool is_in_pause;
    size_t seen;
} walk;

static object *node_object(const walk *w, size_t node) {
    return value_cell(w->g->nodes[node].source);
}

static bool needs_freezing(value v) {
    return value_is_object(v) && kind_is_data(value_kind(v)) && !is_constant(v) &&
           !cell_has(value_cell(v), OBJECT_DEEPLY_FROZEN);
}

static void stop_world(const walk *w) {
    mutator_leave(env_mutator(w->env));
    world_lock();
    world_stop();
}

static void resume_world(const walk *w) {
    world_resume();
    world_unlock();
    mutator_resume(env_mutator(w->env));
}

static void count_step(walk *w) {
    if (++w->seen % POLL_INTERVAL == 0 && !w->is_in_pause) env_poll(w->env);
}

static outcome find_writer(const walk *w, const object *o) {
    if (cell_kind(o) == ark_kind_array_buffer && buffer_has_outside_writer((const array_buffer *)o))
        return MET_OUTSIDE_WRITER;
    bool is_written = is_being_written(o);
    if (is_written && !w->is_in_pause) { /* only a write that spans a safepoint is in the way */
        stop_world(w);
        is_written = is_being_written(o);
        resume_world(w);
    }
    return is_written ? MET_WRITER : FINE;
}

static size_t count_values(const object *o) {
    size_t fields = object_shape(o)->count;
    if (kind_is_keyed(cell_kind(o))) return fields + 2 * table_used(map_table((const map *)o));
    if (cell_kind(o) == ark_kind_array) return fields + array_length((const array *)o);
    return fields + (cell_kind(o) == ark_kind_tuple ? ((const tuple *)o)->length : 0);
}

/* Adds nodes for what the node's object holds. */
static outcome enter(walk *w, size_t node) {
    const object *o = node_object(w, node);
    if (w->is_in_pause && w->seen + count_values(o) > MOST_IN_A_PAUSE) return TOO_LARGE;
    outcome found = find_writer(w, o);
    if (found != FINE) return found;
    if (!graph_list_held(w->g, o)) return NO_MEMORY;
    for (size_t i = 0; i < w->g->item_count; i++, count_step(w))
        if (needs_freezing(w->g->items[i]) && !graph_add_node(w->g, w->g->items[i]))
            return NO_MEMORY;
    count_step(w);
    return FINE;
}

/* Goes on from `*entered`. */
static outcome enter_all(walk *w, size_t *entered) {
    for (; *entered < w->g->node_count; ++*entered) {
        outcome found = enter(w, *entered);
        if (found != FINE) return found;
    }
    return FINE;
}

/* The holders come last, so that one which reads as frozen has frozen contents. */
static void flag_all(walk *w, uint64_t flags) {
    for (size_t node = w->g->node_count; node-- > 0; count_step(w))
        cell_set_flags(node_object(w, node), flags);
}

/* It is too late to fail with nothing changed, so a write that has just begun may finish. */
static outcome enter_patiently(walk *w, size_t node) {
    outcome found = enter(w, node);
    for (uint64_t deadline = 0; found == MET_WRITER || found == MET_OUTSIDE_WRITER;
         found = enter(w, node)) {
        if (deadline == 0) deadline = os_now_ns() + PATIENCE_NS;
        if (os_now_ns() >= deadline) break;
        mutator_leave(env_mutator(w->env));
        os_nap();
        mutator_resume(env_mutator(w->env));
    }
    return found;
}

/* A node is settled once it has been entered after its flags have reached every thread. */
static outcome freeze_in_steps(walk *w) {
    size_t entered = 0;
    outcome found = enter_all(w, &entered);
    if (found != FINE) return found;
    flag_all(w, CELL_FROZEN | OBJECT_CONTENTS_FROZEN);
    for (size_t settled = 0, flagged; found == FINE && settled < w->g->node_count;
         settled = flagged) {
        flagged = w->g->node_count;
        mutator_await_others(env_mutator(w->env));
        for (size_t node = settled; found == FINE && node < w->g->node_count; node++) {
            if (node >= flagged)
                cell_set_flags(node_object(w, node), CELL_FROZEN | OBJECT_CONTENTS_FROZEN);
            found = enter_patiently(w, node);
        }
    }
    if (found == FINE) flag_all(w, OBJECT_DEEPLY_FROZEN);
    return found;
}

static outcome freeze_in_a_pause(walk *w) {
    size_t entered = 0;
    stop_world(w);
    w->is_in_pause = true;
    outcome found = enter_all(w, &entered);
    if (found == FINE) flag_all(w, CELL_FROZEN | OBJECT_CONTENTS_FROZEN | OBJECT_DEEPLY_FROZEN);
    w->is_in_pause = false;
    resume_world(w);
    return found;
}

bool deep_freeze(napi_env env, value v) {
    if (!value_is_sendable(v))
        return throw_type_error(env, ark_cause_not_sendable,
                                "Only a sendable value can be frozen deeply");
    if (!needs_freezing(v)) return true;
    walk w = {.env = env, .g = graph_new(env)};
    if (w.g == NULL) return false;
    outcome found = graph_add_node(w.g, v) ? freeze_in_a_pause(&w) : NO_MEMORY;
    if (found == TOO_LARGE) found = freeze_in_steps(&w);
    graph_free(w.g);
    if (found == MET_WRITER) return access_conflict(env);
    if (found == MET_OUTSIDE_WRITER)
        return throw_business_error(env, BUSINESS_CONCURRENT_MODIFICATION,
                                    ark_cause_concurrent_modification,
                                    "Cannot freeze a buffer while a writable view of it is out; "
                                    "release the memoryview, NumPy array or borrowed range first");
    return found == FINE || env_out_of_memory(env);
}
