/** Handle scopes, and the facts from which `napi_py._core.errors` chooses an exception. */
#include "python/addon/pass.h"

#include "binding/sync.h"

/** The key, in the thread state's dict, of a dict of the exceptions that `np_throw` threw. */
#define IN_FLIGHT "napi_py._native.in_flight"
/** The hidden property that ties an error to that exception. */
#define THROW_NUMBER "pythonException"

PyObject *np_take_exception(void) {
#if PY_VERSION_HEX >= 0x030C0000
    return PyErr_GetRaisedException();
#else
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (type == NULL) return NULL;
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback != NULL) PyException_SetTraceback(value, traceback);
    Py_DECREF(type);
    Py_XDECREF(traceback);
    return value;
#endif
}

void np_restore_exception(PyObject *exception) {
    if (exception == NULL) return;
#if PY_VERSION_HEX >= 0x030C0000
    PyErr_SetRaisedException(exception);
#else
    PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
#endif
}

void np_raise_reworded(PyObject *exception, PyObject *outcome) {
    Py_XDECREF(outcome);
    if (outcome == NULL && !PyErr_ExceptionMatches(PyExc_Exception)) {
        Py_DECREF(exception); // Ctrl-C came meanwhile
    } else {
        np_restore_exception(exception);
    }
}

/** A string or number property of an error, or None. A full heap must not hide the error. */
static PyObject *detail(np_context *cx, napi_env env, napi_value error, const char *name) {
    napi_value value;
    napi_valuetype type;
    if (napi_get_named_property(env, error, name, &value) != napi_ok) {
        napi_get_and_clear_last_exception(env, &value);
    } else if (napi_typeof(env, value, &type) == napi_ok &&
               (type == napi_string || type == napi_number)) {
        return np_from_foreign_value(cx, env, value);
    }
    Py_RETURN_NONE;
}

/** The thrown value as Python sees it, or None if it is local to another env. */
static PyObject *thrown_value(np_context *cx, napi_env env, napi_value thrown) {
    bool sendable = false;
    napi_is_sendable(env, thrown, &sendable);
    return sendable || ark_envs_share_locals(env, cx->env) ? np_from_foreign_value(cx, env, thrown)
                                                           : Py_NewRef(Py_None);
}

/** A new reference to the dict under `key` in the thread state's own, made on first use. */
static PyObject *thread_dict(const char *key) {
    PyObject *thread = PyThreadState_GetDict();
    if (thread == NULL) return PyErr_NoMemory();
    PyObject *dict = Py_XNewRef(PyDict_GetItemString(thread, key));
    if (dict == NULL && (dict = PyDict_New()) != NULL &&
        PyDict_SetItemString(thread, key, dict) < 0)
        Py_CLEAR(dict);
    return dict;
}

/** The Python exception that `error` stands for, or NULL with no exception. */
static PyObject *original_exception(np_context *cx, napi_env env, napi_value error) {
    PyObject *thread = PyThreadState_GetDict(), *original = NULL;
    PyObject *all = thread == NULL ? NULL : Py_XNewRef(PyDict_GetItemString(thread, IN_FLIGHT));
    PyObject *number = all == NULL ? NULL : detail(cx, env, error, THROW_NUMBER);
    if (number != NULL && (original = Py_XNewRef(PyDict_GetItem(all, number))) != NULL)
        PyDict_DelItem(all, number);
    Py_XDECREF(number);
    Py_XDECREF(all);
    PyErr_Clear();
    return original;
}

static PyObject *from_thrown(np_context *cx, napi_env env, napi_status status, napi_value thrown) {
    static const char *const names[] = {"name", "message", "code", "key"};
    ark_cause cause = ark_cause_none;
    napi_valuetype type = napi_undefined;
    ark_get_error_cause(env, thrown, &cause);
    napi_typeof(env, thrown, &type);
    PyObject *original = type == napi_object ? original_exception(cx, env, thrown) : NULL;
    if (original != NULL) return original;
    PyObject *details = PyDict_New();
    for (size_t i = 0; i < Py_ARRAY_LENGTH(names) && type == napi_object && details != NULL; i++) {
        PyObject *value = detail(cx, env, thrown, names[i]);
        if (value == NULL || PyDict_SetItemString(details, names[i], value) < 0) Py_CLEAR(details);
        Py_XDECREF(value);
    }
    if (details == NULL) return NULL;
    // The runtime's own errors hold nothing more, and an exception should not pin them.
    PyObject *value = cause == ark_cause_none ? thrown_value(cx, env, thrown) : Py_NewRef(Py_None);
    return np_call_python(py_from_thrown, "(iiNN)", status, cause, details, value);
}

PyObject *np_raise(napi_env env, napi_status status) {
    const napi_extended_error_info *info = NULL;
    char message[512] = "";
    unsigned cause = ark_cause_none;
    if (ark_ohos_get_last_error_info(env, &info) == napi_ok && info->error_message != NULL) {
        snprintf(message, sizeof message, "%s", info->error_message);
        cause = info->engine_error_code;
    }
    bool pending = false;
    napi_handle_scope scope = NULL;
    napi_value thrown = NULL;
    napi_is_exception_pending(env, &pending);
    if (pending) {
        napi_open_handle_scope(env, &scope);
        napi_get_and_clear_last_exception(env, &thrown);
    }
    np_context *cx = PyErr_Occurred() ? NULL : np_here();
    PyObject *error = NULL;
    if (cx != NULL && thrown != NULL) {
        error = from_thrown(cx, env, status, thrown);
    } else if (cx != NULL) {
        error =
            np_call_python(py_from_status, "(iIN)", status, cause,
                           PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace"));
    }
    PyObject *earlier = np_take_exception();
    if (scope != NULL) napi_close_handle_scope(env, scope);
    np_restore_exception(earlier);
    if (error != NULL) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

/** Adds what it can: at the recursion limit, say, there is no traceback to be had. */
static void describe_exception(napi_env env, napi_value error, PyObject *exception) {
    PyObject *details = np_call_python(py_to_thrown, "(O)", exception), *name, *item;
    for (Py_ssize_t at = 0; details != NULL && PyDict_Next(details, &at, &name, &item);) {
        napi_value value = np_to_foreign_value(env, item);
        if (value == NULL ||
            NP_FAILS(env, napi_set_named_property, error, PyUnicode_AsUTF8(name), value))
            break;
    }
    Py_XDECREF(details);
    PyErr_Clear();
}

typedef struct {
    np_origin origin;
    PyObject *all, *number;
} flight;

static void forget_exception(void *data) {
    flight *f = data;
    if (f->all != NULL && f->number != NULL) PyDict_DelItem(f->all, f->number);
    PyErr_Clear();
    Py_XDECREF(f->all);
    Py_XDECREF(f->number);
}

static void end_flight(napi_env Py_UNUSED(env), void *data, void *Py_UNUSED(hint)) {
    np_origin_release(&((flight *)data)->origin, forget_exception, data);
    free(data);
}

/** Gives `error` a number, and keeps `exception` under it until it is raised or `error` dies. */
static void remember_exception(napi_env env, napi_value error, PyObject *exception) {
    static atomic_llong throws;
    long long number = ++throws;
    np_context *cx = np_here();
    flight *f = cx == NULL ? NULL : calloc(1, sizeof *f);
    if (f == NULL || np_origin_hold(cx, env, &f->origin) < 0) {
        free(f);
    } else if (napi_add_finalizer(env, error, f, end_flight, NULL, NULL) != napi_ok) {
        end_flight(env, f, NULL);
    } else {
        napi_property_descriptor mark = {.utf8name = THROW_NUMBER};
        if ((f->all = thread_dict(IN_FLIGHT)) != NULL &&
            (f->number = PyLong_FromLongLong(number)) != NULL &&
            PyDict_SetItem(f->all, f->number, exception) == 0 &&
            napi_create_int64(env, number, &mark.value) == napi_ok)
            napi_define_properties(env, error, 1, &mark);
    }
    PyErr_Clear();
}

void np_throw(napi_env env) {
    PyObject *exception = np_take_exception();
    bool pending = true;
    napi_value name, error;
    napi_is_exception_pending(env, &pending);
    if (exception != NULL && !pending &&
        napi_create_string_utf8(env, Py_TYPE(exception)->tp_name, NAPI_AUTO_LENGTH, &name) ==
            napi_ok &&
        napi_create_error(env, NULL, name, &error) == napi_ok) {
        describe_exception(env, error, exception);
        remember_exception(env, error, exception);
        napi_throw(env, error);
    }
    Py_XDECREF(exception);
}

void np_scope_close_slow(np_context *cx, np_scope *scope) {
    // Closing runs finalizers, which may run Python code.
    PyObject *error = np_take_exception();
    napi_close_handle_scope(cx->env, scope->handle);
    scope->handle = NULL;
    np_restore_exception(error);
}

PyObject *np_scoped(np_scoped_body body, PyObject *self, PyObject *argument) {
    np_context *cx = np_here();
    np_scope scope = {0};
    if (cx == NULL || np_scope_open(cx, &scope) < 0) return NULL;
    PyObject *result = body(cx, self, argument);
    np_scope_close(cx, &scope);
    return result;
}
