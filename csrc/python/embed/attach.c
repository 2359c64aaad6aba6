/**
 * Attaches threads to an interpreter, for `napi_py.h`.
 *
 * A thread that is using a thread state there goes on with it. Any other pays a visit, which lasts
 * until it detaches; see visitors.h. An `atexit` handler turns further visitors away and waits for
 * those inside, so none meets an interpreter that is being torn down.
 */
#include "python/embed/unscoped.h"
#include "python/embed/visitors.h"
#include "python/jit/hosts.h"

#include <unistd.h>

enum { EXIT_POLL_MICROSECONDS = 500 };

static np_part attach_part;
_Atomic(np_interpreter *) np_main_interpreter;
/** Those whose state is not kept. */
static _Thread_local size_t visits_to_main;
static NP_THREAD_LOCAL PyThreadState *innermost_visit;

/** Before 3.12 the current state is that of whichever thread holds the GIL. */
PyThreadState *np_attached_thread_state(void) {
    PyThreadState *current = PyThreadState_GetUnchecked();
    bool is_ours = PY_VERSION_HEX >= 0x030C0000 || current == NULL || current == innermost_visit ||
                   current == PyGILState_GetThisThreadState();
    return is_ours ? current : NULL;
}

PyThreadState *np_latest_thread_state(void) {
    // From 3.12 on, CPython's own record follows the thread from one interpreter to another.
    return PY_VERSION_HEX < 0x030C0000 && innermost_visit != NULL ? innermost_visit
                                                                  : np_gilstate_in_use();
}

bool np_is_visiting(void) { return innermost_visit == PyThreadState_Get(); }

NP_INLINE bool is_in(const PyThreadState *state, const PyInterpreterState *interpreter) {
    return state != NULL && state->interp == interpreter;
}

/** On 3.11 and 3.12, the exit waits for the state that was the first to import `threading`. */
static bool must_end(const PyThreadState *state) {
#if PY_VERSION_HEX < 0x030D0000
    return state->on_delete != NULL;
#else
    return (void)state, false;
#endif
}

static bool holds_gil(const PyThreadState *state) {
#if !defined(Py_GIL_DISABLED)
    return (void)state, true;
#elif PY_VERSION_HEX < 0x030E0000
    return state->_status.holds_gil;
#else
    return state->holds_gil;
#endif
}

static void leave_kept_state(np_visitor *visitor) {
    PyThreadState *state = visitor->state;
    bool is_outermost = LOAD_RELAXED(&visitor->pins) == 1 && state->gilstate_counter == 1;
    if (is_outermost && must_end(state) && !visitor->is_main) {
        PyThreadState_Clear(state);
        PyThreadState_DeleteCurrent();
        np_forget_state(visitor);
        return;
    }
    if (is_outermost && PyErr_Occurred()) PyErr_Clear();
    visitor->needs_gil = holds_gil(state);
    PyEval_SaveThread();
    np_unpin_state(visitor);
}

static void detach(napi_py_attachment *attachment) {
    np_interpreter *self = (np_interpreter *)attachment->interpreter;
    np_visitor *visitor = np_this_visitor;
    np_host_attachments -= attachment->is_by_host;
    if (attachment->during == attachment->before) return;
    if (attachment->is_visit && attachment->outer_visit == NULL &&
        np_recent->unscoped.frame != NULL && np_recent->interpreter == attachment->during->interp)
        np_end_unscoped(np_recent);
    if (!attachment->is_visit) {
        PyEval_SaveThread();
    } else if (visitor != NULL && attachment->during == visitor->state) {
        leave_kept_state(visitor);
    } else {
        PyThreadState_Clear(attachment->during);
        PyThreadState_DeleteCurrent();
        visits_to_main -= self == np_main_interpreter;
        self->visits--;
    }
    innermost_visit = attachment->outer_visit;
    if (attachment->before != NULL) PyEval_RestoreThread(attachment->before);
}

/**
 * Python 3.11 tells `PyGILState` only of a thread's first state. From 3.15 on its record outlasts a
 * restart, and would then point to a freed state.
 */
static bool can_be_kept(const PyThreadState *state) {
    return PY_VERSION_HEX < 0x030C0000 ? state == PyGILState_GetThisThreadState()
                                       : PY_VERSION_HEX < 0x030F0000;
}

NP_NOINLINE PyThreadState *make_state(np_interpreter *self, np_visitor *keeper) {
    self->visits++;
    PyThreadState *state = self->ending ? NULL : PyThreadState_New(self->interpreter);
    bool is_main = self == np_main_interpreter;
    // What is left of a state from before a restart must not be taken for this one.
    np_visitor *visitor = np_this_visitor;
    if (state != NULL && visitor != NULL && visitor->state != NULL &&
        visitor->home != np_main_interpreter)
        np_forget_state(visitor);
    bool is_kept = state != NULL && is_main && keeper != NULL && can_be_kept(state);
    if (is_kept) np_keep_state(keeper, self, state);
    if (state == NULL || is_kept) {
        self->visits--;
    } else {
        visits_to_main += is_main;
    }
    return state;
}

static bool begin_visit(np_interpreter *self, napi_py_attachment *attachment, bool is_native,
                        bool is_passing) {
    np_visitor *visitor = is_passing ? NULL : np_this_visitor;
    if (!is_passing && visitor == NULL) visitor = np_become_visitor();
    bool is_watched = is_native && visitor != NULL;
    PyThreadState *state = NULL;
    if (visitor == NULL || visitor->home != self) {
        if (is_watched) np_start_watcher();
        state = make_state(self, visitor);
    } else if (np_pin_state(visitor)) {
        state = visitor->state;
    }
    if (state == NULL) return false;
    attachment->is_visit = true;
    attachment->during = innermost_visit = state;
    if (attachment->before != NULL) PyEval_SaveThread();
    is_watched ? np_attach_watched(visitor, state) : PyEval_RestoreThread(state);
    np_protect_stack(state);
    np_free_departed_states();
    return true;
}

NP_INLINE napi_env attach_as(napi_py_interpreter *api, napi_py_attachment *attachment,
                             bool is_passing) {
    np_interpreter *self = (np_interpreter *)api;
    PyInterpreterState *interpreter = self->interpreter;
    if (interpreter == NULL) return NULL;
    PyThreadState *before = np_attached_thread_state(), *own = before;
    if (!is_in(own, interpreter)) own = innermost_visit;
    if (!is_in(own, interpreter)) own = np_gilstate_in_use();
    *attachment = (napi_py_attachment){api, before, own, innermost_visit, false, false};
    if (!is_in(own, interpreter)) {
        if (!begin_visit(self, attachment, own == NULL, is_passing)) return NULL;
    } else if (own != before) {
        if (before != NULL) PyEval_SaveThread();
        PyEval_RestoreThread(own);
    }
    np_context *cx = np_here();
    if (cx != NULL) return cx->env;
    PyErr_Clear();
    detach(attachment);
    return NULL;
}

napi_env np_attach(napi_py_interpreter *interpreter, napi_py_attachment *attachment) {
    return attach_as(interpreter, attachment, false);
}

static napi_env attach(napi_py_interpreter *api, napi_py_attachment *attachment) {
    napi_env env = np_attach(api, attachment);
    if (env == NULL) return NULL;
    np_settle_unscoped(np_recent);
    np_host_attachments++;
    attachment->is_by_host = true;
    return env;
}

napi_env np_attach_in_passing(napi_py_interpreter *interpreter, napi_py_attachment *attachment) {
    return attach_as(interpreter, attachment, true);
}

static bool call_compiled(napi_py_interpreter *api, napi_env env, napi_value object,
                          const char *name, size_t argc, const napi_value *argv, napi_value *result,
                          napi_status *status) {
    np_host_call call = {env, NULL, name, object, argc, argv};
    napi_value outcome;
    if ((np_interpreter *)api != LOAD_RELAXED(&np_main_interpreter) ||
        !np_jit_call_from_host(&call, result != NULL, &outcome))
        return false;
    *status = outcome != NULL ? napi_ok : napi_pending_exception;
    if (outcome != NULL && result != NULL) *result = outcome;
    return true;
}

static void release(napi_py_interpreter *api) {
    if (atomic_fetch_sub(&((np_interpreter *)api)->holders, 1) == 1) free(api);
}

static np_interpreter *handle_of(np_state *state) {
    return *(np_interpreter **)np_part_state(state, &attach_part);
}

static PyObject *await_visitors(PyObject *module, PyObject *Py_UNUSED(ignored)) {
    np_interpreter *self = handle_of(PyModule_GetState(module));
    if (self == NULL) Py_RETURN_NONE;
    self->ending = true;
    bool is_main = self == np_main_interpreter;
    while (self->visits > (is_main ? visits_to_main : 0) || (is_main && np_others_have_pins())) {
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
    np_interpreter *self = handle_of(cx->state);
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
    np_watch_if_main_thread();
    self->holders++;
    return &self->api;
}

/** The first thread to import `threading` passes for the main one, and the exit waits for it. */
static napi_py_interpreter *this_interpreter_for_host(void) {
#if PY_VERSION_HEX < 0x030D0000
    PyObject *module = PyImport_ImportModule("threading");
    if (module == NULL) return NULL;
    Py_DECREF(module);
#endif
    return np_this_interpreter();
}

static void forget_visitors_in_child(void) {
    np_interpreter *self = np_main_interpreter;
    if (self != NULL) self->visits = visits_to_main;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_visitors_in_child);
}

static int attach_exec(PyObject *module, np_state *state) {
    static const napi_py_thread_api api = {this_interpreter_for_host};
    np_interpreter *self = malloc(sizeof *self);
    if (self == NULL) return PyErr_NoMemory(), -1;
    *self = (np_interpreter){.api = {attach, detach, release, call_compiled},
                             .interpreter = PyInterpreterState_Get(),
                             .holders = 1};
    *(np_interpreter **)np_part_state(state, &attach_part) = self;
    if (self->interpreter == PyInterpreterState_Main()) np_main_interpreter = self;
    PyObject *capsule = PyCapsule_New((void *)&api, NAPI_PY_THREAD_CAPSULE, NULL);
    int status = PyModule_AddObjectRef(module, "thread_api", capsule);
    Py_XDECREF(capsule);
    return status;
}

static void attach_clear(void *slice) {
    np_interpreter *self = *(np_interpreter **)slice, *expected = self;
    if (self == NULL) return;
    *(np_interpreter **)slice = NULL;
    self->ending = true;
    self->interpreter = NULL;
    atomic_compare_exchange_strong(&np_main_interpreter, &expected, NULL);
    release(&self->api);
}

static PyMethodDef functions[] = {
    {"await_visitors", await_visitors, METH_NOARGS, "Waits for attached native threads to leave."},
    {0},
};

NP_PART(attach_part, .functions = functions, .exec = attach_exec,
        .state_size = sizeof(np_interpreter *), .clear = attach_clear);
