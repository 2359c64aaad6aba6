#include "python/sync/with_block.h"

#include <structmember.h>

typedef PyObject *(*exit_function)(PyObject *self, PyObject *const *args, Py_ssize_t count);

/** Lookups of `__exit__` are known by number, since their results may die on any thread. */
typedef struct {
    uint64_t lookups;
    /** Whose `__exit__` was looked up last, until it is entered. Only compared. */
    const PyObject *expected;
    /** The lookup of the innermost block that has taken its lock. */
    uint64_t entered;
} thread_blocks;

static NP_THREAD_LOCAL thread_blocks blocks;

typedef struct {
    /** An awaitable that is over at once. */
    PyObject *done;
} block_state;

static np_part with_block_part;

/** `__exit__` in a class. */
typedef struct {
    PyObject ob_base;
    PyObject *method;
    PyTypeObject *bound_type;
    bool is_async;
} exit_descriptor;

/** `__exit__` of one lock. */
typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    exit_function exit;
    PyObject *lock;
    /** NULL once it has been called. */
    thread_blocks *thread;
    uint64_t lookup, outer;
    bool is_async;
} bound_exit;

/** The lookup of the statement that is entering `self`, or 0 for a call by hand. */
static uint64_t take_lookup(const PyObject *self) {
    uint64_t lookup = blocks.expected == self ? blocks.lookups : 0;
    blocks.expected = NULL;
    return lookup;
}

PyObject *np_enter_block(PyObject *self, PyObject *(*enter)(PyObject *self)) {
    uint64_t lookup = take_lookup(self);
    PyObject *result = enter(self);
    if (result != NULL && lookup != 0) blocks.entered = lookup;
    return result;
}

static PyObject *bound_exit_call(PyObject *object, PyObject *const *Py_UNUSED(args),
                                 size_t Py_UNUSED(count), PyObject *Py_UNUSED(keywords)) {
    bound_exit *self = (bound_exit *)object;
    if (self->thread == &blocks) blocks.entered = self->outer;
    self->thread = NULL;
    return self->exit(self->lock, NULL, 0);
}

/** A subclass's own `__enter__` may have failed after ours, and have cleaned up by itself. */
static void exit_unless_overridden(bound_exit *self) {
    PyObject *error = np_take_exception();
    PyObject *enter = PyObject_GetAttrString((PyObject *)Py_TYPE(self->lock), "__enter__");
    if (self->is_async || (enter != NULL && Py_IS_TYPE(enter, &PyMethodDescr_Type)))
        Py_XDECREF(bound_exit_call((PyObject *)self, NULL, 0, NULL));
    Py_XDECREF(enter);
    PyErr_Clear();
    np_restore_exception(error);
}

static void bound_exit_dealloc(PyObject *object) {
    bound_exit *self = (bound_exit *)object;
    PyTypeObject *type = Py_TYPE(object);
    if (self->thread != NULL && self->thread == &blocks) {
        if (blocks.lookups == self->lookup) blocks.expected = NULL;
        if (blocks.entered == self->lookup && PyErr_Occurred()) exit_unless_overridden(self);
    }
    Py_DECREF(self->lock);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyObject *descriptor_get(PyObject *object, PyObject *lock, PyObject *Py_UNUSED(type)) {
    const exit_descriptor *self = (exit_descriptor *)object;
    if (lock == NULL) return Py_NewRef(self->method);
    if (!PyObject_TypeCheck(lock, PyDescr_TYPE(self->method)))
        return PyErr_Format(PyExc_TypeError, "%R does not apply to %R", self->method, lock);
    bound_exit *bound = PyObject_New(bound_exit, self->bound_type);
    if (bound == NULL) return NULL;
    const PyMethodDef *method = ((PyMethodDescrObject *)self->method)->d_method;
    bound->call = bound_exit_call;
    bound->exit = (exit_function)(void (*)(void))method->ml_meth;
    bound->lock = Py_NewRef(lock);
    bound->thread = &blocks;
    bound->lookup = ++blocks.lookups;
    bound->outer = blocks.entered;
    bound->is_async = self->is_async;
    blocks.expected = lock;
    return (PyObject *)bound;
}

static int descriptor_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((exit_descriptor *)self)->method);
    Py_VISIT(((exit_descriptor *)self)->bound_type);
    Py_VISIT(Py_TYPE(self));
    return 0;
}

static void descriptor_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((exit_descriptor *)self)->method);
    Py_XDECREF(((exit_descriptor *)self)->bound_type);
    type->tp_free(self);
    Py_DECREF(type);
}

#define PRIVATE_FLAGS                                                                              \
    (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

static PyMemberDef bound_exit_members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(bound_exit, call), READONLY, NULL},
    {0},
};

static PyType_Spec bound_exit_spec = {
    .name = "napi_py._native.BoundExit",
    .basicsize = sizeof(bound_exit),
    .flags = PRIVATE_FLAGS | Py_TPFLAGS_HAVE_VECTORCALL,
    .slots = (PyType_Slot[]){{Py_tp_call, PyVectorcall_Call},
                             {Py_tp_members, bound_exit_members},
                             {Py_tp_dealloc, bound_exit_dealloc},
                             {0}},
};

static PyType_Spec descriptor_spec = {
    .name = "napi_py._native.ExitDescriptor",
    .basicsize = sizeof(exit_descriptor),
    .flags = PRIVATE_FLAGS | Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_descr_get, descriptor_get},
                             {Py_tp_traverse, descriptor_traverse},
                             {Py_tp_dealloc, descriptor_dealloc},
                             {0}},
};

static int guard_exit(PyTypeObject *type, bool is_async) {
    const char *name = is_async ? "__aexit__" : "__exit__";
    if (PyDict_GetItemString(type->tp_dict, name) == NULL) return 0;
    PyTypeObject *descriptor_type = (PyTypeObject *)PyType_FromSpec(&descriptor_spec);
    exit_descriptor *descriptor =
        descriptor_type ? (exit_descriptor *)PyType_GenericAlloc(descriptor_type, 0) : NULL;
    Py_XDECREF(descriptor_type);
    if (descriptor != NULL) descriptor->is_async = is_async;
    bool failed = descriptor == NULL ||
                  !(descriptor->method = PyObject_GetAttrString((PyObject *)type, name)) ||
                  !(descriptor->bound_type = (PyTypeObject *)PyType_FromSpec(&bound_exit_spec)) ||
                  PyDict_SetItemString(type->tp_dict, name, (PyObject *)descriptor) < 0;
    Py_XDECREF(descriptor);
    PyType_Modified(type);
    return failed ? -1 : 0;
}

int np_add_lock_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    PyTypeObject *type = np_add_type(module, spec, base);
    int status = type == NULL || guard_exit(type, false) < 0 ? -1 : guard_exit(type, true);
    Py_XDECREF(type);
    return status;
}

/* ---- `async with` ---- */

static PyObject *awaited_block(PyObject *Py_UNUSED(module), PyObject *manager) {
    return PyLong_FromUnsignedLongLong(take_lookup(manager));
}

static PyObject *enter_awaited_block(PyObject *Py_UNUSED(module), PyObject *const *args,
                                     Py_ssize_t count) {
    if (count < 2) return PyErr_Format(PyExc_TypeError, "expected a block and a function");
    uint64_t lookup = PyLong_AsUnsignedLongLong(args[0]);
    PyObject *taken =
        PyErr_Occurred() ? NULL : PyObject_Vectorcall(args[1], args + 2, (size_t)count - 2, NULL);
    if (taken == Py_True && lookup != 0) blocks.entered = lookup;
    return taken;
}

PyObject *np_exit_awaited_block(PyObject *self, PyObject *(*exit)(PyObject *self)) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    PyObject *handled = PyErr_GetHandledException();
    bool is_discarded =
        handled != NULL && PyErr_GivenExceptionMatches(handled, PyExc_GeneratorExit);
    Py_XDECREF(handled);
    PyObject *outcome =
        is_discarded ? PyObject_CallMethod(self, "_leave_discarded", NULL) : exit(self);
    Py_XDECREF(outcome);
    return outcome == NULL
               ? NULL
               : Py_NewRef(((block_state *)np_part_state(cx->state, &with_block_part))->done);
}

static PyObject *give_nothing(PyObject *Py_UNUSED(self)) { return NULL; }

static PyType_Spec done_spec = {
    .name = "napi_py._native.Done",
    .flags = PRIVATE_FLAGS,
    .slots = (PyType_Slot[]){{Py_am_await, PyObject_SelfIter},
                             {Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, give_nothing},
                             {0}},
};

static int with_block_exec(PyObject *Py_UNUSED(module), np_state *state) {
    block_state *own = np_part_state(state, &with_block_part);
    PyTypeObject *done_type = (PyTypeObject *)PyType_FromSpec(&done_spec);
    own->done = done_type != NULL ? PyType_GenericAlloc(done_type, 0) : NULL;
    Py_XDECREF(done_type);
    return own->done == NULL ? -1 : 0;
}

static PyMethodDef functions[] = {
    {"awaited_block", awaited_block, METH_O,
     "The number of the `async with` that is entering a manager, or 0."},
    {"enter_awaited_block", NP_FUNCTION(enter_awaited_block), METH_FASTCALL,
     "Calls a function of C's that may take the lock of a block, and in the same step notes if it "
     "has."},
    {0},
};

NP_PART(with_block_part, .functions = functions, .exec = with_block_exec,
        .state_size = sizeof(block_state), .object_count = 1);
