/** The read and the store of an augmented assignment, and what follows when they are parted. */
#include "python/objects/update.h"

#include "python/containers/sequence.h"

void np_note_read(np_context *cx, PyObject *holder, PyObject *key, ark_seen seen, PyObject *old) {
    np_forget_read(cx);
    cx->noted = (np_noted){holder, key, seen, Py_NewRef(old)};
}

/** `seen->root` is the caller's to drop, whatever this gives. */
static PyObject *read_place(np_context *cx, const ark_place *place, ark_seen *seen) {
    ark_datum datum;
    if (NP_FAILS(cx->env, ark_place_read, place, seen, &datum)) return NULL;
    bool is_unset = datum.type == ark_datum_undefined && place->sort == PLACE_FIELD;
    return datum.type == ark_datum_absent || is_unset ? NULL : np_unbox(cx, &datum);
}

PyObject *np_read_place(np_context *cx, const ark_place *place, PyObject *holder, PyObject *key) {
    ark_seen seen;
    PyObject *old = read_place(cx, place, &seen);
    if (old != NULL) {
        np_note_read(cx, holder, key, seen, old);
    } else {
        np_forget_read(cx);
        root_drop(seen.root);
    }
    return old;
}

/** Gives 1, 0 if the place holds something else by now, or -1. */
static int store_if_unchanged(np_context *cx, const ark_place *place, ark_seen seen,
                              PyObject *item) {
    np_scope scope = {0};
    ark_datum datum;
    bool updated = false;
    int status = place->sort == PLACE_ELEMENT ? np_box_number(cx, &scope, item, &datum)
                                              : np_box(cx, &scope, item, &datum);
    if (status == 0)
        status = np_check(cx->env, ark_place_update(cx->env, place, seen.word, &datum, &updated));
    np_scope_close(cx, &scope);
    return status < 0 ? -1 : updated;
}

/** Stores `function(what the place holds, operand)`, in one step. */
static int redo(np_context *cx, const ark_place *place, const np_noted *noted, PyObject *function,
                PyObject *operand) {
    int status = 0;
    while (status == 0) {
        ark_seen seen;
        PyObject *current = read_place(cx, place, &seen), *item = NULL;
        if (current != NULL) {
            item = PyObject_Vectorcall(function, (PyObject *[]){current, operand}, 2, NULL);
        } else if (!PyErr_Occurred()) {
            np_call_python(py_refuse_vanished, "(OO)", noted->holder, noted->key);
        }
        status = item == NULL ? -1 : store_if_unchanged(cx, place, seen, item);
        Py_XDECREF(item);
        Py_XDECREF(current);
        root_drop(seen.root);
    }
    return status;
}

NP_NOINLINE int settle_race(np_context *cx, const ark_place *place, const np_noted *noted,
                            PyObject *item) {
    PyObject *verdict = np_call_python(py_settle_race, "(OO)", noted->old, item), *function,
             *operand;
    if (verdict == NULL) return -1;
    int status = PyBool_Check(verdict) ? verdict == Py_True
                 : PyArg_ParseTuple(verdict, "OO", &function, &operand)
                     ? redo(cx, place, noted, function, operand)
                     : -1;
    Py_DECREF(verdict);
    return status;
}

int np_update_place(np_context *cx, const ark_place *place, PyObject *holder, PyObject *key,
                    PyObject *item) {
    // Converting the key may have run code that ended the note.
    if (cx->noted.holder != holder || cx->noted.key != key) return 0;
    np_noted noted = cx->noted;
    cx->noted = (np_noted){0};
    int status = item == NULL ? 0 : store_if_unchanged(cx, place, noted.seen, item);
    if (status == 0 && item != NULL) status = settle_race(cx, place, &noted, item);
    root_drop(noted.seen.root);
    Py_DECREF(noted.old);
    return status;
}
