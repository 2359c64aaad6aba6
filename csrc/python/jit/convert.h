/**
 * The values of compiled code, to and from Python objects.
 *
 * - The caller holds the GIL, and is not running, unless a function says otherwise.
 * - A value that is passed is among the run's roots. `run->top` changes only while the run's
 * mutator runs. The mutator never runs while Python code might.
 * - Nothing mutable is copied. A local container escapes, and a Python container stays foreign.
 */
#ifndef NAPI_PY_JIT_CONVERT_H
#define NAPI_PY_JIT_CONVERT_H

#include "python/jit/held.h"

/** A new reference. VALUE_EMPTY and JIT_END give the sentinels `_native.JIT_UNBOUND` and `JIT_END`.
 */
PyObject *np_jit_to_python(np_run *run, value v);

typedef enum {
    /** A long string or tuple stays foreign, so that the cost does not grow with its size. */
    np_jit_cheaply,
    /** For a function with a loop, or an object that has just been made. */
    np_jit_wholly,
} np_jit_effort;

/**
 * Pushes the value for `object` on the run's roots and gives it, or gives VALUE_EMPTY with an
 * exception. Here the mutator is running before and after, though perhaps not in between. None, an
 * exact bool, int, float, str or tuple, an enum's member, a shared object's proxy and the two
 * sentinels become native values. Any other object becomes a foreign word, which the run holds.
 */
value np_jit_from_python(np_run *run, PyObject *object, np_jit_effort effort);

#endif
