/**
 * Augmented assignments. CPython runs `x.n += 1` as a read and then a store, and another thread may
 * come between them.
 *
 * - The read of such a statement follows a COPY instruction. The thread notes what that read saw.
 * - The thread's next store ends the note. If it is to the noted place, it is conditional.
 * - Only when that fails does napi_py/_core/races.py look at the whole statement. So a note that is
 *   no statement's costs time, and nothing else.
 */
#ifndef NAPI_PY_UPDATE_H
#define NAPI_PY_UPDATE_H

#include "python/runtime/context.h"

/** Whether the running instruction may be the read of an augmented assignment. */
bool np_reads_to_update(void);

/** `holder` and `key` are what the statement gives to both its read and its store. Steals `seen`.
 */
void np_note_read(np_context *cx, PyObject *holder, PyObject *key, ark_seen seen, PyObject *old);

NP_INLINE void np_forget_read(np_context *cx) {
    cx->noted.holder = NULL;
    root_drop(cx->noted.seen.root);
    cx->noted.seen.root = NULL;
    Py_CLEAR(cx->noted.old);
}

/** Whether a store ends the statement whose read was noted. If it does not, the note is over. */
NP_INLINE bool np_stores_update(PyObject *holder, PyObject *key) {
    np_context *cx = np_recent;
    if (NP_LIKELY(cx->noted.holder == NULL)) return false;
    if (cx->noted.holder == holder && cx->noted.key == key) return true;
    if (cx->interpreter == PyInterpreterState_Get()) np_forget_read(cx);
    return false;
}

/** Makes sure that there is a note for a store to end. Give the result to `np_has_stored`. */
NP_INLINE const void *np_watch_stores(void) {
    np_context *cx = np_recent;
    if (cx->state != NULL && cx->noted.holder == NULL) cx->noted.holder = Py_None;
    return cx->noted.holder;
}

NP_INLINE bool np_has_stored(const void *watched) {
    np_context *cx = np_recent;
    if (cx->noted.holder != watched) return true;
    if (watched == Py_None) cx->noted.holder = NULL;
    return false;
}

/** Reads and notes. NULL with no exception if the place is empty: it takes the ordinary read. */
PyObject *np_read_place(np_context *cx, const ark_place *place, PyObject *holder, PyObject *key);
/** Stores after `np_stores_update`. Gives 1, 0 if it takes the ordinary store, or -1. */
int np_update_place(np_context *cx, const ark_place *place, PyObject *holder, PyObject *key,
                    PyObject *item);

#endif
