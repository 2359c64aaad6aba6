/** What the files for arrays, typed arrays, buffers and bit vectors share. */
#ifndef NAPI_PY_SEQUENCE_H
#define NAPI_PY_SEQUENCE_H

#include "python/runtime/internal.h"

#include "ark/elements.h"
#include "binding/elements.h"
#include "binding/lists.h"

/** From so many elements on, a call that runs no Python code lets other threads have the GIL. */
enum { NP_LONG_CALL_ELEMENTS = 1 << 16 };
enum { NP_ELEMENT_TYPES = napi_biguint64_array + 1 };

#define NP_BASE_TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE)

/** Declares `root` and `cx` for the proxy of a shared object, or returns `failure`. */
#define NP_ROOTED(proxy, failure)                                                                  \
    ark_root root = np_root(proxy);                                                                \
    np_context *cx = root == NULL ? NULL : np_here();                                              \
    if (cx == NULL) return failure

/** Lets go of the GIL if a call on so many elements is long. Pass the result to the next one. */
static inline PyThreadState *np_begin_call_on(size_t count) {
    return count >= NP_LONG_CALL_ELEMENTS ? PyEval_SaveThread() : NULL;
}
/** Gives 0 or -1, as `np_check`. */
static inline int np_end_call(np_context *cx, PyThreadState *thread, napi_status status) {
    if (thread != NULL) PyEval_RestoreThread(thread);
    return np_check(cx->env, status);
}

/** `ark_root_array_get` or `ark_root_element_get`. */
typedef napi_status (*np_reader)(napi_env env, ark_root root, int64_t index, ark_datum *result);

/** Gives -1 with an exception, like `PyNumber_AsSsize_t`. */
static inline Py_ssize_t np_index(PyObject *key) {
    ark_datum datum;
    if (NP_LIKELY(PyLong_CheckExact(key) && np_box_simple(key, &datum))) return datum.as.integer;
    return PyNumber_AsSsize_t(key, PyExc_IndexError);
}

PyObject *np_no_item(PyObject *self);

PyObject *np_item(PyObject *self, np_reader read, int64_t index);

/** As `np_item` for `self[key]`, which may be the read of an augmented assignment. */
PyObject *np_subscript(PyObject *self, PyObject *key, np_reader read, int64_t index,
                       place_sort sort);
/** Its store, after `np_stores_update`. It gives what `np_update_place` does. */
int np_update_item(PyObject *self, PyObject *key, int64_t index, place_sort sort, PyObject *item);

/** An iterator from `first` on, by steps of 1 or -1. */
PyObject *np_iterate(PyObject *self, np_reader read, int64_t first, int step);
/** The `tp_new` of a container whose Python class has a `_shared_class`: an empty instance. */
PyObject *np_container_new(PyTypeObject *type, PyObject *args, PyObject *keywords);
/** Takes an int, a float, or what has `__index__` or `__float__`. It is good until `scope` closes.
 */
int np_box_number_slow(np_context *cx, np_scope *scope, PyObject *object, ark_datum *result);

static inline int np_box_number(np_context *cx, np_scope *scope, PyObject *object,
                                ark_datum *result) {
    if (NP_LIKELY((PyLong_CheckExact(object) || PyFloat_CheckExact(object)) &&
                  np_box_simple(object, result)))
        return 0;
    return np_box_number_slow(cx, scope, object, result);
}

/** An "O&" converter for the end of a range: an integer of any size, cut to a `Py_ssize_t`. */
int np_read_bound(PyObject *bound, void *result);

/* elements.c */
Py_ssize_t np_elements_length(PyObject *self);
PyObject *np_elements_subscript(PyObject *self, PyObject *key);
/* typed_array.c */
int np_add_typed_array_type(PyObject *module, PyTypeObject *elements);
/* buffer.c: the buffer protocol, for any proxy of a buffer or a view. */
int np_get_buffer(PyObject *self, Py_buffer *view, int flags);
void np_release_buffer(PyObject *self, Py_buffer *view);
#define NP_BUFFER_SLOTS                                                                            \
    {Py_bf_getbuffer, np_get_buffer}, { Py_bf_releasebuffer, np_release_buffer }

bool np_is_array(np_state *state, PyObject *object);

/* array_search.c and array_sort.c: the methods of `Array` that compare. */
PyObject *np_array_compare(PyObject *self, PyObject *other, int operation);
int np_array_contains(PyObject *self, PyObject *item);
PyObject *np_array_index(PyObject *self, PyObject *args);
PyObject *np_array_count(PyObject *self, PyObject *item);
PyObject *np_array_remove(PyObject *self, PyObject *item);
PyObject *np_array_sort(PyObject *self, PyObject *args, PyObject *keywords);

/** An `ark_source` over a list or tuple, which declines what `np_box_simple` does. */
size_t np_box_simple_items(void *sequence, size_t first, size_t count, ark_datum *results);
/** Appends a list or tuple of what `np_box_simple` takes. Gives 1, 0 for anything else, or -1. */
int np_extend_simply(np_context *cx, ark_root root, PyObject *items);
/** A list of the elements of an array that nobody else changes, each through `convert` if that is
 * not NULL. */
PyObject *np_array_items(np_context *cx, ark_root root, PyObject *convert);

#endif
