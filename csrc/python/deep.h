/** What the files for immutable values, `share` and `unshare` need of each other. */
#ifndef NAPI_PY_DEEP_H
#define NAPI_PY_DEEP_H

#include "internal.h"

#include "ark/deep.h"
#include "ark/immutable.h"

/** The items of a codec, which is a tuple that `napi_py._codecs` makes. */
enum { NP_CODEC_TAG, NP_CODEC_ENCODE };

/** A borrowed codec; None if the type has none. A named tuple's has no `encode`. */
PyObject *np_codec_of(np_context *cx, PyTypeObject *type);
/** For a shared root: a tuple's Python class, or a coded value's decoder. Borrowed. */
PyObject *np_decoder_of(np_context *cx, const ark_datum *datum);
/** An empty tuple of a class that `np_decoder_of` gave, to be filled by `np_set_tuple_item`. */
PyObject *np_new_tuple(PyObject *type, size_t length);
static inline void np_set_tuple_item(PyObject *tuple, size_t index, PyObject *item) {
    Py_XSETREF(((PyTupleObject *)tuple)->ob_item[index], item);
}

/** Boxes a tuple or named tuple of any depth. Needs a scope. */
napi_value np_box_nested_tuple(np_context *cx, PyObject *tuple);
/** The Python objects for a value and all that `what` enters. Needs a scope. */
PyObject *np_unbox_graph(np_context *cx, napi_value value, ark_capture what);

#endif
