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

typedef struct {
    PyObject **objects;
    size_t count, capacity;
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
    atomic_bool is_active;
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

#endif
