/**
 * Converts between `napi_value` and `PyObject *`, for hosts that embed Python and for extensions.
 * Include it first, as you would `Python.h`. Call these with the GIL held (a thread state
 * attached); the first call imports `napi_py`. Each fails with NULL and a Python exception set.
 * The functions that take a `napi_py_interpreter` are different: any thread may call them.
 */
#ifndef ARK_NAPI_PY_H
#define ARK_NAPI_PY_H

#include <Python.h>

#include "ark/version.h"
#include "js_native_api.h"

#define NAPI_PY_CAPSULE "napi_py._native.c_api"

/** What the capsule points to. It is the same in every interpreter, and only grows at its end. */
typedef struct {
    size_t size;
    napi_env (*env)(void);
    PyObject *(*from_value)(napi_env env, napi_value value);
    napi_value (*to_value)(napi_env env, PyObject *object);
    PyObject *(*raise_status)(napi_env env, napi_status status);
    void (*throw_exception)(napi_env env);
    napi_status (*call)(napi_env env, napi_value object, const char *name, size_t argc,
                        const napi_value *argv, napi_value *result);
    /** So that `size` also vouches for the members of a `napi_py_interpreter`. */
    size_t interpreter_size;
    /** Gives 0, or -1 if that is the version of another copy of the library. */
    int (*check_copy)(const ark_version *version);
} napi_py_api;

/** NULL in a program that links to no copy of the library. */
static const ark_version *napi_py_linked_version(void) __attribute__((weakref("ark_get_version")));

/** The table behind the functions below. `ImportError` if the caller has a copy of the library. */
static inline const napi_py_api *napi_py_get_api(void) {
    static const napi_py_api *known;
    const napi_py_api *api = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
    if (api != NULL) return api;
    PyObject *module = PyImport_ImportModule("napi_py._native");
    if (module == NULL) return NULL;
    Py_DECREF(module);
    api = (const napi_py_api *)PyCapsule_Import(NAPI_PY_CAPSULE, 0);
    if (api != NULL && api->size < sizeof *api) {
        PyErr_SetString(PyExc_ImportError, "napi_py is older than the napi_py.h of this program");
        return NULL;
    }
    const ark_version *(*linked)(void) = napi_py_linked_version;
    if (api != NULL && linked != NULL && api->check_copy(linked()) < 0) return NULL;
    __atomic_store_n(&known, api, __ATOMIC_RELEASE);
    return api;
}

/**
 * The env that Python uses on this thread, in this interpreter. Do not destroy it.
 *
 * In a function that Python calls, handles made with no scope open are freed some time after it
 * returns. Call this before any loop in that function, or open a scope.
 */
static inline __attribute__((always_inline)) napi_env napi_py_env(void) {
    const napi_py_api *api = napi_py_get_api();
    return api == NULL ? NULL : api->env();
}

/**
 * A new reference to a proxy of the object, or to a copy of a primitive. A sendable value may come
 * from any env of this thread, a local object only from `napi_py_env()`.
 */
static inline PyObject *napi_py_from_value(napi_env env, napi_value value) {
    const napi_py_api *api = napi_py_get_api();
    return api == NULL ? NULL : api->from_value(env, value);
}

/** A handle in the innermost scope of `env`. Only `napi_py_env()` takes what is not sendable. */
static inline napi_value napi_py_to_value(napi_env env, PyObject *object) {
    const napi_py_api *api = napi_py_get_api();
    return api == NULL ? NULL : api->to_value(env, object);
}

/** Raises in Python what the env's last call failed with, and clears its pending exception. */
static inline PyObject *napi_py_raise(napi_env env, napi_status status) {
    const napi_py_api *api = napi_py_get_api();
    return api == NULL ? NULL : api->raise_status(env, status);
}

/**
 * Clears the Python exception that is set and makes it the env's pending error, with `name`,
 * `message` and the traceback as `stack`. If the error gets back to Python on this thread, the
 * original exception is raised again. Always gives NULL, which a callback can return.
 */
static inline napi_value napi_py_throw(napi_env env) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const napi_py_api *api = napi_py_get_api();
    if (api == NULL) return NULL;
    PyErr_Restore(type, value, traceback);
    api->throw_exception(env);
    return NULL;
}

#define NAPI_PY_THREAD_CAPSULE "napi_py._native.thread_api"

typedef struct napi_py_interpreter napi_py_interpreter;

/** What `napi_py_detach` needs to undo one `napi_py_attach`. Its members are private. */
typedef struct {
    napi_py_interpreter *interpreter;
    PyThreadState *before, *during, *outer_visit;
    bool is_visit, is_by_host;
} napi_py_attachment;

/** A counted handle that any thread may use, even after the interpreter has ended. */
struct napi_py_interpreter {
    napi_env (*attach)(napi_py_interpreter *interpreter, napi_py_attachment *attachment);
    void (*detach)(napi_py_attachment *attachment);
    void (*release)(napi_py_interpreter *interpreter);
    /** False, with nothing done, if the call takes the GIL. */
    bool (*call_compiled)(napi_py_interpreter *interpreter, napi_env env, napi_value object,
                          const char *name, size_t argc, const napi_value *argv, napi_value *result,
                          napi_status *status);
};

/** What the capsule points to. */
typedef struct {
    napi_py_interpreter *(*this_interpreter)(void);
} napi_py_thread_api;

/** With the GIL held: a handle for the current interpreter, or NULL and a Python exception. */
static inline napi_py_interpreter *napi_py_this_interpreter(void) {
    PyObject *module = napi_py_get_api() == NULL ? NULL : PyImport_ImportModule("napi_py._native");
    if (module == NULL) return NULL;
    Py_DECREF(module);
    const napi_py_thread_api *api =
        (const napi_py_thread_api *)PyCapsule_Import(NAPI_PY_THREAD_CAPSULE, 0);
    return api == NULL ? NULL : api->this_interpreter();
}

/** From any thread, with or without the GIL. */
static inline void napi_py_release_interpreter(napi_py_interpreter *interpreter) {
    interpreter->release(interpreter);
}

/**
 * Unlike `PyGILState_Ensure`, it works with any interpreter.
 *
 * Takes the interpreter's GIL for this thread, whatever it holds now, and gives the env that Python
 * uses there. Calls nest. The interpreter's exit waits for attached threads; after it has begun the
 * result is NULL, and there is nothing to detach.
 */
static inline napi_env napi_py_attach(napi_py_interpreter *interpreter,
                                      napi_py_attachment *attachment) {
    return interpreter->attach(interpreter, attachment);
}

/** Returns the thread to the state that it was in before. */
static inline void napi_py_detach(napi_py_attachment *attachment) {
    attachment->interpreter->detach(attachment);
}

/**
 * Calls the method `name` of `object` as Python sees it, from any thread, with or without the GIL.
 *
 * `env` is the caller's own, and the arguments and the result must be sendable. `result` may be
 * NULL, which drops whatever Python returns. A Python exception gives `napi_pending_exception`, and
 * an error as from `napi_py_throw`. So does an interpreter that has ended. An `async def` gives a
 * promise. Once the method has been compiled, the call takes the GIL only if the method needs it.
 */
static inline napi_status napi_py_call_method(napi_py_interpreter *interpreter, napi_env env,
                                              napi_value object, const char *name, size_t argc,
                                              const napi_value *argv, napi_value *result) {
    bool pending;
    napi_status status = napi_is_exception_pending(env, &pending);
    if (status != napi_ok) return status;
    if (pending) return napi_pending_exception;
    if (interpreter == NULL || name == NULL || (argc > 0 && argv == NULL)) return napi_invalid_arg;
    if (interpreter->call_compiled(interpreter, env, object, name, argc, argv, result, &status))
        return status;
    napi_py_attachment attachment;
    if (napi_py_attach(interpreter, &attachment) == NULL) {
        napi_throw_error(env, NULL, "A Python function was called, but Python is not running");
        return napi_pending_exception;
    }
    const napi_py_api *api = napi_py_get_api();
    status = api == NULL ? napi_generic_failure : api->call(env, object, name, argc, argv, result);
    if (api == NULL) PyErr_Clear();
    napi_py_detach(&attachment);
    return status;
}

/** Likewise for a function, class or static method named "module:name". It imports the module. */
static inline napi_status napi_py_call(napi_py_interpreter *interpreter, napi_env env,
                                       const char *target, size_t argc, const napi_value *argv,
                                       napi_value *result) {
    return napi_py_call_method(interpreter, env, NULL, target, argc, argv, result);
}

#endif
