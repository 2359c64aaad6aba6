/** Python's callables as local functions. Each holds its callable until it is collected. */
#include "python/addon/pass.h"

#include "binding/graphs.h"

enum { STACK_ARGUMENTS = 4 };

typedef struct {
    np_origin origin;
    PyObject *callable;
    /** As in JavaScript, surplus arguments are dropped and missing ones are undefined. */
    size_t least, most;
    /** Weak. */
    napi_ref function;
    /** Where it is listed, if its env is Python's own. */
    PyObject *known, *key;
} callback;

static void count_parameters(callback *c) {
    size_t is_bound = PyMethod_Check(c->callable);
    PyObject *function = is_bound ? PyMethod_GET_FUNCTION(c->callable) : c->callable;
    c->most = SIZE_MAX;
    if (!PyFunction_Check(function)) return;
    const PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    PyObject *defaults = PyFunction_GET_DEFAULTS(function);
    size_t named = (size_t)code->co_argcount - Py_MIN((size_t)code->co_argcount, is_bound);
    c->least = named - Py_MIN(named, defaults != NULL ? (size_t)PyTuple_GET_SIZE(defaults) : 0);
    if (!(code->co_flags & CO_VARARGS)) c->most = named;
}

/** Python has no proxies for the local objects of a native thread's env, so those are copied. */
static PyObject *take_argument(np_context *cx, napi_env env, napi_value value) {
    bool sendable = true;
    if (env != cx->env && !ark_envs_share_locals(env, cx->env) &&
        NP_FAILS(env, napi_is_sendable, value, &sendable))
        return NULL;
    if (sendable) return np_from_foreign_value(cx, env, value);
    np_scope scope = {0};
    napi_value none;
    void *data = NULL;
    bool failed = NP_FAILS(env, napi_get_undefined, &none) ||
                  NP_FAILS(env, ark_serialize, value, none, none, false, false, &data) ||
                  np_scope_open(cx, &scope) < 0 ||
                  NP_FAILS(cx->env, napi_deserialize, data, &value);
    PyObject *copy = failed ? NULL : np_from_value(cx, value);
    ark_delete_serialization(data);
    np_scope_close(cx, &scope);
    return copy;
}

static PyObject *call_with_many(np_context *cx, napi_env env, PyObject *callable,
                                napi_callback_info info, size_t count) {
    napi_value *values = PyMem_New(napi_value, count);
    if (values == NULL) return PyErr_NoMemory();
    PyObject *result = NP_FAILS(env, napi_get_cb_info, info, &(size_t){count}, values, NULL, NULL)
                           ? NULL
                           : np_call_with(cx, env, callable, values, count, take_argument);
    PyMem_Free((void *)values);
    return result;
}

static napi_value call_python(napi_env env, napi_callback_info info) {
    const callback *c;
    napi_value values[STACK_ARGUMENTS];
    size_t count = STACK_ARGUMENTS;
    napi_py_attachment attachment;
    if (napi_get_cb_info(env, info, &count, values, NULL, (void **)&c) != napi_ok) return NULL;
    np_note_callback(env);
    np_context *owner = c->origin.owner;
    if ((owner != NULL && owner->state == NULL) ||
        np_attach(c->origin.interpreter, &attachment) == NULL) {
        napi_throw_error(env, NULL, "Cannot call Python: its thread or interpreter is ending");
        return NULL;
    }
    np_context *cx = np_recent;
    count = Py_MAX(Py_MIN(count, c->most), c->least);
    PyObject *result = count <= STACK_ARGUMENTS
                           ? np_call_with(cx, env, c->callable, values, count, take_argument)
                           : call_with_many(cx, env, c->callable, info, count);
    napi_value value = result == NULL ? NULL : np_pass(cx, env, result);
    if (value == NULL) np_throw(env);
    Py_XDECREF(result);
    napi_py_detach(&attachment);
    return value;
}

/** NULL if there is none, perhaps with an exception. */
static callback *listed(PyObject *known, PyObject *key) {
    PyObject *address = PyDict_GetItemWithError(known, key);
    return address == NULL ? NULL : PyLong_AsVoidPtr(address);
}

static void release_objects(void *data) {
    callback *c = data;
    if (c->key != NULL && listed(c->known, c->key) == c) PyDict_DelItem(c->known, c->key);
    PyErr_Clear();
    Py_XDECREF(c->key);
    Py_XDECREF(c->known);
    Py_DECREF(c->callable);
}

static void free_callback(napi_env env, void *data, void *Py_UNUSED(hint)) {
    callback *c = data;
    np_origin_release(&c->origin, release_objects, c);
    if (c->function != NULL) napi_delete_reference(env, c->function);
    free(c);
}

/** Each read of a method makes a new object, so its function and instance identify it. */
static PyObject *identity_of(PyObject *callable) {
    if (PyCFunction_Check(callable)) return Py_NewRef(callable);
    if (!PyMethod_Check(callable)) return PyLong_FromVoidPtr(callable);
    return Py_BuildValue("(NN)", PyLong_FromVoidPtr(PyMethod_GET_FUNCTION(callable)),
                         PyLong_FromVoidPtr(PyMethod_GET_SELF(callable)));
}

static int list_callback(callback *c, PyObject *known, PyObject *key) {
    c->known = Py_NewRef(known);
    c->key = Py_NewRef(key);
    PyObject *address = PyLong_FromVoidPtr(c);
    int status = address == NULL ? -1 : PyDict_SetItem(known, key, address);
    Py_XDECREF(address);
    return status;
}

static callback *new_callback(np_context *cx, napi_env env, PyObject *callable,
                              napi_value *result) {
    callback *c = calloc(1, sizeof *c);
    if (c == NULL) return (callback *)PyErr_NoMemory();
    if (np_origin_hold(cx, env, &c->origin) < 0) return free(c), NULL;
    c->callable = Py_NewRef(callable);
    count_parameters(c);
    if (!NP_FAILS(env, napi_create_function, NULL, 0, call_python, c, result) &&
        !NP_FAILS(env, napi_add_finalizer, *result, c, free_callback, NULL,
                  env == cx->env ? &c->function : NULL))
        return c;
    free_callback(env, c, NULL);
    return NULL;
}

napi_value np_pass_callable(np_context *cx, napi_env env, PyObject *callable) {
    napi_value value = NULL;
    if (env != cx->env) return new_callback(cx, env, callable, &value) == NULL ? NULL : value;
    // The dict maps the identity of a callable to the address of its `callback`.
    if (cx->callables == NULL && (cx->callables = PyDict_New()) == NULL) return NULL;
    PyObject *known = cx->callables, *key = identity_of(callable);
    callback *c = key == NULL ? NULL : listed(known, key);
    if (c != NULL) napi_get_reference_value(env, c->function, &value);
    if (value == NULL && !PyErr_Occurred() &&
        ((c = new_callback(cx, env, callable, &value)) == NULL || list_callback(c, known, key) < 0))
        value = NULL;
    Py_XDECREF(key);
    return value;
}
