/** The data descriptor of a field. It finds its field by name, so it is safe on any proxy. */
#include "binding/field.h"

#include "python/convert/members.h"
#include "python/jit/notice.h"
#include "python/objects/field_reuse.h"

#include <structmember.h>

/** Raises if it is not. */
NP_INLINE bool is_shared(np_field *field, PyObject *object) {
    if (!NP_LIKELY(np_is_proxy(field->state, object))) return np_no_root(object);
    return NP_LIKELY(((np_proxy *)object)->root != NULL) || np_adopt_blank(field->state, object);
}

NP_NOINLINE PyObject *read_with_env(np_field *field, PyObject *object) {
    np_context *cx = np_here_in(field->state);
    ark_root root = ((np_proxy *)object)->root;
    ark_datum datum;
    if (cx == NULL || NP_FAILS(cx->env, ark_root_get_field, root, field->handle, &datum))
        return NULL;
    if (datum.type == ark_datum_absent || (datum.type == ark_datum_undefined && !field->optional))
        return PyErr_Format(PyExc_AttributeError, "%s.%U has not been set",
                            Py_TYPE(object)->tp_name, field->name);
    return np_unbox(cx, &datum);
}

/** The calling thread's context, if it is the one that the thread used last; or else NULL. */
NP_INLINE np_context *recent_context(const np_field *field) {
    np_context *cx = np_recent;
    return atomic_load_explicit(&cx->state, memory_order_relaxed) == field->state ? cx : NULL;
}

NP_NOINLINE PyObject *read_text(np_field *field, PyObject *object) {
    np_context *cx = recent_context(field);
    ark_text text;
    if (NP_LIKELY(cx != NULL &&
                  root_try_get_ascii(cx->env, ((np_proxy *)object)->root, field->handle, &text)))
        return reuse_ascii(&field->last_read, text);
    return read_with_env(field, object);
}

NP_INLINE PyObject *read_cell(np_field *field, PyObject *object) {
    if (field->members == NULL) return (field->textual ? read_text : read_with_env)(field, object);
    value v = root_try_get(((np_proxy *)object)->root, field->handle);
    const np_member *member = np_member_by_cell(field->members, v);
    return NP_LIKELY(member != NULL) ? Py_NewRef(member->object) : read_with_env(field, object);
}

NP_INLINE PyObject *read_plainly(np_field *field, PyObject *object) {
    if (!field->immediate) return read_cell(field, object);
    value v = root_try_get(((np_proxy *)object)->root, field->handle);
    if (value_is_double(v)) return reuse_float(&field->last_read, value_double(v));
    if (value_is_small_integer(v)) return reuse_integer(&field->last_read, value_integer(v));
    if (v == VALUE_TRUE) Py_RETURN_TRUE;
    if (v == VALUE_FALSE) Py_RETURN_FALSE;
    if (v == VALUE_NULL) Py_RETURN_NONE;
    return read_with_env(field, object);
}

PyObject *np_field_get(np_field *field, PyObject *object) { return read_plainly(field, object); }

NP_INLINE ark_place place_of(const np_field *field, PyObject *object) {
    return (ark_place){PLACE_FIELD, ((np_proxy *)object)->root, .field = field->handle};
}

NP_NOINLINE PyObject *read_to_update(np_field *field, PyObject *object) {
    np_context *cx = np_here_in(field->state);
    if (cx == NULL) return NULL;
    ark_place place = place_of(field, object);
    value v = root_try_get(place.holder, field->handle);
    PyObject *old;
    if (value_is_double(v) || value_is_small_integer(v)) {
        old = value_is_double(v) ? reuse_float(&field->last_read, value_double(v))
                                 : reuse_integer(&field->last_read, value_integer(v));
        if (old != NULL) np_note_read(cx, object, field->name, (ark_seen){v, NULL}, old);
        return old;
    }
    old = np_read_place(cx, &place, object, field->name);
    return old != NULL || PyErr_Occurred() ? old : read_with_env(field, object);
}

/** `object` is a proxy of a shared object. */
NP_INLINE PyObject *read_field(np_field *field, PyObject *object) {
    np_jit_count_uses(1);
    return NP_LIKELY(!np_reads_to_update()) ? read_plainly(field, object)
                                            : read_to_update(field, object);
}

/*
 * A record's `tp_getattro` is either `np_record_getattr`, which reads fields faster, or the generic
 * one, without which CPython will not specialise the call site of a method or property. Both give
 * the same answers, and a site stays specialised once it is. So a class changes to the generic one
 * while it gets lookups that are not fields, and changes back after enough field reads for those
 * sites to have been specialised. That number is prime, so that a loop which reads several classes
 * in turn changes each of them back. docs/performance.rst says what this gains.
 */
enum { MISSES_TO_TURN_GENERIC = 64, READS_TO_TURN_BACK = 65521 };
static NP_THREAD_LOCAL unsigned misses, generic_reads;

static void swap_getattr(PyTypeObject *type, getattrofunc from, getattrofunc to) {
    if (np_is_class(type) && type->tp_getattro == from)
        __atomic_compare_exchange_n(&type->tp_getattro, &from, to, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

static PyObject *descriptor_get(PyObject *self, PyObject *object, PyObject *Py_UNUSED(owner)) {
    if (object == NULL) return Py_NewRef(self);
    if (++generic_reads == READS_TO_TURN_BACK) {
        generic_reads = 0;
        swap_getattr(Py_TYPE(object), PyObject_GenericGetAttr, np_record_getattr);
    }
    return is_shared((np_field *)self, object) ? read_field((np_field *)self, object) : NULL;
}

void np_explain_refusal(np_field *field, PyTypeObject *owner, PyObject *value) {
    PyObject *error = np_take_exception();
    np_raise_reworded(error, np_call_python(py_name_field, "(OsOOO)", error, owner->tp_name,
                                            field->name, field->expected, value));
}

NP_NOINLINE int refuse_write(np_field *field, PyObject *object, PyObject *value,
                             napi_status status) {
    np_context *cx = np_here_in(field->state);
    if (cx != NULL) np_raise(cx->env, status);
    np_explain_refusal(field, Py_TYPE(object), value);
    return -1;
}

NP_NOINLINE int write_with_env(np_field *field, PyObject *object, PyObject *value) {
    if (value == NULL) {
        np_call_python(py_refuse_deletion, "(OO)", object, field->name);
        return -1;
    }
    np_context *cx = np_here_in(field->state);
    if (cx == NULL) return -1;
    ark_root root = ((np_proxy *)object)->root;
    np_scope scope = {0};
    ark_datum datum;
    bool failed = np_box(cx, &scope, value, &datum) < 0 ||
                  NP_FAILS(cx->env, ark_root_set_field, root, field->handle, &datum);
    np_scope_close(cx, &scope);
    if (NP_LIKELY(!failed)) return 0;
    np_explain_refusal(field, Py_TYPE(object), value);
    return -1;
}

NP_NOINLINE int write_ascii(np_context *cx, np_field *field, PyObject *object, PyObject *text) {
    napi_status status =
        root_set_ascii(cx->env, ((np_proxy *)object)->root, field->handle, np_ascii_text(text));
    return NP_LIKELY(status == napi_ok) ? 0 : refuse_write(field, object, text, status);
}

NP_INLINE value as_double_value(PyObject *number) {
    value v = double_value(PyFloat_AS_DOUBLE(number));
    if (!value_is_double(v)) __builtin_unreachable(); // so a store need not classify it
    return v;
}

/** `v` is what `item` becomes in the heap. */
NP_INLINE int write_immediate(np_context *cx, np_field *field, PyObject *object, PyObject *item,
                              value v) {
    return NP_LIKELY(root_try_set(cx->env, ((np_proxy *)object)->root, field->handle, v))
               ? 0
               : write_with_env(field, object, item);
}

/** For a store that comes while a read is noted. */
NP_NOINLINE int write_after_note(np_context *cx, np_field *field, PyObject *object,
                                 PyObject *item) {
    if (!np_stores_update(object, field->name)) return write_with_env(field, object, item);
    ark_place place = place_of(field, object);
    int32_t integer;
    value v = PyFloat_CheckExact(item)      ? double_value(PyFloat_AS_DOUBLE(item))
              : np_is_int32(item, &integer) ? small_integer_value(integer)
                                            : VALUE_EMPTY;
    if (v != VALUE_EMPTY &&
        root_try_update(cx->env, place.holder, field->handle, cx->noted.seen.word, v)) {
        np_forget_read(cx);
        return 0;
    }
    int status = np_update_place(cx, &place, object, field->name, item);
    if (status < 0) np_explain_refusal(field, Py_TYPE(object), item);
    return status < 0 ? -1 : status > 0 ? 0 : write_with_env(field, object, item);
}

/** `object` is a proxy of a shared object. The commonest values need no datum. */
NP_INLINE int write_field(np_field *field, PyObject *object, PyObject *item) {
    np_context *cx = recent_context(field);
    int32_t integer;
    if (item == NULL || cx == NULL) return write_with_env(field, object, item);
    if (!NP_LIKELY(cx->noted.holder == NULL)) return write_after_note(cx, field, object, item);
    if (PyFloat_CheckExact(item))
        return write_immediate(cx, field, object, item, as_double_value(item));
    if (np_is_int32(item, &integer))
        return write_immediate(cx, field, object, item, small_integer_value(integer));
    const np_member *member = field->members ? np_member_by_object(field->members, item) : NULL;
    if (member != NULL && root_try_set_branded(cx->env, ((np_proxy *)object)->root, field->handle,
                                               slot_load(&member->cell), member->brand))
        return 0;
    if (PyUnicode_CheckExact(item) && PyUnicode_IS_COMPACT_ASCII(item))
        return write_ascii(cx, field, object, item);
    if (PyBool_Check(item))
        return write_immediate(cx, field, object, item, boolean_value(item == Py_True));
    return item == Py_None ? write_immediate(cx, field, object, item, VALUE_NULL)
                           : write_with_env(field, object, item);
}

int np_field_set(PyObject *self, PyObject *object, PyObject *value) {
    return is_shared((np_field *)self, object) ? write_field((np_field *)self, object, value) : -1;
}

/*
 * CPython's generic attribute access costs more than the field's own, so records go around it. That
 * is right while the class hides no field behind another attribute, and its version tells when to
 * look again. A version of 0 stands for none, so it is never noted.
 */

static uint64_t version_mark(PyTypeObject *type) { return ~(uint64_t)type->tp_version_tag; }

static bool hides_a_field(PyTypeObject *type, const np_layout *layout) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(layout->fields); i++) {
        PyObject *field = PyTuple_GET_ITEM(layout->fields, i);
        if (_PyType_Lookup(type, ((np_field *)field)->name) != field) return true;
    }
    return false;
}

static void check_version(PyTypeObject *type) {
    np_layout *layout = np_is_class(type) ? ((np_class *)type)->layout : NULL;
    uint64_t mark = version_mark(type);
    unsigned version = (unsigned)~mark;
    if (layout == NULL || version == 0 || mark == ((np_class *)type)->checked_version ||
        version == layout->hiding_version)
        return;
    if (hides_a_field(type, layout)) {
        layout->hiding_version = version;
    } else {
        ((np_class *)type)->checked_version = mark;
    }
}

/** What `name` means for this record. If that is NULL or has no field, it takes the generic way. */
NP_INLINE const np_shortcut *find_shortcut(PyObject *self, PyObject *name) {
    PyTypeObject *type = Py_TYPE(self);
    np_class *cls = (np_class *)type;
    if (!np_is_class(type) || ((np_proxy *)self)->root == NULL ||
        atomic_load_explicit(&cls->checked_version, memory_order_acquire) != version_mark(type))
        return NULL;
    return np_find_shortcut(atomic_load_explicit(&cls->layout, memory_order_relaxed), name);
}

NP_NOINLINE PyObject *get_generically(PyObject *self, PyObject *name) {
    check_version(Py_TYPE(self));
    if (++misses % MISSES_TO_TURN_GENERIC == 0)
        swap_getattr(Py_TYPE(self), np_record_getattr, PyObject_GenericGetAttr);
    return PyObject_GenericGetAttr(self, name);
}

PyObject *np_record_getattr(PyObject *self, PyObject *name) {
    const np_shortcut *known = find_shortcut(self, name);
    return NP_LIKELY(known != NULL && known->field != NULL) ? read_field(known->field, self)
                                                            : get_generically(self, name);
}

NP_NOINLINE int set_generically(PyObject *self, PyObject *name, PyObject *value) {
    check_version(Py_TYPE(self));
    return PyObject_GenericSetAttr(self, name, value);
}

/** Out of line, so that the store of a number saves no register. */
NP_NOINLINE int set_by_field(PyObject *self, np_field *field, PyObject *item) {
    return write_field(field, self, item);
}

int np_record_setattr(PyObject *self, PyObject *name, PyObject *item) {
    const np_shortcut *known = find_shortcut(self, name);
    if (!NP_LIKELY(known != NULL && known->field != NULL)) return set_generically(self, name, item);
    np_field *field = known->field;
    np_context *cx = np_recent;
    ark_root root = ((np_proxy *)self)->root;
    int32_t integer;
    if (!NP_LIKELY(item != NULL &&
                   atomic_load_explicit(&cx->state, memory_order_relaxed) == field->state &&
                   cx->noted.holder == NULL))
        return set_by_field(self, field, item);
    if (PyFloat_CheckExact(item)) {
        if (NP_LIKELY(root_try_set_at(cx->env, root, &known->site, as_double_value(item))))
            return 0;
    } else if (np_is_int32(item, &integer)) {
        if (NP_LIKELY(root_try_set_at(cx->env, root, &known->site, small_integer_value(integer))))
            return 0;
    } else if (PyUnicode_CheckExact(item) && PyUnicode_IS_COMPACT_ASCII(item)) {
        return write_ascii(cx, field, self, item);
    } else if (field->members != NULL) {
        const np_member *member = np_member_by_object(field->members, item);
        if (NP_LIKELY(member != NULL &&
                      root_try_store_at(cx->env, root, &known->site, slot_load(&member->cell),
                                        known->site.brand == member->brand)))
            return 0;
    }
    return set_by_field(self, field, item);
}

static PyObject *descriptor_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"name",      "expected", "factory", "has_default", "init",  "optional",
                            "immediate", "textual",  "member",  "compare",     "alias", NULL};
    PyObject *name, *expected, *factory = Py_None, *alias = Py_None;
    int has_default = 0, init = 1, optional = 1, immediate = 0, textual = 0, member = 0,
        compare = 1;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "UU|$OpppppppO:Field", names, &name, &expected,
                                     &factory, &has_default, &init, &optional, &immediate, &textual,
                                     &member, &compare, &alias))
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
    field->immediate = immediate;
    field->textual = textual;
    field->members = member ? np_members_of(cx->state) : NULL;
    field->compare = compare;
    field->alias = PyUnicode_CheckExact(alias) ? Py_NewRef(alias) : NULL;
    if (NP_FAILS(cx->env, ark_field_create, utf8, (size_t)length, &field->handle)) Py_CLEAR(field);
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
    // Or else every thread that reads the field would write the descriptor's reference count.
    if (field != NULL) PyUnstable_Object_EnableDeferredRefcount((PyObject *)field);
#endif
    return (PyObject *)field;
}

static int descriptor_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((np_field *)self)->factory);
    return 0;
}

static int descriptor_clear(PyObject *self) {
    Py_CLEAR(((np_field *)self)->factory);
    return 0;
}

static void descriptor_dealloc(PyObject *self) {
    np_field *field = (np_field *)self;
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    descriptor_clear(self);
    Py_XDECREF(field->last_read);
    Py_XDECREF(field->name);
    Py_XDECREF(field->expected);
    Py_XDECREF(field->alias);
    ark_field_delete(field->handle);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *descriptor_repr(PyObject *self) {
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
                             {Py_tp_new, descriptor_new},
                             {Py_tp_dealloc, descriptor_dealloc},
                             {Py_tp_traverse, descriptor_traverse},
                             {Py_tp_clear, descriptor_clear},
                             {Py_tp_descr_get, descriptor_get},
                             {Py_tp_descr_set, np_field_set},
                             {Py_tp_repr, descriptor_repr},
                             {Py_tp_members, members},
                             {0}},
};
