/** Bindings of deep freezing and copying, and of the steps that restore a snapshot. */
#include "deep.h"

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

static PyObject *held(np_context *cx, napi_value value) {
    return value == NULL ? NULL : np_wrap(cx, cx->state->proxy_type, value);
}

NP_SCOPED(hold) { return held(cx, np_to_value(cx, argument, np_to_store)); }

NP_SCOPED(hold_bigint) {
    int overflow;
    int64_t integer = PyLong_AsLongLongAndOverflow(argument, &overflow);
    if (integer == -1 && PyErr_Occurred()) return NULL;
    if (overflow != 0) return held(cx, np_to_value(cx, argument, np_to_store));
    napi_value value;
    return NP_FAILS(cx->env, napi_create_bigint_int64, integer, &value) ? NULL : held(cx, value);
}

NP_SCOPED(new_blank) {
    napi_value its_class = np_to_value(cx, argument, np_to_store), instance;
    if (its_class == NULL || NP_FAILS(cx->env, ark_new_blank_instance, its_class, &instance))
        return NULL;
    return np_from_value(cx, instance);
}

NP_SCOPED(new_plain_object) {
    PyObject *names = PySequence_Tuple(argument);
    if (names == NULL) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(names);
    ark_property *properties = PyMem_Calloc((size_t)count, sizeof *properties);
    bool ok = properties != NULL || PyErr_NoMemory();
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        properties[i].attributes = napi_writable | napi_enumerable;
        ok = (properties[i].key = np_to_value(cx, PyTuple_GET_ITEM(names, i), np_to_store)) != NULL;
    }
    napi_value object = NULL;
    ok = ok && !NP_FAILS(cx->env, ark_new_s_with_properties, (size_t)count, properties, &object);
    PyMem_Free(properties);
    Py_DECREF(names);
    return ok ? np_from_value(cx, object) : NULL;
}

static PyMethodDef functions[] = {
    {"freeze", freeze, METH_O, "Freezes all that a sendable value leads to."},
    {"is_frozen", is_frozen, METH_O, "Whether an object is frozen."},
    {"copy", copy, METH_VARARGS, "A shallow copy; or, given a map of earlier copies, a deep one."},
    {"hold", hold, METH_O, "A bare proxy for any sendable value, to store it without copying."},
    {"hold_bigint", hold_bigint, METH_O, "The same for an int as a BigInt, however small."},
    {"new_blank", new_blank, METH_O, "An instance of a shared class, with its fields unset."},
    {"new_plain_object", new_plain_object, METH_O, "A shared object with these untyped fields."},
    {0},
};

NP_PART(deep_part, .functions = functions);
