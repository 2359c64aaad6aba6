/** Blocking waits, which hold no GIL, and their arguments. */
#include "python/sync/sync.h"

#include <math.h>

/** A signal may go to another thread, or come just before the sleep. */
enum { SIGNAL_CHECK_NS = 50000000 };
enum { LINGER_NS = 2000 };
#ifdef Py_GIL_DISABLED
enum { HAS_GIL = 0 };
#else
enum { HAS_GIL = 1 };
#endif
#define NS_PER_SECOND 1e9
#define LONGEST_TIMEOUT_NS 1e18

int np_sort_arguments_slowly(const char *function, const char *const *names, Py_ssize_t required,
                             PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                             PyObject **sorted) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (names[i] == NULL) {
            PyErr_Format(PyExc_TypeError, "%s() takes at most %zd arguments", function, i);
            return -1;
        }
        sorted[i] = args[i];
    }
    for (Py_ssize_t i = 0; keywords != NULL && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
        size_t at = 0;
        while (names[at] != NULL && PyUnicode_CompareWithASCIIString(keyword, names[at]) != 0) at++;
        if (names[at] == NULL || sorted[at] != NULL) {
            PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", function,
                         names[at] == NULL ? "an unexpected keyword" : "multiple values for",
                         keyword);
            return -1;
        }
        sorted[at] = args[count + i];
    }
    for (Py_ssize_t i = count; i < required; i++) {
        if (sorted[i] != NULL) continue;
        PyErr_Format(PyExc_TypeError, "%s() is missing its argument '%s'", function, names[i]);
        return -1;
    }
    return 0;
}

int np_parse_seconds(PyObject *timeout, np_patience *result) {
    double ns = PyFloat_AsDouble(timeout) * NS_PER_SECOND;
    if (ns >= 0) {
        if (ns < LONGEST_TIMEOUT_NS) result->left_ns = (int64_t)ceil(ns);
        return 0;
    }
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "timeout must be None or at least 0, not %R", timeout);
    return -1;
}

PyObject *np_time_out(const char *message) { return np_call_python(py_time_out, "(s)", message); }

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)NS_PER_SECOND + now.tv_nsec;
}

/** The start time to give `spend`. A wait with no limit needs no clock. */
static int64_t start_clock(const np_patience *patience) {
    return patience->left_ns > 0 ? now_ns() : 0;
}

static void spend(np_patience *patience, int64_t start) {
    if (patience->left_ns <= 0) return;
    int64_t left = patience->left_ns - (now_ns() - start);
    patience->left_ns = Py_MAX(left, 0);
}

/** Whether each interpreter's GIL is likely held. Static, as a daemon thread outlives its state. */
static struct {
    _Alignas(64) atomic_bool is_taken;
} gils[16];

/**
 * Whoever ends a wait often starts one of its own at once. Asking for the GIL a moment before that
 * would cost a sleep, so this lingers while the last thread to come back from a wait may hold it.
 */
static bool block(ark_ticket ticket, int64_t timeout_ns) {
    int64_t interpreter = PyInterpreterState_GetID(PyInterpreterState_Get());
    atomic_bool *gil_is_taken = &gils[(size_t)interpreter % Py_ARRAY_LENGTH(gils)].is_taken;
    PyThreadState *thread = PyEval_SaveThread();
    if (HAS_GIL) atomic_store_explicit(gil_is_taken, false, memory_order_relaxed);
    bool ready = ark_ticket_block(ticket, timeout_ns);
    if (HAS_GIL && *gil_is_taken)
        for (int64_t end = now_ns() + LINGER_NS; *gil_is_taken && now_ns() < end;) continue;
    PyEval_RestoreThread(thread);
    if (HAS_GIL) atomic_store_explicit(gil_is_taken, true, memory_order_relaxed);
    return ready;
}

/** 1, 0 or -1. Running Python code also raises what `PyThreadState_SetAsyncExc` has left. */
static int ask(np_name question) {
    PyObject *answer = np_call_python(question, "()");
    Py_XDECREF(answer);
    return answer == NULL ? -1 : answer == Py_True;
}

static double seconds_left(const np_patience *patience) {
    return patience->left_ns < 0 ? INFINITY : (double)patience->left_ns / NS_PER_SECOND;
}

/** Waits as `wait_for` does, but lets other greenlets run, since one of them may end the wait. */
static int nap_until_ready(ark_ticket ticket, np_patience *patience) {
    for (long long naps = 0; !ark_ticket_block(ticket, 0); naps++) {
        if (patience->left_ns == 0) return 0;
        int64_t start = start_clock(patience);
        PyObject *done = np_call_python(py_nap, "(Ld)", naps, seconds_left(patience));
        if (done == NULL) return -1;
        Py_DECREF(done);
        spend(patience, start);
    }
    return 1;
}

/** Only until the ticket is ready. Gives -1 if an exception came meanwhile, such as a kill. */
static int wait_regardless(napi_env env, ark_ticket ticket) {
    PyObject *error = NULL;
    for (int ready = 0; ready <= 0;) {
        int naps = env->strands == NULL ? 0 : ask(py_threads_are_greenlets);
        ready = naps > 0 ? nap_until_ready(ticket, &(np_patience){ark_forever}) : naps;
        if (ready < 0) Py_XSETREF(error, np_take_exception());
        if (ready <= 0) ready = block(ticket, ready < 0 ? SIGNAL_CHECK_NS : ark_forever);
    }
    np_restore_exception(error);
    return error == NULL ? 1 : -1;
}

/**
 * The ticket of a wait that has paused to run Python code, such as a signal handler. If that code
 * waits too, it must not wait behind this ticket, which cannot use its turn meanwhile.
 */
static NP_THREAD_LOCAL struct {
    napi_env env;
    ark_ticket ticket;
    /** Counts pauses, since that code may switch to a greenlet whose own wait has paused. */
    uint64_t number;
} paused;

static void withdraw_paused_ticket(void) {
    if (paused.ticket != NULL) ark_ticket_end(paused.env, paused.ticket, false, NULL);
    paused.ticket = NULL;
}

/** As `np_wait`, but it leaves the ticket to the caller, or else sets it to NULL. */
static int wait_for(napi_env env, ark_ticket *ticket, bool may_withdraw, np_patience *patience) {
    // Where only one stack has been seen, the question waits until a slice has gone by.
    int naps = env->strands == NULL ? 0 : ask(py_threads_are_greenlets);
    for (int in_slices = 1; naps == 0;) {
        int64_t left = patience->left_ns, start = start_clock(patience);
        bool sliced = in_slices && (left < 0 || left > SIGNAL_CHECK_NS);
        bool ready = block(*ticket, sliced ? SIGNAL_CHECK_NS : left);
        spend(patience, start);
        bool is_over = ready || patience->left_ns == 0;
        withdraw_paused_ticket();
        uint64_t number = ++paused.number;
        paused.env = env;
        paused.ticket = may_withdraw ? *ticket : NULL;
        bool failed = PyErr_CheckSignals() < 0 ||
                      (!is_over && ((in_slices = ask(py_can_be_interrupted)) < 0 ||
                                    (naps = ask(py_threads_are_greenlets)) < 0));
        if (may_withdraw) *ticket = paused.number == number ? paused.ticket : NULL;
        if (paused.number == number) paused.ticket = NULL;
        if (failed || is_over || *ticket == NULL) return failed ? -1 : ready;
    }
    return naps < 0 ? -1 : nap_until_ready(*ticket, patience);
}

int np_take_ticket(np_context *cx, ark_root object, ark_wait_kind kind, napi_value *promise,
                   ark_ticket *result) {
    withdraw_paused_ticket();
    napi_status status = ark_ticket_take(cx->env, object, kind, promise, result);
    if (status == napi_pending_exception && kind == ark_wait_notice)
        PyErr_SetString(PyExc_RuntimeError,
                        "cannot wait on a Condition without holding its lock exclusively");
    return np_check(cx->env, status);
}

int np_use_ticket(np_context *cx, ark_ticket ticket, ark_wait_kind kind, np_patience *patience) {
    bool ready = false;
    int outcome = 1;
    if (patience != NULL) {
        outcome = wait_for(cx->env, &ticket, kind != ark_wait_notice, patience);
        if (ticket == NULL) return outcome < 0 ? -1 : NP_WITHDRAWN;
    } else {
        outcome = wait_regardless(cx->env, ticket);
    }
    ark_ticket_end(cx->env, ticket, outcome >= 0 || patience == NULL, &ready);
    return outcome != 0 ? outcome : ready;
}

int np_wait(np_context *cx, ark_root object, ark_wait_kind kind, np_patience *patience) {
    if (patience != NULL && patience->left_ns == 0) return 0;
    int outcome = NP_WITHDRAWN;
    for (ark_ticket ticket; outcome == NP_WITHDRAWN;)
        outcome = np_take_ticket(cx, object, kind, NULL, &ticket) < 0
                      ? -1
                      : np_use_ticket(cx, ticket, kind, patience);
    return outcome;
}

int np_wait_for_lock(np_context *cx, ark_root lock, ark_lock_mode mode, np_patience *patience) {
    if (patience != NULL && patience->left_ns != 0 && ark_root_lock_avoid_convoy(lock, 0)) {
        int64_t start = start_clock(patience);
        PyThreadState *thread = PyEval_SaveThread();
        ark_root_lock_avoid_convoy(lock, patience->left_ns);
        PyEval_RestoreThread(thread);
        spend(patience, start);
        if (PyErr_CheckSignals() < 0) return -1;
        if (ark_root_lock_acquire(cx->env, lock, mode) == napi_ok) return 1;
    }
    return np_wait(cx, lock, (ark_wait_kind)mode, patience);
}

static PyObject *check_timeout(PyObject *Py_UNUSED(module), PyObject *timeout) {
    np_patience patience;
    if (np_parse_timeout(timeout, &patience) < 0) return NULL;
    return PyFloat_FromDouble(seconds_left(&patience));
}

static PyMethodDef functions[] = {
    {"check_timeout", check_timeout, METH_O, "A timeout in seconds, infinite for no limit."},
    {0},
};

NP_PART(wait_part, .functions = functions);
