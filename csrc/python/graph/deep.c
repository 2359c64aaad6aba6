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

static PyMethodDef functions[] = {
    {"freeze", freeze, METH_O, "Freezes all that a sendable value leads to."},
    {"is_frozen", is_frozen, METH_O, "Whether an object is frozen."},
    {"copy", copy, METH_VARARGS, "A shallow copy; or, given a map of earlier copies, a deep one."},
    {0},
};

NP_PART(deep_part, .functions = functions);
