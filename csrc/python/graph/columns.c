/** The capsules behind `as_table`: one that owns the columns, and those of Arrow's interface. */
#include "python/runtime/internal.h"

#include "binding/columns.h"

#define COLUMNS_CAPSULE "napi_py._native.columns"
#define SCHEMA_CAPSULE "arrow_schema"
#define STREAM_CAPSULE "arrow_array_stream"

/** Below this, other threads would gain less than waiting to retake the GIL can cost. */
enum { MANY_RECORDS = 4096 };

static void delete_columns(PyObject *capsule) {
    column_release(PyCapsule_GetPointer(capsule, COLUMNS_CAPSULE));
}

static PyObject *raise_at_record(np_context *cx, napi_status status, size_t row) {
    np_raise(cx->env, status);
    if (row == SIZE_MAX || !PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
    PyObject *error = np_take_exception();
    PyErr_Format(PyExc_TypeError, "%S in record %zu", error, row);
    Py_DECREF(error);
    return NULL;
}

/** From the records and their declaration: the columns, and the number of rows. */
NP_SCOPED(gather_columns) {
    PyObject *records, *declared;
    if (!PyArg_Parse(argument, "(OO)", &records, &declared)) return NULL;
    Py_ssize_t count = PyObject_Length(records);
    napi_value rows = count < 0 ? NULL : np_to_value(cx, records, np_to_store);
    napi_value declaration = rows == NULL ? NULL : np_to_value(cx, declared, np_to_store);
    if (declaration == NULL) return NULL;
    size_t row = SIZE_MAX;
    column *root;
    PyThreadState *released = count >= MANY_RECORDS ? PyEval_SaveThread() : NULL;
    napi_status status = ark_gather_columns(cx->env, rows, declaration, &row, &root);
    if (released != NULL) PyEval_RestoreThread(released);
    if (status != napi_ok) return raise_at_record(cx, status, row);
    PyObject *capsule = PyCapsule_New(root, COLUMNS_CAPSULE, delete_columns);
    if (capsule == NULL) return column_release(root), NULL;
    return Py_BuildValue("(Nn)", capsule, (Py_ssize_t)column_length(root));
}

static PyObject *column_names(PyObject *Py_UNUSED(module), PyObject *columns) {
    const column *root = PyCapsule_GetPointer(columns, COLUMNS_CAPSULE);
    PyObject *names = root == NULL ? NULL : PyList_New(0);
    for (size_t i = 0; names != NULL && column_child_name(root, i) != NULL; i++) {
        PyObject *name = PyUnicode_FromString(column_child_name(root, i));
        if (name == NULL || PyList_Append(names, name) < 0) Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

/* A consumer that has taken the contents of one of these has cleared its `release`. */

static void delete_schema(PyObject *capsule) {
    arrow_schema *schema = PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
    if (schema->release != NULL) schema->release(schema);
    PyMem_RawFree(schema);
}

static void delete_stream(PyObject *capsule) {
    arrow_stream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (stream->release != NULL) stream->release(stream);
    PyMem_RawFree(stream);
}

static PyObject *export_capsule(PyObject *columns, bool as_stream) {
    column *root = PyCapsule_GetPointer(columns, COLUMNS_CAPSULE);
    if (root == NULL) return NULL;
    void *out = PyMem_RawCalloc(1, as_stream ? sizeof(arrow_stream) : sizeof(arrow_schema));
    if (out == NULL) return PyErr_NoMemory();
    PyObject *capsule = as_stream ? PyCapsule_New(out, STREAM_CAPSULE, delete_stream)
                                  : PyCapsule_New(out, SCHEMA_CAPSULE, delete_schema);
    if (capsule == NULL) return PyMem_RawFree(out), NULL;
    if (as_stream ? arrow_export_stream(root, out) : arrow_export_schema(root, out)) return capsule;
    Py_DECREF(capsule);
    return PyErr_NoMemory();
}

static PyObject *export_arrow_schema(PyObject *Py_UNUSED(module), PyObject *columns) {
    return export_capsule(columns, false);
}

static PyObject *export_arrow_stream(PyObject *Py_UNUSED(module), PyObject *columns) {
    return export_capsule(columns, true);
}

static PyMethodDef functions[] = {
    {"gather_columns", gather_columns, METH_O, NULL},
    {"column_names", column_names, METH_O, NULL},
    {"export_arrow_schema", export_arrow_schema, METH_O, NULL},
    {"export_arrow_stream", export_arrow_stream, METH_O, NULL},
    {0},
};

NP_PART(columns_part, .functions = functions);
