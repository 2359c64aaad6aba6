/** The iterators of maps and sets, and the base of a map's views. */
#include "python/containers/map.h"

#include <structmember.h>

typedef enum { KEYS, VALUES, ITEMS, ITERATIONS } iteration;

/** Threads that share one may repeat entries, but a cursor is safe whatever it holds. */
typedef struct {
    PyObject ob_base;
    np_state *state;
    PyObject *keyed;
    uint64_t key_changes;
    _Atomic uint64_t serial;
    _Atomic uint32_t hint;
    atomic_bool finished;
    bool backwards;
    iteration mode;
} keyed_iterator;

typedef struct {
    PyTypeObject *iterator_type, *view_type;
    /** The Python subclass of `view_type` for each iteration. Set once. */
    _Atomic(PyTypeObject *) views[ITERATIONS];
} iterator_state;

static np_part iterator_part;

static iterator_state *types(np_state *state) { return np_part_state(state, &iterator_part); }

static PyObject *new_iterator(PyObject *keyed, iteration mode, bool backwards) {
    np_context *cx = np_root(keyed) == NULL ? NULL : np_here();
    uint64_t key_changes;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_map_key_changes, np_root(keyed), &key_changes))
        return NULL;
    PyTypeObject *type = types(cx->state)->iterator_type;
    keyed_iterator *iterator = (keyed_iterator *)type->tp_alloc(type, 0);
    if (iterator == NULL) return NULL;
    iterator->state = cx->state;
    iterator->keyed = Py_NewRef(keyed);
    atomic_init(&iterator->serial, backwards ? UINT64_MAX : 0);
    iterator->key_changes = key_changes;
    iterator->backwards = backwards;
    iterator->mode = mode;
    if (mode == KEYS && !backwards) np_expect_reads_in_order(keyed);
    return (PyObject *)iterator;
}

PyObject *np_keyed_iter(PyObject *self) { return new_iterator(self, KEYS, false); }
PyObject *np_keyed_reversed(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return new_iterator(self, KEYS, true);
}

NP_INLINE PyObject *unbox_item(np_context *cx, const ark_datum *datum) {
    if (NP_LIKELY(datum->type != ark_datum_handle) || datum->kind != ark_kind_string)
        return np_unbox(cx, datum);
    PyObject *string = np_from_value(cx, datum->as.handle);
    ark_delete_local(cx->env, datum->as.handle);
    return string;
}

/** Text goes first, as the next call may end it. Both are unboxed, since either may own a root. */
NP_INLINE PyObject *unbox_pair(np_context *cx, const ark_datum *key, const ark_datum *item) {
    bool key_is_first = key->type == ark_datum_ascii || key->type == ark_datum_utf8;
    PyObject *first = unbox_item(cx, key_is_first ? key : item);
    PyObject *error = first == NULL ? np_take_exception() : NULL;
    PyObject *second = unbox_item(cx, key_is_first ? item : key);
    PyObject *pair = first != NULL && second != NULL ? PyTuple_New(2) : NULL;
    if (NP_LIKELY(pair != NULL)) {
        PyTuple_SET_ITEM(pair, 0, key_is_first ? first : second);
        PyTuple_SET_ITEM(pair, 1, key_is_first ? second : first);
        return pair;
    }
    Py_XDECREF(first);
    Py_XDECREF(second);
    if (error != NULL) np_restore_exception(error);
    return NULL;
}

static PyObject *iterator_next(PyObject *self) {
    keyed_iterator *it = (keyed_iterator *)self;
    np_context *cx =
        atomic_load_explicit(&it->finished, memory_order_relaxed) ? NULL : np_here_in(it->state);
    ark_map_cursor cursor = {atomic_load_explicit(&it->serial, memory_order_relaxed),
                             atomic_load_explicit(&it->hint, memory_order_relaxed)};
    ark_datum key, value, *item = it->mode == KEYS ? &key : &value;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_map_step, ((np_proxy *)it->keyed)->root, &cursor,
                               it->backwards, &it->key_changes, it->mode == VALUES ? NULL : &key,
                               it->mode == KEYS ? NULL : &value))
        return NULL;
    atomic_store_explicit(&it->serial, cursor.serial, memory_order_relaxed);
    atomic_store_explicit(&it->hint, cursor.hint, memory_order_relaxed);
    if (item->type != ark_datum_absent)
        return it->mode == ITEMS ? unbox_pair(cx, &key, &value) : unbox_item(cx, item);
    atomic_store_explicit(&it->finished, true, memory_order_relaxed);
    return NULL;
}

static void iterator_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((keyed_iterator *)self)->keyed);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Spec iterator_spec = {
    .name = "napi_py._native.MapIterator",
    .basicsize = sizeof(keyed_iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, iterator_next},
                             {Py_tp_dealloc, iterator_dealloc},
                             {0}},
};

typedef struct {
    PyObject ob_base;
    PyObject *map;
    iteration mode;
} map_view;

static PyObject *new_view(PyObject *map, iteration mode) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    PyTypeObject *type = types(cx->state)->views[mode];
    if (type == NULL) type = types(cx->state)->view_type;
    map_view *view = (map_view *)type->tp_alloc(type, 0);
    if (view == NULL) return NULL;
    view->map = Py_NewRef(map);
    view->mode = mode;
    return (PyObject *)view;
}

PyObject *np_map_keys(PyObject *self, PyObject *Py_UNUSED(ignored)) { return new_view(self, KEYS); }
PyObject *np_map_values(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return new_view(self, VALUES);
}
PyObject *np_map_items(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return new_view(self, ITEMS);
}

static PyObject *view_iter(PyObject *self) {
    return new_iterator(((map_view *)self)->map, ((map_view *)self)->mode, false);
}

static PyObject *view_reversed(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return new_iterator(((map_view *)self)->map, ((map_view *)self)->mode, true);
}

static Py_ssize_t view_length(PyObject *self) { return PyObject_Size(((map_view *)self)->map); }

static int view_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((map_view *)self)->map);
    return 0;
}

static void view_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((map_view *)self)->map);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyMethodDef view_methods[] = {{"__reversed__", view_reversed, METH_NOARGS, NULL}, {0}};
static PyMemberDef view_members[] = {
    {"_mapping", T_OBJECT, offsetof(map_view, map), READONLY, NULL},
    {0},
};

static PyType_Spec view_spec = {
    .name = "napi_py._native.MapView",
    .basicsize = sizeof(map_view),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE |
             Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, view_iter},
                             {Py_sq_length, view_length},
                             {Py_tp_traverse, view_traverse},
                             {Py_tp_dealloc, view_dealloc},
                             {Py_tp_methods, view_methods},
                             {Py_tp_members, view_members},
                             {0}},
};

static PyObject *register_views(PyObject *module, PyObject *args) {
    iterator_state *own = types(PyModule_GetState(module));
    PyTypeObject *views[ITERATIONS];
    if (!PyArg_ParseTuple(args, "O!O!O!:register_views", &PyType_Type, &views[KEYS], &PyType_Type,
                          &views[VALUES], &PyType_Type, &views[ITEMS]))
        return NULL;
    for (iteration mode = KEYS; mode < ITERATIONS; mode++) {
        PyTypeObject *none = NULL;
        if (!PyType_IsSubtype(views[mode], own->view_type))
            return PyErr_Format(PyExc_TypeError, "%R is not a MapView", views[mode]);
        if (atomic_compare_exchange_strong(&own->views[mode], &none, views[mode]))
            Py_INCREF(views[mode]);
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"register_views", register_views, METH_VARARGS,
     "Names the classes of keys, values and items."},
    {0},
};

static int iterator_exec(PyObject *module, np_state *state) {
    return (types(state)->iterator_type = np_add_type(module, &iterator_spec, NULL)) &&
                   (types(state)->view_type = np_add_type(module, &view_spec, NULL))
               ? 0
               : -1;
}

NP_PART(iterator_part, .functions = functions, .exec = iterator_exec,
        .state_size = sizeof(iterator_state), .object_count = 2 + ITERATIONS);
