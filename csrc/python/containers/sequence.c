/** What the sequence types share: iterators, empty instances and the boxing of numbers. */
#include "python/containers/sequence.h"
#include "binding/array.h"
#include "python/jit/notice.h"

typedef struct {
    PyTypeObject *iterator_type, *array_iterator_type;
} sequence_state;

static np_part sequence_part;

PyObject *np_no_item(PyObject *self) {
    return PyErr_Format(PyExc_IndexError, "%s index out of range", Py_TYPE(self)->tp_name);
}

PyObject *np_item(PyObject *self, np_reader read, int64_t index) {
    NP_ROOTED(self, NULL);
    ark_datum datum;
    if (NP_FAILS(cx->env, read, root, index, &datum)) return NULL;
    return datum.type == ark_datum_absent ? np_no_item(self) : np_unbox(cx, &datum);
}

PyObject *np_subscript(PyObject *self, PyObject *key, np_reader read, int64_t index,
                       place_sort sort) {
    np_jit_count_uses(1);
    if (NP_LIKELY(!np_reads_to_update())) return np_item(self, read, index);
    NP_ROOTED(self, NULL);
    PyObject *old = np_read_place(cx, &(ark_place){sort, root, .index = index}, self, key);
    return old != NULL || PyErr_Occurred() ? old : np_no_item(self);
}

int np_update_item(PyObject *self, PyObject *key, int64_t index, place_sort sort, PyObject *item) {
    NP_ROOTED(self, -1);
    return np_update_place(cx, &(ark_place){sort, root, .index = index}, self, key, item);
}

int np_read_bound(PyObject *bound, void *result) {
    return (*(Py_ssize_t *)result = PyNumber_AsSsize_t(bound, NULL)) != -1 || !PyErr_Occurred();
}

int np_box_number_slow(np_context *cx, np_scope *scope, PyObject *object, ark_datum *result) {
    if (!PyIndex_Check(object)) {
        *result = (ark_datum){.type = ark_datum_double, .as.number = PyFloat_AsDouble(object)};
        return result->as.number == -1 && PyErr_Occurred() ? -1 : 0;
    }
    PyObject *integer = PyNumber_Index(object);
    if (integer != NULL && PyBool_Check(integer))
        Py_SETREF(integer, PyLong_FromLong(integer == Py_True));
    int status = integer == NULL ? -1 : np_box(cx, scope, integer, result);
    Py_XDECREF(integer);
    return status;
}

PyObject *np_container_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (PyObject_TypeCheck(type, cx->state->class_type)) return np_record_new(type, args, keywords);
    PyObject *shared_class = PyObject_GetAttrString((PyObject *)type, "_shared_class"),
             *self = NULL;
    if (shared_class == NULL)
        return PyErr_Format(PyExc_TypeError, "cannot create '%s' instances", type->tp_name);
    np_scope scope = {0};
    napi_value constructor, instance;
    if (np_scope_open(cx, &scope) == 0 &&
        (constructor = np_to_value(cx, shared_class, np_to_store)) &&
        !NP_FAILS(cx->env, ark_new_blank_instance, constructor, &instance))
        self = np_wrap(cx, type, instance);
    np_scope_close(cx, &scope);
    Py_DECREF(shared_class);
    return self;
}

typedef struct {
    PyObject ob_base;
    PyObject *source;
    np_state *state;
    np_reader read;
    /** Negative once it has finished. */
    _Atomic int64_t next;
    int step;
} sequence_iterator;

PyObject *np_iterate(PyObject *self, np_reader read, int64_t first, int step) {
    NP_ROOTED(self, NULL);
    const sequence_state *own = np_part_state(cx->state, &sequence_part);
    PyTypeObject *type = value_is(root_identity(root), ark_kind_array) ? own->array_iterator_type
                                                                       : own->iterator_type;
    sequence_iterator *iterator = PyObject_New(sequence_iterator, type);
    if (iterator == NULL) return NULL;
    iterator->source = Py_NewRef(self);
    iterator->state = cx->state;
    iterator->read = read;
    atomic_init(&iterator->next, first);
    iterator->step = step;
    return (PyObject *)iterator;
}

NP_NOINLINE PyObject *iterator_next(PyObject *self) {
    sequence_iterator *iterator = (sequence_iterator *)self;
    int64_t index = atomic_load_explicit(&iterator->next, memory_order_relaxed);
    np_context *cx = index < 0 ? NULL : np_here_in(iterator->state);
    ark_datum datum;
    if (cx == NULL ||
        NP_FAILS(cx->env, iterator->read, ((np_proxy *)iterator->source)->root, index, &datum))
        return NULL;
    bool finished = datum.type == ark_datum_absent;
    atomic_store_explicit(&iterator->next, finished ? -1 : index + iterator->step,
                          memory_order_relaxed);
    return finished ? NULL : np_unbox(cx, &datum);
}

static PyObject *array_iterator_next(PyObject *self) {
    sequence_iterator *iterator = (sequence_iterator *)self;
    int64_t index = atomic_load_explicit(&iterator->next, memory_order_relaxed);
    np_context *cx = np_recent;
    ark_datum datum;
    if (atomic_load_explicit(&cx->state, memory_order_relaxed) != iterator->state ||
        lookup_element(cx->env, ((np_proxy *)iterator->source)->root, (size_t)index, &datum) !=
            LOOKUP_PRESENT)
        return iterator_next(self);
    atomic_store_explicit(&iterator->next, index + iterator->step, memory_order_relaxed);
    return datum.type == ark_datum_ascii ? np_ascii_string(datum.as.text) : np_unbox(cx, &datum);
}

static void iterator_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(((sequence_iterator *)self)->source);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Spec iterator_spec = {
    .name = "napi_py._native.SequenceIterator",
    .basicsize = sizeof(sequence_iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, iterator_next},
                             {Py_tp_dealloc, iterator_dealloc},
                             {0}},
};

static PyType_Spec array_iterator_spec = {
    .name = "napi_py._native.ArrayIterator",
    .basicsize = sizeof(sequence_iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, array_iterator_next},
                             {Py_tp_dealloc, iterator_dealloc},
                             {0}},
};

NP_SCOPED(sequence_class) {
    int kind, type = 0;
    napi_value shared_class;
    if (!PyArg_ParseTuple(argument, "i|i", &kind, &type) ||
        NP_FAILS(cx->env, ark_get_sequence_class, kind, type, &shared_class))
        return NULL;
    return np_wrap_class(cx, shared_class);
}

static PyMethodDef functions[] = {
    {"sequence_class", sequence_class, METH_VARARGS, "Calls `ark_get_sequence_class`."},
    {0},
};

static int sequence_exec(PyObject *module, np_state *state) {
    sequence_state *own = np_part_state(state, &sequence_part);
    return (own->iterator_type = np_add_type(module, &iterator_spec, NULL)) &&
                   (own->array_iterator_type = np_add_type(module, &array_iterator_spec, NULL))
               ? 0
               : -1;
}

NP_PART(sequence_part, .functions = functions, .exec = sequence_exec,
        .state_size = sizeof(sequence_state), .object_count = 2);
