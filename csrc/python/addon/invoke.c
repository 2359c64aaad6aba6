/** One call from Python into a native function. */
#include "python/addon/pass.h"

enum { STACK_OPERANDS = 10 };

static int box_other(np_context *cx, np_scope *scope, PyObject *object, ark_operand *result) {
    if (PyUnicode_CheckExact(object) || PyBool_Check(object) || np_is_proxy(cx->state, object))
        return (result->reference = np_own_reference(cx, object)) != NULL
                   ? 0
                   : np_box_slow(cx, scope, object, np_to_pass, &result->datum);
    napi_value *handle = &result->datum.as.handle;
    result->datum.type = ark_datum_handle;
    int found = np_scope_open(cx, scope) < 0 ? -1 : np_pass_buffer(cx, cx->env, object, handle);
    result->is_lent = found > 0;
    return found > 0 || (found == 0 && (*handle = np_pass(cx, cx->env, object))) ? 0 : -1;
}

NP_INLINE int box(np_context *cx, np_scope *scope, PyObject *object, ark_operand *result) {
    *result = (ark_operand){0};
    return np_box_simple(object, &result->datum) ? 0 : box_other(cx, scope, object, result);
}

/** The same for the callee or the receiver, which is most often a local object. */
NP_INLINE int box_target(np_context *cx, np_scope *scope, PyObject *object, ark_operand *result) {
    *result = (ark_operand){.reference = object != NULL ? np_own_reference(cx, object) : NULL};
    return object == NULL || result->reference != NULL ? 0 : box(cx, scope, object, result);
}

/** Adds the function's name to the current exception, if that is about an argument. */
static COLD PyObject *name_thrower(PyObject *function, PyObject *receiver) {
    PyObject *error = np_take_exception();
    np_raise_reworded(error, np_call_python(py_name_thrower, "(OOO)", error, function,
                                            receiver != NULL ? receiver : Py_None));
    return NULL;
}

NP_INLINE PyObject *call_boxed(np_context *cx, np_callee callee, ark_operand *operands,
                               size_t count) {
    napi_env env = cx->env;
    ark_datum returned;
    PyThreadState *thread = callee.keeps_gil ? NULL : PyEval_SaveThread();
    napi_status status = ark_invoke(env, callee.how, count, operands, &returned);
    if (thread != NULL) PyEval_RestoreThread(thread);
    return np_check(env, status) < 0 ? name_thrower(callee.function, callee.receiver)
                                     : np_unbox(cx, &returned);
}

static void settle_loans(napi_env env, const ark_operand *operands, size_t count) {
    for (const ark_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->taken_back != NULL) {
            np_end_loan(env, NULL, operand->taken_back);
        } else if (operand->is_lent) {
            ark_prolong_loan(env, operand->datum.as.handle);
        }
    }
}

/** Rewords the current exception. */
static COLD void name_argument(PyObject *function, PyObject *receiver, size_t position) {
    PyObject *error = np_take_exception();
    np_raise_reworded(error,
                      np_call_python(py_name_argument, "(OOOn)", error, function,
                                     receiver != NULL ? receiver : Py_None, (Py_ssize_t)position));
}

PyObject *np_invoke(np_callee callee, PyObject *const *args, size_t count) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    ark_operand few[STACK_OPERANDS];
    ark_operand *operands = 2 + count <= STACK_OPERANDS ? few : PyMem_New(ark_operand, 2 + count);
    if (operands == NULL) return PyErr_NoMemory();
    np_scope scope = {0};
    size_t boxed = 0;
    if (box_target(cx, &scope, callee.function, &operands[0]) == 0 &&
        box_target(cx, &scope, callee.receiver, &operands[1]) == 0)
        for (boxed = 2; boxed < 2 + count; boxed++)
            if (box(cx, &scope, args[boxed - 2], &operands[boxed]) < 0) {
                name_argument(callee.function, callee.receiver, boxed - 1);
                break;
            }
    PyObject *result = boxed == 2 + count ? call_boxed(cx, callee, operands, boxed) : NULL;
    if (scope.handle != NULL) settle_loans(cx->env, operands, boxed);
    np_scope_close(cx, &scope);
    if (operands != few) PyMem_Free(operands);
    return result;
}
