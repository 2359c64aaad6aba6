#include "python/embed/unscoped.h"

#include "python/sync/sync.h"

/** A handle outlasts at least this many further calls from the place that began its use. */
enum { TURNS_KEPT = 256 };

NP_THREAD_LOCAL unsigned np_host_attachments;

static bool is_unscoped(napi_env env) { return env->scope_count == 0 && env->call == NULL; }

static void free_until(np_context *cx, uint32_t serial) {
    napi_env env = cx->env;
    const np_unscoped *use = &cx->unscoped;
    if (use->is_shared || !env_enter(env)) return;
    if (is_unscoped(env)) locals_delete_between(env, use->first_serial, serial);
    mutator_leave(env_mutator(env));
}

void np_end_unscoped(np_context *cx) {
    // Another greenlet may be in mid-call, and its frames are out of sight.
    if (cx->unscoped.stack == cx->env->user.stack) free_until(cx, cx->env->serial);
    cx->unscoped.frame = NULL;
}

/** Whether the instruction that the use serves may still be running. */
static bool may_go_on(const np_context *cx) {
    const np_unscoped *use = &cx->unscoped;
    if (use->frame == cx) return true;
    PyFrameObject *frame = PyEval_GetFrame();
    if (frame == use->frame) return PyFrame_GetLasti(frame) == use->instruction;
    PyObject *earlier = np_take_exception();
    for (Py_XINCREF(frame); frame != NULL && frame != use->frame;)
        Py_SETREF(frame, PyFrame_GetBack(frame));
    bool goes_on = frame != NULL ? PyFrame_GetLasti(frame) == use->instruction : !!PyErr_Occurred();
    Py_XDECREF(frame);
    PyErr_Clear();
    np_restore_exception(earlier);
    return goes_on;
}

void np_free_unscoped(np_context *cx) {
    if (cx->unscoped.frame != NULL && is_unscoped(cx->env) && !may_go_on(cx)) np_end_unscoped(cx);
}

void np_settle_unscoped_slowly(np_context *cx) {
    np_free_unscoped(cx);
    cx->unscoped.is_shared |= is_unscoped(cx->env);
}

void np_note_unscoped_use(np_context *cx, const void *caller) {
    np_unscoped *use = &cx->unscoped;
    strands_catch_up(cx->env);
    if (cx->is_lent_to_host || np_host_attachments != 0 || !is_unscoped(cx->env)) return;
    PyFrameObject *frame = PyEval_GetFrame();
    // Compiled code has no frame either, but then a host's thread is on a visit.
    if (frame == NULL && !np_is_visiting()) {
        np_settle_unscoped(cx);
        cx->is_lent_to_host = true;
        return;
    }
    const void *place = frame != NULL ? (void *)frame : cx;
    np_free_unscoped(cx);
    uint32_t serial = cx->env->serial;
    if (use->frame == NULL) {
        *use = (np_unscoped){.frame = place,
                             .instruction = frame != NULL ? PyFrame_GetLasti(frame) : 0,
                             .caller = caller,
                             .stack = cx->env->user.stack,
                             .first_serial = serial,
                             .recent_serial = serial};
    } else if (use->frame == place && use->caller == caller && ++use->turns % TURNS_KEPT == 0) {
        free_until(cx, use->recent_serial);
        use->first_serial = use->recent_serial;
        use->recent_serial = serial;
    }
}
