/** What `TaskPool` needs of CPython and cannot reach from Python. */
#include "python/runtime/internal.h"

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
    {"interpreter_id", interpreter_id, METH_NOARGS, "0 in the main interpreter."},
    {"interrupt_thread", interrupt_thread, METH_O,
     "Raises KeyboardInterrupt in a thread of this interpreter, when that next runs Python code."},
    {0},
};

NP_PART(pool_part, .functions = functions);
