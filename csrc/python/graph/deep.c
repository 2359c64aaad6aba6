/** Bindings of deep freezing and copying. */
#include "python/graph/deep.h"

NP_SCOPED(freeze) {
    napi_value value = np_to_value(cx, argument, np_to_store);
    if (value == NULL) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    napi_status status = ark_freeze_deep(cx->env, value);
    PyEval_RestoreThread(thread);
    return np_check(cx->env, status) < 0 ? NULL : Py_NewRef(Py_None);
}

NP_SCOPED(is_frozen) {
    napi_value value = np_to_value(cx, argument, np_to_store);
    bool frozen;
    if (value == NULL || NP_FAILS(cx->env, ark_is_frozen, value, &frozen)) return NULL;
    return PyBool_FromLong(frozen);
}

NP_SCOPED(copy) {
    PyObject *proxy, *copies = NULL;
    if (!PyArg_ParseTuple(argument, "O|O:copy", &proxy, &copies)) return NULL;
    napi_value value = np_to_value(cx, proxy, np_to_store), known = NULL, result;
    if (value == NULL || (copies != NULL && !(known = np_to_value(cx, copies, np_to_store))) ||
        NP_FAILS(cx->env, ark_copy, value, known != NULL, known, &result))
        return NULL;
    return np_from_value(cx, result);
}

NP_SCOPED(copy_state) {
    napi_value value = np_to_value(cx, argument, np_to_store), result;
    if (value == NULL || NP_FAILS(cx->env, ark_copy_state, value, &result)) return NULL;
    return np_from_value(cx, result);
}

NP_SCOPED(set_copy_mark) {
    PyObject *proxy, *mark;
    if (!PyArg_UnpackTuple(argument, "set_copy_mark", 2, 2, &proxy, &mark)) return NULL;
    napi_value value = np_to_value(cx, proxy, np_to_store);
    napi_value boxed = value == NULL ? NULL : np_to_value(cx, mark, np_to_store);
    if (boxed == NULL || NP_FAILS(cx->env, ark_set_copy_mark, value, boxed)) return NULL;
    Py_RETURN_NONE;
}

NP_SCOPED(copy_mark) {
    napi_value value = np_to_value(cx, argument, np_to_store), mark;
    if (value == NULL || NP_FAILS(cx->env, ark_get_copy_mark, value, &mark)) return NULL;
    return np_from_value(cx, mark);
}

static PyMethodDef functions[] = {
    {"freeze", freeze, METH_O, "Freezes all that a sendable value leads to."},
    {"is_frozen", is_frozen, METH_O, "Whether an object is frozen."},
    {"copy", copy, METH_VARARGS, "A shallow copy; or, given a map of earlier copies, a deep one."},
    {"copy_state", copy_state, METH_O, "A deep copy of what a snapshot can hold."},
    {"set_copy_mark", set_copy_mark, METH_VARARGS, "Marks a shared object with a value."},
    {"copy_mark", copy_mark, METH_O, "What a shared object is marked with, if anything."},
    {0},
};

NP_PART(deep_part, .functions = functions);
