/** `loads`, and what all calls share. A Python wrapper would be a fifth of a small call. */
#include "python/json/ason.h"

#include "binding/ason.h"

#define SCHEMA_CAPSULE "napi_py._native.ason_schema"

/** Below this, other threads would gain less than waiting to retake the GIL can cost. */
enum { LONG_TEXT_BYTES = 128 * 1024 };

typedef struct {
    PyObject *keywords[KEY_COUNT];
    /** From each annotation to its capsule and its hooks. `_schema.py` fills it. */
    PyObject *schemas;
} ason_state;

static np_part ason_part;

int ason_take_arguments(np_context *cx, const char *function, PyObject *const *args,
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
        while (key < end && name != keywords[key]) key++;
        if (key == end) key = first; // the name need not be interned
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

PyObject *ason_raise_failure(ason_call *call, napi_status status, np_name raiser,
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

NP_SCOPED(ason_set_aliases) {
    PyObject *its_class, *keys;
    napi_value target = NULL, names = NULL;
    if (!PyArg_Parse(argument, "(OO)", &its_class, &keys) ||
        optional_value(cx, its_class, &target) < 0 || optional_value(cx, keys, &names) < 0 ||
        NP_FAILS(cx->env, ark_ason_set_aliases, target, names))
        return NULL;
    Py_RETURN_NONE;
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

typedef struct {
    ark_ason_parse_options options;
    parse_rules rules;
    /** NULL, or a new reference. */
    PyObject *schema;
} parse_request;

static int take_request(np_context *cx, PyObject *given[KEY_COUNT], parse_request *request) {
    int big_ints = ark_ason_exact_integers, objects = ark_ason_return_object;
    bool is_strict = true;
    if (take_choice(given[KEY_BIG_INT_MODE], "BigIntMode", ark_ason_exact_integers, &big_ints) <
            0 ||
        take_choice(given[KEY_RETURN_TYPE], "ParseReturnType", ark_ason_return_map, &objects) < 0 ||
        ason_take_flag(given[KEY_FORBID_UNKNOWN], &request->rules.forbids_unknown) < 0 ||
        ason_take_flag(given[KEY_STRICT], &is_strict) < 0 ||
        ason_take_flag(given[KEY_ALLOW_NAN], &request->rules.allows_nan) < 0)
        return -1;
    request->rules.is_lenient = !is_strict;
    request->rules.keys_as_python = true;
    request->options =
        (ark_ason_parse_options){(ark_ason_big_int_mode)big_ints, (ark_ason_return_type)objects};
    return given[KEY_TYPE] != NULL && (request->schema = schema_for(cx, given[KEY_TYPE])) == NULL
               ? -1
               : 0;
}

/** The values of the good lines, the number of lines passed, and the next one's error or None. */
static PyObject *lines_outcome(np_context *cx, const ark_datum *values, size_t lines) {
    if (values->type == ark_datum_absent) return NULL;
    PyObject *error = PyErr_Occurred() ? np_take_exception() : Py_NewRef(Py_None);
    return Py_BuildValue("(NnN)", np_unbox(cx, values), (Py_ssize_t)lines, error);
}

NP_INLINE PyObject *parse(np_context *cx, PyObject *source, const parse_request *request,
                          bool as_lines) {
    ason_call call = {.cx = cx};
    ark_ason_typing typing = {.run_hook = run_hook, .data = &call};
    source_text text = {0};
    PyObject *schema = request->schema;
    if (schema != NULL) {
        typing.schema = PyCapsule_GetPointer(PyTuple_GetItem(schema, 0), SCHEMA_CAPSULE);
        if (typing.schema == NULL || (call.hooks = PyTuple_GetItem(schema, 1)) == NULL) return NULL;
    }
    if (open_source(source, &text) < 0) return NULL;
    ark_datum document = {.type = ark_datum_absent};
    size_t lines = 0;
    if (text.length >= LONG_TEXT_BYTES) ason_release_gil(&call);
    napi_status status =
        ark_ason_parse_datum(cx->env, text.bytes, (size_t)text.length, text.is_well_formed,
                             schema != NULL ? &typing : NULL, &request->options, &request->rules,
                             as_lines ? &lines : NULL, &document);
    ason_retake_gil(&call);
    if (status != napi_ok)
        ason_raise_failure(&call, status, py_refuse_json_text, as_lines ? Py_None : source);
    bool has_result = document.type != ark_datum_root || document.as.object.root != NULL;
    PyObject *result = as_lines && has_result ? lines_outcome(cx, &document, lines)
                       : status == napi_ok    ? np_unbox(cx, &document)
                                              : NULL;
    Py_XDECREF(text.copy);
    Py_XDECREF(call.refusal);
    return result;
}

NP_INLINE PyObject *load(PyObject *const *args, Py_ssize_t count, PyObject *names, bool as_lines) {
    np_context *cx = np_here();
    PyObject *given[KEY_COUNT] = {NULL};
    parse_request request = {0};
    if (cx == NULL ||
        ason_take_arguments(cx, as_lines ? "load_lines" : "loads", args, count, names, KEY_TYPE,
                            KEY_SORT_KEYS, given) < 0 ||
        take_request(cx, given, &request) < 0)
        return NULL;
    PyObject *result = parse(cx, args[0], &request, as_lines);
    Py_XDECREF(request.schema);
    return result;
}

static PyObject *loads(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                       PyObject *names) {
    return load(args, count, names, false);
}

static PyObject *ason_parse_lines(PyObject *Py_UNUSED(module), PyObject *const *args,
                                  Py_ssize_t count, PyObject *names) {
    return load(args, count, names, true);
}

/* ---- The module's part ---- */

PyDoc_STRVAR(
    loads_doc,
    "loads(text, /, *, type=None, big_int_mode=None, return_type=None, "
    "forbid_unknown=False, strict=True, allow_nan=False)\n--\n\n"
    "Parses JSON, from a str or from UTF-8 bytes of any kind, into shared objects.\n\n"
    "With `type`, such as a `Sendable` class, it builds and validates that type. Bad text\n"
    "raises `DecodeError`, and a value of the wrong type `ValidationError`.");

static PyMethodDef functions[] = {
    {"loads", NP_FUNCTION(loads), METH_FASTCALL | METH_KEYWORDS, loads_doc},
    {"ason_parse_lines", NP_FUNCTION(ason_parse_lines), METH_FASTCALL | METH_KEYWORDS, NULL},
    {"ason_set_aliases", ason_set_aliases, METH_O, NULL},
    {"ason_schema", ason_schema, METH_O, NULL},
    {0},
};

static int ason_exec(PyObject *module, np_state *state) {
    static const char *const keywords[KEY_COUNT] = {"type",           "big_int_mode", "return_type",
                                                    "forbid_unknown", "strict",       "allow_nan",
                                                    "sort_keys",      "default",      "indent"};
    ason_state *own = np_part_state(state, &ason_part);
    for (int key = 0; key < KEY_COUNT; key++)
        if ((own->keywords[key] = PyUnicode_InternFromString(keywords[key])) == NULL) return -1;
    own->schemas = PyDict_New();
    return PyModule_AddObjectRef(module, "ason_schemas", own->schemas);
}

NP_PART(ason_part, .functions = functions, .exec = ason_exec, .state_size = sizeof(ason_state),
        .object_count = KEY_COUNT + 1);
