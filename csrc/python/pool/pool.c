/** What `TaskPool` needs of CPython and cannot reach from Python. */
#include "python/runtime/internal.h"

static PyObject *interpreter_id(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLongLong(PyInterpreterState_GetID(PyInterpreterState_Get()));
}

static PyMethodDef functions[] = {
    {"interpreter_id", interpreter_id, METH_NOARGS, "0 in the main interpreter."},
    {0},
};

NP_PART(pool_part, .functions = functions);
