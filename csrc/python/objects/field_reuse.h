/**
 * The float, int or str that a field gave out last. Most reads are used once and dropped, so when
 * nobody else holds that object it takes the next value in place, as `zip` reuses its tuple.
 *
 * - This writes CPython's private layouts. Only fields and the results of typed functions use it,
 *   since they would otherwise miss their targets beside nanobind; docs/performance.rst has the
 *   figures.
 * - It relies on the GIL, so on free-threaded builds `*last` stays NULL.
 */
#ifndef NAPI_PY_FIELD_REUSE_H
#define NAPI_PY_FIELD_REUSE_H

#include "python/runtime/internal.h"

enum {
    /** CPython may have one shared object for each smaller integer. */
    REUSE_LEAST_INTEGER = 1025,
    REUSE_LONGEST_TEXT = 256,
    /** The room for text is rounded up to this, so that other lengths fit. */
    REUSE_GRANULE = 8,
};

NP_INLINE bool is_reusable(PyObject *last, PyTypeObject *type) {
    return last != NULL && Py_REFCNT(last) == 1 && Py_IS_TYPE(last, type);
}

/** Gives `fresh`, which may be NULL. */
NP_INLINE PyObject *keep_for_reuse(PyObject **last, PyObject *fresh) {
#ifdef Py_GIL_DISABLED
    (void)last;
#else
    Py_XSETREF(*last, Py_XNewRef(fresh));
#endif
    return fresh;
}

NP_INLINE PyObject *reuse_float(PyObject **last, double number) {
    if (!is_reusable(*last, &PyFloat_Type)) return keep_for_reuse(last, PyFloat_FromDouble(number));
    ((PyFloatObject *)*last)->ob_fval = number;
    return Py_NewRef(*last);
}

NP_INLINE PyObject *reuse_integer(PyObject **last, int64_t integer) {
    if (integer < REUSE_LEAST_INTEGER || integer >= (int64_t)PyLong_BASE)
        return PyLong_FromLongLong(integer);
    if (!is_reusable(*last, &PyLong_Type))
        return keep_for_reuse(last, PyLong_FromLongLong(integer));
#if PY_VERSION_HEX >= 0x030C0000
    ((PyLongObject *)*last)->long_value.ob_digit[0] = (digit)integer;
#else
    ((PyLongObject *)*last)->ob_digit[0] = (digit)integer;
#endif
    return Py_NewRef(*last);
}

NP_INLINE bool can_take_text(PyObject *last, size_t length) {
    if (!is_reusable(last, &PyUnicode_Type)) return false;
    PyASCIIObject *head = (PyASCIIObject *)last;
#if PY_VERSION_HEX < 0x030C0000
    if (head->wstr != NULL) return false;
#endif
    return !head->state.interned && (size_t)head->length / REUSE_GRANULE == length / REUSE_GRANULE;
}

NP_INLINE PyObject *reuse_ascii(PyObject **last, ark_text text) {
    if (text.length < 2 || text.length > REUSE_LONGEST_TEXT) return np_ascii_string(text);
    Py_ssize_t room = (Py_ssize_t)(text.length | (REUSE_GRANULE - 1));
    PyObject *result = can_take_text(*last, text.length)
                           ? Py_NewRef(*last)
                           : keep_for_reuse(last, PyUnicode_New(room, 127));
    if (result == NULL) return NULL;
    PyASCIIObject *head = (PyASCIIObject *)result;
    head->length = (Py_ssize_t)text.length;
    head->hash = -1;
    ((char *)(head + 1))[text.length] = '\0';
    np_fill_ascii(result, text);
    return result;
}

#endif
