/* The least that CPython takes for what an addon's call, and its callback, must do. */
#include <Python.h>

#define FAST_FUNCTION(name) {#name, (PyCFunction)(void (*)(void))(name), METH_FASTCALL, NULL}

static void hand_over_gil(void) { PyEval_RestoreThread(PyEval_SaveThread()); }

static PyObject *nothing(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    (void)self, (void)args, (void)count;
    Py_RETURN_NONE;
}

static PyObject *release(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    hand_over_gil();
    return nothing(self, args, count);
}

/* Takes a callback and the number of calls, and takes the GIL for each. */
static PyObject *call_back(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    for (long i = 0, calls = PyLong_AsLong(args[1]); i < calls; i++) {
        hand_over_gil();
        PyObject *number = PyLong_FromLong(i);
        Py_DECREF(PyObject_CallOneArg(args[0], number));
        Py_DECREF(number);
    }
    return nothing(self, args, count);
}

PyObject *floor_module(void) {
    static PyMethodDef functions[] = {
        FAST_FUNCTION(nothing), FAST_FUNCTION(release), FAST_FUNCTION(call_back), {0}};
    PyObject *module = PyModule_New("floor");
    if (PyModule_AddFunctions(module, functions) < 0) Py_CLEAR(module);
    return module;
}
