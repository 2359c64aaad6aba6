/** What `ark_wait_without_gil` does in a process that has Python. */
#include "python/sync/sync.h"
#include "typed/function.h"

static const ark_wait_kind kinds[] = {
    [ark_awaited_item] = ark_wait_item,
    [ark_awaited_shared_hold] = ark_wait_shared,
    [ark_awaited_exclusive_hold] = ark_wait_exclusive,
    [ark_awaited_room] = ark_wait_room,
};

static napi_status wait_detached(napi_env env, ark_root awaitable, ark_awaited awaited,
                                 ark_wait_callback wait, void *data, int64_t timeout_ns) {
    if (timeout_ns == 0 || np_attached_thread_state() == NULL) return wait(env, data, timeout_ns);
    ark_wait_kind kind = kinds[awaited];
    bool is_lock = kind == ark_wait_shared || kind == ark_wait_exclusive;
    np_patience patience = {timeout_ns};
    for (int outcome = 1;;) {
        napi_status status = wait(env, data, 0);
        if (status != napi_cancelled || outcome == 0) return status;
        np_context *cx = np_here();
        outcome = cx == NULL ? -1
                  : is_lock  ? np_wait_for_lock(cx, awaitable, (ark_lock_mode)kind, &patience)
                             : np_wait(cx, awaitable, kind, &patience);
        if (outcome > 0 && is_lock) return napi_ok;
        if (outcome < 0) {
            np_throw(env);
            return napi_pending_exception;
        }
    }
}

static int native_wait_exec(PyObject *Py_UNUSED(module), np_state *Py_UNUSED(state)) {
    set_wait_wrapper(wait_detached);
    return 0;
}

NP_PART(native_wait_part, .exec = native_wait_exec);
