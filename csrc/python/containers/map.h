/** What the files for maps and sets share. */
#ifndef NAPI_PY_MAP_H
#define NAPI_PY_MAP_H

#include "python/graph/deep.h"

#include "binding/maps.h"

/* map.c */
/** A new reference to the key's value, or else to `fallback`; without one, a KeyError. */
PyObject *np_map_get(PyObject *self, PyObject *key, PyObject *fallback);
/** Tells that the calling thread may now read the map's values in the order of their keys. */
void np_expect_reads_in_order(PyObject *map);
/** The kind of the instances of a subtype of `Map` or `Set`. */
ark_kind np_keyed_kind(np_state *state, PyTypeObject *type);
/** Whether an object is a shared map or set. */
bool np_is_keyed(np_state *state, PyObject *object);

/* map_key.c */
/** Whether the heap is sure to compare a sendable key as Python does. No is not final. */
bool np_is_plain_key(np_state *state, PyObject *key);
typedef enum { NP_TO_FIND, NP_TO_STORE } np_key_use;
/** Gives 0, or refuses a sendable key that the heap would misjudge. May run Python code. */
int np_check_key(np_context *cx, PyObject *key, np_key_use use);
/** The same for a key that has been boxed as `datum`. The commonest ones need no call. */
NP_INLINE int np_check_boxed_key(np_context *cx, PyObject *key, const ark_datum *datum,
                                 np_key_use use) {
    bool is_sure = datum->type == ark_datum_double
                       ? !isnan(datum->as.number)
                       : datum->type != ark_datum_root && datum->type != ark_datum_handle;
    return NP_LIKELY(is_sure) ? 0 : np_check_key(cx, key, use);
}
/** For a map that lacks the key: what `__missing__` gives, if its class has one, or a KeyError. */
PyObject *np_missing_key(np_state *state, PyObject *map, PyObject *key);
/** Raises KeyError. */
PyObject *np_no_key(PyObject *key);

/* map_bulk.c */
PyObject *np_keyed_new(PyTypeObject *type, PyObject *args, PyObject *keywords);

/* map_iterator.c */
PyObject *np_keyed_iter(PyObject *self);
PyObject *np_keyed_reversed(PyObject *self, PyObject *ignored);
PyObject *np_map_keys(PyObject *self, PyObject *ignored);
PyObject *np_map_values(PyObject *self, PyObject *ignored);
PyObject *np_map_items(PyObject *self, PyObject *ignored);

/* share.c */
/**
 * A new map of a dict's entries, or of a list's keys and values in turn; or a new set of a list's
 * items. They must be sendable as they are. Needs a scope.
 */
napi_value np_box_keyed(np_context *cx, ark_kind kind, PyObject *source);

#endif
