/**
 * Attaches threads to an interpreter, for `napi_py.h`.
 *
 * A thread that has a thread state there uses it. Any other pays a visit, with a state that lasts
 * until it detaches. An `atexit` handler turns further visitors away and waits for those inside, so
 * none meets an interpreter that is being torn down.
 */
#include "python/jit/hosts.h"
#include "python/sync/sync.h"

#include <unistd.h>

#if PY_VERSION_HEX < 0x030D0000
#define PyThreadState_GetUnchecked _PyThreadState_UncheckedGet
#endif

enum { EXIT_POLL_MICROSECONDS = 500 };

typedef struct {
    napi_py_interpreter api;
    _Atomic(PyInterpreterState *) interpreter; /* NULL once it has ended */
    atomic_size_t holders, visitors;
    atomic_bool ending, watched;
} handle;

static np_part attach_part;
/** The only interpreter that survives a fork. */
static _Atomic(handle *) main_handle;
static _Thread_local size_t visits_to_main;
static _Thread_local PyThreadState *innermost_visit;

/** Before 3.12 the current state is that of whichever thread holds the GIL. */
PyThreadState *np_attached_thread_state(void) {
    PyThreadState *current = PyThreadState_GetUnchecked();
    bool is_ours = PY_VERSION_HEX >= 0x030C0000 || current == PyGILState_GetThisThreadState() ||
                   current == innermost_visit;
    return is_ours ? current : NULL;
}

PyThreadState *np_latest_thread_state(void) {
    // From 3.12 on, CPython's own record follows the thread from one interpreter to another.
    return PY_VERSION_HEX < 0x030C0000 && innermost_visit != NULL ? innermost_visit
                                                                  : PyGILState_GetThisThreadState();
}

static PyThreadState *own_state_in(PyInterpreterState *interpreter, PyThreadState *attached) {
    PyThreadState *known[] = {attached, innermost_visit, PyGILState_GetThisThreadState()};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(known); i++)
        if (known[i] != NULL && PyThreadState_GetInterpreter(known[i]) == interpreter)
            return known[i];
    return NULL;
}

static void detach(napi_py_attachment *attachment) {
    handle *self = (handle *)attachment->interpreter;
    if (attachment->during == attachment->before) return;
    if (attachment->is_visit) {
        PyThreadState_Clear(attachment->during);
        PyThreadState_DeleteCurrent();
        innermost_visit = attachment->outer_visit;
        visits_to_main -= self == main_handle;
        self->visitors--;
    } else {
        PyEval_SaveThread();
    }
    if (attachment->before != NULL) PyEval_RestoreThread(attachment->before);
}

static PyThreadState *begin_visit(handle *self) {
    self->visitors++;
    PyThreadState *state = self->ending ? NULL : PyThreadState_New(self->interpreter);
    if (state == NULL) {
        self->visitors--;
        return NULL;
    }
    visits_to_main += self == main_handle;
    return innermost_visit = state;
}

static napi_env attach(napi_py_interpreter *api, napi_py_attachment *attachment) {
    handle *self = (handle *)api;
    PyInterpreterState *interpreter = self->interpreter;
    if (interpreter == NULL) return NULL;
    PyThreadState *before = np_attached_thread_state(), *own = own_state_in(interpreter, before);
    *attachment = (napi_py_attachment){api, before, own, innermost_visit, own == NULL};
    if (own == NULL && (attachment->during = begin_visit(self)) == NULL) return NULL;
    if (attachment->during != before) {
        if (before != NULL) PyEval_SaveThread();
        PyEval_RestoreThread(attachment->during);
    }
    if (attachment->is_visit) np_protect_stack(attachment->during);
    np_context *cx = np_here();
    if (cx != NULL) return cx->env;
    PyErr_Clear();
    detach(attachment);
    return NULL;
}

static bool call_compiled(napi_py_interpreter *api, napi_env env, napi_value object,
                          const char *name, size_t argc, const napi_value *argv, napi_value *result,
                          napi_status *status) {
    np_host_call call = {env, NULL, name, object, argc, argv};
    napi_value outcome;
    if ((handle *)api != LOAD_RELAXED(&main_handle) ||
        !np_jit_call_from_host(&call, result != NULL, &outcome))
        return false;
    *status = outcome != NULL ? napi_ok : napi_pending_exception;
    if (outcome != NULL && result != NULL) *result = outcome;
    return true;
}

static void release(napi_py_interpreter *api) {
    if (atomic_fetch_sub(&((handle *)api)->holders, 1) == 1) free(api);
}

static handle *handle_of(np_state *state) { return *(handle **)np_part_state(state, &attach_part); }

static PyObject *await_visitors(PyObject *module, PyObject *Py_UNUSED(ignored)) {
    handle *self = handle_of(PyModule_GetState(module));
    if (self == NULL) Py_RETURN_NONE;
    self->ending = true;
    while (self->visitors > (self == main_handle ? visits_to_main : 0)) {
        PyThreadState *thread = PyEval_SaveThread();
        usleep(EXIT_POLL_MICROSECONDS);
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() < 0) return NULL;
    }
    Py_RETURN_NONE;
}

napi_py_interpreter *np_this_interpreter(void) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    handle *self = handle_of(cx->state);
    if (self == NULL) {
        PyErr_SetString(PyExc_RuntimeError, "the interpreter is ending");
        return NULL;
    }
    if (!self->watched) {
        PyObject *done = np_call_python(py_atexit_register, "(N)", np_import(py_await_visitors));
        if (done == NULL) return NULL;
        Py_DECREF(done);
        self->watched = true;
    }
    self->holders++;
    return &self->api;
}

static void forget_visitors_in_child(void) {
    handle *self = main_handle;
    if (self != NULL) self->visitors = visits_to_main;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_visitors_in_child);
}

static int attach_exec(PyObject *module, np_state *state) {
    static const napi_py_thread_api api = {np_this_interpreter};
    handle *self = malloc(sizeof *self);
    if (self == NULL) return PyErr_NoMemory(), -1;
    *self = (handle){.api = {attach, detach, release, call_compiled},
                     .interpreter = PyInterpreterState_Get(),
                     .holders = 1};
    *(handle **)np_part_state(state, &attach_part) = self;
    if (self->interpreter == PyInterpreterState_Main()) main_handle = self;
    PyObject *capsule = PyCapsule_New((void *)&api, NAPI_PY_THREAD_CAPSULE, NULL);
    int status = PyModule_AddObjectRef(module, "thread_api", capsule);
    Py_XDECREF(capsule);
    return status;
}

static void attach_clear(void *slice) {
    handle *self = *(handle **)slice, *expected = self;
    if (self == NULL) return;
    *(handle **)slice = NULL;
    self->ending = true;
    self->interpreter = NULL;
    atomic_compare_exchange_strong(&main_handle, &expected, NULL);
    release(&self->api);
}

static PyMethodDef functions[] = {
    {"await_visitors", await_visitors, METH_NOARGS, "Waits for attached native threads to leave."},
    {0},
};

NP_PART(attach_part, .functions = functions, .exec = attach_exec, .state_size = sizeof(handle *),
        .clear = attach_clear);
