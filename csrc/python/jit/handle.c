#include "python/jit/handle.h"

static np_part handle_part;

static int handle_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((np_handle *)self)->kept);
    return 0;
}

static void handle_dealloc(PyObject *self) {
    np_handle *handle = (np_handle *)self;
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    if (handle->kind->release != NULL) handle->kind->release(handle);
    Py_XDECREF(handle->kept);
    type->tp_free(self);
    Py_DECREF(type);
}

void *np_handle_new(const np_handle_kind *kind, size_t size, PyObject *kept) {
    np_context *cx = np_here();
    if (cx == NULL || np_jit_prepare_runtime(cx) < 0) return NULL;
    PyTypeObject *type = *(PyTypeObject **)np_part_state(cx->state, &handle_part);
    np_handle *handle = (np_handle *)type->tp_alloc(type, (Py_ssize_t)size);
    if (handle == NULL) return NULL;
    handle->kind = kind;
    if ((handle->kept = Py_BuildValue("[O]", kept)) == NULL) Py_CLEAR(handle);
    return handle;
}

void *np_handle_if(PyObject *object, const np_handle_kind *kind) {
    bool is_handle = Py_TYPE(object)->tp_dealloc == handle_dealloc;
    return is_handle && ((np_handle *)object)->kind == kind ? object : NULL;
}

void *np_handle_as(PyObject *object, const np_handle_kind *kind) {
    void *handle = np_handle_if(object, kind);
    return handle != NULL ? handle : PyErr_Format(PyExc_TypeError, "a %s is needed", kind->name);
}

np_run *np_jit_begin_here(void) {
    np_context *cx = np_here();
    np_run *run = cx == NULL ? NULL : np_jit_begin(cx->state, cx->env, PyThreadState_Get(), true);
    if (run != NULL) {
        np_jit_leave_python(run);
    } else if (cx != NULL) {
        PyErr_NoMemory();
    }
    return run;
}

static PyType_Spec handle_spec = {
    .name = "napi_py._native.JitHandle",
    .basicsize = sizeof(np_handle),
    .itemsize = 1,
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
             Py_TPFLAGS_HAVE_GC,
    .slots =
        (PyType_Slot[]){{Py_tp_traverse, handle_traverse}, {Py_tp_dealloc, handle_dealloc}, {0}},
};

static int handle_exec(PyObject *module, np_state *state) {
    PyTypeObject **type = (PyTypeObject **)np_part_state(state, &handle_part);
    return (*type = np_add_type(module, &handle_spec, NULL)) == NULL ? -1 : 0;
}

NP_PART(handle_part, .exec = handle_exec, .state_size = sizeof(PyObject *), .object_count = 1);
