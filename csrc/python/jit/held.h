/**
 * A run as the extension sees it, and the Python objects that its foreign words stand for.
 *
 * - The run has a reference to each such object, except those that the compiler keeps for good.
 * - It gives up those that neither its roots nor the local containers under them lead to: before
 *   Python next does something for it if a program could tell, and otherwise in batches.
 */
#ifndef NAPI_PY_JIT_HELD_H
#define NAPI_PY_JIT_HELD_H

#include "python/runtime/internal.h"

#include "binding/compiled/local.h"
#include "napi_py.h"
#include "python/jit/word_map.h"

/** A long string or tuple in both its forms, so that a loop converts it only once. */
typedef struct {
    PyObject *object;
    slot *root;
    /** What converting it took, and how much of that is left to keep it here. */
    size_t cost, credit;
} np_jit_pair;

enum { NP_JIT_PAIRS = 8 };

typedef struct {
    /** All the references that the run has, with those in `core.fresh`. */
    size_t count;
    np_word_map settled;
    /** The settled objects whose end a program could notice. */
    size_t noticed_count;
    size_t sweep_words, sweep_at_count;
    uint64_t sweep_at_ns;
    size_t pair_count;
    np_jit_pair pairs[NP_JIT_PAIRS];
} np_held;

typedef struct np_run {
    jit_run core;
    np_state *state;
    np_held held;
    /** The exception on its way to a handler. */
    PyObject *exception;
    /* The rest belongs to runs.c and ticks.c. */
    PyThreadState *thread;
    napi_py_attachment attachment;
    bool has_gil, had_gil, may_release_gil, is_attached, needed_gil;
    /** Whether a native function has just had work that takes a safepoint. */
    bool needed_roots;
    atomic_bool is_active;
    pthread_t owner;
    /** How many more calls Python allowed when the run began. */
    int first_depth;
    uint32_t refuels;
    uint64_t next_yield_ns, keep_gil_until_ns;
    struct np_run *next_idle, *next;
} np_run;

static inline value np_jit_foreign(PyObject *object) { return jit_tagged(JIT_FOREIGN_TAG, object); }

/** Takes a reference. It runs no Python code. VALUE_EMPTY, with an exception, if out of memory. */
value np_jit_hold(np_run *run, PyObject *object);
/** Before each operation that Python does. The caller holds the GIL and is not running. */
void np_jit_release_unused(np_run *run);
/** Likewise, when the run ends. With `held.count` at 0 there is nothing to do. */
void np_jit_release_all(np_run *run);

static inline bool np_jit_has_finalizer(value foreign) {
    return Py_TYPE((PyObject *)jit_untagged(foreign))->tp_finalize != NULL;
}

/** Takes over a reference to an object that the run does not hold yet. False if out of memory. */
bool np_jit_settle(np_run *run, value word, bool is_noticed);

/** The mutator is running. It runs no Python code, and without memory it does nothing. */
void np_jit_remember(np_run *run, PyObject *object, value v, size_t cost);

/** VALUE_EMPTY if it is not remembered. */
static inline value np_jit_remembered_value(np_run *run, const PyObject *object) {
    for (np_jit_pair *pair = run->held.pairs; pair < run->held.pairs + run->held.pair_count; pair++)
        if (pair->object == object) return pair->credit = pair->cost, slot_load(pair->root);
    return VALUE_EMPTY;
}

/** A borrowed reference, or NULL. */
static inline PyObject *np_jit_remembered_object(np_run *run, value v) {
    for (np_jit_pair *pair = run->held.pairs; pair < run->held.pairs + run->held.pair_count; pair++)
        if (slot_load(pair->root) == v) return pair->credit = pair->cost, pair->object;
    return NULL;
}

#endif
