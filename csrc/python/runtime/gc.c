/** The bindings behind `napi_py.gc`. */
#include "python/runtime/internal.h"

#include "ark/gc.h"

static PyObject *done(napi_env env, napi_status status) {
    return np_check(env, status) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *without_gil(napi_status (*call)(napi_env)) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    np_tidy(cx);
    PyThreadState *thread = PyEval_SaveThread();
    napi_status status = call(cx->env);
    PyEval_RestoreThread(thread);
    return done(cx->env, status);
}

static PyObject *gc_collect(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return without_gil(ark_gc_collect);
}

static PyObject *gc_verify(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return without_gil(ark_gc_verify);
}

static PyObject *gc_stats(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_context *cx = np_here();
    ark_gc_stats s;
    if (cx == NULL || NP_FAILS(cx->env, ark_gc_get_stats, &s)) return NULL;
    return Py_BuildValue("(Knnnnnnddd)", (unsigned long long)s.collections, s.live_objects,
                         s.live_bytes, s.used_bytes, s.committed_bytes, s.native_bytes, s.limit,
                         (double)s.last_pause_ns / 1e9, (double)s.max_pause_ns / 1e9,
                         (double)s.total_pause_ns / 1e9);
}

static PyObject *env_stats(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_context *cx = np_here();
    ark_env_stats s;
    if (cx == NULL || NP_FAILS(cx->env, ark_get_env_stats, &s)) return NULL;
    return Py_BuildValue("{snsnsnsnsn}", "local_handles", s.local_handles, "open_scopes",
                         s.open_scopes, "strong_references", s.strong_references, "weak_references",
                         s.weak_references, "abandoned_scopes", s.abandoned_scopes);
}

static PyObject *with_size(napi_status (*call)(napi_env, size_t), PyObject *argument) {
    Py_ssize_t size = PyNumber_AsSsize_t(argument, PyExc_OverflowError);
    if (size < 0)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "%zd is negative", size);
    np_context *cx = np_here();
    return cx == NULL ? NULL : done(cx->env, call(cx->env, (size_t)size));
}

static PyObject *gc_set_limit(PyObject *Py_UNUSED(module), PyObject *argument) {
    return with_size(ark_gc_set_limit, argument);
}

static PyObject *gc_fail_allocation(PyObject *Py_UNUSED(module), PyObject *argument) {
    return with_size(ark_gc_fail_allocation, argument);
}

static PyObject *gc_stalls(PyObject *Py_UNUSED(module), PyObject *reset) {
    np_context *cx = np_here();
    ark_gc_stalls s;
    if (cx == NULL || NP_FAILS(cx->env, ark_gc_get_stalls, reset == Py_True, &s)) return NULL;
    return Py_BuildValue("(Kddd)", (unsigned long long)s.count, (double)s.longest_ns / 1e9,
                         (double)s.total_ns / 1e9, (double)s.longest_pause_ns / 1e9);
}

static PyObject *gc_set_growth(PyObject *Py_UNUSED(module), PyObject *args) {
    double factor;
    np_context *cx = PyArg_ParseTuple(args, "d", &factor) ? np_here() : NULL;
    return cx == NULL ? NULL : done(cx->env, ark_gc_set_growth(cx->env, factor));
}

static PyObject *gc_set_threads(PyObject *Py_UNUSED(module), PyObject *args) {
    int count;
    np_context *cx = PyArg_ParseTuple(args, "i", &count) ? np_here() : NULL;
    return cx == NULL ? NULL : done(cx->env, ark_gc_set_threads(cx->env, count));
}

static PyObject *gc_set_suspended(PyObject *Py_UNUSED(module), PyObject *suspends) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    return done(cx->env, suspends == Py_True ? ark_gc_suspend(cx->env) : ark_gc_resume(cx->env));
}

/* It keeps the GIL, since getting that back could take far longer than the budget. */
static PyObject *gc_step(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long budget_ns;
    np_context *cx = PyArg_ParseTuple(args, "K", &budget_ns) ? np_here() : NULL;
    bool finished;
    if (cx == NULL || NP_FAILS(cx->env, ark_gc_step, budget_ns, &finished)) return NULL;
    return PyBool_FromLong(finished);
}

static PyMethodDef functions[] = {
    {"gc_collect", gc_collect, METH_NOARGS, "Calls `ark_gc_collect`."},
    {"gc_verify", gc_verify, METH_NOARGS, "Calls `ark_gc_verify`."},
    {"gc_stats", gc_stats, METH_NOARGS, "Calls `ark_gc_get_stats`; pauses are in seconds."},
    {"gc_set_limit", gc_set_limit, METH_O, "Calls `ark_gc_set_limit`."},
    {"gc_stalls", gc_stalls, METH_O, "Calls `ark_gc_get_stalls`; times are in seconds."},
    {"gc_set_growth", gc_set_growth, METH_VARARGS, "Calls `ark_gc_set_growth`."},
    {"gc_set_threads", gc_set_threads, METH_VARARGS, "Calls `ark_gc_set_threads`."},
    {"gc_set_suspended", gc_set_suspended, METH_O, "Calls `ark_gc_suspend` or `ark_gc_resume`."},
    {"gc_step", gc_step, METH_VARARGS, "Calls `ark_gc_step`."},
    {"gc_fail_allocation", gc_fail_allocation, METH_O, "Calls `ark_gc_fail_allocation`."},
    {"env_stats", env_stats, METH_NOARGS, "Calls `ark_get_env_stats` on the thread's env."},
    {0},
};

NP_PART(gc_part, .functions = functions);
