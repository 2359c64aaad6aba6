/** `loads`, `dumps` and `dumpb`, all in C: a Python wrapper would be a fifth of a small call. */
#include "python/json/ason.h"

#include "binding/ason.h"

#define SCHEMA_CAPSULE "napi_py._native.ason_schema"

/** Below this, other threads would gain less than waiting to retake the GIL can cost. */
enum { LONG_TEXT_BYTES = 128 * 1024 };

enum { KEY_TYPE, KEY_BIG_INT_MODE, KEY_RETURN_TYPE, KEY_INDENT, KEY_SORT_KEYS, KEY_COUNT };

typedef struct {
    PyObject *keywords[KEY_COUNT];
    /** From each annotation to its capsule and its hooks. `_schema.py` fills it. */
    PyObject *schemas;
} ason_state;

static np_part ason_part;

/** Checks that there is one positional argument, and picks out the keywords in [first, end). */
static int take_arguments(np_context *cx, const char *function, PyObject *const *args,
                          Py_ssize_t count, PyObject *names, int first, int end,
                          PyObject *given[KEY_COUNT]) {
    if (count != 1) {
        PyErr_Format(PyExc_TypeError, "%s() takes one positional argument (%zd given)", function,
                     count);
        return -1;
    }
    PyObject *const *keywords = ((ason_state *)np_part_state(cx->state, &ason_part))->keywords;
    for (Py_ssize_t i = 0; names != NULL && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        int key = first;
        while (key < end && name != keywords[key] && PyUnicode_Compare(name, keywords[key]) != 0)
            key++;
        if (key == end) {
            PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", function,
                         name);
            return -1;
        }
        given[key] = args[1 + i] == Py_None ? NULL : args[1 + i];
    }
    return 0;
}

/* ---- The GIL, and errors ---- */

static void release_gil(void *call) { ((ason_call *)call)->released = PyEval_SaveThread(); }

static PyObject *property_of(np_context *cx, napi_value error, const char *name) {
    napi_value value;
    if (NP_FAILS(cx->env, napi_get_named_property, error, name, &value)) return NULL;
    return np_from_value(cx, value);
}

/** Gives what the core says about bad text or a bad value, or None for any other failure. */
static PyObject *take_details(np_context *cx) {
    static const char *const names[] = {"reason", "path", "position", "line", "column"};
    napi_value error;
    ark_cause cause = ark_cause_none;
    if (NP_FAILS(cx->env, napi_get_and_clear_last_exception, &error)) return NULL;
    ark_get_error_cause(cx->env, error, &cause);
    bool is_ours = false;
    if (cause != ark_cause_none) napi_has_named_property(cx->env, error, "reason", &is_ours);
    if (!is_ours) {
        napi_throw(cx->env, error);
        Py_RETURN_NONE;
    }
    PyObject *details = PyTuple_New(Py_ARRAY_LENGTH(names));
    for (size_t i = 0; details != NULL && i < Py_ARRAY_LENGTH(names); i++) {
        PyObject *detail = property_of(cx, error, names[i]);
        if (detail == NULL) {
            Py_CLEAR(details);
        } else {
            PyTuple_SET_ITEM(details, i, detail);
        }
    }
    return details;
}

/** `raiser` gets the details, the subject of the call, and what a hook raised. */
static PyObject *raise_failure(ason_call *call, napi_status status, np_name raiser,
                               PyObject *subject) {
    np_context *cx = call->cx;
    np_scope scope = {0};
    if (status != napi_pending_exception) return np_raise(cx->env, status);
    PyObject *details = np_scope_open(cx, &scope) < 0 ? NULL : take_details(cx);
    if (details == NULL || details == Py_None) {
        np_raise(cx->env, status);
    } else {
        PyObject *refusal = call->refusal != NULL ? call->refusal : Py_None;
        Py_XDECREF(np_call_python(raiser, "(OOO)", details, subject, refusal));
    }
    Py_XDECREF(details);
    np_scope_close(cx, &scope);
    return NULL;
}

/* ---- Schemas ---- */

static void delete_schema(PyObject *capsule) {
    ark_ason_schema_delete(PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE));
}

static int optional_value(np_context *cx, PyObject *object, napi_value *result) {
    if (object == Py_None) return 0;
    return (*result = np_to_value(cx, object, np_to_store)) == NULL ? -1 : 0;
}

static int describe_type(np_context *cx, PyObject *row, ark_ason_type *type) {
    PyObject *members, *value, *choices;
    if (!PyArg_Parse(row, "(isO!OOIi)", &type->kind, &type->name, &PyTuple_Type, &members, &value,
                     &choices, &type->hook, &type->format))
        return -1;
    type->member_count = (size_t)PyTuple_GET_SIZE(members);
    ark_ason_member *described = PyMem_Calloc(type->member_count, sizeof *described);
    if ((type->members = described) == NULL) return PyErr_NoMemory(), -1;
    for (size_t i = 0; i < type->member_count; i++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(members, i), "(IiI)", &described[i].type,
                         &described[i].fallback, &described[i].hook))
            return -1;
    return optional_value(cx, value, &type->value) | optional_value(cx, choices, &type->choices);
}

NP_SCOPED(ason_schema) {
    if (!PyTuple_Check(argument)) return PyErr_Format(PyExc_TypeError, "expected a tuple of types");
    size_t count = (size_t)PyTuple_GET_SIZE(argument), described = 0;
    ark_ason_type *types = PyMem_Calloc(count, sizeof *types);
    if (types == NULL) return PyErr_NoMemory();
    while (described < count && PyTuple_Check(PyTuple_GET_ITEM(argument, described)) &&
           describe_type(cx, PyTuple_GET_ITEM(argument, described), &types[described]) == 0)
        described++;
    ark_ason_schema schema = NULL;
    PyObject *capsule = NULL;
    if (described < count) {
        if (!PyErr_Occurred()) PyErr_SetString(PyExc_TypeError, "each type must be a tuple");
    } else if (!NP_FAILS(cx->env, ark_ason_schema_create, count, types, &schema) &&
               (capsule = PyCapsule_New(schema, SCHEMA_CAPSULE, delete_schema)) == NULL) {
        ark_ason_schema_delete(schema);
    }
    for (size_t i = 0; i < count; i++) PyMem_Free((void *)types[i].members);
    PyMem_Free(types);
    return capsule;
}

/** A new reference to the pair of a capsule and its hooks. */
static PyObject *schema_for(np_context *cx, PyObject *annotation) {
    PyObject *schemas = ((ason_state *)np_part_state(cx->state, &ason_part))->schemas;
    PyObject *schema = PyObject_GetItem(schemas, annotation);
    if (schema == NULL && (PyErr_ExceptionMatches(PyExc_KeyError) ||
                           PyErr_ExceptionMatches(PyExc_TypeError))) { // new, or unhashable
        PyErr_Clear();
        schema = np_call_python(py_compile_schema, "(OO)", annotation, schemas);
    }
    return schema;
}

/** A parse that has needed the GIL once is likely to again, so it keeps it. */
static napi_value run_hook(napi_env Py_UNUSED(env), uint32_t hook, napi_value value, void *data) {
    ason_call *call = data;
    ason_retake_gil(call);
    PyObject *function = PyTuple_GetItem(call->hooks, (Py_ssize_t)hook - 1);
    PyObject *argument = function == NULL ? NULL : np_from_value(call->cx, value);
    PyObject *made = argument == NULL ? NULL : PyObject_CallOneArg(function, argument);
    napi_value result = made == NULL ? NULL : np_to_value(call->cx, made, np_to_store);
    Py_XDECREF(argument);
    Py_XDECREF(made);
    if (result == NULL) call->refusal = np_take_exception();
    return result;
}

/* ---- Parsing ---- */

/** UTF-8 that cannot change during the call. */
typedef struct {
    const char *bytes;
    Py_ssize_t length;
    bool is_well_formed;
    PyObject *copy;
} source_text;

static int open_source(PyObject *source, source_text *text) {
    if (PyUnicode_Check(source)) {
        text->is_well_formed = true;
        if ((text->bytes = PyUnicode_AsUTF8AndSize(source, &text->length)) != NULL) return 0;
        if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) return -1;
        PyErr_Clear();
        source = text->copy = PyUnicode_AsEncodedString(source, "utf-8", "surrogatepass");
    } else if (!PyObject_CheckBuffer(source)) {
        PyErr_Format(PyExc_TypeError, "the JSON text must be str or bytes-like, not %s%s",
                     Py_TYPE(source)->tp_name,
                     PyObject_HasAttrString(source, "read") ? "; use load() for a file" : "");
        return -1;
    } else if (!PyBytes_Check(source)) {
        // Even a read-only view may be of memory that another thread or process writes.
        source = text->copy = PyBytes_FromObject(source);
    }
    if (source == NULL) return -1;
    text->bytes = PyBytes_AS_STRING(source);
    text->length = PyBytes_GET_SIZE(source);
    return 0;
}

static int take_choice(PyObject *given, const char *expected, long last, int *result) {
    if (given == NULL) return 0;
    long choice = PyLong_Check(given) ? PyLong_AsLong(given) : -1;
    *result = (int)choice;
    if (choice >= 0 && choice <= last) return 0;
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%R is not a valid %s", given, expected);
    return -1;
}

static PyObject *parse(np_context *cx, PyObject *source, PyObject *schema,
                       const ark_ason_parse_options *options) {
    ason_call call = {.cx = cx};
    ark_ason_typing typing = {.run_hook = run_hook, .data = &call};
    source_text text = {0};
    if (schema != NULL) {
        typing.schema = PyCapsule_GetPointer(PyTuple_GetItem(schema, 0), SCHEMA_CAPSULE);
        if (typing.schema == NULL || (call.hooks = PyTuple_GetItem(schema, 1)) == NULL) return NULL;
    }
    if (open_source(source, &text) < 0) return NULL;
    ark_datum document;
    if (text.length >= LONG_TEXT_BYTES) release_gil(&call);
    napi_status status =
        ark_ason_parse_datum(cx->env, text.bytes, (size_t)text.length, text.is_well_formed,
                             schema != NULL ? &typing : NULL, options, &document);
    ason_retake_gil(&call);
    PyObject *result = status == napi_ok
                           ? np_unbox(cx, &document)
                           : raise_failure(&call, status, py_refuse_json_text, source);
    Py_XDECREF(text.copy);
    Py_XDECREF(call.refusal);
    return result;
}

static PyObject *loads(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                       PyObject *names) {
    np_context *cx = np_here();
    PyObject *given[KEY_COUNT] = {NULL}, *schema = NULL;
    int big_ints = ark_ason_exact_integers, objects = ark_ason_return_object;
    if (cx == NULL ||
        take_arguments(cx, "loads", args, count, names, KEY_TYPE, KEY_INDENT, given) < 0 ||
        take_choice(given[KEY_BIG_INT_MODE], "BigIntMode", ark_ason_exact_integers, &big_ints) <
            0 ||
        take_choice(given[KEY_RETURN_TYPE], "ParseReturnType", ark_ason_return_map, &objects) < 0 ||
        (given[KEY_TYPE] != NULL && (schema = schema_for(cx, given[KEY_TYPE])) == NULL))
        return NULL;
    PyObject *result = parse(
        cx, args[0], schema,
        &(ark_ason_parse_options){(ark_ason_big_int_mode)big_ints, (ark_ason_return_type)objects});
    Py_XDECREF(schema);
    return result;
}

/* ---- Writing ---- */

static PyObject *text_as_python(const ark_ason_text *text, bool as_bytes) {
    if (as_bytes) return PyBytes_FromStringAndSize(text->bytes, (Py_ssize_t)text->length);
    return text->is_ascii ? np_ascii_string((ark_text){text->bytes, text->length})
                          : PyUnicode_DecodeUTF8(text->bytes, (Py_ssize_t)text->length, NULL);
}

static int write_from_heap(ason_call *call, PyObject *object,
                           const ark_ason_stringify_options *options, ark_ason_text *text) {
    np_context *cx = call->cx;
    np_scope scope = {0};
    ark_datum value;
    int result = np_box_for_json(cx, &scope, object, &value);
    if (result == 0) {
        napi_status status = ark_ason_write_datum(cx->env, &value, options, text);
        ason_retake_gil(call);
        if (status != napi_ok) {
            raise_failure(call, status, py_refuse_json_value, object);
            result = -1;
        }
    }
    np_scope_close(cx, &scope);
    return result;
}

static PyObject *write_json(np_context *cx, PyObject *object, ark_ason_stringify_options *options,
                            bool as_bytes) {
    ason_call call = {.cx = cx};
    ark_ason_text text;
    options->on_long_text = release_gil;
    options->data = &call;
    int done = ason_write_plain(&call, object, options, &text);
    if (done < 0 || (done == 0 && write_from_heap(&call, object, options, &text) < 0)) return NULL;
    PyObject *result = text_as_python(&text, as_bytes);
    ark_ason_release_text(cx->env, &text);
    return result;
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

static PyObject *dump(PyObject *const *args, Py_ssize_t count, PyObject *names, bool as_bytes) {
    np_context *cx = np_here();
    PyObject *given[KEY_COUNT] = {NULL}, *indent = NULL;
    int sorts = 0;
    if (cx == NULL ||
        take_arguments(cx, as_bytes ? "dumpb" : "dumps", args, count, names, KEY_INDENT, KEY_COUNT,
                       given) < 0 ||
        (given[KEY_SORT_KEYS] != NULL && (sorts = PyObject_IsTrue(given[KEY_SORT_KEYS])) < 0))
        return NULL;
    ark_ason_stringify_options options = {.dialect = ark_ason_dialect_strict, .sort_keys = sorts};
    if (given[KEY_INDENT] != NULL &&
        (options.indent = usual_indentation(given[KEY_INDENT])) == NULL) {
        indent = np_call_python(py_indentation, "(O)", given[KEY_INDENT]);
        if (indent == NULL) return NULL;
        options.indent = PyBytes_AsString(indent);
    }
    PyObject *result = write_json(cx, args[0], &options, as_bytes);
    Py_XDECREF(indent);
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

/* ---- The module's part ---- */

PyDoc_STRVAR(
    loads_doc,
    "loads(text, /, *, type=None, big_int_mode=None, return_type=None)\n--\n\n"
    "Parses JSON, from a str or from UTF-8 bytes of any kind, into shared objects.\n\n"
    "With `type`, such as a `Sendable` class, it builds and validates that type. Bad text\n"
    "raises `DecodeError`, and a value of the wrong type `ValidationError`.");
PyDoc_STRVAR(dumps_doc, "dumps(value, /, *, indent=None, sort_keys=False)\n--\n\n"
                        "The JSON text of a value. `indent` is a number of spaces, or a str.\n\n"
                        "A cycle, or a value with no JSON form, raises `EncodeError`.");
PyDoc_STRVAR(dumpb_doc, "dumpb(value, /, *, indent=None, sort_keys=False)\n--\n\n"
                        "As `dumps`, in UTF-8 bytes.");

static PyMethodDef functions[] = {
    {"loads", NP_FUNCTION(loads), METH_FASTCALL | METH_KEYWORDS, loads_doc},
    {"dumps", NP_FUNCTION(dumps), METH_FASTCALL | METH_KEYWORDS, dumps_doc},
    {"dumpb", NP_FUNCTION(dumpb), METH_FASTCALL | METH_KEYWORDS, dumpb_doc},
    {"ason_schema", ason_schema, METH_O, NULL},
    {0},
};

static int ason_exec(PyObject *module, np_state *state) {
    static const char *const keywords[KEY_COUNT] = {"type", "big_int_mode", "return_type", "indent",
                                                    "sort_keys"};
    ason_state *own = np_part_state(state, &ason_part);
    for (int key = 0; key < KEY_COUNT; key++)
        if ((own->keywords[key] = PyUnicode_InternFromString(keywords[key])) == NULL) return -1;
    own->schemas = PyDict_New();
    return PyModule_AddObjectRef(module, "ason_schemas", own->schemas);
}

NP_PART(ason_part, .functions = functions, .exec = ason_exec, .state_size = sizeof(ason_state),
        .object_count = KEY_COUNT + 1);
