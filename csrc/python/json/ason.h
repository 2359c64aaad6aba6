/** What the two files for JSON share. */
#ifndef NAPI_PY_ASON_H
#define NAPI_PY_ASON_H

#include "python/graph/deep.h"

#include "binding/ason.h"

/** What a call shares with its callbacks. */
typedef struct {
    np_context *cx;
    /** Set while the GIL is released. */
    PyThreadState *released;
    PyObject *hooks;
    /** What a hook raised. */
    PyObject *refusal;
} ason_call;

static inline void ason_retake_gil(ason_call *call) {
    if (call->released != NULL) PyEval_RestoreThread(call->released);
    call->released = NULL;
}

/**
 * Writes a dict, list or tuple without copying it to the heap. Gives 1 and the text, or -1. It
 * gives 0 for any other object, and for one that it finds fault with: writing the shared form then
 * explains the fault.
 */
int ason_write_plain(ason_call *call, PyObject *object, const ark_ason_stringify_options *options,
                     ark_ason_text *text);

#endif
