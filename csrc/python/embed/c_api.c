/** What `napi_py.h` calls, and the same for Python code that holds raw envs and handles. */
#include "python/runtime/internal.h"

#include "ark/copies.h"
#include "ark/version.h"
#include "binding/sync.h"
#include "python/addon/pass.h"
#include "python/embed/unscoped.h"
#include "python/pool/pool.h"

#include <dlfcn.h>

np_context *np_import_here(void) {
    np_context *cx = np_here();
    if (cx != NULL || !PyErr_ExceptionMatches(PyExc_RuntimeError)) return cx;
    PyErr_Clear();
    PyObject *module = PyImport_ImportModule("napi_py._native");
    Py_XDECREF(module);
    return module == NULL ? NULL : np_here();
}

static np_context *enter_with(const void *env, const void *argument) {
    if (env != NULL && argument != NULL) return np_import_here();
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "the env or the value is NULL");
    return NULL;
}

static napi_env api_env(void) {
    np_context *cx = np_import_here();
    if (cx != NULL) np_note_unscoped_use(cx, __builtin_return_address(0));
    return cx == NULL ? NULL : cx->env;
}

static PyObject *api_from_value(napi_env env, napi_value value) {
    np_context *cx = enter_with(env, value);
    return cx == NULL ? NULL : np_from_foreign_value(cx, env, value);
}

napi_value np_to_foreign_value(napi_env env, PyObject *object) {
    np_context *cx = enter_with(env, object);
    if (cx == NULL) return NULL;
    if (env == cx->env) return np_to_value(cx, object, np_to_pass);
    np_scope scope = {0};
    np_purpose purpose = ark_envs_share_locals(env, cx->env) ? np_to_pass : np_to_store;
    ark_datum datum;
    napi_value value = NULL;
    if (np_box_simple(object, &datum) || np_box_slow(cx, &scope, object, purpose, &datum) == 0)
        np_check(env, datum.type == ark_datum_handle
                          ? ark_copy_handle(env, cx->env, datum.as.handle, &value)
                          : ark_datum_to_value(env, &datum, &value));
    np_scope_close(cx, &scope);
    return value;
}

static napi_status api_call(napi_env env, napi_value object, const char *name, size_t argc,
                            const napi_value *argv, napi_value *result) {
    PyObject *earlier = np_take_exception();
    np_context *cx = np_import_here();
    // The attachment that the header has made for this call gives the host no env.
    unsigned own = cx != NULL && env != cx->env;
    np_host_attachments -= own;
    PyObject *outcome = cx == NULL ? NULL : np_call_by_name(cx, env, object, name, argc, argv);
    np_host_attachments += own;
    bool succeeded = outcome != NULL;
    if (succeeded && (result != NULL || PyCoro_CheckExact(outcome))) {
        napi_value value = np_result_for_native(env, Py_NewRef(outcome));
        succeeded = value != NULL;
        if (succeeded && result != NULL) *result = value;
    }
    if (!succeeded) np_throw(env);
    Py_XDECREF(outcome);
    np_restore_exception(earlier);
    return succeeded ? napi_ok : napi_pending_exception;
}

static int api_check_copy(const ark_version *version) {
    Dl_info other = {.dli_fname = "?"};
    if (version == ark_get_version()) return 0;
    dladdr(version, &other);
    PyErr_Format(PyExc_ImportError,
                 "this code is linked to its own copy of libark_jsruntime, %s, which cannot share "
                 "objects with napi_py's, %s; repair its wheel with `auditwheel repair --exclude "
                 "libark_jsruntime.so.0`",
                 other.dli_fname, ark_get_library_file(0));
    return -1;
}

static const napi_py_api api = {
    sizeof api,    api_env,  api_from_value, np_to_foreign_value,
    np_raise,      np_throw, api_call,       sizeof(napi_py_interpreter),
    api_check_copy};

static int address(PyObject *integer, void *result) {
    *(void **)result = PyLong_AsVoidPtr(integer);
    return !PyErr_Occurred();
}

static PyObject *current_env(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_context *cx = np_here();
    return cx == NULL ? NULL : PyLong_FromVoidPtr(cx->env);
}

static PyObject *from_handle(PyObject *Py_UNUSED(module), PyObject *args) {
    napi_env env;
    napi_value value;
    if (!PyArg_ParseTuple(args, "O&O&:from_handle", address, &env, address, &value)) return NULL;
    return api_from_value(env, value);
}

static PyObject *to_handle(PyObject *Py_UNUSED(module), PyObject *args) {
    napi_env env;
    PyObject *object;
    if (!PyArg_ParseTuple(args, "O&O:to_handle", address, &env, &object)) return NULL;
    napi_value value = np_to_foreign_value(env, object);
    return value == NULL ? NULL : PyLong_FromVoidPtr(value);
}

static PyObject *raise_status(PyObject *Py_UNUSED(module), PyObject *args) {
    napi_env env;
    int status;
    if (!PyArg_ParseTuple(args, "O&i:raise_status", address, &env, &status)) return NULL;
    return np_raise(env, (napi_status)status);
}

static PyObject *throw_exception(PyObject *Py_UNUSED(module), PyObject *args) {
    napi_env env;
    PyObject *exception;
    if (!PyArg_ParseTuple(args, "O&O!:throw", address, &env, PyExc_BaseException, &exception))
        return NULL;
    np_restore_exception(Py_NewRef(exception));
    np_throw(env);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"throw", throw_exception, METH_VARARGS, "`napi_py_throw`, on an integer."},
    {"current_env", current_env, METH_NOARGS, "The address of the thread's env."},
    {"from_handle", from_handle, METH_VARARGS, "`napi_py_from_value`, on integers."},
    {"to_handle", to_handle, METH_VARARGS, "`napi_py_to_value`, on integers."},
    {"raise_status", raise_status, METH_VARARGS, "`napi_py_raise`, on integers."},
    {0},
};

/** The loader may have given us the host's copy of the library, or added ours beside it. */
static int check_library(void) {
    static atomic_bool passed; // a copy that comes later refuses to work, so it does no harm
    if (passed) return 0;
    const ark_version *loaded = ark_get_version();
    if (ark_get_library_file(1) != NULL) {
        PyErr_Format(PyExc_ImportError,
                     "this process has two copies of libark_jsruntime, %s and %s, which cannot "
                     "share objects; link a host with `napi-py config --libs`, and repair a "
                     "wheel with `auditwheel repair --exclude libark_jsruntime.so.0`",
                     ark_get_library_file(0), ark_get_library_file(1));
    } else if (loaded->major != ARK_VERSION_MAJOR || loaded->minor != ARK_VERSION_MINOR ||
               loaded->patch != ARK_VERSION_PATCH) {
        PyErr_Format(PyExc_ImportError,
                     "napi_py needs libark_jsruntime %d.%d.%d, but this process has loaded %s from "
                     "%s; link the host with `napi-py config --libs`",
                     ARK_VERSION_MAJOR, ARK_VERSION_MINOR, ARK_VERSION_PATCH, loaded->text,
                     ark_get_library_file(0));
    } else {
        passed = true;
    }
    return passed ? 0 : -1;
}

static int c_api_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    if (check_library() < 0) return -1;
    PyObject *capsule = PyCapsule_New((void *)&api, NAPI_PY_CAPSULE, NULL);
    int status = PyModule_AddObjectRef(module, "c_api", capsule);
    Py_XDECREF(capsule);
    return status;
}

NP_PART(c_api_part, .functions = functions, .exec = c_api_exec);
