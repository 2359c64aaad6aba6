/** Sendable classes, their fields and their constructor (class.c, field.c, record.c). */
#ifndef NAPI_PY_CLASS_H
#define NAPI_PY_CLASS_H

#include "python/runtime/module.h"

#include "binding/field.h"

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
    /** Another keyword for it in the constructor, or NULL. */
    PyObject *alias;
    /** NULL unless it is likely to hold an enum's member. */
    struct np_members *members;
    /** See field_reuse.h. */
    PyObject *last_read;
    /** Whether the shared class holds a default. */
    bool has_default;
    /** Whether the constructor takes it. */
    bool init;
    /** Whether `undefined` reads as None, not as a missing attribute. */
    bool optional;
    /** Whether it holds numbers, booleans or None, which can be read with no env. */
    bool immediate;
    /** Whether it is likely to hold text. */
    bool textual;
    /** Whether `eq=` and `order=` look at it. */
    bool compare;
} np_field;

/** A field by the address of its name. */
typedef struct {
    PyObject *name;
    np_field *field;
    field_site site;
} np_shortcut;

/** How a Python class maps to its shared class. It does not change once it is bound. */
typedef struct {
    np_state *state;
    /** Keeps `state` and `entry` good. */
    PyObject *module;
    np_class_entry *entry;
    ark_root shared_class;
    /** A tuple of `np_field`, in the order of `ark_new_record`. */
    PyObject *fields;
    bool has_post_init;
    /** Whether a `__setattr__` or a property of the user's must see what a constructor assigns. */
    bool has_setters;
    /** Equality and order each go by so many of the first fields. */
    Py_ssize_t equal_count, order_count;
    /** The index of the field that each positional argument sets. They rise. */
    Py_ssize_t positional_count, *positions;
    /** So many of them set the very first fields. */
    Py_ssize_t leading_count;
    /** Past so many fields, all have defaults that the shared class holds. */
    Py_ssize_t needed_count;
    /** The last version of the class that was found to hide a field; see field.c. */
    atomic_uint hiding_version;
    /** A hash table with linear probing. Its size is a power of two, and most of it is empty. */
    size_t shortcut_mask;
    np_shortcut shortcuts[];
} np_layout;

enum { NP_CLASS_SHELLS = 4 };

typedef struct {
    PyHeapTypeObject heap_type;
    /** NULL until the shared class is defined, which forward references postpone. */
    _Atomic(np_layout *) layout;
    /** The complement of a version at which it had its layout, and hid none of its fields. */
    _Atomic uint64_t checked_version;
    /** The memory of dead instances; see proxy.c. */
    size_t shell_count;
    PyObject *shells[NP_CLASS_SHELLS];
} np_class;

/** The layout of a Sendable class, whose shared class it defines if need be. */
np_layout *np_layout_of(np_state *state, PyTypeObject *type);
/** The `tp_new` of Sendable classes: an instance that holds only its defaults. */
PyObject *np_record_new(PyTypeObject *type, PyObject *args, PyObject *keywords);
PyObject *np_record_call(PyObject *type, PyObject *const *args, size_t flags, PyObject *names);

/** Whether `type` is an `np_class`. It is quicker than a test of the metaclass. */
static inline bool np_is_class(PyTypeObject *type) { return type->tp_vectorcall == np_record_call; }

/** The entry of `name`, or else the empty one where it belongs. */
NP_INLINE np_shortcut *np_find_shortcut(np_layout *layout, PyObject *name) {
    for (size_t at = np_hash_address(name);; at++) {
        np_shortcut *entry = &layout->shortcuts[at & layout->shortcut_mask];
        if (NP_LIKELY(entry->name == name) || entry->name == NULL) return entry;
    }
}

void np_free_class_shells(np_class *cls);
PyObject *np_record_getattr(PyObject *self, PyObject *name);
int np_record_setattr(PyObject *self, PyObject *name, PyObject *value);
/** `object` is a proxy of a shared object. */
PyObject *np_field_get(np_field *field, PyObject *object);
/** Gives a blank instance to a proxy that a library has allocated by itself, as msgspec does. */
ark_root np_adopt_blank(np_state *state, PyObject *proxy);
/** Whether the heap compares the proxy's object by the fields that this `__eq__` does. */
bool np_is_value(PyObject *proxy, PyObject *its_eq);
/** A tuple of the fields that `eq=` compares. */
PyObject *np_compared_values(PyObject *self);
int np_field_set(PyObject *field, PyObject *object, PyObject *value);
/** If a `FieldTypeError` is set, rewords it to name the class, the field and both types. */
void np_explain_refusal(np_field *field, PyTypeObject *owner, PyObject *value);

#endif
