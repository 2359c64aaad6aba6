/** Runs the thread's event loop, and tells Python when promises settle. */
#include "python/sync/sync.h"

#include "ark/promise.h"

/** A `loop_run_once` in progress. It is off the stack, which a greenlet's switch swaps out. */
typedef struct run {
    const void *stack;
    /** What a callback raised, such as a Ctrl-C. */
    PyObject *interruption;
    struct run *earlier;
} run;

static _Thread_local run *latest_run;

/** The link to the running greenlet's innermost run, or to NULL. */
static run **own_run(void) {
    const void *stack = np_find_stack().stack;
    run **link = &latest_run;
    while (*link != NULL && (*link)->stack != stack) link = &(*link)->earlier;
    return link;
}

NP_SCOPED(loop_run_once) {
    np_patience patience;
    if (np_parse_timeout(argument, &patience) < 0) return NULL;
    run *own = PyMem_RawMalloc(sizeof *own);
    if (own == NULL) return PyErr_NoMemory();
    *own = (run){np_find_stack().stack, NULL, latest_run};
    latest_run = own;
    bool alive = false;
    PyThreadState *thread = PyEval_SaveThread();
    napi_status status = ark_loop_run_once(cx->env, patience.left_ns, &alive);
    PyEval_RestoreThread(thread);
    PyObject *error = own->interruption;
    *own_run() = own->earlier;
    PyMem_RawFree(own);
    np_restore_exception(error);
    return np_check(cx->env, status) < 0 || error != NULL ? NULL : PyBool_FromLong(alive);
}

static PyObject *loop_runs_elsewhere(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    const void *stack = np_find_stack().stack;
    const run *other = latest_run;
    while (other != NULL && other->stack == stack) other = other->earlier;
    return PyBool_FromLong(other != NULL);
}

static PyObject *loop_fd(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_context *cx = np_here();
    int fd;
    return cx == NULL || NP_FAILS(cx->env, ark_loop_get_fd, &fd) ? NULL : PyLong_FromLong(fd);
}

/** Holds no Python object, so it can be freed without the GIL. */
typedef struct {
    napi_py_interpreter *interpreter;
    long long key;
} watch;

static napi_value announce(napi_env env, napi_callback_info info) {
    const watch *w;
    napi_py_attachment attachment;
    np_note_callback(env);
    if (napi_get_cb_info(env, info, NULL, NULL, NULL, (void **)&w) != napi_ok ||
        np_attach(w->interpreter, &attachment) == NULL)
        return NULL;
    PyObject *done = np_call_python(py_on_settled, "(L)", w->key);
    run *own = done == NULL ? *own_run() : NULL;
    if (done != NULL) {
        Py_DECREF(done);
    } else if (own != NULL && own->interruption == NULL) {
        own->interruption = np_take_exception();
    } else {
        PyErr_WriteUnraisable(NULL);
    }
    napi_py_detach(&attachment);
    return NULL;
}

static void free_watch(napi_env Py_UNUSED(env), void *data, void *Py_UNUSED(hint)) {
    napi_py_release_interpreter(((watch *)data)->interpreter);
    free(data);
}

NP_SCOPED(promise_watch) {
    PyObject *object;
    watch wanted;
    napi_value promise, callback;
    if (!PyArg_ParseTuple(argument, "OL:promise_watch", &object, &wanted.key) ||
        (promise = np_to_value(cx, object, np_to_pass)) == NULL ||
        (wanted.interpreter = np_this_interpreter()) == NULL)
        return NULL;
    watch *w = malloc(sizeof *w);
    if (w == NULL) {
        napi_py_release_interpreter(wanted.interpreter);
        return PyErr_NoMemory();
    }
    *w = wanted;
    if (NP_FAILS(cx->env, napi_create_function, NULL, 0, announce, w, &callback) ||
        NP_FAILS(cx->env, napi_add_finalizer, callback, w, free_watch, NULL, NULL)) {
        free_watch(cx->env, w, NULL);
        return NULL;
    }
    if (NP_FAILS(cx->env, ark_promise_then, promise, callback, callback, NULL)) return NULL;
    Py_RETURN_NONE;
}

NP_SCOPED(promise_state) {
    napi_value promise = np_to_value(cx, argument, np_to_pass);
    ark_promise_state state;
    if (promise == NULL || NP_FAILS(cx->env, ark_promise_get_state, promise, &state, NULL))
        return NULL;
    return PyLong_FromLong(state);
}

NP_SCOPED(promise_result) {
    napi_value promise = np_to_value(cx, argument, np_to_pass), result;
    ark_promise_state state;
    if (promise == NULL || NP_FAILS(cx->env, ark_promise_get_state, promise, &state, &result))
        return NULL;
    if (state != ark_promise_rejected) return np_from_value(cx, result);
    napi_throw(cx->env, result);
    return np_raise(cx->env, napi_pending_exception);
}

static PyMethodDef functions[] = {
    {"loop_run_once", loop_run_once, METH_O, "`ark_loop_run_once`, with a timeout in seconds."},
    {"loop_runs_elsewhere", loop_runs_elsewhere, METH_NOARGS,
     "Whether another greenlet is suspended in a callback of the loop."},
    {"loop_fd", loop_fd, METH_NOARGS, "`ark_loop_get_fd`."},
    {"promise_watch", promise_watch, METH_VARARGS, "Calls `on_settled(key)` once it has settled."},
    {"promise_state", promise_state, METH_O, "Its `ark_promise_state`."},
    {"promise_result", promise_result, METH_O, "Gives its value, or raises its reason."},
    {0},
};

static int loop_exec(PyObject *Py_UNUSED(module), np_state *state) {
    np_register_kind(state, ark_kind_promise, false, py_Promise);
    return 0;
}

NP_PART(loop_part, .functions = functions, .exec = loop_exec);
