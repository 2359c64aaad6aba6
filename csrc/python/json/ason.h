/** What the files for JSON share. */
#ifndef NAPI_PY_ASON_H
#define NAPI_PY_ASON_H

#include "python/graph/deep.h"

#include "binding/ason.h"

/** Reading takes those before `KEY_SORT_KEYS`, and writing those from `KEY_ALLOW_NAN` on. */
enum {
    KEY_TYPE,
    KEY_BIG_INT_MODE,
    KEY_RETURN_TYPE,
    KEY_FORBID_UNKNOWN,
    KEY_STRICT,
    KEY_ALLOW_NAN,
    KEY_SORT_KEYS,
    KEY_DEFAULT,
    KEY_INDENT,
    KEY_COUNT
};

/** Checks that there is one positional argument, and picks out the keywords in [first, end). */
int ason_take_arguments(np_context *cx, const char *function, PyObject *const *args,
                        Py_ssize_t count, PyObject *names, int first, int end,
                        PyObject *given[KEY_COUNT]);

static inline int ason_take_flag(PyObject *given, bool *result) {
    int truth = given != NULL ? PyObject_IsTrue(given) : *result;
    *result = truth > 0;
    return truth;
}

/** What a call shares with its callbacks. */
typedef struct {
    np_context *cx;
    /** Set while the GIL is released. */
    PyThreadState *released;
    PyObject *hooks;
    /** What a hook raised. */
    PyObject *refusal;
    write_rules rules;
    /** The function given as `default`, and a list of the objects that stand-ins stand for. */
    PyObject *fallback, *refused;
} ason_call;

/** `raiser` gets the details, the subject of the call, and what a hook raised. */
PyObject *ason_raise_failure(ason_call *call, napi_status status, np_name raiser,
                             PyObject *subject);

static inline void ason_release_gil(void *call) {
    ason_call *own = call;
    if (own->released == NULL) own->released = PyEval_SaveThread();
}

static inline void ason_retake_gil(ason_call *call) {
    if (call->released != NULL) PyEval_RestoreThread(call->released);
    call->released = NULL;
}

/**
 * Writes a dict, list, tuple or dataclass without copying it to the heap. Gives 1 and the text, or
 * -1. It gives 0 for any other object, and for one that it finds fault with: writing the shared
 * form then explains the fault.
 */
int ason_write_plain(ason_call *call, PyObject *object, const ark_ason_stringify_options *options,
                     ark_ason_text *text);

#endif
