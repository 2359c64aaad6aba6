/**
 * Lets `interpreters.Queue` and `InterpreterPoolExecutor` pass Sendables by reference. CPython's
 * registry for this is private, so only the version that it was checked against uses it. Elsewhere
 * those fall back on pickle, which refuses a Sendable.
 *
 * The registry matches exact classes, per interpreter. The data is a root, which the sending
 * interpreter releases; the sender's proxy is not kept.
 */
#include "python/pool/pool.h"

#if PY_VERSION_HEX >= 0x030E00F0 && PY_VERSION_HEX < 0x030F0000
#define Py_BUILD_CORE
#include <internal/pycore_crossinterp.h>
#undef Py_BUILD_CORE

#include "napi_py.h"

static void release_root(void *root) { root_drop(root); }

static PyObject *receive(_PyXIData_t *data) {
    np_context *cx = np_import_here();
    np_scope scope = {0};
    napi_value value;
    PyObject *result = NULL;
    if (cx == NULL || np_scope_open(cx, &scope) < 0) return NULL;
    if (!NP_FAILS(cx->env, ark_root_get_value, data->data, &value))
        result = np_from_value(cx, value);
    np_scope_close(cx, &scope);
    return result;
}

static int send(PyThreadState *thread, PyObject *proxy, _PyXIData_t *data) {
    ark_root held = np_root(proxy), root = NULL;
    np_context *cx = held == NULL ? NULL : np_here();
    np_scope scope = {0};
    napi_value value;
    if (cx == NULL || np_scope_open(cx, &scope) < 0) return -1;
    bool failed = NP_FAILS(cx->env, ark_root_get_value, held, &value) ||
                  NP_FAILS(cx->env, ark_root_create, value, &root);
    np_scope_close(cx, &scope);
    if (failed) return -1;
    _PyXIData_Init(data, PyThreadState_GetInterpreter(thread), root, NULL, receive);
    _PyXIData_SET_FREE(data, release_root);
    return 0;
}

int np_share_across_interpreters(PyTypeObject *type) {
    static PyMutex mutex; // CPython leaves this registry to the GIL, even where there is none
    PyMutex_Lock(&mutex);
    int status =
        _PyXIData_RegisterClass(PyThreadState_Get(), type, (_PyXIData_getdata_t){.basic = send});
    PyMutex_Unlock(&mutex);
    return status;
}
#else
int np_share_across_interpreters(PyTypeObject *Py_UNUSED(type)) { return 0; }
#endif
