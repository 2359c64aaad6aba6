/* Functions of an extension that opens no handle scope. */
#include <napi_py.h>

#include <napi/native_api.h>

PyObject *make(void) {
    napi_env env = napi_py_env();
    napi_value array;
    napi_status status = napi_create_sendable_array(env, &array);
    return status == napi_ok ? napi_py_from_value(env, array) : napi_py_raise(env, status);
}

static napi_value convert(PyObject *object) { return napi_py_to_value(napi_py_env(), object); }

/* Holds a handle of each result while it calls Python for the next. */
PyObject *gather(PyObject *function, int count) {
    napi_env env = napi_py_env();
    napi_value held[count];
    for (int i = 0; i < count; i++) {
        PyObject *result = PyObject_CallNoArgs(function);
        held[i] = result != NULL ? convert(result) : NULL;
        Py_XDECREF(result);
        if (held[i] == NULL) return NULL;
    }
    PyObject *list = PyList_New(count);
    for (int i = 0; i < count && list != NULL; i++) {
        PyObject *item = napi_py_from_value(env, held[i]);
        if (item == NULL || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}
