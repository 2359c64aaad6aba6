/** The data descriptor of a field. It finds its field by name, so it is safe on any proxy. */
#include "internal.h"

#include <structmember.h>

static ark_root root_of(np_field *field, PyObject *object) {
    if (NP_LIKELY(np_is_proxy(field->state, object))) return np_root(object);
    return np_no_root(object);
}

__attribute__((noinline)) static PyObject *read_field(np_field *field, PyObject *object) {
    ark_root root = root_of(field, object);
    np_context *cx = root == NULL ? NULL : np_here_in(field->state);
    ark_datum datum;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_get_field, root, field->handle, &datum))
        return NULL;
    if (datum.type == ark_datum_absent || (datum.type == ark_datum_undefined && !field->optional))
        return PyErr_Format(PyExc_AttributeError, "%s.%U has not been set",
                            Py_TYPE(object)->tp_name, field->name);
    return np_unbox(cx, &datum);
}

static PyObject *field_get(PyObject *self, PyObject *object, PyObject *Py_UNUSED(owner)) {
    np_field *field = (np_field *)self;
    if (object == NULL) return Py_NewRef(self);
    ark_datum datum;
    if (field->numeric && NP_LIKELY(Py_TYPE(object)->tp_dealloc == np_proxy_dealloc) &&
        NP_LIKELY(((np_proxy *)object)->root != NULL) &&
        ark_root_peek_field(((np_proxy *)object)->root, field->handle, &datum)) {
        if (datum.type == ark_datum_double) return PyFloat_FromDouble(datum.as.number);
        if (datum.type == ark_datum_integer) return PyLong_FromLongLong(datum.as.integer);
    }
    return read_field(field, object);
}

void np_explain_refusal(np_field *field, PyTypeObject *owner, PyObject *value) {
    PyObject *error = np_take_exception();
    np_raise_reworded(error, np_call_python("napi_py._errors:name_field", "(OsOOO)", error,
                                            owner->tp_name, field->name, field->expected, value));
}

int np_field_set(PyObject *self, PyObject *object, PyObject *value) {
    np_field *field = (np_field *)self;
    if (value == NULL) {
        np_call_python("napi_py._errors:refuse_deletion", "(OO)", object, field->name);
        return -1;
    }
    ark_root root = root_of(field, object);
    np_context *cx = root == NULL ? NULL : np_here_in(field->state);
    if (cx == NULL) return -1;
    np_scope scope = {0};
    ark_datum datum;
    bool failed = np_box(cx, &scope, value, &datum) < 0 ||
                  NP_FAILS(cx->env, ark_root_set_field, root, field->handle, &datum);
    np_scope_close(cx, &scope);
    if (NP_LIKELY(!failed)) return 0;
    np_explain_refusal(field, Py_TYPE(object), value);
    return -1;
}

static PyObject *field_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"name", "expected", "factory", "has_default",
                            "init", "optional", "numeric", NULL};
    PyObject *name, *expected, *factory = Py_None;
    int has_default = 0, init = 1, optional = 1, numeric = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "UU|$Opppp:Field", names, &name, &expected,
                                     &factory, &has_default, &init, &optional, &numeric))
        return NULL;
    Py_ssize_t length;
    const char *utf8 = PyUnicode_AsUTF8AndSize(name, &length);
    np_context *cx = utf8 == NULL ? NULL : np_here();
    np_field *field = cx == NULL ? NULL : (np_field *)type->tp_alloc(type, 0);
    if (field == NULL) return NULL;
    field->state = cx->state;
    field->name = Py_NewRef(name);
    PyUnicode_InternInPlace(&field->name);
    field->expected = Py_NewRef(expected);
    field->factory = factory == Py_None ? NULL : Py_NewRef(factory);
    field->has_default = has_default;
    field->init = init;
    field->optional = optional;
    field->numeric = numeric;
    if (NP_FAILS(cx->env, ark_field_create, utf8, (size_t)length, &field->handle)) Py_CLEAR(field);
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
    // Or else every thread that reads the field would write the descriptor's reference count.
    if (field != NULL) PyUnstable_Object_EnableDeferredRefcount((PyObject *)field);
#endif
    return (PyObject *)field;
}

static int field_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((np_field *)self)->factory);
    return 0;
}

static int field_clear(PyObject *self) {
    Py_CLEAR(((np_field *)self)->factory);
    return 0;
}

static void field_dealloc(PyObject *self) {
    np_field *field = (np_field *)self;
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    field_clear(self);
    Py_XDECREF(field->name);
    Py_XDECREF(field->expected);
    ark_field_delete(field->handle);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *field_repr(PyObject *self) {
    np_field *field = (np_field *)self;
    return PyUnicode_FromFormat("<field %U: %U>", field->name, field->expected);
}

static PyMemberDef members[] = {
    {"name", T_OBJECT, offsetof(np_field, name), READONLY, NULL},
    {"expected", T_OBJECT, offsetof(np_field, expected), READONLY, NULL},
    {0},
};

PyType_Spec np_field_spec = {
    .name = "napi_py._native.Field",
    .basicsize = sizeof(np_field),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_doc, "A field or accessor of a shared object."},
                             {Py_tp_new, field_new},
                             {Py_tp_dealloc, field_dealloc},
                             {Py_tp_traverse, field_traverse},
                             {Py_tp_clear, field_clear},
                             {Py_tp_descr_get, field_get},
                             {Py_tp_descr_set, np_field_set},
                             {Py_tp_repr, field_repr},
                             {Py_tp_members, members},
                             {0}},
};
