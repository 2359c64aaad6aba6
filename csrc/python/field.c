/** The data descriptor of a field. It finds its field by name, so it is safe on any proxy. */
#include "spare.h"

#include <structmember.h>

static ark_root root_of(np_field *field, PyObject *object) {
    if (NP_LIKELY(np_is_proxy(field->state, object))) return np_root(object);
    return np_no_root(object);
}

NP_INLINE PyObject *read_with_env(np_field *field, PyObject *object, ark_root root) {
    np_context *cx = np_here_in(field->state);
    ark_datum datum;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_get_field, root, field->handle, &datum))
        return NULL;
    if (datum.type == ark_datum_ascii) return spare_ascii(&field->spare, datum.as.text);
    if (datum.type == ark_datum_absent || (datum.type == ark_datum_undefined && !field->optional))
        return PyErr_Format(PyExc_AttributeError, "%s.%U has not been set",
                            Py_TYPE(object)->tp_name, field->name);
    return np_unbox(cx, &datum);
}

NP_INLINE PyObject *read_field(np_field *field, PyObject *object, ark_root root) {
    ark_datum datum;
    if (field->numeric && ark_root_peek_field(root, field->handle, &datum)) {
        if (datum.type == ark_datum_double) return spare_float(&field->spare, datum.as.number);
        if (datum.type == ark_datum_integer) return spare_integer(&field->spare, datum.as.integer);
    }
    return read_with_env(field, object, root);
}

/*
 * A record's `tp_getattro` is either `np_record_getattr`, which reads fields faster, or the generic
 * one, without which CPython will not specialise a call site of a method or property. The two mean
 * the same, and a site stays specialised. So a class turns generic while other lookups keep coming,
 * and turns back after enough field reads for the sites to have had their chance.
 */
enum { MISSES_TO_TURN_GENERIC = 64, READS_TO_TURN_BACK = 1 << 16 };
static NP_THREAD_LOCAL unsigned misses, generic_reads;

static void swap_getattr(PyTypeObject *type, getattrofunc from, getattrofunc to) {
    if (type->tp_vectorcall == np_record_call && type->tp_getattro == from)
        __atomic_compare_exchange_n(&type->tp_getattro, &from, to, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

static PyObject *field_get(PyObject *self, PyObject *object, PyObject *Py_UNUSED(owner)) {
    if (object == NULL) return Py_NewRef(self);
    if (++generic_reads % READS_TO_TURN_BACK == 0)
        swap_getattr(Py_TYPE(object), PyObject_GenericGetAttr, np_record_getattr);
    ark_root root = root_of((np_field *)self, object);
    return root == NULL ? NULL : read_field((np_field *)self, object, root);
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

/* CPython's generic attribute access costs more than the field's own, so records go around it. */

static size_t shortcut_index(PyObject *name, size_t probe) {
    return ((uintptr_t)name / 16 * UINT64_C(0x9E3779B97F4A7C15) >> 59) ^ probe;
}

void np_add_shortcuts(np_layout *layout) {
    _Static_assert(NP_SHORTCUTS == 1 << (64 - 59), "an index is the top bits of the product");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(layout->fields); i++) {
        np_field *field = (np_field *)PyTuple_GET_ITEM(layout->fields, i);
        np_shortcut *place = &layout->shortcuts[shortcut_index(field->name, 0)];
        if (place->name != NULL) place = &layout->shortcuts[shortcut_index(field->name, 1)];
        if (place->name == NULL) *place = (np_shortcut){field->name, field};
    }
}

__attribute__((noinline)) static bool check_version(np_layout *layout, PyTypeObject *type) {
    unsigned version = type->tp_version_tag;
    for (size_t i = 0; i < NP_SHORTCUTS; i++) {
        PyObject *name = layout->shortcuts[i].name;
        if (name != NULL && _PyType_Lookup(type, name) != (PyObject *)layout->shortcuts[i].field)
            return false;
    }
    if (version != 0) layout->checked_version = version;
    return true;
}

/** The field that `name` means for this record, or NULL if it takes the generic way. */
NP_INLINE np_field *find_shortcut(PyObject *self, PyObject *name) {
    PyTypeObject *type = Py_TYPE(self);
    if (type->tp_vectorcall != np_record_call || ((np_proxy *)self)->root == NULL) return NULL;
    np_layout *layout = atomic_load_explicit(&((np_class *)type)->layout, memory_order_acquire);
    if (layout == NULL) return NULL;
    const np_shortcut *found = &layout->shortcuts[shortcut_index(name, 0)];
    if (found->name != name && (found = &layout->shortcuts[shortcut_index(name, 1)])->name != name)
        return NULL;
    unsigned checked = atomic_load_explicit(&layout->checked_version, memory_order_relaxed);
    bool current = NP_LIKELY(checked == type->tp_version_tag && checked != 0);
    return current || check_version(layout, type) ? found->field : NULL;
}

PyObject *np_record_getattr(PyObject *self, PyObject *name) {
    np_field *field = find_shortcut(self, name);
    if (NP_LIKELY(field != NULL)) return read_field(field, self, ((np_proxy *)self)->root);
    if (++misses % MISSES_TO_TURN_GENERIC == 0)
        swap_getattr(Py_TYPE(self), np_record_getattr, PyObject_GenericGetAttr);
    return PyObject_GenericGetAttr(self, name);
}

int np_record_setattr(PyObject *self, PyObject *name, PyObject *value) {
    np_field *field = find_shortcut(self, name);
    if (field == NULL) return PyObject_GenericSetAttr(self, name, value);
    np_context *cx = np_recent;
    ark_datum datum;
    if (value == NULL || atomic_load_explicit(&cx->state, memory_order_relaxed) != field->state ||
        !np_box_simple(value, &datum))
        return np_field_set((PyObject *)field, self, value);
    ark_root root = ((np_proxy *)self)->root;
    napi_status status;
    if (datum.type == ark_datum_double) {
        status = ark_root_set_double(cx->env, root, field->handle, datum.as.number);
    } else if (datum.type == ark_datum_integer && datum.as.integer == (int32_t)datum.as.integer) {
        status = ark_root_set_int32(cx->env, root, field->handle, (int32_t)datum.as.integer);
    } else if (datum.type == ark_datum_ascii) {
        status = ark_root_set_ascii(cx->env, root, field->handle, datum.as.text.bytes,
                                    datum.as.text.length);
    } else {
        status = ark_root_set_field(cx->env, root, field->handle, &datum);
    }
    if (NP_LIKELY(status == napi_ok)) return 0;
    np_raise(cx->env, status);
    np_explain_refusal(field, Py_TYPE(self), value);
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
    Py_XDECREF(field->spare);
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
