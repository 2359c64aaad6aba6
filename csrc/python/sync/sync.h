/**
 * What the files for channels, locks and the event loop share.
 *
 * - A wait holds no GIL. Signal handlers run after it and before its item or lock is taken, so an
 *   exception from one loses neither.
 */
#ifndef NAPI_PY_SYNC_H
#define NAPI_PY_SYNC_H

#include "python/runtime/internal.h"

#include "binding/sync.h"
#include "napi_py.h"

int np_sort_arguments_slowly(const char *function, const char *const *names, Py_ssize_t required,
                             PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                             PyObject **sorted);

/** Sorts a fast call's arguments by `names`, which ends with NULL. Those not given stay NULL. */
NP_INLINE int np_sort_arguments(const char *function, const char *const *names, Py_ssize_t required,
                                PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                                PyObject **sorted) {
    if (keywords != NULL || count != required)
        return np_sort_arguments_slowly(function, names, required, args, count, keywords, sorted);
    for (Py_ssize_t i = 0; i < required; i++) sorted[i] = args[i];
    return 0;
}

/** The time that a call may still wait. The clock starts at its first wait. */
typedef struct {
    int64_t left_ns; /* negative for no limit */
} np_patience;

int np_parse_seconds(PyObject *timeout, np_patience *result);
/** From seconds. None and NULL mean no limit. */
NP_INLINE int np_parse_timeout(PyObject *timeout, np_patience *result) {
    result->left_ns = ark_forever;
    return timeout == NULL || timeout == Py_None ? 0 : np_parse_seconds(timeout, result);
}

/** 1 once the ticket was ready and is used, 0 when time is up, -1 with an exception. */
int np_wait(np_context *cx, ark_root object, ark_wait_kind kind, np_patience *patience);
/** As `np_wait`, for a lock that was just found taken. */
int np_wait_for_lock(np_context *cx, ark_root lock, ark_lock_mode mode, np_patience *patience);
/** A signal handler's own wait has taken this one out of its queue. Never for a condition. */
enum { NP_WITHDRAWN = 2 };
/** The second half of `np_wait`. With no `patience` it has no limit and runs no signal handler. */
int np_use_ticket(np_context *cx, ark_ticket ticket, ark_wait_kind kind, np_patience *patience);
int np_take_ticket(np_context *cx, ark_root object, ark_wait_kind kind, napi_value *promise,
                   ark_ticket *result);
/** Raises `WaitTimeoutError`. */
PyObject *np_time_out(const char *message);

/** The current interpreter's handle, to be released. */
napi_py_interpreter *np_this_interpreter(void);
/** `napi_py_attach` for a caller that makes no handle in that env outside a scope. */
napi_env np_attach(napi_py_interpreter *interpreter, napi_py_attachment *attachment);
/** Whether the attached state is that of a visit. */
bool np_is_visiting(void);
/** `np_attach` for a thread of our own, which keeps no state and is not watched. */
napi_env np_attach_in_passing(napi_py_interpreter *interpreter, napi_py_attachment *attachment);
/** These two need no GIL, and give NULL if the calling thread has no such state. */
PyThreadState *np_attached_thread_state(void);
PyThreadState *np_latest_thread_state(void);
/** Makes Python's check for C stack overflow apply to the stack that is in use. */
void np_protect_stack(PyThreadState *thread);
/** A NULL `low` means the calling thread's own stack. */
void np_set_stack_limits(PyThreadState *thread, void *low, size_t size);

#endif
