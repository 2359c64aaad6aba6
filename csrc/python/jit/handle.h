/**
 * The compiler's records in C: links, targets, programs and units. Each is a Python object, so the
 * front end decides how long it lives. Runs use them with no reference, and with no GIL; the front
 * end therefore drops none while a run is active.
 */
#ifndef NAPI_PY_JIT_HANDLE_H
#define NAPI_PY_JIT_HANDLE_H

#include "python/jit/runs.h"

typedef struct np_handle np_handle;

/** Its address tells one kind of handle from another. */
typedef struct {
    const char *name;
    void (*release)(np_handle *handle);
} np_handle_kind;

struct np_handle {
    PyVarObject ob_base;
    const np_handle_kind *kind;
    /** A list of all that the record points to. */
    PyObject *kept;
};

/** Zeroed, and keeping `kept`. `size` is that of a struct that starts with the handle. */
void *np_handle_new(const np_handle_kind *kind, size_t size, PyObject *kept);
/** NULL, with no exception, for any other object. */
void *np_handle_if(PyObject *object, const np_handle_kind *kind);
/** The same with a TypeError. */
void *np_handle_as(PyObject *object, const np_handle_kind *kind);

/** Starts a run in which the front end can work with values. The caller has the GIL. */
np_run *np_jit_begin_here(void);

#endif
