/** Python values into the heap. */
#ifndef NAPI_PY_BOX_H
#define NAPI_PY_BOX_H

#include "python/objects/proxy.h"
#include "python/runtime/errors.h"

#define NP_MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

int np_box_slow(np_context *cx, np_scope *scope, PyObject *object, np_purpose purpose,
                ark_datum *result);

/** Whether `object` is an `int` that fits. It may also say no to one beyond 2^30. */
NP_INLINE bool np_is_int32(PyObject *object, int32_t *result) {
    _Static_assert(PyLong_SHIFT < 32, "one digit fits");
    const PyLongObject *integer = (PyLongObject *)object;
#if PY_VERSION_HEX >= 0x030C0000
    if (!PyLong_CheckExact(object) || !NP_LIKELY(PyUnstable_Long_IsCompact(integer))) return false;
    *result = (int32_t)PyUnstable_Long_CompactValue(integer);
#else
    if (!PyLong_CheckExact(object) || !NP_LIKELY(Py_ABS(Py_SIZE(object)) <= 1)) return false;
    *result = (int32_t)Py_SIZE(object) * (int32_t)integer->ob_digit[0];
#endif
    return true;
}

/** For a compact ASCII string. */
NP_INLINE ark_text np_ascii_text(PyObject *string) {
    return (ark_text){(const char *)((PyASCIIObject *)string + 1),
                      (size_t)PyUnicode_GET_LENGTH(string)};
}

/** Boxes the commonest values, with no env and no error. False means that it takes `np_box`. */
NP_INLINE bool np_box_simple(PyObject *object, ark_datum *result) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == &PyFloat_Type) {
        result->type = ark_datum_double;
        result->as.number = PyFloat_AS_DOUBLE(object);
        return true;
    }
    if (type == &PyLong_Type) {
        result->type = ark_datum_integer;
        int32_t small;
        int overflow = 0;
        result->as.integer =
            np_is_int32(object, &small) ? small : PyLong_AsLongLongAndOverflow(object, &overflow);
        return overflow == 0;
    }
    if (type == &PyUnicode_Type && PyUnicode_IS_COMPACT_ASCII(object)) {
        result->type = ark_datum_ascii;
        result->as.text = np_ascii_text(object);
        return true;
    }
    if (type->tp_dealloc == np_proxy_dealloc && ((np_proxy *)object)->root != NULL) {
        result->type = ark_datum_root;
        result->as.object.root = ((np_proxy *)object)->root;
        return true;
    }
    if (object != Py_None) return false;
    result->type = ark_datum_null;
    return true;
}

/** A datum to store, good while `object` lives and until `scope` closes. May run Python code. */
static inline int np_box(np_context *cx, np_scope *scope, PyObject *object, ark_datum *result) {
    if (NP_LIKELY(np_box_simple(object, result))) return 0;
    return np_box_slow(cx, scope, object, np_to_store, result);
}

/** The root of a shared object's proxy or of a Sendable class; NULL for any other object. */
int np_find_root(np_state *state, PyObject *object, ark_root *result);

bool np_wide_text(PyObject *string, ark_text *result);

/** The UTF-8 of a `str`, good while it lives. False, with no error, if it must be encoded anew. */
NP_INLINE bool np_text(PyObject *string, ark_text *result) {
    if (!NP_LIKELY(PyUnicode_IS_COMPACT_ASCII(string))) return np_wide_text(string, result);
    *result = np_ascii_text(string);
    return true;
}

/** A handle in the innermost scope, which the caller has opened. */
napi_value np_to_value(np_context *cx, PyObject *object, np_purpose purpose);
/** Likewise in any env of this thread; but only the thread's own takes what is not sendable. */
napi_value np_to_foreign_value(napi_env env, PyObject *object);
/** Adds a fallback. Those for `np_to_pass` go first when a value is passed. Only from `exec`. */
int np_register_boxer(np_state *state, np_purpose purpose, np_boxer boxer);

#endif
