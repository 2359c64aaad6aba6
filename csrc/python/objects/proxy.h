/** Python objects that hold an object of the heap (proxy.c, object.c, function.c). */
#ifndef NAPI_PY_PROXY_H
#define NAPI_PY_PROXY_H

#include "python/runtime/context.h"

/** It has either a `root` or a `local`. A subtype that adds no member can be mixed with `Sendable`.
 */
typedef struct {
    PyObject ob_base;
    ark_root root;
    np_local *local;
    /** The table that lists it (identity.h), or NULL. */
    np_identities *identities;
    PyObject *weak_references;
} np_proxy;

void np_proxy_dealloc(PyObject *self);
/** For a dying proxy that has weak references (weak.c). True if it lives on. */
bool np_keep_for_weak_references(PyObject *self);
/** Hides such a proxy from Python's collector, which would clear them with no question asked. */
int np_proxy_is_gc(PyObject *self);
void np_free_shells(np_context *cx);
/** While origins are wanted (object/origins.h): records the user's line of Python as this one's. */
void np_record_origin(const slot *place);
void np_record_reference_origin(napi_env env, napi_ref ref);

static inline bool np_is_proxy(np_state *state, PyObject *object) {
    return Py_TYPE(object)->tp_dealloc == np_proxy_dealloc ||
           PyObject_TypeCheck(object, state->proxy_type);
}

/** The root of a proxy. If its object is local, it raises. */
ark_root np_no_root(PyObject *proxy);
static inline ark_root np_root(PyObject *proxy) {
    ark_root root = ((np_proxy *)proxy)->root;
    return NP_LIKELY(root != NULL) ? root : np_no_root(proxy);
}

/** The object's one proxy, which is of `type` if it is new. It takes over `root`, even to fail. */
PyObject *np_wrap_root(np_context *cx, PyTypeObject *type, ark_root root);
/** Likewise for a shared or local object. */
PyObject *np_wrap(np_context *cx, PyTypeObject *type, napi_value value);
/** Always a new proxy of `type`, which is not the one that stands for the object. */
PyObject *np_wrap_apart(np_context *cx, PyTypeObject *type, napi_value value);
/**
 * Makes the instances of a new subclass cheaper, if they hold no Python object. A user's class must
 * stay `collectable`: its instances hold it, and its methods hold the globals that hold them.
 */
void np_slim_type(PyTypeObject *type, bool collectable);
/** A `Function` for a class, in place of the Python class that mirrors it. NULL gives None. */
PyObject *np_wrap_class(np_context *cx, napi_value value);
/** Whether a `str` is like `__name__`. Libraries probe any object for those, on any thread. */
static inline bool np_is_special_name(PyObject *name) {
    return PyUnicode_GET_LENGTH(name) > 4 && PyUnicode_READ_CHAR(name, 0) == '_' &&
           PyUnicode_READ_CHAR(name, 1) == '_';
}

/** Reads a property of a proxy or a Sendable class. */
PyObject *np_get_property(PyObject *object, PyObject *name);
/** As `np_read_place`, for an own property, if the object is shared. */
PyObject *np_read_property_to_update(PyObject *object, PyObject *name);
/** Writes a property of a proxy or a Sendable class, and names it if it refuses. */
int np_set_property(PyObject *object, PyObject *name, PyObject *value);
/** As `np_from_value`, but a function is bound to `receiver`. */
PyObject *np_from_member(np_context *cx, napi_value value, PyObject *receiver);
/** Marks what that has just given, which may be NULL, as the receiver's own and no method of a
 * class. */
PyObject *np_standing_alone(np_state *state, PyObject *member);
/** The function behind a member so marked, or NULL with no exception. It is borrowed. */
PyObject *np_unbound_function(np_state *state, PyObject *object);

#endif
