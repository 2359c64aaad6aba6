#include "python/containers/equality.h"

#include <math.h>

/** Tuples that take longer to look through are left to Python's own answer. */
enum { MOST_TUPLES = 256 };

static bool is_nan(PyObject *item) {
    if (PyFloat_Check(item)) return isnan(PyFloat_AS_DOUBLE(item));
    if (strcmp(Py_TYPE(item)->tp_name, "decimal.Decimal") != 0) return false;
    PyObject *answer = PyObject_CallMethod(item, "is_nan", NULL);
    if (answer == NULL) PyErr_Clear();
    Py_XDECREF(answer);
    return answer == Py_True;
}

static bool holds_nan(PyObject *item, int *tuples_left) {
    if (!PyTuple_Check(item)) return is_nan(item);
    if (--*tuples_left < 0) return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(item); i++)
        if (holds_nan(PyTuple_GET_ITEM(item, i), tuples_left)) return true;
    return false;
}

bool np_holds_nan(PyObject *item) { return holds_nan(item, &(int){MOST_TUPLES}); }

static int equal_but_for_nans(PyObject *a, PyObject *b, int *tuples_left) {
    if (Py_IS_TYPE(a, Py_TYPE(b)) && is_nan(a)) return is_nan(b);
    if (!PyTuple_Check(a) || !PyTuple_Check(b) || --*tuples_left < 0)
        return PyObject_RichCompareBool(a, b, Py_EQ);
    int equal = PyTuple_GET_SIZE(a) == PyTuple_GET_SIZE(b);
    for (Py_ssize_t i = 0; equal > 0 && i < PyTuple_GET_SIZE(a); i++)
        equal = equal_but_for_nans(PyTuple_GET_ITEM(a, i), PyTuple_GET_ITEM(b, i), tuples_left);
    return equal;
}

int np_items_equal(PyObject *own, PyObject *other) {
    int equal = PyObject_RichCompareBool(own, other, Py_EQ);
    if (equal != 0 || !np_holds_nan(other)) return equal;
    equal = equal_but_for_nans(own, other, &(int){MOST_TUPLES});
    if (equal > 0)
        PyErr_SetString(PyExc_TypeError,
                        "cannot tell whether two NaNs are one object, since a NaN in the shared "
                        "heap has no identity; test with math.isnan(), or store None instead");
    return equal == 0 ? 0 : -1;
}

static PyObject *items_equal(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "items_equal() takes two items");
    int equal = np_items_equal(args[0], args[1]);
    return equal < 0 ? NULL : PyBool_FromLong(equal);
}

static PyMethodDef functions[] = {
    {"items_equal", NP_FUNCTION(items_equal), METH_FASTCALL,
     "Whether a container takes two items for equal. It raises if NaNs would decide that."},
    {0},
};

NP_PART(equality_part, .functions = functions);
