/** Sendable classes, their fields and their constructor (class.c, field.c, record.c). */
#ifndef NAPI_PY_CLASS_H
#define NAPI_PY_CLASS_H

#include "module.h"

/** A data descriptor for one field. */
typedef struct {
    PyObject ob_base;
    np_state *state;
    ark_field handle;
    /** Interned. */
    PyObject *name;
    /** What the field takes, in words. */
    PyObject *expected;
    /** Makes the default of each instance, or is NULL. */
    PyObject *factory;
    /** See spare.h. */
    PyObject *spare;
    /** Whether the shared class holds a default. */
    bool has_default;
    /** Whether the constructor takes it. */
    bool init;
    /** Whether `undefined` reads as None, not as a missing attribute. */
    bool optional;
    /** Whether it is likely to hold a number, which can be read with no env. */
    bool numeric;
} np_field;

enum { NP_SHORTCUTS = 32 };

/** A field by the address of its name. */
typedef struct {
    PyObject *name;
    np_field *field;
} np_shortcut;

/** How a Python class maps to its shared class. Once it is bound, only `checked_version` changes.
 */
typedef struct {
    np_state *state;
    /** Keeps `state` and `entry` good. */
    PyObject *module;
    np_class_entry *entry;
    ark_root shared_class;
    /** A tuple of `np_field`, in the order of `ark_new_record`. */
    PyObject *fields;
    bool has_post_init;
    /** A version of the class at which no shortcut's field was hidden by another attribute. */
    atomic_uint checked_version;
    np_shortcut shortcuts[NP_SHORTCUTS];
    /** So many positional arguments set the first fields, and leave the rest to plain defaults. */
    Py_ssize_t quick_least, quick_most;
    /** The index of the field that each positional argument sets. */
    Py_ssize_t positional_count;
    Py_ssize_t positions[];
} np_layout;

typedef struct {
    PyHeapTypeObject heap_type;
    /** NULL until the shared class is defined, which forward references postpone. */
    _Atomic(np_layout *) layout;
} np_class;

/** The layout of a Sendable class, whose shared class it defines if need be. */
np_layout *np_layout_of(np_state *state, PyTypeObject *type);
/** The `tp_new` of Sendable classes: an instance that holds only its defaults. */
PyObject *np_record_new(PyTypeObject *type, PyObject *args, PyObject *keywords);
PyObject *np_record_call(PyObject *type, PyObject *const *args, size_t flags, PyObject *names);
void np_add_shortcuts(np_layout *layout);
PyObject *np_record_getattr(PyObject *self, PyObject *name);
int np_record_setattr(PyObject *self, PyObject *name, PyObject *value);
int np_field_set(PyObject *field, PyObject *object, PyObject *value);
/** If a `FieldTypeError` is set, rewords it to name the class, the field and both types. */
void np_explain_refusal(np_field *field, PyTypeObject *owner, PyObject *value);

#endif
