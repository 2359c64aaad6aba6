/** Calls of typed functions, whose arguments go from Python's objects straight to the callback. */
#include "python/objects/function.h"

#include "object/unicode.h"
#include "python/objects/field_reuse.h"
#include "python/runtime/internal.h"

#include <structmember.h>

typedef struct {
    PyTypeObject *function_type, *method_type;
    /** The latest results; see field_reuse.h. */
    PyObject *last_float, *last_integer, *last_text;
} typed_state;

typedef struct {
    function_proxy function;
    np_state *state;
    typed_state *part;
    const ark_typed_function *typed;
} typed_proxy;

static np_part typed_part;

/** False if the object takes `keep_argument`. */
NP_INLINE bool lend_argument(PyObject *object, ark_any *result) {
    ark_datum datum;
    if (!np_box_simple(object, &datum)) {
        *result = (ark_any){.type = ark_any_boolean, .content.boolean = object == Py_True};
        return PyBool_Check(object);
    }
    if (datum.type == ark_datum_double) {
        result->type = ark_any_double;
        result->content.number = datum.as.number;
    } else if (datum.type == ark_datum_integer) {
        result->type = ark_any_integer;
        result->content.integer = datum.as.integer;
    } else if (datum.type == ark_datum_root) {
        result->type = ark_any_root;
        result->content.root = datum.as.object.root;
    } else if (datum.type == ark_datum_ascii) {
        result->type = ark_any_text;
        result->content.text = (ark_any_bytes){datum.as.text.bytes, datum.as.text.length};
    } else {
        result->type = ark_any_null;
    }
    return true;
}

static int keep_argument(PyObject *object, ark_any *result) {
    np_context *cx = np_here();
    np_scope scope = {0};
    if (cx == NULL || np_scope_open(cx, &scope) < 0) return -1;
    napi_value value = np_to_value(cx, object, np_to_store);
    bool failed = value == NULL || NP_FAILS(cx->env, ark_any_from_value, value, result);
    np_scope_close(cx, &scope);
    return failed ? -1 : 0;
}

/** Whether an annotation is `name`, perhaps with `| None`. */
static bool names_type(const char *annotation, const char *name) {
    size_t length = strlen(name);
    return strncmp(annotation, name, length) == 0 &&
           (annotation[length] == '\0' || strcmp(annotation + length, " | None") == 0);
}

/** As with Python's own functions, an `IntEnum` or a NumPy scalar serves as a number. */
static PyObject *plain_argument(PyObject *object, const char *annotation) {
    const PyNumberMethods *number = Py_TYPE(object)->tp_as_number;
    if (number != NULL && (number->nb_float || number->nb_index) && names_type(annotation, "float"))
        return PyNumber_Float(object);
    return PyIndex_Check(object) && names_type(annotation, "int") ? PyNumber_Index(object)
                                                                  : Py_NewRef(object);
}

static PyObject *from_lent(np_context *cx, const ark_any *any) {
    np_scope scope = {0};
    napi_value value;
    bool failed = np_scope_open(cx, &scope) < 0 || NP_FAILS(cx->env, ark_any_to_value, any, &value);
    PyObject *result = failed ? NULL : np_from_value(cx, value);
    np_scope_close(cx, &scope);
    return result;
}

/** It takes over a root. */
NP_NOINLINE PyObject *from_other_result(np_context *cx, typed_state *part, const ark_any *any) {
    if (any->type == ark_any_text &&
        bytes_are_ascii(any->content.text.bytes, any->content.text.length))
        return reuse_ascii(&part->last_text,
                           (ark_text){any->content.text.bytes, any->content.text.length});
    if (any->type == ark_any_boolean) return PyBool_FromLong(any->content.boolean);
    if (any->type != ark_any_root) return from_lent(cx, any);
    value v = root_value(any->content.root);
    if (value_is_object(v)) {
        const function *its_class = object_shape(value_cell(v))->class_function;
        ark_rooted rooted = {any->content.root, its_class != NULL ? its_class->class_id : 0};
        return np_unbox_root(cx, &(ark_datum){ark_datum_root, value_kind(v), .as.object = rooted});
    }
    const string *text = value_cell(v);
    PyObject *result = value_is(v, ark_kind_string) && cell_has(text, STRING_ASCII)
                           ? np_ascii_string((ark_text){text->bytes, string_length(text)})
                           : from_lent(cx, any);
    root_drop(any->content.root);
    return result;
}

NP_INLINE PyObject *call_lent(const typed_proxy *self, const ark_any *arguments) {
    np_context *cx = np_here_in(self->state);
    if (cx == NULL) return NULL;
    ark_typed_result returned;
    PyThreadState *thread = NP_LIKELY(self->function.keeps_gil) ? NULL : PyEval_SaveThread();
    bool succeeded = self->typed->callback(cx->env, self->typed->data, arguments, &returned);
    if (thread != NULL) PyEval_RestoreThread(thread);
    if (!NP_LIKELY(succeeded)) return np_raise(cx->env, napi_pending_exception);
    const ark_any *result = &returned.value;
    if (result->type == ark_any_double)
        return reuse_float(&self->part->last_float, result->content.number);
    if (result->type == ark_any_integer)
        return reuse_integer(&self->part->last_integer, result->content.integer);
    return result->type <= ark_any_null ? Py_NewRef(Py_None)
                                        : from_other_result(cx, self->part, result);
}

static size_t find_parameter(const ark_typed_function *typed, PyObject *keyword) {
    ark_text text;
    if (!np_text(keyword, &text)) return typed->count;
    size_t at = 0;
    for (; at < typed->count; at++) {
        const char *name = typed->parameters[at].name;
        size_t same = 0;
        while (name != NULL && same < text.length && name[same] && name[same] == text.bytes[same])
            same++;
        if (name != NULL && same == text.length && name[same] == '\0') break;
    }
    return at;
}

/** False if they do not fit the signature. One that takes its default stays NULL. */
static bool sort_arguments(const ark_typed_function *typed, PyObject *const *args, size_t count,
                           PyObject *keywords, PyObject **sorted) {
    if (count > typed->count) return false;
    for (size_t i = 0; i < typed->count; i++) sorted[i] = i < count ? args[i] : NULL;
    for (Py_ssize_t i = 0; keywords != NULL && i < PyTuple_GET_SIZE(keywords); i++) {
        size_t at = find_parameter(typed, PyTuple_GET_ITEM(keywords, i));
        if (at == typed->count || sorted[at] != NULL) return false;
        sorted[at] = args[count + (size_t)i];
    }
    for (size_t i = count; i < typed->count; i++)
        if (sorted[i] == NULL && typed->parameters[i].default_value.type == ark_any_absent)
            return false;
    return true;
}

NP_NOINLINE PyObject *call_generally(PyObject *proxy, PyObject *const *args, size_t count,
                                     PyObject *keywords) {
    const typed_proxy *self = (typed_proxy *)proxy;
    const ark_typed_function *typed = self->typed;
    PyObject *sorted[ARK_MAX_PARAMETERS];
    if (!sort_arguments(typed, args, count, keywords, sorted))
        return np_call_python(py_refuse_arguments, "(OnO)", proxy, (Py_ssize_t)count,
                              keywords != NULL ? keywords : Py_None);
    ark_any arguments[ARK_MAX_PARAMETERS];
    ark_root kept[ARK_MAX_PARAMETERS];
    size_t done = 0, kept_count = 0;
    for (; done < typed->count; done++) {
        ark_any *argument = &arguments[done];
        if (sorted[done] == NULL) {
            *argument = typed->parameters[done].default_value;
        } else if (!lend_argument(sorted[done], argument)) {
            PyObject *plain = plain_argument(sorted[done], typed->parameters[done].type);
            bool failed = plain == NULL || keep_argument(plain, argument) < 0;
            Py_XDECREF(plain);
            if (failed) break;
            if (argument->type == ark_any_root) kept[kept_count++] = argument->content.root;
        }
    }
    PyObject *result = done == typed->count ? call_lent(self, arguments) : NULL;
    while (kept_count > 0) root_drop(kept[--kept_count]);
    return result;
}

static PyObject *typed_vectorcall(PyObject *proxy, PyObject *const *args, size_t flags,
                                  PyObject *keywords) {
    const typed_proxy *self = (typed_proxy *)proxy;
    size_t count = (size_t)PyVectorcall_NARGS(flags);
    ark_any arguments[ARK_MAX_PARAMETERS];
    if (!NP_LIKELY(keywords == NULL && count == self->typed->count))
        return call_generally(proxy, args, count, keywords);
    for (size_t i = 0; i < count; i++)
        if (!NP_LIKELY(lend_argument(args[i], &arguments[i])))
            return call_generally(proxy, args, count, NULL);
    return call_lent(self, arguments);
}

PyObject *np_wrap_typed_function(np_context *cx, napi_value value,
                                 const ark_typed_function *typed) {
    typed_state *types = np_part_state(cx->state, &typed_part);
    PyTypeObject *type = typed->is_method ? types->method_type : types->function_type;
    typed_proxy *self = (typed_proxy *)np_wrap_apart(cx, type, value);
    if (self == NULL) return NULL;
    self->function.vectorcall = typed_vectorcall;
    self->function.is_method = typed->is_method;
    self->function.keeps_gil = !typed->releases_gil;
    self->state = cx->state;
    self->part = types;
    self->typed = typed;
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
    // Or else every thread that calls a method would write its reference count.
    if (typed->is_method) PyUnstable_Object_EnableDeferredRefcount((PyObject *)self);
#endif
    return (PyObject *)self;
}

/** `(name, type)`, or `(name, type, default)`. */
static PyObject *describe_parameter(np_context *cx, const ark_parameter *parameter) {
    if (parameter->default_value.type == ark_any_absent)
        return Py_BuildValue("(zs)", parameter->name, parameter->type);
    return Py_BuildValue("(zsN)", parameter->name, parameter->type,
                         from_lent(cx, &parameter->default_value));
}

static PyObject *get_signature(PyObject *proxy, void *Py_UNUSED(closure)) {
    const ark_typed_function *typed = ((typed_proxy *)proxy)->typed;
    np_context *cx = np_here();
    PyObject *rows = cx == NULL ? NULL : PyList_New(0);
    for (size_t i = 0; i < typed->count && rows != NULL; i++) {
        PyObject *row = describe_parameter(cx, &typed->parameters[i]);
        if (row == NULL || PyList_Append(rows, row) < 0) Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    if (rows == NULL) return NULL;
    return np_call_python(py_typed_signature, "(Nsi)", rows, typed->result_type, typed->is_method);
}

static PyObject *get_annotations(PyObject *proxy, void *Py_UNUSED(closure)) {
    return np_call_python(py_typed_annotations, "(O)", proxy);
}

static PyObject *get_doc(PyObject *proxy, void *Py_UNUSED(closure)) {
    return Py_BuildValue("z", ((typed_proxy *)proxy)->typed->doc);
}

static PyGetSetDef getters[] = {
    {"__signature__", get_signature, NULL, NULL, NULL},
    {"__annotations__", get_annotations, NULL, NULL, NULL},
    {"__doc__", get_doc, NULL, NULL, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(function_proxy, vectorcall), READONLY, NULL},
    {0},
};

static PyTypeObject *add_type(PyObject *module, np_state *state, const char *name, unsigned flags) {
    PyTypeObject *base = state->function_type;
    PyType_Spec spec = {
        .name = name,
        .basicsize = sizeof(typed_proxy),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
                 Py_TPFLAGS_DISALLOW_INSTANTIATION | flags,
        .slots = (PyType_Slot[]){{Py_tp_dealloc, np_proxy_dealloc},
                                 {Py_tp_call, PyVectorcall_Call},
                                 {Py_tp_descr_get, base->tp_descr_get},
                                 {Py_tp_getset, getters},
                                 {Py_tp_members, members},
                                 {0}},
    };
    return np_add_type(module, &spec, base);
}

static int typed_exec(PyObject *module, np_state *state) {
    typed_state *types = np_part_state(state, &typed_part);
    types->function_type = add_type(module, state, "napi_py._native.TypedFunction", 0);
    if (types->function_type == NULL) return -1;
    // With this flag, CPython calls a method without making a bound one.
    types->method_type =
        add_type(module, state, "napi_py._native.TypedMethod", Py_TPFLAGS_METHOD_DESCRIPTOR);
    return types->method_type == NULL ? -1 : 0;
}

NP_PART(typed_part, .exec = typed_exec, .state_size = sizeof(typed_state), .object_count = 5);
