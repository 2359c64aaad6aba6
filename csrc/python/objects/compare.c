/** The methods that `eq=` and `order=` give a class. They answer as a dataclass's would. */
#include "binding/field.h"

#include "containers/record_values.h"
#include "python/graph/deep.h"

#include <math.h>

static np_field *compared_field(const np_layout *layout, Py_ssize_t index) {
    np_field *field = (np_field *)PyTuple_GET_ITEM(layout->fields, index);
    return field->compare ? field : NULL;
}

static const np_layout *layout_of(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    if (np_root(self) == NULL) return NULL;
    const np_layout *layout = np_is_class(type) ? ((np_class *)type)->layout : NULL;
    if (NP_LIKELY(layout != NULL)) return layout;
    np_context *cx = np_here();
    return cx == NULL ? NULL : np_layout_of(cx->state, type);
}

/** Gives NULL, with no exception, if the two are equal in this field. */
NP_NOINLINE PyObject *compare_as_objects(np_field *field, PyObject *a, PyObject *b, int operation) {
    PyObject *x = np_field_get(field, a), *y = x == NULL ? NULL : np_field_get(field, b);
    int equal = y == NULL ? -1 : PyObject_RichCompareBool(x, y, Py_EQ);
    PyObject *result = equal != 0           ? NULL
                       : operation == Py_EQ ? Py_NewRef(Py_False)
                                            : PyObject_RichCompare(x, y, operation);
    Py_XDECREF(x);
    Py_XDECREF(y);
    return result;
}

NP_INLINE PyObject *compare(PyObject *a, PyObject *b, int operation) {
    if (!Py_IS_TYPE(b, Py_TYPE(a))) Py_RETURN_NOTIMPLEMENTED;
    const np_layout *layout = layout_of(a);
    if (layout == NULL || np_root(b) == NULL) return NULL;
    Py_ssize_t count = a == b ? 0 : operation == Py_EQ ? layout->equal_count : layout->order_count;
    for (Py_ssize_t i = 0; i < count; i++) {
        np_field *field = compared_field(layout, i);
        if (field == NULL) continue;
        value x = root_try_get(((np_proxy *)a)->root, field->handle),
              y = root_try_get(((np_proxy *)b)->root, field->handle);
        if (value_is_small_integer(x) && value_is_small_integer(y)) {
            if (x == y) continue;
            Py_RETURN_RICHCOMPARE(value_integer(x), value_integer(y), operation);
        }
        if (value_is_double(x) && value_is_double(y)) {
            if (value_double(x) == value_double(y)) continue;
            Py_RETURN_RICHCOMPARE(value_double(x), value_double(y), operation);
        }
        PyObject *result = compare_as_objects(field, a, b, operation);
        if (result != NULL || PyErr_Occurred()) return result;
    }
    Py_RETURN_RICHCOMPARE(0, 0, operation);
}

static PyObject *equal(PyObject *a, PyObject *b) { return compare(a, b, Py_EQ); }
static PyObject *less(PyObject *a, PyObject *b) { return compare(a, b, Py_LT); }
static PyObject *at_most(PyObject *a, PyObject *b) { return compare(a, b, Py_LE); }
static PyObject *greater(PyObject *a, PyObject *b) { return compare(a, b, Py_GT); }
static PyObject *at_least(PyObject *a, PyObject *b) { return compare(a, b, Py_GE); }

PyObject *np_compared_values(PyObject *self) {
    const np_layout *layout = layout_of(self);
    if (layout == NULL) return NULL;
    Py_ssize_t count = 0;
    for (Py_ssize_t i = 0; i < layout->equal_count; i++) count += compared_field(layout, i) != NULL;
    PyObject *values = np_new_tuple((PyObject *)&PyTuple_Type, (size_t)count);
    for (Py_ssize_t i = 0, at = 0; values != NULL && at < count; i++) {
        np_field *field = compared_field(layout, i);
        PyObject *item = field != NULL ? np_field_get(field, self) : NULL;
        if (item != NULL) np_set_tuple_item(values, (size_t)at++, item);
        if (item == NULL && field != NULL) Py_CLEAR(values);
    }
    return np_finish_tuple(values);
}

/** A NaN hashes by its address, and each read makes another. This changes only fresh tuples. */
static void replace_nans(PyObject *tuple, int depth) {
    for (Py_ssize_t i = 0; depth < MAX_KEY_DEPTH && i < PyTuple_GET_SIZE(tuple); i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        if (PyFloat_CheckExact(item) && isnan(PyFloat_AS_DOUBLE(item)))
            np_set_tuple_item(tuple, (size_t)i, Py_NewRef(Py_None));
        else if (PyTuple_Check(item) && Py_REFCNT(item) == 1)
            replace_nans(item, depth + 1);
    }
}

static PyObject *hash(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    if (np_enter_recursion(" while hashing a Sendable")) return NULL;
    PyObject *values = np_compared_values(self);
    if (values != NULL) replace_nans(values, 0);
    Py_hash_t result = values == NULL ? -1 : PyObject_Hash(values);
    Py_XDECREF(values);
    Py_LeaveRecursiveCall();
    return result == -1 ? NULL : PyLong_FromSsize_t(result);
}

/** They are methods of `Record` under these names, which is how cloudpickle finds them again. */
static PyMethodDef methods[] = {
    {"__fields_eq__", equal, METH_O, NULL},
    {"__fields_lt__", less, METH_O, NULL},
    {"__fields_le__", at_most, METH_O, NULL},
    {"__fields_gt__", greater, METH_O, NULL},
    {"__fields_ge__", at_least, METH_O, NULL},
    {"__fields_hash__", hash, METH_NOARGS, NULL},
    {0},
};

bool np_is_value(PyObject *proxy, PyObject *its_eq) {
    return its_eq != NULL && Py_IS_TYPE(its_eq, &PyMethodDescr_Type) &&
           ((PyMethodDescrObject *)its_eq)->d_method == methods &&
           record_compared_words(root_identity(((np_proxy *)proxy)->root)) != NULL;
}

static PyObject *key_parts(PyObject *module, PyObject *args) {
    const np_state *state = PyModule_GetState(module);
    PyObject *proxy, *its_eq;
    if (!PyArg_ParseTuple(args, "O!O:key_parts", state->proxy_type, &proxy, &its_eq)) return NULL;
    return np_is_value(proxy, its_eq) ? np_compared_values(proxy) : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"key_parts", key_parts, METH_VARARGS,
     "What the heap compares of a proxy with that `__eq__`, if it is a value; or else None."},
    {0},
};

static int compare_exec(PyObject *Py_UNUSED(module), np_state *state) {
    PyTypeObject *record = state->record_type;
    int status = 0;
    for (PyMethodDef *method = methods; status == 0 && method->ml_name != NULL; method++) {
        PyObject *added = PyDescr_NewMethod(record, method);
        status = added == NULL ? -1 : PyDict_SetItemString(record->tp_dict, method->ml_name, added);
        Py_XDECREF(added);
    }
    PyType_Modified(record);
    return status;
}

NP_PART(compare_part, .functions = functions, .exec = compare_exec);
