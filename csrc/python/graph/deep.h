/** What the files for immutable values, `share`, `unshare` and snapshots need of each other. */
#ifndef NAPI_PY_DEEP_H
#define NAPI_PY_DEEP_H

#include "python/runtime/internal.h"

#include "binding/graphs.h"
#include "binding/tuples.h"

/** The items of a codec, which is a tuple that `napi_py._graph.codecs` makes. */
enum { NP_CODEC_TAG, NP_CODEC_ENCODE, NP_CODEC_FORM };
/** And those of a coded value's decoder. */
enum { NP_DECODER_FUNCTION, NP_DECODER_FORM, NP_DECODER_CLASS };

/** A borrowed codec; None if the type has none. A named tuple's has no `encode`. */
PyObject *np_codec_of(np_context *cx, PyTypeObject *type);
/** For a shared root: a tuple's Python class, or a coded value's decoder. Borrowed. */
PyObject *np_decoder_of(np_context *cx, const ark_datum *datum);
/**
 * A tuple of `tuple` or of a class that `np_decoder_of` gave, to be filled by `np_set_tuple_item`.
 * It starts as Nones, since code that runs meanwhile can find it by `gc.get_objects()`.
 */
PyObject *np_new_tuple(PyObject *type, size_t length);
static inline void np_set_tuple_item(PyObject *tuple, size_t index, PyObject *item) {
    Py_XSETREF(((PyTupleObject *)tuple)->ob_item[index], item);
}
/** Python's collector may have untracked it while it held only Nones. `tuple` may be NULL. */
static inline PyObject *np_finish_tuple(PyObject *tuple) {
    if (tuple != NULL && PyTuple_GET_SIZE(tuple) > 0 && !PyObject_GC_IsTracked(tuple))
        PyObject_GC_Track(tuple);
    return tuple;
}

/** Longer text is converted once, however often it is held. */
enum { NP_LONGEST_COPIED = 64 };

static inline size_t np_hash_word(uint64_t word) {
    return np_hash_address((void *)(uintptr_t)word);
}

/** For the small caches of text: its first and last bytes, which are all of a short one. */
typedef struct {
    uint64_t ends;
    ark_text text;
} np_text_key;

NP_INLINE np_text_key np_text_key_of(ark_text text) {
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    uint32_t first = 0, last = 0;
    if (text.length >= sizeof first) {
        memcpy(&first, bytes, sizeof first);
        memcpy(&last, bytes + text.length - sizeof last, sizeof last);
    } else if (text.length > 0) {
        first = bytes[0] | bytes[text.length / 2] << 8 | bytes[text.length - 1] << 16;
    }
    return (np_text_key){(uint64_t)last << 32 | first, text};
}

NP_INLINE size_t np_text_key_hash(np_text_key key) {
    return np_hash_word((key.ends ^ key.ends >> 32) + key.text.length);
}

NP_INLINE bool np_text_keys_equal(np_text_key a, np_text_key b) {
    return a.ends == b.ends && a.text.length == b.text.length &&
           (a.text.length <= sizeof a.ends || a.text.bytes == b.text.bytes ||
            memcmp(a.text.bytes, b.text.bytes, a.text.length) == 0);
}

static inline size_t np_first_content(const ark_graph_node *node) {
    return node->first_item + 2 * (size_t)node->field_count;
}
/** The Python value of an item of a captured graph, which keeps owning it. Needs a scope. */
PyObject *np_unbox_captured(np_context *cx, const ark_datum *datum);
/** Where the text or object of such an item lies in the heap. */
static inline uint64_t np_captured_address(const ark_datum *datum) {
    return datum->type == ark_datum_root ? root_identity(datum->as.object.root)
                                         : (uintptr_t)datum->as.text.bytes;
}

enum { NP_FEW_ITEMS = 16 };

/** Whether a tuple has few items, all of which `np_box_simple` takes. */
NP_INLINE bool np_box_few_items(PyObject *tuple, ark_datum items[NP_FEW_ITEMS]) {
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    for (Py_ssize_t i = 0; i < count; i++)
        if (count > NP_FEW_ITEMS || !np_box_simple(PyTuple_GET_ITEM(tuple, i), &items[i]))
            return false;
    return true;
}

/** Both box a tuple or named tuple of any depth, and need a scope. A plain one has no `tag`. */
napi_value np_box_tuple(np_context *cx, napi_value tag, PyObject *tuple);
napi_value np_box_nested_tuple(np_context *cx, PyObject *tuple);
/**
 * As `np_box`, with plain data copied as by `share`. Keys are converted too, and what cannot be
 * shared gets a stand-in, which the writer of JSON refuses with its path. Unless the list
 * `refused` is NULL, such an object is added to it, and the stand-in's detail is its index.
 */
int np_box_for_json(np_context *cx, np_scope *scope, PyObject *object, PyObject *refused,
                    ark_datum *result);
/** The same as a handle. Needs a scope. */
napi_value np_value_for_json(np_context *cx, PyObject *object, PyObject *refused);
#define NP_STAND_IN_TAG "refused"
/** The Python objects for a value and all that `what` enters. Needs a scope. */
PyObject *np_unbox_graph(np_context *cx, napi_value value, ark_capture what);

#endif
