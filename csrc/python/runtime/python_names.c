/** Imports and calls what python_names.h lists. */
#include "python/runtime/module.h"

#define NP_NAME_ROW(constant, module, attribute) [constant] = {module, attribute},

static const struct {
    const char *module, *attribute;
} names[] = {NP_PYTHON_NAMES(NP_NAME_ROW)};

PyObject *np_import(np_name name) {
    PyObject *module_name = PyUnicode_FromString(names[name].module);
    if (module_name == NULL) return NULL;
    PyObject *module = PyImport_GetModule(module_name);
    if (module == NULL && !PyErr_Occurred()) module = PyImport_Import(module_name);
    Py_DECREF(module_name);
    if (module == NULL) return NULL;
    PyObject *result = PyObject_GetAttrString(module, names[name].attribute);
    Py_DECREF(module);
    return result;
}

PyObject *np_call_python(np_name name, const char *format, ...) {
    va_list list;
    va_start(list, format);
    PyObject *args = Py_VaBuildValue(format, list);
    va_end(list);
    PyObject *function = args == NULL ? NULL : np_import(name);
    PyObject *result = function == NULL ? NULL : PyObject_CallObject(function, args);
    Py_XDECREF(function);
    Py_XDECREF(args);
    return result;
}

static PyObject *import_python_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    PyObject *found = PyList_New(0);
    for (np_name name = py_no_name + 1; found != NULL && name < py_name_count; name++) {
        PyObject *item = np_import(name);
        if (item == NULL || PyList_Append(found, item) < 0) Py_CLEAR(found);
        Py_XDECREF(item);
    }
    return found;
}

static PyMethodDef functions[] = {
    {"import_python_names", import_python_names, METH_NOARGS,
     "Every function and class that the extension looks up by name."},
    {0},
};

NP_PART(python_names_part, .functions = functions);
