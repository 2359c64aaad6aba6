/** Tuples, bytes and coded values, which cross by value in both directions. */
#include "python/convert/everyday.h"
#include "python/convert/members.h"

enum { KNOWN_WITHOUT_CODEC = 64 };

/** Both dicts only grow, so their values can be borrowed. */
typedef struct {
    PyObject *codecs;   /* by type */
    PyObject *decoders; /* by the id of a tag */
    /** The versions of some types that have none. Unlike a key, a version keeps no type alive. */
    atomic_uint without_codec[KNOWN_WITHOUT_CODEC];
} immutable_state;

static np_part immutable_part;

static immutable_state *tables(np_context *cx) { return np_part_state(cx->state, &immutable_part); }

/** Steals `value`. */
static PyObject *remember(PyObject *table, PyObject *key, PyObject *value) {
    PyObject *first = value == NULL ? NULL : PyDict_SetDefault(table, key, value);
    Py_XDECREF(value);
    return first;
}

PyObject *np_codec_of(np_context *cx, PyTypeObject *type) {
    unsigned version = type->tp_version_tag;
    atomic_uint *known = &tables(cx)->without_codec[version % KNOWN_WITHOUT_CODEC];
    if (version != 0 && atomic_load_explicit(known, memory_order_relaxed) == version)
        return Py_None;
    PyObject *codec = PyDict_GetItemWithError(tables(cx)->codecs, (PyObject *)type);
    if (codec != NULL || PyErr_Occurred()) return codec;
    codec = np_call_python(py_codec_of, "(O)", type);
    if (codec != Py_None) return remember(tables(cx)->codecs, (PyObject *)type, codec);
    atomic_store_explicit(known, version, memory_order_relaxed);
    Py_DECREF(codec);
    return Py_None;
}

static PyObject *find_decoder(np_context *cx, const ark_datum *datum) {
    np_scope scope = {0};
    napi_value value, tag;
    PyObject *decoder = NULL;
    if (np_scope_open(cx, &scope) == 0 && !NP_FAILS(cx->env, ark_datum_to_value, datum, &value) &&
        !NP_FAILS(cx->env, ark_get_class, value, &tag))
        decoder = np_call_python(py_decoder_of, "(N)", np_wrap_class(cx, tag));
    np_scope_close(cx, &scope);
    return decoder;
}

PyObject *np_decoder_of(np_context *cx, const ark_datum *datum) {
    PyObject *id = PyLong_FromUnsignedLongLong(datum->as.object.class_id);
    PyObject *decoder = id == NULL ? NULL : PyDict_GetItemWithError(tables(cx)->decoders, id);
    if (decoder == NULL && !PyErr_Occurred())
        decoder = remember(tables(cx)->decoders, id, find_decoder(cx, datum));
    Py_XDECREF(id);
    return decoder;
}

PyObject *np_new_tuple(PyObject *type, size_t length) {
    PyObject *plain = PyTuple_New((Py_ssize_t)length);
    for (size_t i = 0; plain != NULL && i < length; i++)
        PyTuple_SET_ITEM(plain, i, Py_NewRef(Py_None));
    if (plain == NULL || type == (PyObject *)&PyTuple_Type) return plain;
    return PyObject_CallMethod((PyObject *)&PyTuple_Type, "__new__", "ON", type, plain);
}

napi_value np_box_tuple(np_context *cx, napi_value tag, PyObject *tuple) {
    ark_datum items[NP_FEW_ITEMS];
    if (!np_box_few_items(tuple, items)) return np_box_nested_tuple(cx, tuple);
    size_t count = (size_t)PyTuple_GET_SIZE(tuple);
    napi_value value = NULL;
    return NP_FAILS(cx->env, ark_create_tuple_of_datums, tag, count, items, &value) ? NULL : value;
}

static napi_value box_coded(np_context *cx, napi_value tag, PyObject *encode, PyObject *object) {
    PyObject *encoded = PyObject_CallOneArg(encode, object), *parts[ark_coded_parts];
    bool ok = encoded != NULL && PyArg_UnpackTuple(encoded, "encode", ark_coded_parts,
                                                   ark_coded_parts, parts, parts + 1, parts + 2);
    napi_value values[ark_coded_parts], value = NULL;
    for (size_t i = 0; ok && i < ark_coded_parts; i++) {
        bool repeats = i > 0 && parts[i] == parts[i - 1];
        values[i] = repeats ? values[i - 1] : np_to_value(cx, parts[i], np_to_store);
        ok = values[i] != NULL;
    }
    Py_XDECREF(encoded);
    return !ok || NP_FAILS(cx->env, ark_create_tuple, tag, ark_coded_parts, values, &value) ? NULL
                                                                                            : value;
}

static np_form form_at(PyObject *tuple, Py_ssize_t index) {
    int32_t form = NP_FORM_OTHER;
    np_is_int32(PyTuple_GET_ITEM(tuple, index), &form);
    return (np_form)form;
}

static int box_everyday(np_context *cx, PyObject *codec, PyObject *object, napi_value *result) {
    np_form form = form_at(codec, NP_CODEC_FORM);
    if (form < NP_FORM_DATE) return 0;
    np_encoded encoded;
    encoded.has_detail = false;
    int found = form == NP_FORM_DECIMAL ? np_encode_decimal(object, &encoded)
                                        : np_encode_moment(cx->state, form, object, &encoded);
    if (found <= 0) return found;
    ark_datum *detail = &encoded.parts[ark_coded_detail];
    if (encoded.has_detail) {
        detail->type = ark_datum_handle;
        if (NP_FAILS(cx->env, ark_create_tuple_of_datums, NULL, NP_MOMENT_DETAILS, encoded.detail,
                     &detail->as.handle))
            return -1;
    }
    ark_root tag = ((np_proxy *)PyTuple_GET_ITEM(codec, NP_CODEC_TAG))->root;
    return NP_FAILS(cx->env, ark_create_coded, tag, encoded.parts, result) ? -1 : 1;
}

static napi_value box_member(np_context *cx, napi_value tag, PyObject *encode, PyObject *object) {
    const np_member *member = np_recall_member(cx->state, object);
    napi_value value = NULL;
    if (member == NULL) {
        if (PyErr_Occurred() || (value = box_coded(cx, tag, encode, object)) == NULL) return NULL;
        PyObject *lasts = np_call_python(py_is_lasting, "(O)", object);
        Py_XDECREF(lasts);
        if (lasts != Py_True) return lasts == NULL ? NULL : value;
        if ((member = np_add_member(cx, object, value)) == NULL) return NULL;
    }
    return NP_FAILS(cx->env, ark_root_get_value, (ark_root)&member->cell, &value) ? NULL : value;
}

static int box_immutable(np_context *cx, PyObject *object, napi_value *result) {
    if (PyTuple_CheckExact(object)) return (*result = np_box_tuple(cx, NULL, object)) ? 1 : -1;
    if (PyBytes_CheckExact(object))
        return NP_FAILS(cx->env, ark_create_bytes, PyBytes_AS_STRING(object),
                        (size_t)PyBytes_GET_SIZE(object), result)
                   ? -1
                   : 1;
    PyObject *codec = np_codec_of(cx, Py_TYPE(object));
    if (codec == NULL || codec == Py_None) return codec == NULL ? -1 : 0;
    int found = box_everyday(cx, codec, object, result);
    if (found != 0) return found;
    PyObject *encode = PyTuple_GET_ITEM(codec, NP_CODEC_ENCODE);
    napi_value tag = np_to_value(cx, PyTuple_GET_ITEM(codec, NP_CODEC_TAG), np_to_store);
    if (tag == NULL) return -1;
    *result = encode == Py_None ? np_box_tuple(cx, tag, object)
              : form_at(codec, NP_CODEC_FORM) == NP_FORM_MEMBER
                  ? box_member(cx, tag, encode, object)
                  : box_coded(cx, tag, encode, object);
    return *result != NULL ? 1 : -1;
}

typedef PyObject *(*handle_reader)(np_context *cx, napi_value value);

static PyObject *read_by_handle(np_context *cx, const ark_datum *datum, handle_reader read) {
    np_scope scope = {0};
    napi_value value;
    PyObject *result = NULL;
    if (np_scope_open(cx, &scope) == 0 && !NP_FAILS(cx->env, ark_datum_to_value, datum, &value))
        result = read(cx, value);
    np_scope_close(cx, &scope);
    return result;
}

static PyObject *read_bytes(np_context *cx, napi_value value) {
    const void *data;
    size_t length;
    if (NP_FAILS(cx->env, ark_get_bytes, value, &data, &length)) return NULL;
    return PyBytes_FromStringAndSize(data, (Py_ssize_t)length);
}

static PyObject *read_nested_tuple(np_context *cx, napi_value value) {
    return np_unbox_graph(cx, value, ark_capture_tuples);
}

/** Only a coded value's parts are read by recursion, and Python's limit bounds that. */
static PyObject *read_items(np_context *cx, const ark_datum *datum, PyObject *type) {
    ark_root root = datum->as.object.root;
    ark_datum item;
    size_t length;
    if (NP_FAILS(cx->env, ark_root_tuple_get, root, SIZE_MAX, &item, &length)) return NULL;
    PyObject *tuple = np_new_tuple(type, length);
    uint64_t previous = 0;
    for (size_t i = 0; i < length && tuple != NULL; i++) {
        bool found = !NP_FAILS(cx->env, ark_root_tuple_get, root, i, &item, NULL);
        if (found && item.type == ark_datum_root && item.kind == ark_kind_tuple &&
            datum->kind == ark_kind_tuple) {
            root_drop(item.as.object.root);
            Py_DECREF(tuple);
            return read_by_handle(cx, datum, read_nested_tuple);
        }
        /* A frozenset's items are two of its parts, which would double the work at each level. */
        uint64_t identity =
            found && item.type == ark_datum_root ? root_identity(item.as.object.root) : 0;
        bool repeats = identity != 0 && identity == previous;
        previous = identity;
        if (repeats) root_drop(item.as.object.root);
        PyObject *content = repeats ? Py_NewRef(PyTuple_GET_ITEM(tuple, i - 1))
                            : found ? np_unbox(cx, &item)
                                    : NULL;
        np_set_tuple_item(tuple, i, content);
        if (content == NULL) Py_CLEAR(tuple);
    }
    return np_finish_tuple(tuple);
}

/** Gives NULL, with no exception, for what only the decoder can read. */
static PyObject *read_everyday(np_context *cx, ark_root root, PyObject *decoder) {
    np_form form = form_at(decoder, NP_DECODER_FORM);
    if (form < NP_FORM_DATE) return NULL;
    ark_coded_glance coded;
    root_glance_at_coded(root, &coded);
    if (coded.length == 0) return NULL;
    if (form != NP_FORM_DECIMAL) return np_decode_moment(cx->state, form, &coded);
    if (coded.detail != NULL) return NULL;
    return np_decode_decimal(cx->state, PyTuple_GET_ITEM(decoder, NP_DECODER_CLASS), &coded);
}

static PyObject *read_by_parts(np_context *cx, const ark_datum *datum, PyObject *decode) {
    if (np_enter_recursion(" while reading a coded value")) return NULL;
    PyObject *parts = read_items(cx, datum, (PyObject *)&PyTuple_Type);
    Py_LeaveRecursiveCall();
    PyObject *result = parts == NULL ? NULL : PyObject_CallObject(decode, parts);
    Py_XDECREF(parts);
    return result;
}

/** The next read of the member's own cell will then be quick, even if nobody here has written it.
 */
static int meet_member(np_context *cx, PyObject *member) {
    np_scope scope = {0};
    ark_datum datum;
    if (np_member_by_object(np_members_of(cx->state), member) != NULL)
        return np_recall_member(cx->state, member) == NULL ? -1 : 0;
    int status = np_box(cx, &scope, member, &datum);
    np_scope_close(cx, &scope);
    return status;
}

static PyObject *read_coded(np_context *cx, const ark_datum *datum, PyObject *decoder) {
    PyObject *result = read_everyday(cx, datum->as.object.root, decoder);
    if (result != NULL || PyErr_Occurred()) return result;
    result = read_by_parts(cx, datum, PyTuple_GET_ITEM(decoder, NP_DECODER_FUNCTION));
    if (result != NULL && form_at(decoder, NP_DECODER_FORM) == NP_FORM_MEMBER &&
        meet_member(cx, result) < 0)
        PyErr_Clear(); // a full heap must not stop a read
    return result;
}

static PyObject *unbox_immutable(np_context *cx, const ark_datum *datum) {
    PyObject *result = NULL, *decoder;
    const np_member *member =
        np_member_by_cell(np_members_of(cx->state), root_identity(datum->as.object.root));
    if (member != NULL) {
        result = Py_NewRef(member->object);
    } else if (datum->kind == ark_kind_bytes) {
        result = read_by_handle(cx, datum, read_bytes);
    } else if ((decoder = np_decoder_of(cx, datum)) != NULL) {
        result = (datum->kind == ark_kind_tuple ? read_items : read_coded)(cx, datum, decoder);
    }
    root_drop(datum->as.object.root);
    return result;
}

NP_SCOPED(get_tag) {
    PyObject *name;
    int is_tuple;
    if (!PyArg_ParseTuple(argument, "Up:get_tag", &name, &is_tuple)) return NULL;
    napi_value text = np_to_value(cx, name, np_to_store), tag;
    if (text == NULL ||
        NP_FAILS(cx->env, ark_get_tag, is_tuple ? ark_kind_tuple : ark_kind_coded, text, &tag))
        return NULL;
    return np_wrap_class(cx, tag);
}

NP_SCOPED(coded_parts) {
    napi_value value = np_to_value(cx, argument, np_to_store);
    ark_datum datum;
    if (value == NULL || NP_FAILS(cx->env, ark_datum_from_value, value, &datum)) return NULL;
    bool is_coded = datum.type == ark_datum_root && datum.kind == ark_kind_coded;
    PyObject *parts =
        is_coded ? read_items(cx, &datum, (PyObject *)&PyTuple_Type) : Py_NewRef(Py_None);
    if (datum.type == ark_datum_root) root_drop(datum.as.object.root);
    return parts;
}

static PyMethodDef functions[] = {
    {"coded_parts", coded_parts, METH_O, "What the heap holds for a coded value; or else None."},
    {"get_tag", get_tag, METH_VARARGS, "The class of the tuples or coded values with a name."},
    {0},
};

static int immutable_exec(PyObject *module, np_state *state) {
    immutable_state *own = np_part_state(state, &immutable_part);
    if (!(own->codecs = PyDict_New()) || !(own->decoders = PyDict_New())) return -1;
    for (ark_kind kind = ark_kind_tuple; kind <= ark_kind_coded; kind++)
        np_register_unboxer(state, kind, true, unbox_immutable);
    if (PyModule_AddIntConstant(module, "KIND_TUPLE", ark_kind_tuple) < 0) return -1;
    return np_register_boxer(state, np_to_store, box_immutable);
}

NP_PART(immutable_part, .functions = functions, .exec = immutable_exec,
        .state_size = sizeof(immutable_state), .object_count = 2);
