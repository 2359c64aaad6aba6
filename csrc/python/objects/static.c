/**
 * The reading half of a static's descriptor. It is in C so that the running instruction is still
 * the user's (update.h).
 */
#include "python/runtime/internal.h"

#include <structmember.h>

typedef struct {
    PyObject ob_base;
    PyObject *owner, *name;
    /** None, or the instances' own descriptor of that name. */
    PyObject *member;
} static_reader;

static PyObject *reader_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *owner, *name, *expected, *member = Py_None;
    if (!PyArg_ParseTuple(args, "OUO|O:Static", &owner, &name, &expected, &member)) return NULL;
    static_reader *self = (static_reader *)type->tp_alloc(type, 0);
    if (self == NULL) return NULL;
    self->owner = Py_NewRef(owner);
    self->name = Py_NewRef(name);
    self->member = Py_NewRef(member);
    return (PyObject *)self;
}

static PyObject *reader_get(PyObject *self, PyObject *instance, PyObject *owner) {
    const static_reader *reader = (static_reader *)self;
    descrgetfunc get = instance != NULL ? Py_TYPE(reader->member)->tp_descr_get : NULL;
    return get != NULL ? get(reader->member, instance, owner)
                       : np_get_property(reader->owner, reader->name);
}

/** It needs no `tp_clear`, since the class that a cycle goes through has one. */
static int reader_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((static_reader *)self)->owner);
    Py_VISIT(((static_reader *)self)->member);
    return 0;
}

static void reader_dealloc(PyObject *self) {
    static_reader *reader = (static_reader *)self;
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_DECREF(reader->owner);
    Py_DECREF(reader->name);
    Py_DECREF(reader->member);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyMemberDef members[] = {
    {"_owner", T_OBJECT, offsetof(static_reader, owner), READONLY, NULL},
    {"_name", T_OBJECT, offsetof(static_reader, name), READONLY, NULL},
    {"_member", T_OBJECT, offsetof(static_reader, member), READONLY, NULL},
    {0},
};

static PyType_Spec reader_spec = {
    .name = "napi_py._native.StaticReader",
    .basicsize = sizeof(static_reader),
    .flags =
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_new, reader_new},
                             {Py_tp_descr_get, reader_get},
                             {Py_tp_traverse, reader_traverse},
                             {Py_tp_dealloc, reader_dealloc},
                             {Py_tp_members, members},
                             {0}},
};

static int static_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    return np_add_base_type(module, &reader_spec, NULL);
}

NP_PART(static_part, .exec = static_exec);
