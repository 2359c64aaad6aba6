/**
 * Python's containers take an item to equal itself, even a NaN. In the heap a NaN has no identity,
 * so where the answer depends on whether two of them are one object, these raise.
 */
#ifndef NAPI_PY_EQUALITY_H
#define NAPI_PY_EQUALITY_H

#include "python/runtime/internal.h"

/** Whether it is a NaN, as a float or a Decimal, or a tuple that leads to one. */
bool np_holds_nan(PyObject *item);
/** As `PyObject_RichCompareBool` with `Py_EQ`. `other` is looked into only if they differ. */
int np_items_equal(PyObject *own, PyObject *other);

#endif
