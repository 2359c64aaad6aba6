/** The type slots that typed arrays and bit vectors share. Slices are left to their subtypes. */
#include "python/containers/sequence.h"

Py_ssize_t np_elements_length(PyObject *self) {
    NP_ROOTED(self, -1);
    size_t count;
    return NP_FAILS(cx->env, ark_root_element_count, root, &count) ? -1 : (Py_ssize_t)count;
}

PyObject *np_elements_subscript(PyObject *self, PyObject *key) {
    if (PySlice_Check(key)) return PyObject_CallMethod(self, "_get_slice", "(O)", key);
    Py_ssize_t index = np_index(key);
    return index == -1 && PyErr_Occurred()
               ? NULL
               : np_subscript(self, key, ark_root_element_get, index, PLACE_ELEMENT);
}

static PyObject *elements_item(PyObject *self, Py_ssize_t index) {
    return index < 0 ? np_no_item(self) : np_item(self, ark_root_element_get, index);
}

static inline int store_element(np_context *cx, ark_root root, int64_t index, PyObject *item) {
    np_scope scope = {0};
    ark_datum datum;
    bool failed = np_box_number(cx, &scope, item, &datum) < 0 ||
                  NP_FAILS(cx->env, ark_root_element_set, root, index, &datum);
    np_scope_close(cx, &scope);
    return failed ? -1 : 0;
}

static int elements_assign(PyObject *self, PyObject *key, PyObject *item) {
    if (item == NULL || PySlice_Check(key)) {
        PyObject *done = item == NULL ? PyObject_CallMethod(self, "_delete", "(O)", key)
                                      : PyObject_CallMethod(self, "_set_slice", "OO", key, item);
        Py_XDECREF(done);
        return done == NULL ? -1 : 0;
    }
    Py_ssize_t index = np_index(key);
    if (index == -1 && PyErr_Occurred()) return -1;
    int updated =
        np_stores_update(self, key) ? np_update_item(self, key, index, PLACE_ELEMENT, item) : 0;
    if (updated != 0) return updated < 0 ? -1 : 0;
    NP_ROOTED(self, -1);
    return store_element(cx, root, index, item);
}

static PyObject *elements_store_all(PyObject *self, PyObject *items) {
    if (!PyTuple_Check(items)) return PyErr_Format(PyExc_TypeError, "the items must be a tuple");
    NP_ROOTED(self, NULL);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++)
        if (store_element(cx, root, i, PyTuple_GET_ITEM(items, i)) < 0) return NULL;
    Py_RETURN_NONE;
}

static PyObject *elements_iter(PyObject *self) {
    return np_iterate(self, ark_root_element_get, 0, 1);
}

static PyObject *elements_reversed(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    Py_ssize_t length = np_elements_length(self);
    return length < 0 ? NULL : np_iterate(self, ark_root_element_get, length - 1, -1);
}

static PyMethodDef elements_methods[] = {
    {"_store_all", elements_store_all, METH_O, NULL},
    {"__reversed__", elements_reversed, METH_NOARGS, NULL},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {0},
};

static PyType_Spec elements_spec = {
    .name = "napi_py._native.Elements",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_new, np_container_new},
                             {Py_tp_iter, elements_iter},
                             {Py_tp_methods, elements_methods},
                             {Py_sq_length, np_elements_length},
                             {Py_sq_item, elements_item},
                             {Py_mp_subscript, np_elements_subscript},
                             {Py_mp_ass_subscript, elements_assign},
                             {0}},
};

static int elements_exec(PyObject *module, np_state *state) {
    PyTypeObject *elements = np_add_type(module, &elements_spec, state->proxy_type);
    int status = elements == NULL ? -1 : np_add_typed_array_type(module, elements);
    Py_XDECREF(elements);
    return status;
}

NP_PART(elements_part, .exec = elements_exec);
