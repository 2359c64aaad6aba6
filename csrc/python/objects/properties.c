/** The own properties of an object as the items of a mapping. */
#include "python/runtime/internal.h"

typedef struct {
    PyTypeObject *iterator_type;
} properties_state;

static np_part properties_part;

NP_NOINLINE int read_by_handles(np_context *cx, np_scope *scope, PyObject *proxy, PyObject *name,
                                ark_datum *result) {
    result->type = ark_datum_absent;
    if (!PyUnicode_Check(name)) return PyObject_Hash(name) == -1 ? -1 : 0; // as a dict would
    PyObject *exact = np_scope_open(cx, scope) < 0 ? NULL : PyUnicode_FromObject(name);
    napi_value key = exact == NULL ? NULL : np_to_value(cx, exact, np_to_pass), value;
    napi_value object = key == NULL ? NULL : np_to_value(cx, proxy, np_to_pass);
    Py_XDECREF(exact);
    bool found;
    if (object == NULL || NP_FAILS(cx->env, napi_has_own_property, object, key, &found)) return -1;
    if (found && NP_FAILS(cx->env, napi_get_property, object, key, &value)) return -1;
    return found ? np_check(cx->env, ark_datum_from_value(cx->env, value, result)) : 0;
}

/** Reads an own property, or gives an absent datum. A handle lasts until `scope` closes. */
NP_INLINE int read_own(np_context *cx, np_scope *scope, PyObject *proxy, PyObject *name,
                       ark_datum *result) {
    ark_root root = ((np_proxy *)proxy)->root;
    ark_text text;
    if (NP_LIKELY(root != NULL && PyUnicode_Check(name) && np_text(name, &text)))
        return np_check(cx->env, ark_root_get_own(cx->env, root, text, result));
    return read_by_handles(cx, scope, proxy, name, result);
}

/** The value of an own property, or NULL with no exception if there is none. */
NP_INLINE PyObject *find_own(PyObject *proxy, PyObject *name) {
    np_context *cx = np_here();
    np_scope scope = {0};
    ark_datum datum;
    if (cx == NULL) return NULL;
    bool found = read_own(cx, &scope, proxy, name, &datum) == 0 && datum.type != ark_datum_absent;
    PyObject *result = found ? np_unbox(cx, &datum) : NULL;
    np_scope_close(cx, &scope);
    return result;
}

static PyObject *list_of(np_context *cx, napi_value array) {
    uint32_t length;
    if (NP_FAILS(cx->env, napi_get_array_length, array, &length)) return NULL;
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; i < length && list != NULL; i++) {
        napi_value value;
        PyObject *item =
            NP_FAILS(cx->env, napi_get_element, array, i, &value) ? NULL : np_from_value(cx, value);
        if (item == NULL || PyList_Append(list, item) < 0) Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

NP_SCOPED(own_keys) {
    napi_value object = np_to_value(cx, argument, np_to_pass), keys;
    if (object == NULL || NP_FAILS(cx->env, ark_get_keys, object, &keys)) return NULL;
    return list_of(cx, keys);
}

NP_SCOPED(all_keys) {
    PyObject *proxy;
    int inherited;
    if (!PyArg_ParseTuple(argument, "Op:all_keys", &proxy, &inherited)) return NULL;
    napi_value object = np_to_value(cx, proxy, np_to_pass), keys;
    if (object == NULL || NP_FAILS(cx->env, napi_get_all_property_names, object,
                                   inherited ? napi_key_include_prototypes : napi_key_own_only,
                                   napi_key_skip_symbols, napi_key_numbers_to_strings, &keys))
        return NULL;
    return list_of(cx, keys);
}

static PyObject *properties_subscript(PyObject *self, PyObject *name) {
    PyObject *value = np_reads_to_update() ? np_read_property_to_update(self, name) : NULL;
    if (value == NULL && !PyErr_Occurred()) value = find_own(self, name);
    if (value != NULL || PyErr_Occurred()) return value;
    PyObject *missing = PyTuple_Pack(1, name);
    if (missing != NULL) PyErr_SetObject(PyExc_KeyError, missing);
    Py_XDECREF(missing);
    return NULL;
}

static int properties_assign(PyObject *self, PyObject *name, PyObject *value) {
    if (value != NULL && PyUnicode_Check(name)) return np_set_property(self, name, value);
    PyErr_Format(PyExc_TypeError,
                 value == NULL ? "%s does not support item deletion"
                               : "the keys of a %s are str, not %s",
                 Py_TYPE(self)->tp_name, Py_TYPE(name)->tp_name);
    return -1;
}

static int properties_contains(PyObject *self, PyObject *name) {
    np_context *cx = np_here();
    np_scope scope = {0};
    ark_datum datum;
    if (cx == NULL) return -1;
    int found = read_own(cx, &scope, self, name, &datum) < 0 ? -1 : datum.type != ark_datum_absent;
    if (found > 0) np_drop_datum(cx, &datum);
    np_scope_close(cx, &scope);
    return found;
}

static Py_ssize_t properties_length(PyObject *self) {
    ark_root root = ((np_proxy *)self)->root;
    if (root == NULL) {
        PyObject *keys = own_keys(NULL, self);
        Py_ssize_t length = keys == NULL ? -1 : PyList_GET_SIZE(keys);
        Py_XDECREF(keys);
        return length;
    }
    np_context *cx = np_here();
    size_t count;
    return cx == NULL || NP_FAILS(cx->env, ark_root_count_items, root, &count) ? -1
                                                                               : (Py_ssize_t)count;
}

static PyObject *properties_get(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *names) {
    PyObject *fallback = Py_None;
    if (!np_find_default("get", args, count, names, &fallback)) return NULL;
    PyObject *value = find_own(self, args[0]);
    return value != NULL || PyErr_Occurred() ? value : Py_NewRef(fallback);
}

static PyMethodDef properties_methods[] = {
    {"get", NP_FUNCTION(properties_get), METH_FASTCALL | METH_KEYWORDS,
     "get($self, key, /, default=None)\n--\n\nThe property, or `default` if there is none."},
    {0},
};

static PyType_Spec properties_spec = {
    .name = "napi_py._native.Properties",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "An `Object` whose items are its own properties."},
                             {Py_mp_subscript, properties_subscript},
                             {Py_mp_ass_subscript, properties_assign},
                             {Py_mp_length, properties_length},
                             {Py_sq_contains, properties_contains},
                             {Py_tp_methods, properties_methods},
                             {0}},
};

static PyObject *get_own(PyObject *module, PyObject *args) {
    np_state *state = PyModule_GetState(module);
    PyObject *proxy, *name;
    if (!PyArg_ParseTuple(args, "O!O:get_own", state->proxy_type, &proxy, &name)) return NULL;
    return properties_subscript(proxy, name);
}

/** Which parts of each item an iterator gives. */
enum { KEYS = 1, VALUES = 2 };

/** Over a shared object, whose layout cannot change. */
typedef struct {
    PyObject ob_base;
    np_state *state;
    PyObject *proxy;
    /** Two threads that share an iterator may see an item twice. */
    _Atomic uint32_t cursor;
    unsigned char parts;
} item_iterator;

static PyObject *unbox_key(np_context *cx, const ark_datum *key) {
    if (key->type != ark_datum_integer) return np_unbox(cx, key);
    return PyUnicode_FromFormat("%lld", (long long)key->as.integer);
}

static PyObject *iterator_next(PyObject *self) {
    item_iterator *it = (item_iterator *)self;
    np_context *cx = np_here_in(it->state);
    uint32_t cursor = atomic_load_explicit(&it->cursor, memory_order_relaxed);
    ark_datum key, value;
    if (cx == NULL ||
        NP_FAILS(cx->env, ark_root_next_item, ((np_proxy *)it->proxy)->root, &cursor, &key,
                 it->parts & VALUES ? &value : NULL) ||
        key.type == ark_datum_absent)
        return NULL;
    atomic_store_explicit(&it->cursor, cursor, memory_order_relaxed);
    if (!(it->parts & VALUES)) return unbox_key(cx, &key);
    PyObject *second = np_unbox(cx, &value);
    if (second == NULL || !(it->parts & KEYS)) return second;
    PyObject *first = unbox_key(cx, &key), *pair = first == NULL ? NULL : PyTuple_New(2);
    if (pair == NULL) {
        Py_XDECREF(first);
        Py_DECREF(second);
        return NULL;
    }
    PyTuple_SET_ITEM(pair, 0, first);
    PyTuple_SET_ITEM(pair, 1, second);
    return pair;
}

static void iterator_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(((item_iterator *)self)->proxy);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Spec iterator_spec = {
    .name = "napi_py._native.ItemIterator",
    .basicsize = sizeof(item_iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, iterator_next},
                             {Py_tp_dealloc, iterator_dealloc},
                             {0}},
};

static PyObject *iterate_items(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    np_state *state = PyModule_GetState(module);
    if (count != 3 || !np_is_proxy(state, args[0]))
        return PyErr_Format(PyExc_TypeError, "iterate_items() takes a proxy and two flags");
    if (((np_proxy *)args[0])->root == NULL) Py_RETURN_NONE;
    properties_state *own = np_part_state(state, &properties_part);
    item_iterator *it = PyObject_New(item_iterator, own->iterator_type);
    if (it == NULL) return NULL;
    it->state = state;
    it->proxy = Py_NewRef(args[0]);
    atomic_init(&it->cursor, 0);
    it->parts = (args[1] == Py_True ? KEYS : 0) | (args[2] == Py_True ? VALUES : 0);
    return (PyObject *)it;
}

static int properties_exec(PyObject *module, np_state *state) {
    properties_state *own = np_part_state(state, &properties_part);
    if ((own->iterator_type = np_add_type(module, &iterator_spec, NULL)) == NULL) return -1;
    return np_add_base_type(module, &properties_spec, state->object_type);
}

static PyMethodDef functions[] = {
    {"get_own", get_own, METH_VARARGS, "An own property, or KeyError."},
    {"iterate_items", NP_FUNCTION(iterate_items), METH_FASTCALL,
     "Iterates over a shared object's keys, values or both. None for a local object."},
    {"own_keys", own_keys, METH_O, "The own enumerable names, in order."},
    {"all_keys", all_keys, METH_VARARGS, "All names, enumerable or not."},
    {0},
};

NP_PART(properties_part, .functions = functions, .exec = properties_exec,
        .state_size = sizeof(properties_state), .object_count = 1);
