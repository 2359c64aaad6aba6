/** What `TaskPool` needs of CPython, and its test for values that need no pickling. */
#include "internal.h"

/** A longer tuple goes through pickle, which also copies a repeated part only once. */
enum { PLAIN_ITEMS = 64 };

static bool is_plain(np_state *state, PyObject *value, Py_ssize_t *budget) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyLong_Type || type == &PyFloat_Type || type == &PyUnicode_Type ||
        type == &PyBool_Type || type == &PyBytes_Type || value == Py_None)
        return true;
    if (type != &PyTuple_Type) return np_is_proxy(state, value) && ((np_proxy *)value)->root;
    *budget -= PyTuple_GET_SIZE(value);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(value); i++)
        if (*budget < 0 || !is_plain(state, PyTuple_GET_ITEM(value, i), budget)) return false;
    return true;
}

static PyObject *plain(PyObject *module, PyObject *value) {
    return PyBool_FromLong(is_plain(PyModule_GetState(module), value, &(Py_ssize_t){PLAIN_ITEMS}));
}

static PyObject *interpreter_id(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLongLong(PyInterpreterState_GetID(PyInterpreterState_Get()));
}

static PyObject *interrupt_thread(PyObject *Py_UNUSED(module), PyObject *ident) {
    unsigned long thread = PyLong_AsUnsignedLong(ident);
    if (PyErr_Occurred()) return NULL;
    PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"is_plain", plain, METH_O, "Whether the heap gives the value back as it is, and quickly."},
    {"interpreter_id", interpreter_id, METH_NOARGS, "0 in the main interpreter."},
    {"interrupt_thread", interrupt_thread, METH_O,
     "Raises KeyboardInterrupt in a thread of this interpreter, when that next runs Python code."},
    {0},
};

NP_PART(pool_part, .functions = functions);
