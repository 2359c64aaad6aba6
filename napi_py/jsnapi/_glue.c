#include <napi_py.h>

#include "_glue.h"

#include <ark/maps.h>
#include <napi/native_api.h>
#include <stdatomic.h>

static PyObject *_Atomic handlers;
static glue_released *_Atomic released;

static void stop(void) { handlers = NULL; }

void glue_start(uintptr_t tuple) {
    PyGILState_STATE state = PyGILState_Ensure();
    handlers = Py_NewRef((PyObject *)tuple);
    Py_AtExit(stop);
    PyGILState_Release(state);
}

uintptr_t glue_new_key(void) {
    static _Atomic uintptr_t last;
    return ++last;
}

static const char *why_python_cannot_run(void) {
    if (handlers == NULL || !Py_IsInitialized())
        return "cannot call a Python function: its interpreter has ended";
    PyThreadState *thread = PyGILState_GetThisThreadState();
    if (thread != NULL && PyThreadState_GetInterpreter(thread) != PyInterpreterState_Main())
        return "cannot call a napi_py.jsnapi function from a sub-interpreter";
    return NULL;
}

/* Unlike a cffi callback, this also passes on what is raised before the dispatcher's first line:
 * RecursionError and KeyboardInterrupt. */
napi_value glue_call(napi_env env, napi_callback_info info) {
    const char *refusal = why_python_cannot_run();
    if (refusal != NULL) {
        napi_throw_error(env, NULL, refusal);
        return NULL;
    }
    void *key = NULL;
    napi_get_cb_info(env, info, NULL, NULL, NULL, &key);

    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *handle =
        PyObject_CallFunction(PyTuple_GET_ITEM(handlers, 0), "NNN", PyLong_FromVoidPtr(env),
                              PyLong_FromVoidPtr(info), PyLong_FromVoidPtr(key));
    napi_value result = handle == NULL ? NULL : PyLong_AsVoidPtr(handle);
    Py_XDECREF(handle);
    if (PyErr_Occurred()) napi_py_throw(env);
    PyGILState_Release(state);
    return result;
}

void glue_release(napi_env env, void *data, void *hint) {
    (void)env;
    (void)data;
    glue_released *node = malloc(sizeof *node);
    if (node == NULL) return; /* Python then keeps its object: a leak, but safe */
    node->key = (uintptr_t)hint;
    node->next = released;
    while (!atomic_compare_exchange_weak(&released, &node->next, node)) continue;
}

void glue_release_data(napi_env env, void *data, void *hint) {
    (void)hint;
    glue_release(env, NULL, data);
}

glue_released *glue_take_released(void) { return atomic_exchange(&released, NULL); }

void glue_free(glue_released *node) { free(node); }

int glue_classify(napi_env env, napi_value value) {
    ark_kind kind;
    bool sendable = false;
    if (ark_get_kind(env, value, &kind) != napi_ok) return -1;
    int detail = 0;
    if (kind == ark_kind_iterator) {
        ark_kind source = ark_kind_undefined;
        ark_map_iterator_get_source(env, value, &source, &sendable);
        if (source == ark_kind_map) detail = glue_over_map;
    } else if (kind >= ark_kind_object) {
        napi_is_sendable(env, value, &sendable);
    }
    napi_typedarray_type type;
    if (kind == ark_kind_typed_array &&
        napi_get_typedarray_info(env, value, &type, NULL, NULL, NULL, NULL) == napi_ok)
        detail = (int)type << glue_element_shift;
    return (int)kind | detail | (sendable ? glue_sendable : 0);
}
