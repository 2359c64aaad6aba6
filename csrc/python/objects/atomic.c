/** The functions of `napi_py.atomic`. */
#include "python/containers/sequence.h"

#include "binding/atomics.h"
#include "containers/map/map.h"
#include "python/containers/map.h"

/** A field or an element, as the first two arguments name it. */
typedef struct {
    np_context *cx;
    np_scope scope;
    ark_root root;
    /** NULL if the key has to be looked up. */
    np_field *field;
    ark_datum key;
} place;

__attribute__((noinline)) static int box_key(place *p, PyObject *key) {
    return PyIndex_Check(key) ? np_box_number_slow(p->cx, &p->scope, key, &p->key)
                              : np_box(p->cx, &p->scope, key, &p->key);
}

__attribute__((noinline)) static ark_root other_root(np_state *state, PyObject *object) {
    if (!PyObject_TypeCheck(object, state->class_type)) return np_no_root(object);
    np_layout *layout = np_layout_of(state, (PyTypeObject *)object);
    return layout == NULL ? NULL : layout->shared_class;
}

/** A new reference, or NULL. With no GIL, another thread could free a borrowed one. */
NP_INLINE PyObject *class_member(PyTypeObject *type, PyObject *name) {
#ifdef Py_GIL_DISABLED
    return _PyType_LookupRef(type, name);
#else
    return Py_XNewRef(_PyType_Lookup(type, name));
#endif
}

NP_INLINE int open_place(place *p, PyObject *object, PyObject *key) {
    np_state *state = p->cx->state;
    p->root = NP_LIKELY(np_is_proxy(state, object)) ? np_root(object) : other_root(state, object);
    if (p->root == NULL) return -1;
    PyObject *member = PyUnicode_CheckExact(key) ? class_member(Py_TYPE(object), key) : NULL;
    if (member != NULL && Py_IS_TYPE(member, state->field_type)) {
        p->field = (np_field *)member;
        return 0;
    }
    Py_XDECREF(member);
    return np_box_simple(key, &p->key) ? 0 : box_key(p, key);
}

/** Names the field in the error, if there is one, that `value` caused. */
NP_INLINE PyObject *close_place(place *p, PyObject *object, PyObject *value, PyObject *result) {
    np_scope_close(p->cx, &p->scope);
    if (result == NULL && p->field != NULL) np_explain_refusal(p->field, Py_TYPE(object), value);
    Py_XDECREF(p->field);
    return result;
}

static PyObject *refuse_count(const char *name, int wanted, Py_ssize_t count) {
    return PyErr_Format(PyExc_TypeError, "%s() takes %d arguments (%zd given)", name, wanted,
                        count);
}

/** Whether the key means an entry. A field of a map's subclass wins, as for any other class. */
NP_INLINE bool is_entry(np_state *state, PyObject *object, PyObject *key) {
    if (!np_is_proxy(state, object) || !value_is_map(root_identity(((np_proxy *)object)->root)))
        return false;
    if (!np_is_class(Py_TYPE(object)) || !PyUnicode_CheckExact(key)) return true;
    PyObject *member = class_member(Py_TYPE(object), key);
    bool is_field = member != NULL && Py_IS_TYPE(member, state->field_type);
    Py_XDECREF(member);
    return !is_field;
}

NP_NOINLINE PyObject *add_to_entry(np_context *cx, PyObject *const *args) {
    np_scope scope = {0};
    ark_datum key, delta, sum;
    bool failed = np_box(cx, &scope, args[1], &key) < 0 ||
                  np_check_boxed_key(cx, args[1], &key, NP_TO_STORE) < 0 ||
                  np_box_number(cx, &scope, args[2], &delta) < 0 ||
                  NP_FAILS(cx->env, ark_root_atomic_add_to_entry, ((np_proxy *)args[0])->root, &key,
                           &delta, &sum);
    PyObject *result = failed ? NULL : np_unbox(cx, &sum);
    np_scope_close(cx, &scope);
    return result;
}

static PyObject *add(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 3) return refuse_count("add", 3, count);
    place p = {.cx = np_here()};
    if (p.cx == NULL) return NULL;
    if (is_entry(p.cx->state, args[0], args[1])) return add_to_entry(p.cx, args);
    ark_datum delta, sum;
    bool failed = open_place(&p, args[0], args[1]) < 0 ||
                  np_box_number(p.cx, &p.scope, args[2], &delta) < 0 ||
                  NP_FAILS(p.cx->env, ark_root_atomic_add, p.root, p.field ? p.field->handle : NULL,
                           &p.key, &delta, &sum);
    return close_place(&p, args[0], args[2], failed ? NULL : np_unbox(p.cx, &sum));
}

static PyObject *compare_exchange(PyObject *Py_UNUSED(module), PyObject *const *args,
                                  Py_ssize_t count) {
    if (count != 4) return refuse_count("compare_exchange", 4, count);
    place p = {.cx = np_here()};
    if (p.cx == NULL) return NULL;
    ark_datum expected, desired;
    bool exchanged;
    bool failed =
        open_place(&p, args[0], args[1]) < 0 || np_box(p.cx, &p.scope, args[2], &expected) < 0 ||
        np_box(p.cx, &p.scope, args[3], &desired) < 0 ||
        NP_FAILS(p.cx->env, ark_root_atomic_compare_exchange, p.root,
                 p.field ? p.field->handle : NULL, &p.key, &expected, &desired, &exchanged);
    return close_place(&p, args[0], args[3],
                       failed ? NULL : Py_NewRef(exchanged ? Py_True : Py_False));
}

static PyMethodDef add_definition = {
    "add", NP_FUNCTION(add), METH_FASTCALL,
    "add($module, target, key, delta, /)\n--\n\n"
    "Adds `delta` to a field, an element or an entry in one step, and returns the sum.\n\n"
    "`key` is the name of a field, an index into an array or typed array, or a key of a map. A "
    "missing entry counts as 0."};

static PyMethodDef compare_exchange_definition = {
    "compare_exchange", NP_FUNCTION(compare_exchange), METH_FASTCALL,
    "compare_exchange($module, target, key, expected, desired, /)\n--\n\n"
    "Stores `desired` if the field or element holds `expected`, and returns whether it did.\n\n"
    "Numbers, strings and immutable values compare by value, and shared objects by identity."};

static int atomic_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    if (np_add_public_function(module, "napi_py.atomic", "atomic_add", &add_definition) < 0)
        return -1;
    return np_add_public_function(module, "napi_py.atomic", "atomic_compare_exchange",
                                  &compare_exchange_definition);
}

NP_PART(atomic_part, .exec = atomic_exec);
