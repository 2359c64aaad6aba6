/** The keys that the heap would misjudge, such as one with its own `__eq__`. And absent keys. */
#include "python/containers/map.h"

#include "object/store.h"

typedef struct {
    PyObject *eq_name, *missing_name, *identity_eq;
} key_state;

static np_part key_part;

/** Tuples that take longer to look through are left to Python, which does not recurse. */
enum { MOST_TUPLES = 32 };

/** And no NaN. It looks into no cell but the value's own, so it needs no running mutator. */
static bool holds_only_primitives(ark_root root) {
    const object *o = value_cell(root_value(root));
    const shape *s = object_shape(o);
    for (uint32_t i = 0; i < s->count; i++) {
        const property *field = &s->table->entries[i];
        if (declared_sorts(field->mask, field->refinements) & SORT_SHARED_OBJECT) return false;
        value v = slot_load(object_word(o, field->word));
        if (value_is_double(v) && isnan(value_double(v))) return false;
    }
    return true;
}

/** False for a NaN, and for a Decimal that may be too long to have a twin. */
static bool is_finite(PyObject *number) {
    double nearest = PyFloat_AsDouble(number);
    if (nearest == -1 && PyErr_Occurred()) return PyErr_Clear(), false;
    return isfinite(nearest);
}

static bool is_plain(np_state *state, PyObject *key, int *tuples_left) {
    PyTypeObject *type = Py_TYPE(key);
    richcmpfunc compare = type->tp_richcompare;
    if (compare == state->proxy_type->tp_richcompare || compare == PyLong_Type.tp_richcompare ||
        compare == PyUnicode_Type.tp_richcompare || compare == PyBaseObject_Type.tp_richcompare)
        return true;
    if (PyTuple_Check(key)) {
        if (compare != PyTuple_Type.tp_richcompare || !PyType_CheckExact(type) ||
            --*tuples_left < 0)
            return false;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(key); i++)
            if (!is_plain(state, PyTuple_GET_ITEM(key, i), tuples_left)) return false;
        return true;
    }
    if (!np_is_proxy(state, key))
        return PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) && !PyAnySet_Check(key) &&
               (!PyNumber_Check(key) || is_finite(key));
    /* A class that only orders its instances has another `tp_richcompare` too. */
    const key_state *own = np_part_state(state, &key_part);
    PyObject *its_eq = _PyType_Lookup(type, own->eq_name);
    if (its_eq == own->identity_eq) return true;
    if (!np_is_value(key, its_eq)) return false;
    if (holds_only_primitives(((np_proxy *)key)->root)) return true;
    PyObject *parts = np_compared_values(key);
    if (parts == NULL) return PyErr_Clear(), false;
    bool are_plain = is_plain(state, parts, tuples_left);
    Py_DECREF(parts);
    return are_plain;
}

bool np_is_plain_key(np_state *state, PyObject *key) {
    return is_plain(state, key, &(int){MOST_TUPLES});
}

int np_check_key(np_context *cx, PyObject *key, np_key_use use) {
    if (np_is_plain_key(cx->state, key)) return 0;
    PyObject *outcome = np_call_python(py_check_key, "(Oi)", key, use == NP_TO_STORE);
    Py_XDECREF(outcome);
    return outcome == NULL ? -1 : 0;
}

PyObject *np_no_key(PyObject *key) {
    PyObject *args = PyTuple_Pack(1, key);
    if (args != NULL) PyErr_SetObject(PyExc_KeyError, args);
    Py_XDECREF(args);
    return NULL;
}

PyObject *np_missing_key(np_state *state, PyObject *map, PyObject *key) {
    PyObject *name = ((key_state *)np_part_state(state, &key_part))->missing_name;
    return _PyType_Lookup(Py_TYPE(map), name) != NULL ? PyObject_CallMethodOneArg(map, name, key)
                                                      : np_no_key(key);
}

static int key_exec(PyObject *Py_UNUSED(module), np_state *state) {
    key_state *own = np_part_state(state, &key_part);
    return (own->eq_name = PyUnicode_InternFromString("__eq__")) &&
                   (own->missing_name = PyUnicode_InternFromString("__missing__")) &&
                   (own->identity_eq =
                        PyObject_GetAttr((PyObject *)state->proxy_type, own->eq_name))
               ? 0
               : -1;
}

NP_PART(key_part, .exec = key_exec, .state_size = sizeof(key_state), .object_count = 3);
