/** The base type of typed arrays: the methods that work on all the elements. */
#include "python/containers/sequence.h"

typedef struct {
    /** Holds the types that the class table borrows. */
    PyObject *typed_array_types[NP_ELEMENT_TYPES];
} typed_state;

static np_part typed_part;

/** Declares `root`, `cx` and `length`, or fails. */
#define MEASURED(self)                                                                             \
    NP_ROOTED(self, NULL);                                                                         \
    size_t length;                                                                                 \
    if (NP_FAILS(cx->env, ark_root_element_count, root, &length)) return NULL

static PyObject *copy_range(PyObject *self, Py_ssize_t start, Py_ssize_t stop) {
    MEASURED(self);
    ark_datum copy;
    PyThreadState *thread =
        np_begin_call_on((size_t)PySlice_AdjustIndices((Py_ssize_t)length, &start, &stop, 1));
    return np_end_call(cx, thread, ark_root_typedarray_slice(cx->env, root, start, stop, &copy)) < 0
               ? NULL
               : np_unbox(cx, &copy);
}

static PyObject *typed_subscript(PyObject *self, PyObject *key) {
    Py_ssize_t start, stop, step = 0;
    if (PySlice_Check(key) && PySlice_Unpack(key, &start, &stop, &step) < 0) return NULL;
    return step == 1 ? copy_range(self, start, stop) : np_elements_subscript(self, key);
}

static PyObject *typed_copy(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return copy_range(self, 0, PY_SSIZE_T_MAX);
}

static PyObject *typed_fill(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count < 1 || count > 3)
        return PyErr_Format(PyExc_TypeError, "fill expected 1 to 3 arguments, got %zd", count);
    Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX;
    if ((count > 1 && !np_read_bound(args[1], &start)) ||
        (count > 2 && !np_read_bound(args[2], &stop)))
        return NULL;
    MEASURED(self);
    np_scope scope = {0};
    ark_datum datum;
    int status = np_box_number(cx, &scope, args[0], &datum);
    if (status == 0) {
        PyThreadState *thread = np_begin_call_on(length);
        status =
            np_end_call(cx, thread, ark_root_typedarray_fill(cx->env, root, &datum, start, stop));
    }
    np_scope_close(cx, &scope);
    return status < 0 ? NULL : Py_NewRef(self);
}

static PyObject *typed_sort(PyObject *self, PyObject *reverse) {
    int descending = PyObject_IsTrue(reverse);
    if (descending < 0) return NULL;
    MEASURED(self);
    PyThreadState *thread = np_begin_call_on(length);
    if (np_end_call(cx, thread, ark_root_typedarray_sort(cx->env, root, descending)) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *typed_equals(PyObject *self, PyObject *other) {
    MEASURED(self);
    ark_root other_root = np_is_proxy(cx->state, other) ? np_root(other) : np_no_root(other);
    if (other_root == NULL) return NULL;
    bool equal;
    if (root_identity(root) == root_identity(other_root)) Py_RETURN_TRUE;
    PyThreadState *thread = np_begin_call_on(length);
    return np_end_call(cx, thread, ark_root_typedarray_equals(cx->env, root, other_root, &equal)) <
                   0
               ? NULL
               : PyBool_FromLong(equal);
}

static PyMethodDef methods[] = {
    {"copy", typed_copy, METH_NOARGS,
     "copy($self, /)\n--\n\nThe same numbers in a new buffer, which is not frozen."},
    {"fill", NP_FUNCTION(typed_fill), METH_FASTCALL,
     "fill($self, number, start=0, stop=sys.maxsize, /)\n--\n\nArkTS's ``fill``."},
    {"_sort", typed_sort, METH_O, NULL},
    {"_equals", typed_equals, METH_O, NULL},
    {0},
};

int np_add_typed_array_type(PyObject *module, PyTypeObject *elements) {
    static PyType_Slot slots[] = {
        NP_BUFFER_SLOTS, {Py_mp_subscript, typed_subscript}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        .name = "napi_py._native.TypedArray", .flags = NP_BASE_TYPE_FLAGS, .slots = slots};
    return np_add_base_type(module, &spec, elements);
}

NP_SCOPED(count_elements) {
    PyObject *array, *item;
    if (!PyArg_UnpackTuple(argument, "count_elements", 2, 2, &array, &item)) return NULL;
    napi_value value = np_to_value(cx, array, np_to_store),
               wanted = value ? np_to_value(cx, item, np_to_store) : NULL;
    size_t count;
    return wanted == NULL || NP_FAILS(cx->env, ark_typedarray_count, value, wanted, &count)
               ? NULL
               : PyLong_FromSize_t(count);
}

/** Boxing a small Python int the usual way would give a number, not a BigInt. */
NP_SCOPED(as_bigint) {
    int overflow;
    long long integer = PyLong_AsLongLongAndOverflow(argument, &overflow);
    if (overflow != 0) return Py_NewRef(argument);
    napi_value value;
    if (PyErr_Occurred() || NP_FAILS(cx->env, napi_create_bigint_int64, integer, &value))
        return NULL;
    return np_wrap_apart(cx, cx->state->proxy_type, value);
}

NP_SCOPED(bind_typed_array) {
    PyTypeObject *type;
    int element_type;
    napi_value shared_class;
    ark_class_info info;
    if (!PyArg_ParseTuple(argument, "O!i", &PyType_Type, &type, &element_type) ||
        NP_FAILS(cx->env, ark_get_sequence_class, ark_kind_typed_array, element_type,
                 &shared_class) ||
        NP_FAILS(cx->env, ark_get_class_info, shared_class, &info))
        return NULL;
    if (!PyType_IsSubtype(type, cx->state->proxy_type))
        return PyErr_Format(PyExc_TypeError, "%R is not a proxy class", type);
    PyObject **held =
        &((typed_state *)np_part_state(cx->state, &typed_part))->typed_array_types[element_type];
    if (*held == NULL) {
        *held = Py_NewRef(type);
        if (np_register_class(cx->state, info.id, type) == NULL) return NULL;
    }
    return np_wrap_class(cx, shared_class);
}

static PyMethodDef functions[] = {
    {"count_elements", count_elements, METH_VARARGS, "Calls `ark_typedarray_count`."},
    {"as_bigint", as_bigint, METH_O, "What crosses as a BigInt."},
    {"bind_typed_array", bind_typed_array, METH_VARARGS,
     "Makes a type stand for an element type; gives its class."},
    {0},
};

static int typed_exec(PyObject *Py_UNUSED(module), np_state *state) {
    np_register_kind(state, ark_kind_typed_array, true, py_TypedArray);
    return 0;
}

NP_PART(typed_part, .functions = functions, .exec = typed_exec, .state_size = sizeof(typed_state),
        .object_count = NP_ELEMENT_TYPES);
