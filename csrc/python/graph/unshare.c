/** A captured graph as Python objects, without recursion. */
#include "python/graph/deep.h"

enum { CHUNK = 64, CACHED_STRINGS = 64, CACHED_KEYS = 128, FEWEST_NODES_TO_CACHE = 8 };
enum { FEWEST_TO_PRESIZE = 1 << 17 };

/** The string is borrowed from whatever it was put in. */
typedef struct {
    const char *bytes;
    PyObject *string;
} cached_string;

typedef struct {
    np_text_key text;
    PyObject *string;
} cached_key;

typedef struct {
    cached_string by_address[CACHED_STRINGS];
    cached_key keys[CACHED_KEYS];
} string_caches;

typedef struct {
    np_context *cx;
    ark_graph graph;
    const ark_graph_node *nodes;
    size_t node_count;
    /** By node; each is made when it is first needed. */
    PyObject **objects;
    /** What was costly to convert, by its address in the heap. */
    PyObject *memo;
    /** NULL if too few strings are expected. */
    string_caches *strings;
    /** The class of the last tuple, which is borrowed, and its layout. */
    PyObject *tuple_type;
    uint64_t tuple_layout;
} reader;

PyObject *np_unbox_captured(np_context *cx, const ark_datum *datum) {
    if (datum->type != ark_datum_root) return np_unbox(cx, datum);
    napi_value value;
    if (NP_FAILS(cx->env, ark_datum_to_value, datum, &value)) return NULL;
    PyObject *object = np_from_value(cx, value);
    ark_delete_local(cx->env, value);
    return object;
}

/** Something big that is held many times must not be copied many times. */
NP_NOINLINE PyObject *unbox_once(reader *r, const ark_datum *datum) {
    if (r->memo == NULL && (r->memo = PyDict_New()) == NULL) return NULL;
    PyObject *address = PyLong_FromUnsignedLongLong(np_captured_address(datum));
    if (address == NULL) return NULL;
    PyObject *object = Py_XNewRef(PyDict_GetItemWithError(r->memo, address));
    if (object == NULL && (object = np_unbox_captured(r->cx, datum)) != NULL &&
        PyDict_SetItem(r->memo, address, object) < 0)
        Py_CLEAR(object);
    Py_DECREF(address);
    return object;
}

/** By content, since maps that were filled one at a time each have their own copy of a key. */
static inline PyObject *unbox_ascii_key(reader *r, ark_text text) {
    np_text_key key = np_text_key_of(text);
    cached_key *entry = &r->strings->keys[np_text_key_hash(key) % CACHED_KEYS];
    if (entry->string != NULL && np_text_keys_equal(entry->text, key))
        return Py_NewRef(entry->string);
    *entry = (cached_key){key, np_ascii_string(text)};
    return entry->string;
}

NP_INLINE PyObject *unbox_leaf(reader *r, const ark_datum *datum, bool is_key) {
    if (datum->type == ark_datum_root) return unbox_once(r, datum);
    if (datum->type != ark_datum_ascii && datum->type != ark_datum_utf8)
        return np_unbox(r->cx, datum);
    const char *bytes = datum->as.text.bytes;
    if (datum->as.text.length > NP_LONGEST_COPIED) return unbox_once(r, datum);
    if (r->strings == NULL) return np_unbox_slow(r->cx, datum);
    if (is_key && datum->type == ark_datum_ascii) return unbox_ascii_key(r, datum->as.text);
    cached_string *entry = &r->strings->by_address[np_hash_address(bytes) % CACHED_STRINGS];
    if (entry->bytes == bytes) return Py_NewRef(entry->string);
    *entry = (cached_string){bytes, np_unbox_slow(r->cx, datum)};
    return entry->string;
}

static bool is_binary(const ark_graph_node *node) {
    return node->kind >= ark_kind_array_buffer && node->kind <= ark_kind_bit_vector;
}

static PyObject *tuple_type(reader *r, const ark_graph_node *node) {
    uint64_t layout = ark_graph_get_layout(node);
    if (layout == r->tuple_layout) return r->tuple_type;
    ark_datum source;
    ark_graph_get_source(node, &source);
    r->tuple_layout = layout;
    return r->tuple_type = np_decoder_of(r->cx, &source);
}

static PyObject *new_binary(reader *r, const ark_graph_node *node) {
    ark_datum contents[2];
    ark_graph_read(r->graph, np_first_content(node), node->content_count, contents);
    PyObject *data = np_unbox_captured(r->cx, &contents[0]);
    if (node->kind == ark_kind_bit_vector)
        return np_call_python(py_unpack_bits, "(NL)", data, (long long)contents[1].as.integer);
    return np_call_python(py_plain_binary, "(Ni)", data,
                          node->kind == ark_kind_typed_array ? node->variant : -1);
}

/** Empty, with room. Code that runs meanwhile can find it by `gc.get_objects()`, and change it. */
static PyObject *new_list(const ark_graph_node *node) {
    PyObject *list = PyList_New((Py_ssize_t)node->content_count + node->trailing_holes);
    if (list != NULL) Py_SET_SIZE(list, 0);
    return list;
}

/** Steals `item`. */
NP_INLINE int append(PyObject *list, PyObject *item) {
    Py_ssize_t size = PyList_GET_SIZE(list);
    if (NP_LIKELY(size < ((PyListObject *)list)->allocated)) {
        ((PyListObject *)list)->ob_item[size] = item;
        Py_SET_SIZE(list, size + 1);
        return 0;
    }
    int status = PyList_Append(list, item);
    Py_DECREF(item);
    return status;
}

/** A presized dict keeps its keys' hashes, so filling a huge one does not miss the cache on them.
 */
static PyObject *new_dict(size_t count) {
    return count >= FEWEST_TO_PRESIZE ? _PyDict_NewPresized((Py_ssize_t)count) : PyDict_New();
}

/** What takes a node's contents. */
static PyObject *new_container(reader *r, size_t index) {
    const ark_graph_node *node = &r->nodes[index];
    if (node->kind == ark_kind_array) return new_list(node);
    if (node->kind == ark_kind_set) return PySet_New(NULL);
    if (is_binary(node)) return new_binary(r, node);
    if (node->kind != ark_kind_tuple) return new_dict(node->content_count / 2);
    PyObject *type = tuple_type(r, node);
    return type == NULL ? NULL : np_new_tuple(type, node->content_count);
}

/** Whether a node becomes a dict of its fields. */
static bool is_record(const ark_graph_node *node) {
    return node->kind == ark_kind_object || node->field_count > 0;
}

/** Borrowed. */
static inline PyObject *object_of(reader *r, size_t index) {
    if (r->objects[index] == NULL)
        r->objects[index] = is_record(&r->nodes[index]) ? PyDict_New() : new_container(r, index);
    return r->objects[index];
}

NP_INLINE PyObject *unbox_item(reader *r, const ark_datum *datum, bool is_key) {
    return datum->type == ark_datum_absent ? Py_XNewRef(object_of(r, (size_t)datum->as.integer))
                                           : unbox_leaf(r, datum, is_key);
}

static int fill_sequence(reader *r, const ark_graph_node *node, PyObject *sequence) {
    ark_datum data[CHUNK];
    bool is_tuple = node->kind == ark_kind_tuple;
    for (size_t at = 0, count = node->content_count; at < count; at++) {
        if (at % CHUNK == 0)
            ark_graph_read(r->graph, np_first_content(node) + at, Py_MIN(count - at, CHUNK), data);
        PyObject *item = unbox_item(r, &data[at % CHUNK], false);
        if (item == NULL || (!is_tuple && append(sequence, item) < 0)) return -1;
        if (is_tuple) np_set_tuple_item(sequence, at, item);
    }
    for (size_t i = 0; i < node->trailing_holes; i++)
        if (append(sequence, Py_NewRef(Py_None)) < 0) return -1;
    return 0;
}

/** `value` is NULL for a set. */
static inline int add_entry(PyObject *keyed, PyObject *key, PyObject *value, size_t new_size) {
    if ((value == NULL ? PySet_Add(keyed, key) : PyDict_SetItem(keyed, key, value)) < 0) {
        if (PyErr_ExceptionMatches(PyExc_TypeError))
            PyErr_Format(
                PyExc_TypeError,
                "cannot unshare a map or set with a key that would become an unhashable %s",
                Py_TYPE(key)->tp_name);
        return -1;
    }
    if ((size_t)(value == NULL ? PySet_GET_SIZE(keyed) : PyDict_GET_SIZE(keyed)) == new_size)
        return 0;
    PyErr_SetString(PyExc_ValueError, "cannot unshare a map or set without losing an entry: two of "
                                      "its keys, such as 1 and True, are equal in Python");
    return -1;
}

/** It converts a chunk and then adds it, so that the cache misses of the additions overlap. */
static int fill_keyed(reader *r, size_t first, size_t total, PyObject *keyed) {
    ark_datum data[CHUNK];
    PyObject *items[CHUNK];
    size_t pairs = PyDict_CheckExact(keyed);
    int status = 0;
    for (size_t at = 0; at < total && status == 0; at += CHUNK) {
        size_t count = Py_MIN(total - at, CHUNK), made = 0;
        ark_graph_read(r->graph, first + at, count, data);
        for (; made < count && (items[made] = unbox_item(r, &data[made], !(made & pairs))); made++)
            if (total > CHUNK && !(made & pairs) && PyUnicode_CheckExact(items[made]))
                PyObject_Hash(items[made]);
        status = made == count ? 0 : -1;
        for (size_t i = pairs; i < made && status == 0; i += 1 + pairs)
            status = add_entry(keyed, items[i - pairs], pairs ? items[i] : NULL,
                               ((at + i) >> pairs) + 1);
        while (made > 0) Py_DECREF(items[--made]);
    }
    return status;
}

static int fill_container(reader *r, const ark_graph_node *node, PyObject *container) {
    if (node->kind == ark_kind_tuple || node->kind == ark_kind_array)
        return fill_sequence(r, node, container);
    return is_binary(node) ? 0
                           : fill_keyed(r, np_first_content(node), node->content_count, container);
}

static int fill_record(reader *r, size_t index, PyObject *record) {
    static const char contents_key[] = "__items__";
    const ark_graph_node *node = &r->nodes[index];
    if (fill_keyed(r, node->first_item, 2 * (size_t)node->field_count, record) < 0) return -1;
    if (node->kind == ark_kind_object) return 0;
    PyObject *container = new_container(r, index);
    int status = container == NULL || fill_container(r, node, container) < 0
                     ? -1
                     : PyDict_SetItemString(record, contents_key, container);
    Py_XDECREF(container);
    if (status < 0 || (size_t)PyDict_GET_SIZE(record) > node->field_count) return status;
    PyErr_Format(PyExc_ValueError, "cannot unshare a container with a field named %s",
                 contents_key);
    return -1;
}

static int fill_objects(reader *r, bool tuples) {
    for (size_t i = 0; i < r->node_count; i++) {
        const ark_graph_node *node = &r->nodes[i];
        if ((node->kind == ark_kind_tuple) != tuples) continue;
        PyObject *object = object_of(r, i);
        if (object == NULL ||
            (is_record(node) ? fill_record(r, i, object) : fill_container(r, node, object)) < 0)
            return -1;
    }
    return 0;
}

static PyObject *read_graph(reader *r) {
    ark_datum first;
    ark_graph_read(r->graph, 0, 1, &first);
    /* Tuples come first, since keys must be whole. */
    int status = fill_objects(r, true);
    for (size_t i = 0; i < r->node_count; i++)
        if (r->nodes[i].kind == ark_kind_tuple) np_finish_tuple(r->objects[i]);
    PyObject *result =
        status == 0 && fill_objects(r, false) == 0 ? unbox_item(r, &first, false) : NULL;
    for (size_t i = 0; i < r->node_count; i++) Py_XDECREF(r->objects[i]);
    Py_XDECREF(r->memo);
    return result;
}

PyObject *np_unbox_graph(np_context *cx, napi_value value, ark_capture what) {
    reader r = {.cx = cx};
    if (value == NULL || NP_FAILS(cx->env, ark_graph_capture, value, what, &r.graph)) return NULL;
    r.nodes = ark_graph_get_nodes(r.graph, &r.node_count);
    size_t cache_size = r.node_count >= FEWEST_NODES_TO_CACHE ? sizeof *r.strings : 0;
    r.objects = (PyObject **)PyMem_Calloc(1, r.node_count * sizeof *r.objects + cache_size);
    if (r.objects != NULL && cache_size > 0)
        r.strings = (string_caches *)(r.objects + r.node_count);
    PyObject *result = r.objects != NULL ? read_graph(&r) : PyErr_NoMemory();
    PyMem_Free((void *)r.objects);
    ark_graph_delete(cx->env, r.graph);
    return result;
}

NP_SCOPED(to_plain_data) {
    PyObject *shared = np_is_proxy(cx->state, argument) ? Py_NewRef(argument)
                                                        : np_call_python(py_share, "(O)", argument);
    if (shared == NULL) return NULL;
    PyObject *plain = np_unbox_graph(cx, np_to_value(cx, shared, np_to_store), ark_capture_data);
    Py_DECREF(shared);
    return plain;
}

static PyMethodDef functions[] = {
    {"unshare", to_plain_data, METH_O,
     "unshare($module, value, /)\n--\n\n"
     "A deep copy of a shared or local object as plain data, with its cycles and aliasing.\n\n"
     "Maps and instances become dicts, arrays lists, and sets sets. A container that also has "
     "fields becomes a dict of those, with its contents under `\"__items__\"`. Functions, "
     "channels, locks and objects with native data have no plain form, and are kept as they are."},
    {0},
};

NP_PART(unshare_part, .functions = functions);
