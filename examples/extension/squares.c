#include <napi_py.h>

#include <napi/native_api.h>

static PyObject *first(PyObject *Py_UNUSED(module), PyObject *argument) {
    long count = PyLong_AsLong(argument);
    napi_env env = PyErr_Occurred() ? NULL : napi_py_env();
    if (env == NULL) return NULL;
    napi_value array, square;
    napi_status status = napi_create_sendable_array(env, &array);
    for (long i = 0; i < count && status == napi_ok; i++) {
        status = napi_create_int64(env, i * i, &square);
        if (status == napi_ok) status = napi_set_element(env, array, (uint32_t)i, square);
    }
    return status == napi_ok ? napi_py_from_value(env, array) : napi_py_raise(env, status);
}

/* So that a second copy of the library fails the import, and not the first call. */
static int load(PyObject *Py_UNUSED(module)) { return napi_py_get_api() != NULL ? 0 : -1; }

static PyMethodDef methods[] = {{"first", first, METH_O, "A SendableArray of squares."}, {0}};
static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, load},
#ifdef Py_mod_gil
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_squares", .m_methods = methods,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__squares(void) { return PyModuleDef_Init(&definition); }
