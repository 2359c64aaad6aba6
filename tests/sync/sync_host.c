/* An extension module that makes promises and calls Python from native threads. */
#include <napi_py.h>

#include <ark/promise.h>
#include <ark/sync.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <unistd.h>

/* The promise of a channel's next item; for None, one that nothing will settle. */
static PyObject *next_item(PyObject *Py_UNUSED(module), PyObject *channel) {
    napi_env env = napi_py_env();
    napi_handle_scope scope;
    napi_value promise;
    napi_open_handle_scope(env, &scope);
    napi_status status =
        channel == Py_None
            ? ark_promise_create(env, &promise)
            : ark_channel_recv_async(env, napi_py_to_value(env, channel), ark_forever, &promise);
    PyObject *result =
        status == napi_ok ? napi_py_from_value(env, promise) : napi_py_raise(env, status);
    napi_close_handle_scope(env, scope);
    return result;
}

typedef struct {
    napi_py_interpreter *interpreter;
    PyObject *function;
} errand;

static void *call_until_false(void *argument) {
    errand *e = argument;
    napi_py_attachment outer, inner;
    for (bool again = true; again && napi_py_attach(e->interpreter, &outer) != NULL; usleep(100)) {
        if (napi_py_attach(e->interpreter, &inner) != napi_py_env()) abort();
        PyObject *result = PyObject_CallNoArgs(e->function);
        again = result == Py_True;
        Py_XDECREF(result);
        if (!again) Py_DECREF(e->function);
        napi_py_detach(&inner);
        napi_py_detach(&outer);
    }
    napi_py_release_interpreter(e->interpreter);
    free(e);
    return NULL;
}

static PyObject *call_from_thread(PyObject *Py_UNUSED(module), PyObject *function) {
    errand *e = malloc(sizeof *e);
    *e = (errand){napi_py_this_interpreter(), Py_NewRef(function)};
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_until_false, e) != 0) abort();
    pthread_detach(thread);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"next_item", next_item, METH_O, NULL},
    {"call_from_thread", call_from_thread, METH_O, NULL},
    {0},
};

static PyModuleDef_Slot slots[] = {
#if PY_VERSION_HEX >= 0x030D0000
    {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0},
};

PyMODINIT_FUNC PyInit_sync_host(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "sync_host",
                                     .m_methods = functions, .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
