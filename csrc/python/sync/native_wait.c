/** What `ark_wait_without_gil` does in a process that has Python. */
#include "python/sync/sync.h"
#include "typed/function.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { SLICE_NS = 50000000 };

static napi_status wait_detached(napi_env env, ark_wait_callback wait, void *data,
                                 int64_t timeout_ns) {
    if (timeout_ns == 0 || np_attached_thread_state() == NULL) return wait(env, data, timeout_ns);
    napi_status status = wait(env, data, 0);
    if (status != napi_cancelled) return status;
    // Each slice starts at the end of the queue, so only the thread that gets signals has them.
    bool gets_signals = syscall(SYS_gettid) == getpid();
    for (int64_t left = timeout_ns;;) {
        bool is_last = !gets_signals || (left >= 0 && left <= SLICE_NS);
        PyThreadState *thread = PyEval_SaveThread();
        status = wait(env, data, is_last ? left : SLICE_NS);
        PyEval_RestoreThread(thread);
        if (is_last || status != napi_cancelled) return status;
        if (PyErr_CheckSignals() < 0) {
            np_throw(env);
            return napi_pending_exception;
        }
        if (left > 0) left -= SLICE_NS;
    }
}

static int native_wait_exec(PyObject *Py_UNUSED(module), np_state *Py_UNUSED(state)) {
    set_wait_wrapper(wait_detached);
    return 0;
}

NP_PART(native_wait_part, .exec = native_wait_exec);
