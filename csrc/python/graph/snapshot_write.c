/** A captured graph as the parts of a snapshot. */
#include "python/graph/snapshot.h"

#include "python/convert/everyday.h"

enum { CHUNK = 64, CACHED_TEXTS = 128, CACHED_SHAPES = 16, FIRST_ROOM = 400 };

/** Short text that was written lately. `kept` is one more than its index, or 0. */
typedef struct {
    np_text_key key;
    size_t kept;
} cached_text;

typedef struct {
    uint64_t layout;
    Py_ssize_t index;
} cached_shape;

typedef struct {
    np_context *cx;
    ark_graph graph;
    PyObject *data;
    uint8_t *at, *end;
    /** Two lists, and for each a dict from a layout or an address to an index. */
    PyObject *shapes, *shape_indices, *values, *value_indices;
    size_t kept_count;
    /** The names of the kinds of time that have been met. */
    PyObject *kinds[NP_FORM_DURATION];
    cached_shape recent_shapes[CACHED_SHAPES];
    cached_text recent_texts[CACHED_TEXTS];
} writer;

static Py_ssize_t written(const writer *w) { return w->at - (uint8_t *)PyBytes_AS_STRING(w->data); }

static int resize(writer *w, Py_ssize_t size) {
    Py_ssize_t used = written(w);
    if (_PyBytes_Resize(&w->data, size) < 0) return -1;
    w->at = (uint8_t *)PyBytes_AS_STRING(w->data) + used;
    w->end = w->at + (size - used);
    return 0;
}

/** Enough bytes for any one item, or for the start of a node. */
NP_INLINE int make_room(writer *w) {
    return NP_LIKELY(w->end - w->at >= LONGEST_NUMBER + NP_LONGEST_COPIED)
               ? 0
               : resize(w, 2 * PyBytes_GET_SIZE(w->data));
}

NP_INLINE void put_number(writer *w, uint64_t number) {
    uint8_t *at = w->at;
    for (; number >= 0x80; number >>= 7) *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    w->at = at;
}

NP_INLINE void put_tag(writer *w, item_tag tag, uint64_t operand) {
    put_number(w, operand << TAG_BITS | tag);
}

NP_INLINE void put_bytes(writer *w, const void *bytes, size_t length) {
    w->at = (uint8_t *)memcpy(w->at, bytes, length) + length;
}

/** Text gets an index when it is met again, so text that occurs once needs no table entry. */
NP_INLINE void put_short_text(writer *w, ark_text text) {
    np_text_key key = np_text_key_of(text);
    cached_text *recent = &w->recent_texts[np_text_key_hash(key) % CACHED_TEXTS];
    bool is_recent = np_text_keys_equal(recent->key, key);
    if (is_recent && recent->kept != 0) {
        put_tag(w, TAG_REPEATED_TEXT, recent->kept - 1);
        return;
    }
    *recent = (cached_text){key, is_recent ? ++w->kept_count : 0};
    put_tag(w, is_recent ? TAG_KEPT_TEXT : TAG_TEXT, text.length);
    put_bytes(w, text.bytes, text.length);
}

typedef PyObject *(*maker)(writer *w, const void *subject);

/** The index in `list` of what `key` stands for, which is made and appended if it is new; or -1. */
static Py_ssize_t index_of(writer *w, PyObject *list, PyObject *indices, uint64_t key, maker make,
                           const void *subject) {
    Py_ssize_t end = PyList_GET_SIZE(list);
    PyObject *name = PyLong_FromUnsignedLongLong(key), *fresh = PyLong_FromSsize_t(end);
    PyObject *found = name && fresh ? PyDict_SetDefault(indices, name, fresh) : NULL;
    Py_ssize_t index = found == NULL ? -1 : PyLong_AsSsize_t(found);
    Py_XDECREF(name);
    Py_XDECREF(fresh);
    if (index != end) return index;
    PyObject *made = make(w, subject);
    if (made == NULL || PyList_Append(list, made) < 0) index = -1;
    Py_XDECREF(made);
    return index;
}

/**
 * The stored form of a date, or of a time with no detail, whose text in the heap is the format's
 * too. NULL with no exception for any other value.
 */
static PyObject *store_moment(writer *w, const ark_datum *item) {
    static const char *const kinds[NP_FORM_DURATION] = {
        [NP_FORM_DATE] = "date", [NP_FORM_DATETIME] = "datetime", [NP_FORM_TIME] = "time"};
    if (item->type != ark_datum_root || item->kind != ark_kind_coded) return NULL;
    PyObject *decoder = np_decoder_of(w->cx, item);
    long form = decoder == NULL ? 0 : PyLong_AsLong(PyTuple_GET_ITEM(decoder, NP_DECODER_FORM));
    if (form < NP_FORM_DATE || form > NP_FORM_TIME) return NULL;
    ark_coded_glance coded;
    root_glance_at_coded(item->as.object.root, &coded);
    if (coded.length == 0 || coded.detail != NULL) return NULL;
    // C may have written the text, so it is checked by reading it.
    PyObject *moment = np_decode_moment(w->cx->state, (np_form)form, &coded);
    if (moment == NULL) return NULL;
    Py_DECREF(moment);
    if (w->kinds[form] == NULL && !(w->kinds[form] = PyUnicode_InternFromString(kinds[form])))
        return NULL;
    PyObject *text = np_ascii_string((ark_text){coded.plain, coded.length});
    if (text != NULL) Py_SETREF(text, PyTuple_Pack(2, w->kinds[form], text));
    return text;
}

static PyObject *make_value(writer *w, const void *item) {
    PyObject *stored = store_moment(w, item);
    return stored != NULL || PyErr_Occurred() ? stored : np_unbox_captured(w->cx, item);
}

NP_NOINLINE int put_value(writer *w, const ark_datum *item) {
    Py_ssize_t index =
        index_of(w, w->values, w->value_indices, np_captured_address(item), make_value, item);
    if (index >= 0) put_tag(w, TAG_VALUE, (uint64_t)index);
    return index < 0 ? -1 : 0;
}

NP_INLINE int put_item(writer *w, const ark_datum *item) {
    if (make_room(w) < 0) return -1;
    switch (item->type) {
    case ark_datum_undefined: put_tag(w, TAG_CONSTANT, CONSTANT_UNDEFINED); break;
    case ark_datum_null: put_tag(w, TAG_CONSTANT, CONSTANT_NULL); break;
    case ark_datum_boolean: put_tag(w, TAG_CONSTANT, CONSTANT_FALSE + item->as.boolean); break;
    case ark_datum_absent: put_tag(w, TAG_NODE, (uint64_t)item->as.integer); break;
    case ark_datum_integer:
        put_tag(w, TAG_INTEGER,
                (uint64_t)item->as.integer << 1 ^ -(uint64_t)(item->as.integer < 0));
        break;
    case ark_datum_double:
        put_tag(w, TAG_DOUBLE, 0);
        put_bytes(w, &item->as.number, sizeof(double));
        break;
    case ark_datum_ascii:
    case ark_datum_utf8:
        if (item->as.text.length > NP_LONGEST_COPIED) return put_value(w, item);
        put_short_text(w, item->as.text);
        break;
    default: return put_value(w, item);
    }
    return 0;
}

/** Of `count` items from `first` on, writes the last of every `step`. */
static int put_items(writer *w, size_t first, size_t count, size_t step) {
    ark_datum items[CHUNK];
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t taken = Py_MIN(count - done, CHUNK);
        ark_graph_read(w->graph, first + done, taken, items);
        for (size_t i = step - 1; i < taken; i += step)
            if (put_item(w, &items[i]) < 0) return -1;
    }
    return 0;
}

static PyObject *field_names(writer *w, const ark_graph_node *node) {
    PyObject *names = np_new_tuple((PyObject *)&PyTuple_Type, node->field_count);
    for (size_t i = 0; names != NULL && i < node->field_count; i++) {
        ark_datum key;
        ark_graph_read(w->graph, node->first_item + 2 * i, 1, &key);
        PyObject *name = np_unbox_captured(w->cx, &key);
        if (name != NULL) Py_SETREF(name, PyObject_Str(name)); /* an index is a number */
        np_set_tuple_item(names, i, name);
        if (name == NULL) Py_CLEAR(names);
    }
    return names;
}

/** The Python class of a node, and the names of its fields. */
static PyObject *make_shape(writer *w, const void *subject) {
    const ark_graph_node *node = subject;
    ark_datum source;
    ark_graph_get_source(node, &source);
    PyObject *proxy = NULL, *type = NULL;
    if (node->kind == ark_kind_tuple) {
        type = np_decoder_of(w->cx, &source);
    } else if ((proxy = np_unbox_captured(w->cx, &source)) != NULL) {
        type = (PyObject *)Py_TYPE(proxy);
    }
    PyObject *shape = type == NULL ? NULL : Py_BuildValue("ON", type, field_names(w, node));
    Py_XDECREF(proxy);
    return shape;
}

static int put_node(writer *w, const ark_graph_node *node) {
    uint64_t layout = ark_graph_get_layout(node);
    cached_shape *shape = &w->recent_shapes[np_hash_word(layout) % CACHED_SHAPES];
    if (shape->layout != layout)
        *shape = (cached_shape){layout,
                                index_of(w, w->shapes, w->shape_indices, layout, make_shape, node)};
    if (shape->index < 0 || make_room(w) < 0) return -1;
    put_number(w, (uint64_t)shape->index);
    put_number(w, node->content_count);
    return put_items(w, node->first_item, 2 * (size_t)node->field_count, 2) < 0
               ? -1
               : put_items(w, np_first_content(node), node->content_count, 1);
}

static int put_graph(writer *w) {
    size_t count;
    const ark_graph_node *nodes = ark_graph_get_nodes(w->graph, &count);
    w->at = (uint8_t *)PyBytes_AS_STRING(w->data);
    w->end = w->at + PyBytes_GET_SIZE(w->data);
    put_number(w, count);
    if (put_items(w, 0, 1, 1) < 0) return -1;
    for (size_t i = 0; i < count; i++)
        if (put_node(w, &nodes[i]) < 0) return -1;
    return resize(w, written(w));
}

NP_SCOPED(write_snapshot) {
    writer w = {.cx = cx};
    napi_value value = np_to_value(cx, argument, np_to_store);
    if (value == NULL || NP_FAILS(cx->env, ark_graph_capture, value, ark_capture_state, &w.graph))
        return NULL;
    bool done = (w.shapes = PyList_New(0)) && (w.shape_indices = PyDict_New()) &&
                (w.values = PyList_New(0)) && (w.value_indices = PyDict_New()) &&
                (w.data = PyBytes_FromStringAndSize(NULL, FIRST_ROOM)) && put_graph(&w) == 0;
    ark_graph_delete(cx->env, w.graph);
    PyObject *parts = done ? PyTuple_Pack(3, w.shapes, w.data, w.values) : NULL;
    PyObject *owned[] = {w.shapes, w.shape_indices, w.values, w.value_indices, w.data};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(owned); i++) Py_XDECREF(owned[i]);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(w.kinds); i++) Py_XDECREF(w.kinds[i]);
    return parts;
}

static PyMethodDef functions[] = {
    {"write_snapshot", write_snapshot, METH_O, "The shapes, data and values of a snapshot."},
    {0},
};

NP_PART(snapshot_write_part, .functions = functions);
