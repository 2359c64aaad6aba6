/**
 * Tells envs which greenlet is running, so that each has its own scopes and frames.
 *
 * A greenlet has its own chain of the chunks in which CPython keeps frames, and the first chunk
 * lasts as long as it does. So that chunk names it, with no help from the greenlet package, whether
 * or not the GIL is held.
 */
#include "python/jsnapi/jsnapi.h"

/** The last answer of `np_find_stack`, which holds until the thread switches. */
static NP_THREAD_LOCAL struct {
    stack_name name;
    uint64_t switches;
} found;

stack_name np_find_stack(void) {
    // At exit, the states of daemon threads are freed under them.
    const PyThreadState *thread =
        Py_IsFinalizing() ? np_attached_thread_state() : np_latest_thread_state();
    if (thread == NULL) return (stack_name){0};
    uint64_t family = (uintptr_t)thread->interp * GOLDEN_RATIO + thread->id;
    if (found.name.family != family || found.switches != thread->context_ver ||
        found.name.stack == NULL) {
        const _PyStackChunk *chunk = thread->datastack_chunk;
        while (chunk != NULL && chunk->previous != NULL) chunk = chunk->previous;
        found.name = (stack_name){family, chunk};
        found.switches = thread->context_ver;
    }
    return found.name;
}

/** A greenlet that has run only C has no chunk yet. */
static int ensure_chunk(const PyThreadState *thread) {
    if (thread->datastack_chunk != NULL) return 0;
    PyObject *earlier = np_take_exception(), *done = np_call_python(py_do_nothing, "()");
    np_restore_exception(earlier);
    Py_XDECREF(done);
    return done == NULL ? -1 : 0;
}

int np_note_stack(np_context *cx) {
    const PyThreadState *thread = PyThreadState_Get();
    if (ensure_chunk(thread) < 0) return -1;
    strands_note_user(cx->env, np_find_stack);
    cx->noted_thread = thread->id;
    cx->noted_switches = thread->context_ver;
    return 0;
}

void np_note_callback(napi_env env) { strands_note_callback(env, np_find_stack); }

static PyObject *thread_id(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromUnsignedLong(PyThread_get_thread_ident());
}

static PyObject *use_env(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "use_env() takes an env and its thread");
    if (!PyLong_Check(args[1]) || PyLong_AsUnsignedLongMask(args[1]) != PyThread_get_thread_ident())
        Py_RETURN_FALSE;
    napi_env env = PyLong_AsVoidPtr(args[0]);
    if (env == NULL) return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
    np_use_env(env);
    Py_RETURN_TRUE;
}

static PyMethodDef functions[] = {
    {"thread_id", thread_id, METH_NOARGS, "`threading.get_ident`, which gevent cannot replace."},
    {"use_env", NP_FUNCTION(use_env), METH_FASTCALL,
     "Whether this is the given thread. If so, the env hears which greenlet is about to use it."},
    {0},
};

NP_PART(greenlets_part, .functions = functions);
