/** What Python passes to native code, in any env that the calling thread may use. */
#ifndef NAPI_PY_PASS_H
#define NAPI_PY_PASS_H

#include "sync.h"

#include "ark/module.h"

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

/** A Buffer or typed array: over the object's own memory if that is writable, or else a copy. */
napi_value np_pass_buffer(np_context *cx, napi_env env, PyObject *object);

static inline bool np_has_loans(PyObject *const *args, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (PyByteArray_CheckExact(args[i])) return true;
    return false;
}

/**
 * After a call: lets its bytearrays be resized again, unless it may have kept them. `lent` is from
 * just before the call. It sets no exception.
 */
void np_end_loans(napi_env env, PyObject *const *args, const napi_value *values, size_t count,
                  ark_moment lent, napi_value returned);

/** Lets an env's callbacks and finalizers, which hold no GIL, get back to Python. */
typedef struct {
    napi_py_interpreter *interpreter;
    /** NULL unless the env is Python's own. It outlives that env. */
    np_context *owner;
} np_way_back;

int np_way_back_open(np_context *cx, napi_env env, np_way_back *result);
/** Calls `release` with the GIL, unless the interpreter has ended. Then the way is closed. */
void np_way_back_close(const np_way_back *way, void (*release)(void *data), void *data);

#endif
