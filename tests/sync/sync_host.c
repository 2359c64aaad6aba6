/* An extension module that makes promises and calls Python from native threads. */
#include <napi_py.h>

#include <ark/continuation.h>
#include <ark/promise.h>
#include <ark/sync.h>
#include <ark/values.h>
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

static napi_py_interpreter *interpreter;

static napi_value await_argument(napi_env env, napi_callback_info info) {
    napi_value argument, result = NULL;
    napi_get_cb_info(env, info, &(size_t){1}, &argument, NULL, NULL);
    ark_await(env, argument, &result);
    return result;
}

/* Awaits its argument, passes that through a Python function, and awaits the result. */
static napi_value await_and_call(napi_env env, napi_callback_info info) {
    napi_value value;
    void *function;
    napi_py_attachment attachment;
    napi_get_cb_info(env, info, &(size_t){1}, &value, NULL, &function);
    if (ark_await(env, value, &value) != napi_ok || !napi_py_attach(interpreter, &attachment))
        return NULL;
    if (ark_await(env, value, NULL) != napi_generic_failure) abort(); /* the GIL pins it */
    PyObject *argument = napi_py_from_value(env, value);
    PyObject *result = argument != NULL ? PyObject_CallOneArg(function, argument) : NULL;
    value = result != NULL ? napi_py_to_value(env, result) : NULL;
    if (value == NULL) napi_py_throw(env);
    Py_XDECREF(argument);
    Py_XDECREF(result);
    napi_py_detach(&attachment);
    return value != NULL && ark_await(env, value, &value) == napi_ok ? value : NULL;
}

/* The caller keeps `callback`, if there is one, alive. */
static PyObject *async_function(PyObject *Py_UNUSED(module), PyObject *callback) {
    napi_env env = napi_py_env();
    napi_value function;
    if (interpreter == NULL) interpreter = napi_py_this_interpreter();
    ark_create_async_function(env, "f", 1, callback != Py_None ? await_and_call : await_argument,
                              callback, &function);
    PyObject *result = napi_py_from_value(env, function);
    ark_delete_local(env, function);
    return result;
}

static napi_env continuation_env;

static PyObject *try_to_yield(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    napi_status status = ark_continuation_yield(continuation_env, NULL, NULL);
    return status == napi_ok ? Py_NewRef(Py_None) : napi_py_raise(continuation_env, status);
}

static void call_between_yields(napi_env env, void *data) {
    PyObject **function_then_result = data;
    continuation_env = env;
    if (ark_continuation_yield(env, NULL, NULL) != napi_ok) abort();
    *function_then_result = PyObject_CallNoArgs(*function_then_result);
    if (ark_continuation_yield(env, NULL, NULL) != napi_ok) abort();
}

static PyObject *call_in_continuation(PyObject *Py_UNUSED(module), PyObject *function_then_result) {
    napi_env env = napi_py_env();
    ark_continuation k;
    ark_continuation_create(env, call_between_yields, &function_then_result, &k);
    for (bool done = false; !done;) ark_continuation_run(env, k, NULL, NULL, &done);
    ark_continuation_destroy(env, k);
    return function_then_result;
}

static PyMethodDef functions[] = {
    {"async_function", async_function, METH_O, NULL},
    {"call_in_continuation", call_in_continuation, METH_O, NULL},
    {"try_to_yield", try_to_yield, METH_NOARGS, NULL},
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
