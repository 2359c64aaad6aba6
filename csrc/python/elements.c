/** The type slots of typed arrays, bit vectors and buffers. Slices are left to their Python
 * classes. */
#include "sequence.h"

enum { ELEMENT_TYPES = napi_biguint64_array + 1 };

typedef struct {
    /** Holds the types that the class table borrows. */
    PyObject *typed_array_types[ELEMENT_TYPES];
} elements_state;

static np_part elements_part;

static Py_ssize_t elements_length(PyObject *self) {
    NP_ROOTED(self, -1);
    size_t count;
    return NP_FAILS(cx->env, ark_root_element_count, root, &count) ? -1 : (Py_ssize_t)count;
}

static PyObject *elements_subscript(PyObject *self, PyObject *key) {
    if (PySlice_Check(key)) return PyObject_CallMethod(self, "_get_slice", "(O)", key);
    Py_ssize_t index = np_index(key);
    return index == -1 && PyErr_Occurred() ? NULL : np_item(self, ark_root_element_get, index);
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
    Py_ssize_t length = elements_length(self);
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
                             {Py_sq_length, elements_length},
                             {Py_sq_item, elements_item},
                             {Py_mp_subscript, elements_subscript},
                             {Py_mp_ass_subscript, elements_assign},
                             {0}},
};

/** What a `Py_buffer` points into. */
typedef struct {
    ark_elements borrowed;
    Py_ssize_t shape, stride;
} loan;

static int borrow(PyObject *self, ark_borrow_mode mode, ark_elements *result) {
    np_context *cx = np_here();
    np_scope scope = {0};
    if (cx == NULL || np_scope_open(cx, &scope) < 0) return -1;
    napi_value value = np_to_value(cx, self, np_to_store);
    bool failed =
        value == NULL || NP_FAILS(cx->env, ark_borrow_elements, value, 0, ARK_TO_END, mode, result);
    np_scope_close(cx, &scope);
    return failed ? -1 : 0;
}

static void end_loan(loan *out) {
    ark_release_elements(NULL, &out->borrowed, ark_release_abort);
    PyMem_Free(out);
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags) {
    static const struct {
        char format[2];
        uint8_t size;
    } types[ELEMENT_TYPES] = {{"b", 1}, {"B", 1}, {"B", 1}, {"h", 2}, {"H", 2}, {"i", 4},
                              {"I", 4}, {"f", 4}, {"d", 8}, {"q", 8}, {"Q", 8}};
    view->obj = NULL;
    loan *out = PyMem_Calloc(1, sizeof *out);
    if (out == NULL) return PyErr_NoMemory(), -1;
    const ark_elements *borrowed = &out->borrowed;
    if (borrow(self, ark_borrow_direct, &out->borrowed) < 0 ||
        PyBuffer_FillInfo(view, self, borrowed->data != NULL ? borrowed->data : out,
                          (Py_ssize_t)borrowed->byte_length, !borrowed->is_writable, flags) < 0) {
        end_loan(out);
        return -1;
    }
    np_local *local = ((np_proxy *)self)->local;
    if (local != NULL) local->owner->loans++;
    view->internal = out;
    view->itemsize = out->stride = types[borrowed->type].size;
    out->shape = (Py_ssize_t)borrowed->count;
    if (view->format != NULL) view->format = (char *)types[borrowed->type].format;
    if (view->shape != NULL) view->shape = &out->shape;
    if (view->strides != NULL) view->strides = &out->stride;
    return 0;
}

static void release_buffer(PyObject *self, Py_buffer *view) {
    np_local *local = ((np_proxy *)self)->local;
    end_loan(view->internal);
    if (local != NULL) local->owner->loans--;
}

#define BUFFER_SLOTS                                                                               \
    {Py_bf_getbuffer, get_buffer}, { Py_bf_releasebuffer, release_buffer }

static PyType_Spec typed_array_spec = {
    .name = "napi_py._native.TypedArray",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots = (PyType_Slot[]){BUFFER_SLOTS, {0}},
};

static PyType_Spec buffer_spec = {
    .name = "napi_py._native.ArrayBuffer",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots =
        (PyType_Slot[]){
            BUFFER_SLOTS, {Py_tp_new, np_container_new}, {Py_mp_length, elements_length}, {0}},
};

static PyType_Spec local_buffer_spec = {
    .name = "napi_py._native.LocalBuffer",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots = (PyType_Slot[]){BUFFER_SLOTS,
                             {Py_tp_doc,
                              "A local ArrayBuffer, typed array or DataView; see `memoryview`."},
                             {0}},
};

NP_SCOPED(detach_buffer) {
    napi_value value = np_to_value(cx, argument, np_to_store);
    return value == NULL || NP_FAILS(cx->env, napi_detach_arraybuffer, value) ? NULL
                                                                              : Py_NewRef(Py_None);
}

NP_SCOPED(is_detached) {
    bool detached;
    napi_value value = np_to_value(cx, argument, np_to_store);
    return value == NULL || NP_FAILS(cx->env, napi_is_detached_arraybuffer, value, &detached)
               ? NULL
               : PyBool_FromLong(detached);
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

/** A Python int would cross as a number if it is small. */
NP_SCOPED(as_bigint) {
    int overflow;
    long long integer = PyLong_AsLongLongAndOverflow(argument, &overflow);
    if (overflow != 0) return Py_NewRef(argument);
    napi_value value;
    if (PyErr_Occurred() || NP_FAILS(cx->env, napi_create_bigint_int64, integer, &value))
        return NULL;
    return np_wrap(cx, cx->state->proxy_type, value);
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
    PyObject **held = &((elements_state *)np_part_state(cx->state, &elements_part))
                           ->typed_array_types[element_type];
    if (*held == NULL) {
        *held = Py_NewRef(type);
        if (np_register_class(cx->state, info.id, type) == NULL) return NULL;
    }
    return np_wrap_class(cx, shared_class);
}

static PyMethodDef functions[] = {
    {"detach_buffer", detach_buffer, METH_O, "Calls `napi_detach_arraybuffer`."},
    {"is_detached", is_detached, METH_O, "Calls `napi_is_detached_arraybuffer`."},
    {"count_elements", count_elements, METH_VARARGS, "Calls `ark_typedarray_count`."},
    {"as_bigint", as_bigint, METH_O, "What crosses as a BigInt."},
    {"bind_typed_array", bind_typed_array, METH_VARARGS,
     "Makes a type stand for an element type; gives its class."},
    {0},
};

static int elements_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_typed_array, true, "napi_py._buffers:TypedArray");
    np_register_kind(state, ark_kind_array_buffer, true, "napi_py._buffers:SendableArrayBuffer");
    for (ark_kind kind = ark_kind_array_buffer; kind <= ark_kind_data_view; kind++)
        np_register_kind(state, kind, false, "napi_py._native:LocalBuffer");
    PyTypeObject *elements = np_add_type(module, &elements_spec, state->proxy_type);
    bool failed = elements == NULL || np_add_base_type(module, &typed_array_spec, elements) < 0 ||
                  np_add_base_type(module, &buffer_spec, state->proxy_type) < 0 ||
                  np_add_base_type(module, &local_buffer_spec, state->object_type) < 0;
    Py_XDECREF(elements);
    return failed ? -1
                  : PyModule_AddIntConstant(module, "KIND_ARRAY_BUFFER", ark_kind_array_buffer);
}

NP_PART(elements_part, .functions = functions, .exec = elements_exec,
        .state_size = sizeof(elements_state), .object_count = ELEMENT_TYPES);
