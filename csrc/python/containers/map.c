/** The types under `SendableMap`, `ConcurrentMap` and `SendableSet`, and their calls on one key. */
#include "python/containers/map.h"
#include "binding/map_lookup.h"
#include "python/jit/notice.h"

typedef struct {
    PyTypeObject *map_type, *concurrent_map_type, *set_type;
} map_state;

static np_part map_part;

static const ark_datum absent = {.type = ark_datum_absent};

/** One call on one entry. */
typedef struct {
    np_context *cx;
    ark_root root;
    np_scope scope;
    ark_datum key;
} entry;

static int box_key(entry *e, PyObject *key, np_key_use use) {
    if (PyTuple_CheckExact(key)) {
        e->key.type = ark_datum_handle;
        if (np_scope_open(e->cx, &e->scope) < 0 ||
            !(e->key.as.handle = np_box_tuple(e->cx, NULL, key)))
            return -1;
    } else if (np_box_slow(e->cx, &e->scope, key, np_to_store, &e->key) < 0) {
        return -1;
    }
    return np_check_boxed_key(e->cx, key, &e->key, use);
}

/** A key that is not sendable may still equal one in the map, as NumPy's 1 equals 1. */
NP_NOINLINE int box_key_to_find(entry *e, PyObject *key) {
    if (box_key(e, key, NP_TO_FIND) == 0) return 1;
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) return -1;
    PyErr_Clear();
    PyObject *equal = np_call_python(py_equal_key, "(O)", key);
    if (equal == NULL) return -1;
    int status = equal != Py_NotImplemented;
    e->key.type = ark_datum_handle;
    if (status == 1 && (np_scope_open(e->cx, &e->scope) < 0 ||
                        !(e->key.as.handle = np_to_value(e->cx, equal, np_to_store))))
        status = -1;
    Py_DECREF(equal);
    return status;
}

/** Gives 1, 0 if the key cannot be there, or -1. Close the entry whatever it gives. */
NP_INLINE int entry_open(entry *e, PyObject *self, PyObject *key, np_key_use use) {
    e->scope = (np_scope){0};
    e->cx = NULL;
    if (!(e->root = np_root(self)) || !(e->cx = np_here())) return -1;
    if (NP_LIKELY(np_box_simple(key, &e->key)))
        return np_check_boxed_key(e->cx, key, &e->key, use) < 0 ? -1 : 1;
    if (use == NP_TO_FIND) return box_key_to_find(e, key);
    return box_key(e, key, use) < 0 ? -1 : 1;
}

NP_INLINE void entry_close(entry *e) { np_scope_close(e->cx, &e->scope); }

/** A new reference to `fallback`; without one, a KeyError. */
static PyObject *missing(PyObject *key, PyObject *fallback) {
    return fallback != NULL ? Py_NewRef(fallback) : np_no_key(key);
}

/** Ends a call whose status is that of `entry_open`, and which has read `found` if that is 1. */
NP_INLINE PyObject *entry_result(entry *e, int status, const ark_datum *found, PyObject *key,
                                 PyObject *fallback) {
    PyObject *result = status < 0                                      ? NULL
                       : status > 0 && found->type != ark_datum_absent ? np_unbox(e->cx, found)
                                                                       : missing(key, fallback);
    entry_close(e);
    return result;
}

/** Gives whether it has exchanged, or -1. */
static int exchange(entry *e, const ark_datum *expected, const ark_datum *desired,
                    ark_datum *found) {
    bool done;
    return NP_FAILS(e->cx->env, ark_root_map_exchange, e->root, &e->key, expected, desired, found,
                    &done)
               ? -1
               : done;
}

NP_NOINLINE lookup_outcome look_up_tuple(np_context *cx, ark_root root, PyObject *key,
                                         ark_datum *found) {
    ark_datum items[NP_FEW_ITEMS];
    size_t count = (size_t)PyTuple_GET_SIZE(key);
    if (!np_box_few_items(key, items)) return LOOKUP_FAILED;
    for (size_t i = 0; i < count; i++)
        if (items[i].type == ark_datum_root &&
            !np_is_plain_key(cx->state, PyTuple_GET_ITEM(key, i)))
            return LOOKUP_FAILED;
    return lookup_tuple(cx->env, root, count, items, found);
}

/** Tries the commonest keys. `found` may be NULL. */
NP_INLINE lookup_outcome look_up(np_context *cx, PyObject *self, PyObject *key, ark_datum *found) {
    ark_root root = ((np_proxy *)self)->root;
    ark_text text;
    int32_t number;
    if (root == NULL) return LOOKUP_FAILED;
    if (PyUnicode_CheckExact(key) && np_text(key, &text))
        return lookup_text(cx->env, root, text.bytes, text.length, found);
    if (np_is_int32(key, &number)) return lookup_int32(cx->env, root, number, found);
    return PyTuple_CheckExact(key) ? look_up_tuple(cx, root, key, found) : LOOKUP_FAILED;
}

NP_NOINLINE PyObject *get_slowly(PyObject *self, PyObject *key, PyObject *fallback) {
    entry e;
    ark_datum found;
    int status = entry_open(&e, self, key, NP_TO_FIND);
    if (status > 0 && NP_FAILS(e.cx->env, ark_root_map_get, e.root, &e.key, &found)) status = -1;
    return entry_result(&e, status, &found, key, fallback);
}

NP_INLINE PyObject *get_or(PyObject *self, PyObject *key, PyObject *fallback) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    ark_datum found;
    lookup_outcome outcome = look_up(cx, self, key, &found);
    if (NP_LIKELY(outcome == LOOKUP_PRESENT)) return np_unbox(cx, &found);
    return outcome == LOOKUP_ABSENT ? missing(key, fallback) : get_slowly(self, key, fallback);
}

PyObject *np_map_get(PyObject *self, PyObject *key, PyObject *fallback) {
    np_jit_count_uses(1);
    return get_or(self, key, fallback);
}

/** As `np_read_place`. */
NP_NOINLINE PyObject *read_to_update(PyObject *self, PyObject *key) {
    entry e;
    PyObject *old = NULL;
    if (entry_open(&e, self, key, NP_TO_FIND) > 0)
        old = np_read_place(e.cx, &(ark_place){PLACE_ENTRY, e.root, .key = &e.key}, self, key);
    entry_close(&e);
    return old;
}

/** As `np_update_place`. */
NP_NOINLINE int update_entry(PyObject *self, PyObject *key, PyObject *value) {
    entry e;
    int status = entry_open(&e, self, key, NP_TO_FIND);
    if (status > 0)
        status = np_update_place(e.cx, &(ark_place){PLACE_ENTRY, e.root, .key = &e.key}, self, key,
                                 value);
    entry_close(&e);
    return status;
}

/**
 * `dict(m)`, `**m` and many loops list the keys and then look each one up. While they keep to the
 * map's order, the next entry is the answer, and the hash index is not waited for.
 */
static NP_THREAD_LOCAL struct {
    /** Only compared. */
    const PyObject *map;
    ark_map_cursor cursor;
} in_order;

void np_expect_reads_in_order(PyObject *map) {
    in_order.map = map;
    in_order.cursor = (ark_map_cursor){0};
}

/** NULL with no exception if the key is not the next. */
NP_NOINLINE PyObject *read_in_order(PyObject *self, PyObject *key) {
    np_context *cx = np_here();
    ark_root root = ((np_proxy *)self)->root;
    ark_datum wanted = {.type = ark_datum_utf8}, found;
    int32_t number;
    bool is_simple = PyUnicode_CheckExact(key) && np_text(key, &wanted.as.text);
    if (np_is_int32(key, &number)) {
        wanted = (ark_datum){.type = ark_datum_integer, .as.integer = number};
        is_simple = true;
    }
    if (is_simple && cx != NULL && root != NULL &&
        lookup_in_turn(cx->env, root, &in_order.cursor, &wanted, &found) == LOOKUP_PRESENT)
        return np_unbox(cx, &found);
    in_order.map = NULL;
    return NULL;
}

static PyObject *map_subscript(PyObject *self, PyObject *key) {
    np_jit_count_uses(1);
    if (!NP_LIKELY(!np_reads_to_update())) {
        PyObject *old = read_to_update(self, key);
        if (old != NULL || PyErr_Occurred()) return old;
    } else if (!NP_LIKELY(in_order.map != self)) {
        PyObject *next = read_in_order(self, key);
        if (next != NULL || PyErr_Occurred()) return next;
    }
    /* No map can hold `object`, which therefore stands for an absent key. */
    PyObject *absence = (PyObject *)&PyBaseObject_Type, *found = get_or(self, key, absence);
    if (NP_LIKELY(found != absence)) return found;
    Py_DECREF(found);
    return np_missing_key(np_here()->state, self, key);
}

NP_NOINLINE int contains_slowly(PyObject *self, PyObject *key) {
    entry e;
    bool found = false;
    int status = entry_open(&e, self, key, NP_TO_FIND);
    if (status > 0 && NP_FAILS(e.cx->env, ark_root_map_has, e.root, &e.key, &found)) status = -1;
    entry_close(&e);
    return status < 0 ? -1 : found;
}

static int keyed_contains(PyObject *self, PyObject *key) {
    np_jit_count_uses(1);
    np_context *cx = np_here();
    if (cx == NULL) return -1;
    lookup_outcome outcome = look_up(cx, self, key, NULL);
    return NP_LIKELY(outcome != LOOKUP_FAILED) ? outcome == LOOKUP_PRESENT
                                               : contains_slowly(self, key);
}

/** `value` is NULL to delete, and to add to a set. Gives whether the key was there, or -1. */
NP_INLINE int change(PyObject *self, PyObject *key, PyObject *value, bool stores) {
    entry e;
    ark_datum datum = {.type = stores ? ark_datum_null : ark_datum_absent};
    bool existed = false;
    int status = entry_open(&e, self, key, stores ? NP_TO_STORE : NP_TO_FIND);
    if (status > 0 && ((value != NULL && np_box(e.cx, &e.scope, value, &datum) < 0) ||
                       NP_FAILS(e.cx->env, ark_root_map_set, e.root, &e.key, &datum, &existed)))
        status = -1;
    entry_close(&e);
    return status < 0 ? -1 : existed;
}

static int map_assign(PyObject *self, PyObject *key, PyObject *value) {
    int updated = np_stores_update(self, key) ? update_entry(self, key, value) : 0;
    if (updated != 0) return updated < 0 ? -1 : 0;
    int existed = change(self, key, value, value != NULL);
    if (existed == 0 && value == NULL) return missing(key, NULL), -1;
    return existed < 0 ? -1 : 0;
}

static Py_ssize_t keyed_length(PyObject *self) {
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    size_t size;
    return cx == NULL || NP_FAILS(cx->env, ark_root_map_size, root, &size) ? -1 : (Py_ssize_t)size;
}

static PyObject *keyed_clear(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    return cx == NULL || NP_FAILS(cx->env, ark_root_map_clear, root) ? NULL : Py_NewRef(Py_None);
}

static PyObject *map_get_method(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *names) {
    PyObject *fallback = Py_None;
    return np_find_default("get", args, count, names, &fallback)
               ? np_map_get(self, args[0], fallback)
               : NULL;
}

static PyObject *map_setdefault(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *names) {
    PyObject *fallback = Py_None;
    if (!np_find_default("setdefault", args, count, names, &fallback)) return NULL;
    entry e;
    ark_datum desired, found;
    int status = entry_open(&e, self, args[0], NP_TO_STORE);
    // A key that is there needs no write, which could conflict.
    if (status > 0 &&
        (NP_FAILS(e.cx->env, ark_root_map_get, e.root, &e.key, &found) ||
         (found.type == ark_datum_absent && (np_box(e.cx, &e.scope, fallback, &desired) < 0 ||
                                             exchange(&e, &absent, &desired, &found) < 0))))
        status = -1;
    return entry_result(&e, status, &found, args[0], fallback);
}

/**
 * Turns a datum that was just read into one that lasts as long as the scope. Going by way of its
 * Python value would not do, since `undefined` and small BigInts come back as something else.
 */
static int keep(entry *e, ark_datum *datum) {
    if (datum->type < ark_datum_ascii || datum->type >= ark_datum_handle) return 0;
    ark_datum read = *datum;
    datum->type = ark_datum_handle;
    int status = np_check(e->cx->env, ark_datum_to_value(e->cx->env, &read, &datum->as.handle));
    if (read.type == ark_datum_root) root_drop(read.as.object.root);
    return status;
}

static PyObject *unbox_kept(np_context *cx, const ark_datum *datum) {
    return datum->type == ark_datum_handle ? np_from_value(cx, datum->as.handle)
                                           : np_unbox(cx, datum);
}

/** Gives 1 and the new value, 0 if another thread was first, or -1. */
static int try_update(entry *e, PyObject *function, PyObject *fallback, PyObject **updated) {
    np_scope scope = {0};
    ark_datum seen, desired;
    PyObject *old = NULL;
    if (np_scope_open(e->cx, &scope) == 0 &&
        !NP_FAILS(e->cx->env, ark_root_map_get, e->root, &e->key, &seen) && keep(e, &seen) == 0)
        old = seen.type == ark_datum_absent ? Py_NewRef(fallback) : unbox_kept(e->cx, &seen);
    *updated = old == NULL ? NULL : PyObject_CallOneArg(function, old);
    int status = *updated == NULL || np_box(e->cx, &scope, *updated, &desired) < 0
                     ? -1
                     : exchange(e, &seen, &desired, NULL);
    np_scope_close(e->cx, &scope);
    Py_XDECREF(old);
    if (status <= 0) Py_CLEAR(*updated);
    return status;
}

static PyObject *map_compute(PyObject *self, PyObject *const *args, Py_ssize_t count,
                             PyObject *names) {
    PyObject *fallback = Py_None, *updated = NULL;
    if (count < 2 || !np_find_default("compute", args + 1, count - 1, names, &fallback))
        return PyErr_Format(PyExc_TypeError,
                            "compute() takes a key, a function and an optional default");
    entry e;
    if (entry_open(&e, self, args[0], NP_TO_STORE) > 0)
        while (try_update(&e, args[1], fallback, &updated) == 0) continue;
    entry_close(&e);
    return updated;
}

/** Reading an object can fail, as for an enum that cannot be imported. Then it is put back. */
static PyObject *unbox_removed(entry *e, ark_datum *removed) {
    if (removed->type != ark_datum_root) return np_unbox(e->cx, removed);
    if (keep(e, removed) < 0) return NULL;
    PyObject *value = unbox_kept(e->cx, removed);
    if (value != NULL) return value;
    PyObject *error = np_take_exception();
    if (exchange(e, &absent, removed, NULL) < 0) PyErr_Clear();
    np_restore_exception(error);
    return NULL;
}

static PyObject *map_pop(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *fallback = NULL;
    if (!np_find_default("pop", args, count, names, &fallback)) return NULL;
    entry e;
    ark_datum found;
    int status = entry_open(&e, self, args[0], NP_TO_FIND);
    if (status > 0 && exchange(&e, NULL, &absent, &found) < 0) status = -1;
    if (status <= 0 || found.type != ark_datum_root)
        return entry_result(&e, status, &found, args[0], fallback);
    PyObject *value = np_scope_open(e.cx, &e.scope) < 0 ? NULL : unbox_removed(&e, &found);
    entry_close(&e);
    return value;
}

/** Removes the newest entry, and gives a map's pair or a set's key. */
static PyObject *pop_last(np_context *cx, PyObject *self, PyObject *wants_pair) {
    entry e = {cx, np_root(self), {0}, absent};
    ark_datum found = absent;
    PyObject *key = NULL;
    while (found.type == ark_datum_absent) {
        Py_CLEAR(key);
        ark_map_cursor end = {.serial = UINT64_MAX};
        if (e.root == NULL ||
            NP_FAILS(cx->env, ark_root_map_step, e.root, &end, true, NULL, &e.key, NULL))
            return NULL;
        if (e.key.type == ark_datum_absent)
            return PyErr_Format(PyExc_KeyError, "pop from an empty %s", Py_TYPE(self)->tp_name);
        if (keep(&e, &e.key) < 0 || (wants_pair == Py_True && !(key = unbox_kept(cx, &e.key))))
            return NULL;
        if (exchange(&e, NULL, &absent, &found) < 0) return Py_XDECREF(key), NULL;
    }
    PyObject *value = unbox_removed(&e, &found);
    return key != NULL ? Py_BuildValue("NN", key, value) : value;
}

static PyObject *map_popitem(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_scoped(pop_last, self, Py_True);
}
static PyObject *set_pop(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_scoped(pop_last, self, Py_False);
}
static PyObject *set_add(PyObject *self, PyObject *item) {
    return change(self, item, NULL, true) < 0 ? NULL : Py_NewRef(Py_None);
}
static PyObject *set_discard(PyObject *self, PyObject *item) {
    return change(self, item, NULL, false) < 0 ? NULL : Py_NewRef(Py_None);
}
static PyObject *set_remove(PyObject *self, PyObject *item) {
    return map_assign(self, item, NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

ark_kind np_keyed_kind(np_state *state, PyTypeObject *type) {
    const map_state *own = np_part_state(state, &map_part);
    return PyType_IsSubtype(type, own->set_type)              ? ark_kind_set
           : PyType_IsSubtype(type, own->concurrent_map_type) ? ark_kind_concurrent_map
                                                              : ark_kind_map;
}

bool np_is_keyed(np_state *state, PyObject *object) {
    const map_state *own = np_part_state(state, &map_part);
    return PyObject_TypeCheck(object, own->map_type) || PyObject_TypeCheck(object, own->set_type);
}

#define WITH_DEFAULT (METH_FASTCALL | METH_KEYWORDS)
#define COMMON_METHODS                                                                             \
    {"clear", keyed_clear, METH_NOARGS, "clear($self, /)\n--\n\nRemoves everything."},             \
        {"__reversed__", np_keyed_reversed, METH_NOARGS, NULL}, {                                  \
        "__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL                            \
    }
#define COMMON_SLOTS                                                                               \
    {Py_tp_new, np_keyed_new}, {Py_tp_iter, np_keyed_iter}, {Py_mp_length, keyed_length},          \
        {Py_sq_length, keyed_length}, {                                                            \
        Py_sq_contains, keyed_contains                                                             \
    }
#define BASE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE)

static PyMethodDef map_methods[] = {
    {"get", NP_FUNCTION(map_get_method), WITH_DEFAULT,
     "get($self, key, /, default=None)\n--\n\nThe key's value, or else `default`."},
    {"pop", NP_FUNCTION(map_pop), WITH_DEFAULT,
     "Removes a key in one step and gives its value; or else `default`, or a KeyError."},
    {"setdefault", NP_FUNCTION(map_setdefault), WITH_DEFAULT,
     "setdefault($self, key, /, default=None)\n--\n\n"
     "Adds the key in one step unless it is there, and gives its value."},
    {"popitem", map_popitem, METH_NOARGS,
     "popitem($self, /)\n--\n\nRemoves the newest entry, and gives its key and value."},
    {"keys", np_map_keys, METH_NOARGS,
     "keys($self, /)\n--\n\nA live view of the keys, in insertion order."},
    {"values", np_map_values, METH_NOARGS, "values($self, /)\n--\n\nA live view of the values."},
    {"items", np_map_items, METH_NOARGS,
     "items($self, /)\n--\n\nA live view of the keys and values."},
    COMMON_METHODS,
    {0},
};

static PyMethodDef concurrent_map_methods[] = {
    {"compute", NP_FUNCTION(map_compute), WITH_DEFAULT,
     "compute($self, key, function, /, default=None)\n--\n\n"
     "Atomically replaces the key's value, or else `default`, with `function(value)`, and gives "
     "that.\n\nNo lock is held meanwhile. If another thread changes the value first, `function` is "
     "called again, so it should have no other effect."},
    {0},
};

static PyMethodDef set_methods[] = {
    {"add", set_add, METH_O, "add($self, item, /)\n--\n\nAdds an item unless it is there."},
    {"discard", set_discard, METH_O,
     "discard($self, item, /)\n--\n\nRemoves an item if it is there."},
    {"remove", set_remove, METH_O,
     "remove($self, item, /)\n--\n\nRemoves an item, or raises KeyError."},
    {"pop", set_pop, METH_NOARGS, "pop($self, /)\n--\n\nRemoves the newest item, and gives it."},
    COMMON_METHODS,
    {0},
};

static PyType_Spec map_spec = {
    .name = "napi_py._native.Map",
    .flags = BASE_FLAGS,
    .slots = (PyType_Slot[]){COMMON_SLOTS,
                             {Py_tp_methods, map_methods},
                             {Py_mp_subscript, map_subscript},
                             {Py_mp_ass_subscript, map_assign},
                             {0}},
};

static PyType_Spec concurrent_map_spec = {
    .name = "napi_py._native.ConcurrentMap",
    .flags = BASE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_methods, concurrent_map_methods}, {0}},
};

static PyType_Spec set_spec = {
    .name = "napi_py._native.Set",
    .flags = BASE_FLAGS,
    .slots = (PyType_Slot[]){COMMON_SLOTS, {Py_tp_methods, set_methods}, {0}},
};

static int map_exec(PyObject *module, np_state *state) {
    map_state *own = np_part_state(state, &map_part);
    np_register_kind(state, ark_kind_map, true, py_SendableMap);
    np_register_kind(state, ark_kind_concurrent_map, true, py_ConcurrentMap);
    np_register_kind(state, ark_kind_set, true, py_SendableSet);
    return (own->map_type = np_add_type(module, &map_spec, state->proxy_type)) &&
                   (own->concurrent_map_type =
                        np_add_type(module, &concurrent_map_spec, own->map_type)) &&
                   (own->set_type = np_add_type(module, &set_spec, state->proxy_type))
               ? 0
               : -1;
}

NP_PART(map_part, .exec = map_exec, .state_size = sizeof(map_state), .object_count = 3);
