/** Array buffers, and Python's buffer protocol over them and their views. */
#include "python/containers/sequence.h"

/** What a `Py_buffer` points into. */
typedef struct {
    ark_elements borrowed;
    Py_ssize_t shape, stride;
} buffer_export;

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

static void end_export(buffer_export *out) {
    ark_release_elements(NULL, &out->borrowed, ark_release_abort);
    PyMem_Free(out);
}

int np_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    static const struct {
        char format[2];
        uint8_t size;
    } types[NP_ELEMENT_TYPES] = {{"b", 1}, {"B", 1}, {"B", 1}, {"h", 2}, {"H", 2}, {"i", 4},
                                 {"I", 4}, {"f", 4}, {"d", 8}, {"q", 8}, {"Q", 8}};
    view->obj = NULL;
    buffer_export *out = PyMem_Calloc(1, sizeof *out);
    if (out == NULL) return PyErr_NoMemory(), -1;
    const ark_elements *borrowed = &out->borrowed;
    if (borrow(self, ark_borrow_direct, &out->borrowed) < 0 ||
        PyBuffer_FillInfo(view, self, borrowed->data != NULL ? borrowed->data : out,
                          (Py_ssize_t)borrowed->byte_length, !borrowed->is_writable, flags) < 0) {
        end_export(out);
        return -1;
    }
    np_local *local = ((np_proxy *)self)->local;
    if (local != NULL) local->owner->buffer_exports++;
    view->internal = out;
    view->itemsize = out->stride = types[borrowed->type].size;
    out->shape = (Py_ssize_t)borrowed->count;
    if (view->format != NULL) view->format = (char *)types[borrowed->type].format;
    if (view->shape != NULL) view->shape = &out->shape;
    if (view->strides != NULL) view->strides = &out->stride;
    return 0;
}

void np_release_buffer(PyObject *self, Py_buffer *view) {
    np_local *local = ((np_proxy *)self)->local;
    end_export(view->internal);
    if (local != NULL) local->owner->buffer_exports--;
}

static PyType_Spec buffer_spec = {
    .name = "napi_py._native.ArrayBuffer",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots = (PyType_Slot[]){NP_BUFFER_SLOTS,
                             {Py_tp_new, np_container_new},
                             {Py_mp_length, np_elements_length},
                             {0}},
};

static PyType_Spec local_buffer_spec = {
    .name = "napi_py._native.LocalBuffer",
    .flags = NP_BASE_TYPE_FLAGS,
    .slots = (PyType_Slot[]){NP_BUFFER_SLOTS,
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

static PyMethodDef functions[] = {
    {"detach_buffer", detach_buffer, METH_O, "Calls `napi_detach_arraybuffer`."},
    {"is_detached", is_detached, METH_O, "Calls `napi_is_detached_arraybuffer`."},
    {0},
};

static int buffer_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_array_buffer, true, py_SendableArrayBuffer);
    for (ark_kind kind = ark_kind_array_buffer; kind <= ark_kind_data_view; kind++)
        np_register_kind(state, kind, false, py_LocalBuffer);
    if (np_add_base_type(module, &buffer_spec, state->proxy_type) < 0 ||
        np_add_base_type(module, &local_buffer_spec, state->object_type) < 0)
        return -1;
    return PyModule_AddIntConstant(module, "KIND_ARRAY_BUFFER", ark_kind_array_buffer);
}

NP_PART(buffer_part, .functions = functions, .exec = buffer_exec);
