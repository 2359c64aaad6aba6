/** Heap values into Python. */
#ifndef NAPI_PY_UNBOX_H
#define NAPI_PY_UNBOX_H

#include "python/objects/proxy.h"

/** Copies `text` into a compact ASCII string. Short text takes two overlapping words, and no call.
 */
NP_INLINE void np_fill_ascii(PyObject *string, ark_text text) {
    char *bytes = (char *)((PyASCIIObject *)string + 1);
    if (text.length >= 8 && text.length <= 16) {
        memcpy(bytes, text.bytes, 8);
        memcpy(bytes + text.length - 8, text.bytes + text.length - 8, 8);
    } else if (text.length >= 4 && text.length < 8) {
        memcpy(bytes, text.bytes, 4);
        memcpy(bytes + text.length - 4, text.bytes + text.length - 4, 4);
    } else {
        memcpy(bytes, text.bytes, text.length);
    }
}

PyObject *np_ascii_string(ark_text text);
/** For `ark_datum_root`. */
PyObject *np_unbox_root(np_context *cx, const ark_datum *datum);
PyObject *np_unbox_slow(np_context *cx, const ark_datum *datum);

/** The Python value of a datum that was just read. It takes over a root and deletes a handle. */
static inline PyObject *np_unbox(np_context *cx, const ark_datum *datum) {
    if (datum->type == ark_datum_double) return PyFloat_FromDouble(datum->as.number);
    if (datum->type == ark_datum_integer) return PyLong_FromLongLong(datum->as.integer);
    if (datum->type == ark_datum_root) return np_unbox_root(cx, datum);
    return np_unbox_slow(cx, datum);
}

/** For a datum that was just read and will not be unboxed. */
static inline void np_drop_datum(np_context *cx, const ark_datum *datum) {
    if (datum->type == ark_datum_root) root_drop(datum->as.object.root);
    if (datum->type == ark_datum_handle) ark_delete_local(cx->env, datum->as.handle);
}

/** The Python value of a handle, which stays good. NULL gives None. */
PyObject *np_from_value(np_context *cx, napi_value value);
/** Likewise from any env of this thread; but a local object converts only from `cx`'s own. */
PyObject *np_from_foreign_value(np_context *cx, napi_env env, napi_value value);

/**
 * Names what stands for shared or local objects of a kind, which is imported on first sight.
 * It is a subtype of `Proxy`. Instances of Sendable classes that extend the kind keep their own
 * class.
 */
void np_register_kind(np_state *state, ark_kind kind, bool shared, np_name import);
/** Takes over the unboxing of a kind altogether. Only from `exec`. */
void np_register_unboxer(np_state *state, ark_kind kind, bool shared, np_unboxer unboxer);
/** Makes `type` stand for the instances of a shared class, in place of any earlier one. */
np_class_entry *np_register_class(np_state *state, uint64_t id, PyTypeObject *type);

/** A borrowed reference, or NULL with no exception. */
static inline PyTypeObject *np_known_class(np_state *state, uint64_t id) {
    np_class_entry *entry =
        atomic_load_explicit(&state->classes[id % NP_CLASS_BUCKETS], memory_order_acquire);
    for (; entry != NULL; entry = entry->next) {
        PyTypeObject *type = atomic_load_explicit(&entry->type, memory_order_relaxed);
        if (entry->id == id && type != NULL) return type;
    }
    return NULL;
}

#endif
