/** Statuses to exceptions and back, and the handle scopes that a failure must not leak. */
#ifndef NAPI_PY_ERRORS_H
#define NAPI_PY_ERRORS_H

#include "python/runtime/context.h"

/**
 * Raises what the env's last call failed with, and clears its pending exception. A Python
 * exception that is already set wins. Always gives NULL.
 */
PyObject *np_raise(napi_env env, napi_status status);

/**
 * Makes the Python exception that is set the env's pending error, unless it has one. If that error
 * comes back to `np_raise` on this thread, the very exception is raised again. Needs a scope.
 */
void np_throw(napi_env env);

/** Steals and raises `exception` again, after a call that reworded it and gave `outcome`. */
void np_raise_reworded(PyObject *exception, PyObject *outcome);

static inline int np_check(napi_env env, napi_status status) {
    if (NP_LIKELY(status == napi_ok)) return 0;
    np_raise(env, status);
    return -1;
}

/** `if (NP_FAILS(cx->env, napi_typeof, value, &type)) return NULL;` */
#define NP_FAILS(env, function, ...) (np_check(env, function(env, __VA_ARGS__)) < 0)

/** As `Py_EnterRecursiveCall`, which before 3.14 counts calls and cannot see the stack's size. */
static inline int np_enter_recursion(const char *where) {
    np_context *cx = np_here();
    if (cx == NULL || np_check(cx->env, ark_check_stack(cx->env)) < 0) return -1;
    return Py_EnterRecursiveCall(where);
}

/** A handle scope that opens only if something needs it. It starts as `{0}`. */
typedef struct {
    napi_handle_scope handle;
} np_scope;

static inline int np_scope_open(np_context *cx, np_scope *scope) {
    if (scope->handle != NULL) return 0;
    if (!NP_LIKELY(np_stack_is_noted(cx, PyThreadState_Get())) && np_note_stack(cx) < 0) return -1;
    return np_check(cx->env, napi_open_handle_scope(cx->env, &scope->handle));
}

/** A handle for a datum, in `scope`. */
static inline napi_value np_handle_of(np_context *cx, np_scope *scope, const ark_datum *datum) {
    napi_value value;
    bool failed =
        np_scope_open(cx, scope) < 0 || NP_FAILS(cx->env, ark_datum_to_value, datum, &value);
    return failed ? NULL : value;
}

void np_scope_close_slow(np_context *cx, np_scope *scope);
/** Forgets why the last call failed, so raise first. */
static inline void np_scope_close(np_context *cx, np_scope *scope) {
    if (scope->handle != NULL) np_scope_close_slow(cx, scope);
}

/** Runs `body` in the thread's context and a scope of its own. */
typedef PyObject *(*np_scoped_body)(np_context *cx, PyObject *self, PyObject *argument);
PyObject *np_scoped(np_scoped_body body, PyObject *self, PyObject *argument);

/** Defines a `PyCFunction` whose body has `cx`, `self` and `argument`, and an open scope. */
#define NP_SCOPED(name)                                                                            \
    static PyObject *name##_body(np_context *cx, PyObject *self, PyObject *argument);              \
    static PyObject *name(PyObject *self, PyObject *argument) {                                    \
        return np_scoped(name##_body, self, argument);                                             \
    }                                                                                              \
    static PyObject *name##_body(np_context *cx, __attribute__((unused)) PyObject *self,           \
                                 __attribute__((unused)) PyObject *argument)

#endif
