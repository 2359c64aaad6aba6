/** What Python passes to native code, in any env that the calling thread may use. */
#ifndef NAPI_PY_PASS_H
#define NAPI_PY_PASS_H

#include "python/sync/sync.h"

#include "ark/module.h"
#include "binding/operands.h"

/** The reference of a proxy of one of this thread's local objects, or NULL. */
static inline napi_ref np_own_reference(np_context *cx, PyObject *object) {
    np_local *local = np_is_proxy(cx->state, object) ? ((np_proxy *)object)->local : NULL;
    return local != NULL && local->owner == cx ? local->ref : NULL;
}

/** As `np_to_value` with `np_to_pass`, but `env` need not be Python's own. */
napi_value np_pass(np_context *cx, napi_env env, PyObject *object);

/** A local function that calls `callable`. The same callable gives the same one while it lives. */
napi_value np_pass_callable(np_context *cx, napi_env env, PyObject *callable);
/** The function behind an attribute of a `Module`, or NULL with no exception. It is borrowed. */
PyObject *np_exported_function(np_state *state, PyObject *object);

/**
 * Gives 1 and a Buffer or typed array, 0 if the object is no array of memory, or -1. It is over the
 * object's own memory if that is writable, as from `ark_create_loan`, or else over a copy.
 */
int np_pass_buffer(np_context *cx, napi_env env, PyObject *object, napi_value *result);
/** The finalizer of a loan: it releases the Python buffer. */
void np_end_loan(napi_env env, void *bytes, void *hint);

typedef struct {
    ark_invocation how;
    /** A NULL receiver is `undefined`. */
    PyObject *function, *receiver;
    /** Unless this is set the GIL is released, since any native function may block. */
    bool keeps_gil;
} np_callee;

PyObject *np_invoke(np_callee callee, PyObject *const *args, size_t count);

typedef PyObject *(*np_taker)(np_context *cx, napi_env env, napi_value value);

/** Calls Python with what `take` makes of each value. */
NP_INLINE PyObject *np_call_with(np_context *cx, napi_env env, PyObject *callable,
                                 const napi_value *values, size_t count, np_taker take) {
    PyObject *few[8], *result = NULL;
    PyObject **args = count <= Py_ARRAY_LENGTH(few) ? few : PyMem_New(PyObject *, count);
    if (args == NULL) return PyErr_NoMemory();
    size_t taken = 0;
    while (taken < count && (args[taken] = take(cx, env, values[taken])) != NULL) taken++;
    if (taken == count) result = PyObject_Vectorcall(callable, args, count, NULL);
    while (taken > 0) Py_DECREF(args[--taken]);
    if (args != few) PyMem_Free((void *)args);
    return result;
}

/** For a host: calls the method `name` of `object` or, if that is NULL, "module:name". */
PyObject *np_call_by_name(np_context *cx, napi_env env, napi_value object, const char *name,
                          size_t argc, const napi_value *argv);

/** The interpreter that a Python object came from, for callbacks and finalizers with no GIL. */
typedef struct {
    napi_py_interpreter *interpreter;
    /** NULL unless the env is Python's own. It outlives that env. */
    np_context *owner;
} np_origin;

int np_origin_hold(np_context *cx, napi_env env, np_origin *result);
/** Calls `release` with the GIL, unless the interpreter has ended, and gives up the origin. */
void np_origin_release(const np_origin *origin, void (*release)(void *data), void *data);

#endif
