/** `dumps`, `dumpb`, and the batches of `dump_lines`. */
#include "python/json/ason.h"

#include "containers/immutable.h"

enum { BATCH_BYTES = 256 * 1024 };

/** The Python object for a value, which may be a stand-in that `np_box_for_json` has made. */
static PyObject *original_of(const ason_call *call, napi_value handle) {
    value v = handle_value(call->cx->env, handle);
    if (value_is(v, ark_kind_coded)) {
        const string *brand =
            value_cell(slot_load(&object_shape(value_cell(v))->class_function->brand));
        value index = tuple_at(value_cell(v), ark_coded_detail);
        if (brand != NULL && strcmp(brand->bytes, NP_STAND_IN_TAG) == 0 &&
            value_is_small_integer(index))
            return PySequence_GetItem(call->refused, (Py_ssize_t)value_integer(index));
    }
    return np_from_value(call->cx, handle);
}

/** The core's way to `default`. The handles that it makes last until the core has the result. */
static napi_value substitute(napi_env Py_UNUSED(env), napi_value handle, void *data) {
    ason_call *call = data;
    ason_retake_gil(call);
    PyObject *original = original_of(call, handle);
    PyObject *other = original == NULL ? NULL : PyObject_CallOneArg(call->fallback, original);
    napi_value result = NULL;
    if (original != NULL && PyBytes_Check(original) &&
        (other != NULL ? other == original : PyErr_ExceptionMatches(PyExc_TypeError))) {
        PyErr_Clear();
        result = handle;
    } else if (other != NULL) {
        result = np_value_for_json(call->cx, other, call->refused);
    }
    if (result == NULL) Py_XSETREF(call->refusal, np_take_exception());
    Py_XDECREF(original);
    Py_XDECREF(other);
    return result;
}

static int write_from_heap(ason_call *call, PyObject *object,
                           const ark_ason_stringify_options *options, ark_ason_text *text) {
    np_context *cx = call->cx;
    np_scope scope = {0};
    ark_datum value;
    int result = np_box_for_json(cx, &scope, object, call->refused, &value);
    if (result == 0) {
        napi_status status = ark_ason_write_datum(cx->env, &value, options, &call->rules, text);
        ason_retake_gil(call);
        if (status != napi_ok) {
            ason_raise_failure(call, status, py_refuse_json_value, object);
            result = -1;
        }
    }
    np_scope_close(cx, &scope);
    return result;
}

typedef struct {
    ason_call call;
    ark_ason_stringify_options options;
    /** What `options.indent` points into, or NULL. */
    PyObject *indent;
} write_request;

NP_INLINE int write_json(write_request *request, PyObject *object, ark_ason_text *text) {
    int done = ason_write_plain(&request->call, object, &request->options, text);
    return done != 0 ? done : write_from_heap(&request->call, object, &request->options, text);
}

/** NULL unless it is a few spaces. Asking Python takes longer than writing a small text. */
static const char *usual_indentation(PyObject *indent) {
    static const char spaces[] = "        ";
    ark_datum count;
    return np_box_simple(indent, &count) && count.type == ark_datum_integer &&
                   (uint64_t)count.as.integer < sizeof spaces
               ? spaces + sizeof spaces - 1 - count.as.integer
               : NULL;
}

static int take_fallback(ason_call *call, PyObject *fallback) {
    if (fallback == NULL) return 0;
    if (!PyCallable_Check(fallback)) {
        PyErr_Format(PyExc_TypeError, "default must be callable, not %s",
                     Py_TYPE(fallback)->tp_name);
        return -1;
    }
    call->fallback = fallback;
    call->rules.substitute = substitute;
    return (call->refused = PyList_New(0)) == NULL ? -1 : 0;
}

/** It must be closed even if this fails. */
NP_INLINE int open_request(write_request *request, const char *function, PyObject *const *args,
                           Py_ssize_t count, PyObject *names) {
    ason_call *call = &request->call;
    ark_ason_stringify_options *options = &request->options;
    PyObject *given[KEY_COUNT] = {NULL};
    *request = (write_request){.call.cx = np_here(),
                               .options = {.dialect = ark_ason_dialect_strict,
                                           .on_long_text = ason_release_gil,
                                           .data = call}};
    if (call->cx == NULL ||
        ason_take_arguments(call->cx, function, args, count, names, KEY_ALLOW_NAN, KEY_COUNT,
                            given) < 0 ||
        ason_take_flag(given[KEY_SORT_KEYS], &options->sort_keys) < 0 ||
        ason_take_flag(given[KEY_ALLOW_NAN], &call->rules.allows_nan) < 0 ||
        take_fallback(call, given[KEY_DEFAULT]) < 0)
        return -1;
    if (given[KEY_INDENT] == NULL ||
        (options->indent = usual_indentation(given[KEY_INDENT])) != NULL)
        return 0;
    request->indent = np_call_python(py_indentation, "(O)", given[KEY_INDENT]);
    return request->indent == NULL || (options->indent = PyBytes_AsString(request->indent)) == NULL
               ? -1
               : 0;
}

NP_INLINE void close_request(write_request *request) {
    Py_XDECREF(request->indent);
    Py_XDECREF(request->call.refused);
    Py_XDECREF(request->call.refusal);
}

static PyObject *text_as_python(const ark_ason_text *text, bool as_bytes) {
    if (as_bytes) return PyBytes_FromStringAndSize(text->bytes, (Py_ssize_t)text->length);
    return text->is_ascii ? np_ascii_string((ark_text){text->bytes, text->length})
                          : PyUnicode_DecodeUTF8(text->bytes, (Py_ssize_t)text->length, NULL);
}

static PyObject *dump(PyObject *const *args, Py_ssize_t count, PyObject *names, bool as_bytes) {
    write_request request;
    ark_ason_text text;
    PyObject *result = NULL;
    if (open_request(&request, as_bytes ? "dumpb" : "dumps", args, count, names) == 0 &&
        write_json(&request, args[0], &text) >= 0) {
        result = text_as_python(&text, as_bytes);
        ark_ason_release_text(request.call.cx->env, &text);
    }
    close_request(&request);
    return result;
}

static PyObject *dumps(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                       PyObject *names) {
    return dump(args, count, names, false);
}

static PyObject *dumpb(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                       PyObject *names) {
    return dump(args, count, names, true);
}

/** Writes a line after the first `*length` bytes of a bytearray, which grows if it must. */
static int append_line(write_request *request, PyObject *record, PyObject *batch,
                       Py_ssize_t *length) {
    ark_ason_text text;
    if (write_json(request, record, &text) < 0) return -1;
    Py_ssize_t end = *length + (Py_ssize_t)text.length + 1;
    int status = end <= PyByteArray_GET_SIZE(batch)
                     ? 0
                     : PyByteArray_Resize(batch, Py_MAX(end, 2 * *length));
    if (status == 0) {
        *(char *)mempcpy(PyByteArray_AS_STRING(batch) + *length, text.bytes, text.length) = '\n';
        *length = end;
    }
    ark_ason_release_text(request->call.cx->env, &text);
    return status;
}

/** The text of an iterator's next records, their number, if more may follow, and any error. */
static PyObject *ason_write_lines(PyObject *Py_UNUSED(module), PyObject *const *args,
                                  Py_ssize_t count, PyObject *names) {
    write_request request;
    PyObject *batch = NULL, *records = NULL, *result = NULL;
    if (open_request(&request, "dump_lines", args, count, names) == 0 &&
        (records = PyObject_GetIter(args[0])) != NULL &&
        (batch = PyByteArray_FromStringAndSize("", 0)) != NULL) {
        Py_ssize_t length = 0, written = 0;
        for (PyObject *record; length < BATCH_BYTES && (record = PyIter_Next(records)) != NULL;
             written++) {
            int status = append_line(&request, record, batch, &length);
            Py_DECREF(record);
            if (status < 0) break;
        }
        PyObject *error = PyErr_Occurred() ? np_take_exception() : Py_NewRef(Py_None);
        if (PyByteArray_Resize(batch, length) == 0)
            result = Py_BuildValue("(OnOO)", batch, written,
                                   length >= BATCH_BYTES ? Py_True : Py_False, error);
        Py_DECREF(error);
    }
    Py_XDECREF(batch);
    Py_XDECREF(records);
    close_request(&request);
    return result;
}

PyDoc_STRVAR(
    dumps_doc,
    "dumps(value, /, *, indent=None, sort_keys=False, default=None, allow_nan=False)\n--\n\n"
    "The JSON text of a value. `indent` is a number of spaces, or a str.\n\n"
    "`default` gives what to write for a value with no JSON form. Without it, such a value\n"
    "raises `EncodeError`, as a cycle does.");
PyDoc_STRVAR(
    dumpb_doc,
    "dumpb(value, /, *, indent=None, sort_keys=False, default=None, allow_nan=False)\n--\n\n"
    "As `dumps`, in UTF-8 bytes.");

static PyMethodDef functions[] = {
    {"dumps", NP_FUNCTION(dumps), METH_FASTCALL | METH_KEYWORDS, dumps_doc},
    {"dumpb", NP_FUNCTION(dumpb), METH_FASTCALL | METH_KEYWORDS, dumpb_doc},
    {"ason_write_lines", NP_FUNCTION(ason_write_lines), METH_FASTCALL | METH_KEYWORDS, NULL},
    {0},
};

NP_PART(ason_write_part, .functions = functions);
