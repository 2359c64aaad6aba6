/** The type slots of `SendableArray`. */
#include "internal.h"

static PyObject *array_item_at(PyObject *self, int64_t index, bool *past_end) {
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    ark_datum datum;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_array_get, root, index, &datum)) return NULL;
    *past_end = datum.type == ark_datum_absent;
    return *past_end ? NULL : np_unbox(cx, &datum);
}

static PyObject *array_subscript(PyObject *self, PyObject *key) {
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (index == -1 && PyErr_Occurred()) return NULL;
    bool past_end = false;
    PyObject *item = array_item_at(self, index, &past_end);
    if (past_end) PyErr_SetString(PyExc_IndexError, "SendableArray index out of range");
    return item;
}

static Py_ssize_t array_length(PyObject *self) {
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    size_t length;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_array_length, root, &length)) return -1;
    return (Py_ssize_t)length;
}

/** Stores at `*index`, or appends if that is NULL. */
static int array_store(PyObject *self, const Py_ssize_t *index, PyObject *item) {
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    if (cx == NULL) return -1;
    np_scope scope = {0};
    ark_datum datum;
    int status = np_box(cx, &scope, item, &datum);
    if (status == 0)
        status = np_check(cx->env, index ? ark_root_array_set(cx->env, root, *index, &datum)
                                         : ark_root_array_push(cx->env, root, &datum));
    np_scope_close(cx, &scope);
    return status;
}

static int array_assign(PyObject *self, PyObject *key, PyObject *item) {
    if (item == NULL) {
        PyErr_SetString(PyExc_TypeError, "SendableArray does not support item deletion");
        return -1;
    }
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return index == -1 && PyErr_Occurred() ? -1 : array_store(self, &index, item);
}

static PyObject *array_append(PyObject *self, PyObject *item) {
    return array_store(self, NULL, item) < 0 ? NULL : Py_NewRef(Py_None);
}

NP_SCOPED(new_empty_array) {
    napi_value array;
    if (NP_FAILS(cx->env, napi_create_sendable_array, &array)) return NULL;
    return np_wrap(cx, (PyTypeObject *)self, array);
}

static PyObject *array_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (PyObject_TypeCheck(type, cx->state->class_type)) return np_record_new(type, args, keywords);
    return new_empty_array((PyObject *)type, NULL);
}

typedef struct {
    PyObject ob_base;
    PyObject *array;
    atomic_llong next;
} array_iterator;

typedef struct {
    PyTypeObject *iterator_type;
} array_state;

static np_part array_part;

static PyObject *array_iter(PyObject *self) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    PyTypeObject *type = ((array_state *)np_part_state(cx->state, &array_part))->iterator_type;
    array_iterator *iterator = (array_iterator *)type->tp_alloc(type, 0);
    if (iterator != NULL) iterator->array = Py_NewRef(self);
    return (PyObject *)iterator;
}

static PyObject *iterator_next(PyObject *self) {
    array_iterator *iterator = (array_iterator *)self;
    long long index = atomic_load_explicit(&iterator->next, memory_order_relaxed);
    bool past_end = false;
    PyObject *item = array_item_at(iterator->array, index, &past_end);
    if (item != NULL || past_end)
        atomic_store_explicit(&iterator->next, past_end ? LLONG_MAX : index + 1,
                              memory_order_relaxed);
    return item;
}

static void iterator_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((array_iterator *)self)->array);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Spec iterator_spec = {
    .name = "napi_py._native.ArrayIterator",
    .basicsize = sizeof(array_iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, iterator_next},
                             {Py_tp_dealloc, iterator_dealloc},
                             {0}},
};

static PyMethodDef methods[] = {
    {"append", array_append, METH_O, "append($self, item, /)\n--\n\nAdds an item at the end."},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {0},
};

static PyType_Spec array_spec = {
    .name = "napi_py._native.Array",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, array_new},
                             {Py_tp_iter, array_iter},
                             {Py_tp_methods, methods},
                             {Py_mp_length, array_length},
                             {Py_mp_subscript, array_subscript},
                             {Py_mp_ass_subscript, array_assign},
                             {0}},
};

static int array_exec(PyObject *module, np_state *state) {
    array_state *own = np_part_state(state, &array_part);
    PyTypeObject *type = np_add_type(module, &array_spec, state->proxy_type);
    if (type == NULL) return -1;
    Py_DECREF(type);
    np_register_kind(state, ark_kind_array, true, "napi_py._array:SendableArray");
    own->iterator_type = np_add_type(module, &iterator_spec, NULL);
    return own->iterator_type == NULL ? -1 : 0;
}

NP_PART(array_part, .exec = array_exec, .state_size = sizeof(array_state), .object_count = 1);
