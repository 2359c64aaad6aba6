/**
 * The shared function that stands for a sendable Python function. It holds no Python object, only
 * a root of its `SendableEnv`, whose key lets each interpreter find its own copy. Like a class, it
 * lasts as long as the process.
 *
 * A thread that has a Python thread state calls it in that interpreter, any other in the main one.
 */
#include "python/pool/pool.h"

#include "ark/promise.h"
#include "python/graph/deep.h"
#include "python/jit/hosts.h"
#include "python/sync/sync.h"

static const napi_type_tag tag = {UINT64_C(0x6e6170695f707921), UINT64_C(0x73656e6461626c65)};
static _Atomic(napi_py_interpreter *) main_interpreter;
static np_part sendable_function_part;

static PyObject *from_root(np_context *cx, ark_root root) {
    np_scope scope = {0};
    napi_value value;
    bool failed =
        np_scope_open(cx, &scope) < 0 || NP_FAILS(cx->env, ark_root_get_value, root, &value);
    PyObject *result = failed ? NULL : np_from_value(cx, value);
    np_scope_close(cx, &scope);
    return result;
}

/** This interpreter's copy. Those found are remembered, weakly, by their lasting roots. */
static PyObject *local_function(np_context *cx, ark_root root) {
    PyObject *known = *(PyObject **)np_part_state(cx->state, &sendable_function_part);
    PyObject *key = PyLong_FromVoidPtr(root);
    PyObject *weak = key == NULL ? NULL : PyDict_GetItemWithError(known, key);
    PyObject *function = weak == NULL ? NULL : PyObject_CallNoArgs(weak);
    if (function == Py_None) Py_CLEAR(function);
    if (function == NULL && !PyErr_Occurred()) {
        function = np_call_python(py_local_function, "(N)", from_root(cx, root));
        weak = function == NULL ? NULL : PyWeakref_NewRef(function, NULL);
        if (weak == NULL || PyDict_SetDefault(known, key, weak) == NULL) Py_CLEAR(function);
        Py_XDECREF(weak);
    }
    Py_XDECREF(key);
    return function;
}

/** A method's first argument is `this`. */
static PyObject *arguments_of(np_context *cx, napi_env env, napi_callback_info info, bool is_method,
                              void **data) {
    size_t given = 0;
    if (NP_FAILS(env, napi_get_cb_info, info, &given, NULL, NULL, data)) return NULL;
    size_t count = is_method + given;
    napi_value *values = PyMem_New(napi_value, count);
    if (values == NULL) return PyErr_NoMemory();
    PyObject *tuple = NP_FAILS(env, napi_get_cb_info, info, &given, values + is_method,
                               is_method ? values : NULL, NULL)
                          ? NULL
                          : np_new_tuple((PyObject *)&PyTuple_Type, count);
    for (size_t i = 0; i < count && tuple != NULL; i++) {
        PyObject *item = np_from_foreign_value(cx, env, values[i]);
        np_set_tuple_item(tuple, i, item);
        if (item == NULL) Py_CLEAR(tuple);
    }
    PyMem_Free((void *)values);
    return np_finish_tuple(tuple);
}

/** Steals `object`. */
static napi_value to_native(napi_env env, PyObject *object) {
    napi_value value = object == NULL ? NULL : np_to_foreign_value(env, object);
    Py_XDECREF(object);
    return value;
}

typedef napi_value (*python_step)(np_context *cx, napi_env env, PyObject *arguments, void *data);

static napi_value take_step(napi_env env, napi_callback_info info, bool is_method,
                            python_step step) {
    void *data = NULL;
    np_context *cx = np_import_here();
    PyObject *arguments = cx == NULL ? NULL : arguments_of(cx, env, info, is_method, &data);
    napi_value result = arguments == NULL ? NULL : step(cx, env, arguments, data);
    if (result == NULL) np_throw(env);
    Py_XDECREF(arguments);
    return result;
}

static napi_value in_python(napi_env env, napi_callback_info info, bool is_method,
                            python_step step) {
    napi_value result = NULL;
    napi_py_interpreter *interpreter = main_interpreter;
    napi_py_attachment attachment;
    np_note_callback(env);
    if (np_latest_thread_state() != NULL) {
        PyGILState_STATE state = PyGILState_Ensure();
        result = take_step(env, info, is_method, step);
        PyGILState_Release(state);
    } else if (interpreter != NULL && np_attach(interpreter, &attachment) != NULL) {
        result = take_step(env, info, is_method, step);
        napi_py_detach(&attachment);
    } else {
        napi_throw_error(env, NULL, "A Python function was called, but Python is not running");
    }
    return result;
}

static napi_value finish(np_context *Py_UNUSED(cx), napi_env env, PyObject *arguments,
                         void *Py_UNUSED(data)) {
    return to_native(env, np_call_python(py_finish_coroutine, "O", arguments));
}

static napi_value on_outcome(napi_env env, napi_callback_info info) {
    return in_python(env, info, false, finish);
}

/** Steals `coroutine`. */
static napi_value promise_of(napi_env env, PyObject *coroutine) {
    napi_value outcome, reaction, promise;
    napi_value channel = to_native(env, np_call_python(py_start_coroutine, "(N)", coroutine));
    bool failed = channel == NULL ||
                  NP_FAILS(env, ark_channel_recv_async, channel, ark_forever, &outcome) ||
                  NP_FAILS(env, napi_create_function, NULL, 0, on_outcome, NULL, &reaction) ||
                  NP_FAILS(env, ark_promise_then, outcome, reaction, NULL, &promise);
    return failed ? NULL : promise;
}

napi_value np_result_for_native(napi_env env, PyObject *result) {
    return result != NULL && PyCoro_CheckExact(result) ? promise_of(env, result)
                                                       : to_native(env, result);
}

/** As in ArkTS, arguments that the function has no parameter for are dropped. */
static PyObject *call_leniently(PyObject *function, PyObject *arguments) {
    const PyCodeObject *code = (PyCodeObject *)PyFunction_GetCode(function);
    if (code == NULL) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(arguments);
    if (!(code->co_flags & CO_VARARGS)) count = Py_MIN(count, code->co_argcount);
    return PyObject_Vectorcall(function, PySequence_Fast_ITEMS(arguments), (size_t)count, NULL);
}

static napi_value call_function(np_context *cx, napi_env env, PyObject *arguments, void *data) {
    PyObject *function = local_function(cx, data);
    np_host_call call = {.env = env, .sendable = data, .name = ""};
    if (function != NULL && np_jit_notice_host_call(&call, function) < 0) Py_CLEAR(function);
    PyObject *result = function == NULL ? NULL : call_leniently(function, arguments);
    Py_XDECREF(function);
    return np_result_for_native(env, result);
}

NP_INLINE napi_value call_sendable(napi_env env, napi_callback_info info, bool is_method) {
    enum { FEW = 8 };
    napi_value argv[1 + FEW], result;
    size_t count = FEW;
    np_host_call call = {.env = env, .name = "", .argv = argv};
    bool has_few = napi_get_cb_info(env, info, &count, argv + is_method, is_method ? argv : NULL,
                                    (void **)&call.sendable) == napi_ok &&
                   count <= FEW;
    call.argc = is_method + count;
    bool is_done = has_few && np_jit_call_from_host(&call, true, &result);
    return is_done ? result : in_python(env, info, is_method, call_function);
}

static napi_value on_call(napi_env env, napi_callback_info info) {
    return call_sendable(env, info, false);
}

static napi_value on_method_call(napi_env env, napi_callback_info info) {
    return call_sendable(env, info, true);
}

/** The root of its `SendableEnv`, or NULL for any other function. */
static ark_root env_root_of(napi_env env, napi_value function) {
    void *root = NULL;
    return napi_unwrap_sendable_s(env, function, &tag, &root) == napi_ok ? root : NULL;
}

int np_from_sendable_function(np_context *cx, napi_value value, PyObject **result) {
    ark_root root = env_root_of(cx->env, value);
    if (root == NULL) return 0;
    *result = local_function(cx, root);
    return *result == NULL ? -1 : 1;
}

NP_SCOPED(new_sendable_function) {
    PyObject *name, *captured;
    if (!PyArg_ParseTuple(argument, "UO:new_sendable_function", &name, &captured)) return NULL;
    napi_value text = np_to_value(cx, name, np_to_store), function;
    napi_value value = text == NULL ? NULL : np_to_value(cx, captured, np_to_store);
    ark_root root;
    if (value == NULL || NP_FAILS(cx->env, ark_root_create, value, &root)) return NULL;
    ark_native_body body = {.callback = on_call, .data = root};
    if (NP_FAILS(cx->env, ark_create_function, text, &body, true, &function) ||
        NP_FAILS(cx->env, napi_wrap_sendable_s, function, root, NULL, NULL, &tag)) {
        root_drop(root);
        return NULL;
    }
    return np_wrap_class(cx, function);
}

static ark_root env_root_behind(np_context *cx, PyObject *object) {
    napi_value function = np_to_value(cx, object, np_to_store);
    ark_root root = function == NULL ? NULL : env_root_of(cx->env, function);
    if (function != NULL && root == NULL)
        PyErr_SetString(PyExc_TypeError, "not a sendable Python function");
    return root;
}

NP_SCOPED(sendable_env_of) {
    ark_root root = env_root_behind(cx, argument);
    return root == NULL ? NULL : from_root(cx, root);
}

NP_SCOPED(sendable_method_body) {
    ark_root root = env_root_behind(cx, argument);
    return root == NULL ? NULL : Py_BuildValue("(kk)", (uintptr_t)on_method_call, (uintptr_t)root);
}

static PyObject *admit_native_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    if (PyInterpreterState_Get() != PyInterpreterState_Main()) Py_RETURN_NONE;
    napi_py_interpreter *interpreter = np_this_interpreter();
    if (interpreter == NULL) return NULL;
    // A handle from before Python was restarted is left: another thread may be using it.
    if (atomic_exchange(&main_interpreter, interpreter) == interpreter)
        napi_py_release_interpreter(interpreter);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"new_sendable_function", new_sendable_function, METH_VARARGS,
     "The shared function for a name and a `SendableEnv`."},
    {"sendable_env_of", sendable_env_of, METH_O, "The `SendableEnv` of such a function."},
    {"sendable_method_body", sendable_method_body, METH_O,
     "The addresses of the callback and the data that call such a function with `this` first."},
    {"admit_native_threads", admit_native_threads, METH_NOARGS,
     "In the main interpreter: lets threads that Python has never seen call those functions."},
    {0},
};

static int sendable_function_exec(PyObject *Py_UNUSED(module), np_state *state) {
    PyObject **known = (PyObject **)np_part_state(state, &sendable_function_part);
    return (*known = PyDict_New()) == NULL ? -1 : 0;
}

NP_PART(sendable_function_part, .functions = functions, .exec = sendable_function_exec,
        .state_size = sizeof(PyObject *), .object_count = 1);
