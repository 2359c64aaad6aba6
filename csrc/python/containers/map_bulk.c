/** What takes a whole map or set at a time: building, updating, comparing and set algebra. */
#include "binding/map_algebra.h"
#include "python/containers/equality.h"
#include "python/containers/map.h"

/** The target gets all of the entries or none. `source` is a map or set, or as `np_box_keyed`'s. */
static int put_all(np_context *cx, napi_value target, ark_kind kind, PyObject *source) {
    napi_value entries = PyList_CheckExact(source) || PyDict_CheckExact(source)
                             ? np_box_keyed(cx, kind == ark_kind_set ? kind : ark_kind_map, source)
                             : np_to_value(cx, source, np_to_store);
    return entries == NULL || NP_FAILS(cx->env, ark_python_put_all, target, entries) ? -1 : 0;
}

NP_SCOPED(fill) {
    PyObject *proxy, *source;
    if (!PyArg_UnpackTuple(argument, "fill", 2, 2, &proxy, &source)) return NULL;
    napi_value target = np_to_value(cx, proxy, np_to_store);
    ark_kind kind;
    return target == NULL || NP_FAILS(cx->env, ark_get_kind, target, &kind) ||
                   put_all(cx, target, kind, source) < 0
               ? NULL
               : Py_NewRef(Py_None);
}

/** `self` is the class, and `argument` what `put_all` takes, or NULL. */
static PyObject *new_filled(np_context *cx, PyObject *self, PyObject *argument) {
    ark_kind kind = np_keyed_kind(cx->state, (PyTypeObject *)self);
    napi_value fresh;
    if (NP_FAILS(cx->env, ark_create_container, kind, 0, &fresh) ||
        (argument != NULL && put_all(cx, fresh, kind, argument) < 0))
        return NULL;
    return np_wrap(cx, (PyTypeObject *)self, fresh);
}

PyObject *np_keyed_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (PyObject_TypeCheck(type, cx->state->class_type)) return np_record_new(type, args, keywords);
    return np_scoped(new_filled, (PyObject *)type, NULL);
}

/** Whether `__init__` would hand `source` to `fill` as it is. */
static bool fills_as_it_is(np_state *state, PyTypeObject *type, PyObject *source) {
    bool is_set = np_keyed_kind(state, type) == ark_kind_set;
    if (Py_IS_TYPE(source, is_set ? &PyList_Type : &PyDict_Type)) return true;
    return np_is_keyed(state, source) && Py_TYPE(source)->tp_iter == type->tp_iter &&
           is_set == (np_keyed_kind(state, Py_TYPE(source)) == ark_kind_set);
}

static PyObject *call_by_init(PyObject *type, PyObject *const *args, Py_ssize_t count,
                              PyObject *names) {
    PyObject *fresh = np_scoped(new_filled, type, NULL);
    PyObject *init = fresh == NULL ? NULL : PyObject_GetAttrString(fresh, "__init__");
    PyObject *outcome = init == NULL ? NULL : PyObject_Vectorcall(init, args, (size_t)count, names);
    if (outcome == NULL) Py_CLEAR(fresh);
    Py_XDECREF(outcome);
    Py_XDECREF(init);
    return fresh;
}

static PyObject *construct(PyObject *type, PyObject *const *args, size_t flags, PyObject *names) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (names != NULL || count > 1 ||
        (count == 1 && !fills_as_it_is(cx->state, (PyTypeObject *)type, args[0])))
        return call_by_init(type, args, count, names);
    return np_scoped(new_filled, type, count == 1 ? args[0] : NULL);
}

static PyObject *construct_directly(PyObject *module, PyObject *type) {
    np_state *state = PyModule_GetState(module);
    if (!PyType_Check(type) || PyObject_TypeCheck(type, state->class_type) ||
        ((PyTypeObject *)type)->tp_new != np_keyed_new)
        return PyErr_Format(PyExc_TypeError, "%R is not a built-in map or set", type);
    ((PyTypeObject *)type)->tp_vectorcall = construct;
    Py_RETURN_NONE;
}

/** Boxes the first two of the arguments, and gives the optional third. */
static int unpack(np_context *cx, PyObject *args, napi_value both[2], PyObject **third) {
    PyObject *first, *second;
    if (!PyArg_UnpackTuple(args, "function", third ? 3 : 2, third ? 3 : 2, &first, &second, third))
        return -1;
    return (both[0] = np_to_value(cx, first, np_to_store)) &&
                   (both[1] = np_to_value(cx, second, np_to_store))
               ? 0
               : -1;
}

NP_SCOPED(combine_sets) {
    napi_value sets[2], result;
    PyObject *how;
    if (unpack(cx, argument, sets, &how) < 0) return NULL;
    long parts = PyLong_AsLong(how);
    if ((parts == -1 && PyErr_Occurred()) ||
        NP_FAILS(cx->env, ark_python_combine, sets[0], sets[1], (uint32_t)parts, &result))
        return NULL;
    /* Looking its class up would import all that Sendable classes need, the first time. */
    PyTypeObject *type = Py_TYPE(PyTuple_GET_ITEM(argument, 0));
    return PyObject_TypeCheck(type, cx->state->class_type) ? np_from_value(cx, result)
                                                           : np_wrap(cx, type, result);
}

NP_SCOPED(remove_all) {
    napi_value both[2];
    return unpack(cx, argument, both, NULL) < 0 ||
                   NP_FAILS(cx->env, ark_python_delete_all, both[0], both[1])
               ? NULL
               : Py_NewRef(Py_None);
}

/** Steals both. Either may be NULL with an exception set. */
static int are_equal(PyObject *own, PyObject *other) {
    int equal = own == NULL || other == NULL ? -1 : np_items_equal(own, other);
    Py_XDECREF(own);
    Py_XDECREF(other);
    return equal;
}

/** The core skips identical values. Python compares the others, which may still be equal. */
NP_SCOPED(includes) {
    napi_value both[2], own, other;
    if (unpack(cx, argument, both, NULL) < 0) return NULL;
    for (ark_map_cursor cursor = {0};;) {
        if (NP_FAILS(cx->env, ark_python_next_difference, both[1], both[0], &cursor, &other, &own))
            return NULL;
        if (other == NULL || own == NULL) return PyBool_FromLong(other == NULL);
        PyObject *own_value = np_from_value(cx, own);
        int equal = are_equal(own_value, own_value == NULL ? NULL : np_from_value(cx, other));
        if (equal <= 0) return equal < 0 ? NULL : Py_NewRef(Py_False);
        ark_delete_local(cx->env, own);
        ark_delete_local(cx->env, other);
    }
}

static int includes_item(PyObject *map, PyObject *item, PyObject *missing) {
    if (!PyTuple_Check(item) || PyTuple_GET_SIZE(item) != 2) {
        PyErr_Format(PyExc_TypeError, "a mapping's items are pairs, not %R", item);
        return -1;
    }
    PyObject *own = np_map_get(map, PyTuple_GET_ITEM(item, 0), missing);
    if (own == missing) return Py_DECREF(own), 0;
    return are_equal(own, Py_NewRef(PyTuple_GET_ITEM(item, 1)));
}

static PyObject *includes_items(PyObject *module, PyObject *args) {
    PyObject *map, *items, *item;
    if (!PyArg_UnpackTuple(args, "includes_items", 2, 2, &map, &items)) return NULL;
    if (!np_is_keyed(PyModule_GetState(module), map)) return np_no_root(map), NULL;
    if ((items = PyObject_GetIter(items)) == NULL) return NULL;
    int found = 1;
    while (found > 0 && (item = PyIter_Next(items)) != NULL) {
        found = includes_item(map, item, items); /* no map holds an iterator */
        Py_DECREF(item);
    }
    Py_DECREF(items);
    return PyErr_Occurred() ? NULL : PyBool_FromLong(found);
}

static PyMethodDef functions[] = {
    {"fill", fill, METH_VARARGS, "Puts the items of a list, dict, map or set in a map or set."},
    {"construct_directly", construct_directly, METH_O,
     "Lets the commonest calls of a built-in map or set class go round its `__init__`."},
    {"combine_sets", combine_sets, METH_VARARGS, "A new set of some `ark_set_part`s of two sets."},
    {"remove_all", remove_all, METH_VARARGS, "Removes another's keys from a map or set."},
    {"includes", includes, METH_VARARGS, "Whether a map or set has every entry of another."},
    {"includes_items", includes_items, METH_VARARGS, "Whether a map has each key and value."},
    {0},
};

static int bulk_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    return PyModule_AddIntConstant(module, "ONLY_FIRST", ark_set_only_first) < 0 ||
                   PyModule_AddIntConstant(module, "IN_BOTH", ark_set_in_both) < 0
               ? -1
               : PyModule_AddIntConstant(module, "ONLY_SECOND", ark_set_only_second);
}

NP_PART(map_bulk_part, .functions = functions, .exec = bulk_exec);
