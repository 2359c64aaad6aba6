/** Process-wide values. It is in C so that no Ctrl-C can fall between a claim and its end. */
#include "python/runtime/internal.h"

#include "ark/shared_module.h"

enum { SIGNAL_CHECK_MS = 50 };

/** Waits until there is a value, or else this thread has the claim and `*value` is NULL. */
static int claim(napi_env env, ark_text name, napi_value *value) {
    for (bool claimed = false;;) {
        PyThreadState *thread = PyEval_SaveThread();
        napi_status status =
            ark_shared_module_claim(env, name.bytes, name.length, SIGNAL_CHECK_MS, &claimed, value);
        PyEval_RestoreThread(thread);
        if (np_check(env, status) < 0) return -1;
        if (claimed || *value != NULL) return 0;
        if (PyErr_CheckSignals() < 0) return -1;
    }
}

static napi_value make_value(np_context *cx, ark_text name, PyObject *init) {
    PyObject *made = init != Py_None ? PyObject_CallNoArgs(init)
                                     : PyErr_Format(PyExc_LookupError,
                                                    "no shared module is called '%s'", name.bytes);
    napi_value value = made == NULL ? NULL : np_to_value(cx, made, np_to_store);
    Py_XDECREF(made);
    return NP_FAILS(cx->env, ark_shared_module_settle, name.bytes, name.length, value) ? NULL
                                                                                       : value;
}

static napi_value find_or_make(np_context *cx, PyObject *args) {
    PyObject *text, *init;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "UO:shared_module", &text, &init)) return NULL;
    ark_text name = {.bytes = PyUnicode_AsUTF8AndSize(text, &length)};
    if (name.bytes == NULL) return NULL;
    name.length = (size_t)length;
    napi_value value = NULL;
    if (claim(cx->env, name, &value) < 0) return NULL;
    return value != NULL ? value : make_value(cx, name, init);
}

NP_SCOPED(shared_module) {
    napi_value value = find_or_make(cx, argument);
    return value == NULL ? NULL : np_from_value(cx, value);
}

NP_SCOPED(shared_module_class) {
    napi_value value = find_or_make(cx, argument);
    return value == NULL ? NULL : np_wrap_class(cx, value);
}

static PyMethodDef functions[] = {
    {"shared_module", shared_module, METH_VARARGS, "The value of a name, made once by `init`."},
    {"shared_module_class", shared_module_class, METH_VARARGS,
     "Likewise for a class, which comes as a `Function`."},
    {0},
};

NP_PART(shared_module_part, .functions = functions);
