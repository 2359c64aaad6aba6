/**
 * The values of compiled code, to and from Python objects.
 *
 * - The caller holds the GIL, and is not running, unless a function says otherwise.
 * - A value that is passed is among the run's roots. `run->top` changes only while the run's
 *   mutator runs. The mutator never runs while Python code might.
 * - Nothing mutable is copied. A local container escapes, and a Python container stays foreign.
 * - A NaN has no identity as a word, so every one becomes the same Python object.
 */
#ifndef NAPI_PY_JIT_CONVERT_H
#define NAPI_PY_JIT_CONVERT_H

#include "python/jit/held.h"

/** Converting this much, in items or words, costs enough to be remembered. */
enum { NP_JIT_COSTLY = 32 };

PyObject *np_jit_to_python_slowly(np_run *run, value v);
/** For a local container, tuple, cursor or view. If it fails, nothing has escaped. */
PyObject *np_jit_escape(np_run *run, value v);

/** A new reference. VALUE_EMPTY and JIT_END give `_native.JIT_UNBOUND` and `JIT_END`. */
NP_INLINE PyObject *np_jit_to_python(np_run *run, value v) {
    if (value_is_small_integer(v)) return PyLong_FromLongLong(value_integer(v));
    if (value_is_double(v) && NP_LIKELY(!isnan(value_double(v))))
        return PyFloat_FromDouble(value_double(v));
    if (v == VALUE_NULL) return Py_NewRef(Py_None);
    if (value_is_boolean(v)) return Py_NewRef(v == VALUE_TRUE ? Py_True : Py_False);
    if (jit_is_foreign(v)) return Py_NewRef((PyObject *)jit_untagged(v));
    return np_jit_to_python_slowly(run, v);
}

typedef enum {
    /** A long string or tuple stays foreign, so that the cost does not grow with its size. */
    np_jit_cheaply,
    /** For a function with a loop, or an object that has just been made. */
    np_jit_wholly,
} np_jit_effort;

/** Whether reading the shared object from a field is known to give a proxy of that type. */
NP_INLINE bool np_jit_is_usual_type(np_state *state, PyTypeObject *type, value v) {
    if (!NP_LIKELY(value_is_object(v))) return false;
    const function *its_class = object_shape(value_cell(v))->class_function;
    return type == (its_class != NULL ? np_known_class(state, its_class->class_id)
                                      : state->kinds[true][cell_kind(value_cell(v))].type);
}

/** The commonest values, which need neither memory nor a running mutator; else VALUE_EMPTY. */
NP_INLINE value np_jit_simple_value(np_state *state, PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    int32_t small;
    if (type->tp_dealloc == np_proxy_dealloc) {
        value v = root_identity(((np_proxy *)object)->root);
        return NP_LIKELY(np_jit_is_usual_type(state, type, v)) ? v : VALUE_EMPTY;
    }
    if (np_is_int32(object, &small)) return small_integer_value(small);
    if (type == &PyFloat_Type) return double_value(PyFloat_AS_DOUBLE(object));
    if (type == &PyBool_Type) return boolean_value(object == Py_True);
    return object == Py_None ? VALUE_NULL : VALUE_EMPTY;
}

/** It does not push the result. */
value np_jit_from_python_slowly(np_run *run, PyObject *object, np_jit_effort effort);

/**
 * Pushes the value for `object` on the run's roots and gives it, or gives VALUE_EMPTY with an
 * exception. Here the mutator is running before and after, though perhaps not in between. None, an
 * exact bool, int, float, str or tuple, an enum's member, a shared object's proxy and the two
 * sentinels become native values. Any other object becomes a foreign word, which the run holds; so
 * does one for which the heap has no room. JIT_UNBOUND pushes VALUE_EMPTY, with no exception.
 */
NP_INLINE value np_jit_from_python(np_run *run, PyObject *object, np_jit_effort effort) {
    value v = np_jit_simple_value(run->state, object);
    if (!NP_LIKELY(v != VALUE_EMPTY) &&
        (v = np_jit_from_python_slowly(run, object, effort)) == VALUE_EMPTY && PyErr_Occurred())
        return VALUE_EMPTY;
    return *run->core.top++ = v;
}

#endif
