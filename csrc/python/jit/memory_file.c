/** A file with no name. `os.memfd_create` is missing from conda's builds of Python. */
#include "python/runtime/module.h"

#include <sys/mman.h>

static PyObject *memory_file(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    int file = memfd_create("napi-py", MFD_CLOEXEC);
    return file < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(file);
}

static PyMethodDef functions[] = {
    {"jit_memory_file", memory_file, METH_NOARGS, "The descriptor of a new file in memory."},
    {0},
};

NP_PART(memory_file_part, .functions = functions);
