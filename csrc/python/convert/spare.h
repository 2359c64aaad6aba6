/**
 * The object that a field or an iterator gave out last. Most reads are used once and dropped; when
 * nobody else holds the object, it takes the next value in place, as `zip` reuses its tuple. That
 * saves an allocation and a release. It needs the GIL, so free-threaded builds keep no spare.
 */
#ifndef NAPI_PY_SPARE_H
#define NAPI_PY_SPARE_H

#include "python/runtime/internal.h"

enum {
    /** CPython has one object for each smaller integer. */
    SPARE_LEAST_INTEGER = 1025,
    SPARE_LONGEST_TEXT = 256,
    /** The room for text is rounded up to this, so that other lengths fit. */
    SPARE_GRANULE = 8,
};

NP_INLINE bool spare_is_free(PyObject *spare, PyTypeObject *type) {
    return spare != NULL && Py_REFCNT(spare) == 1 && Py_IS_TYPE(spare, type);
}

/** Gives `fresh`, which may be NULL. */
NP_INLINE PyObject *spare_replace(PyObject **spare, PyObject *fresh) {
#ifdef Py_GIL_DISABLED
    (void)spare;
#else
    Py_XSETREF(*spare, Py_XNewRef(fresh));
#endif
    return fresh;
}

NP_INLINE PyObject *spare_float(PyObject **spare, double value) {
    if (!spare_is_free(*spare, &PyFloat_Type))
        return spare_replace(spare, PyFloat_FromDouble(value));
    ((PyFloatObject *)*spare)->ob_fval = value;
    return Py_NewRef(*spare);
}

NP_INLINE PyObject *spare_integer(PyObject **spare, int64_t value) {
    if (value < SPARE_LEAST_INTEGER || value >= (int64_t)PyLong_BASE)
        return PyLong_FromLongLong(value);
    if (!spare_is_free(*spare, &PyLong_Type))
        return spare_replace(spare, PyLong_FromLongLong(value));
#if PY_VERSION_HEX >= 0x030C0000
    ((PyLongObject *)*spare)->long_value.ob_digit[0] = (digit)value;
#else
    ((PyLongObject *)*spare)->ob_digit[0] = (digit)value;
#endif
    return Py_NewRef(*spare);
}

NP_INLINE bool spare_takes_text(PyObject *spare, size_t length) {
    if (!spare_is_free(spare, &PyUnicode_Type)) return false;
    PyASCIIObject *string = (PyASCIIObject *)spare;
#if PY_VERSION_HEX < 0x030C0000
    if (string->wstr != NULL) return false;
#endif
    return !string->state.interned &&
           (size_t)string->length / SPARE_GRANULE == length / SPARE_GRANULE;
}

NP_INLINE PyObject *spare_fill(PyObject *spare, ark_text text) {
    PyASCIIObject *string = (PyASCIIObject *)spare;
    string->length = (Py_ssize_t)text.length;
    string->hash = -1;
    ((char *)(string + 1))[text.length] = '\0';
    np_fill_ascii(spare, text);
    return spare;
}

NP_INLINE PyObject *spare_ascii(PyObject **spare, ark_text text) {
    if (text.length < 2 || text.length > SPARE_LONGEST_TEXT) return np_ascii_string(text);
    if (!spare_takes_text(*spare, text.length)) {
        PyObject *fresh = PyUnicode_New((Py_ssize_t)(text.length | (SPARE_GRANULE - 1)), 127);
        if (fresh == NULL) return NULL;
        spare_replace(spare, fresh);
        return spare_fill(fresh, text);
    }
    return spare_fill(Py_NewRef(*spare), text);
}

/** As `np_unbox`. */
NP_INLINE PyObject *spare_unbox(np_context *cx, PyObject **spare, const ark_datum *datum) {
    if (datum->type == ark_datum_ascii) return spare_ascii(spare, datum->as.text);
    if (datum->type == ark_datum_integer) return spare_integer(spare, datum->as.integer);
    if (datum->type == ark_datum_double) return spare_float(spare, datum->as.number);
    return np_unbox(cx, datum);
}

#endif
