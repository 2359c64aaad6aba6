/** Heap values into Python, and the tables that say which type stands for which object. */
#include "python/runtime/internal.h"

#include "binding/sync.h"

PyObject *np_ascii_string(ark_text text) {
    if (text.length == 1) return PyUnicode_FromOrdinal((unsigned char)text.bytes[0]);
    PyObject *string = PyUnicode_New((Py_ssize_t)text.length, 127);
    if (string != NULL) np_fill_ascii(string, text);
    return string;
}

NP_NOINLINE PyObject *wide_string(ark_text text) {
    enum { SURROGATE_LEAD = 0xED };
    if (memchr(text.bytes, SURROGATE_LEAD, text.length) == NULL)
        return PyUnicode_DecodeUTF8(text.bytes, (Py_ssize_t)text.length, NULL);
    // The error handler can run Python code, which would outdate `text`.
    PyObject *bytes = PyBytes_FromStringAndSize(text.bytes, (Py_ssize_t)text.length);
    PyObject *string = bytes ? PyUnicode_FromEncodedObject(bytes, "utf-8", "surrogatepass") : NULL;
    Py_XDECREF(bytes);
    return string;
}

static PyObject *big_integer(napi_env env, napi_value value) {
    int64_t small;
    bool lossless;
    if (NP_FAILS(env, napi_get_value_bigint_int64, value, &small, &lossless)) return NULL;
    if (lossless) return PyLong_FromLongLong(small);
    size_t count = 0;
    int negative = 0;
    if (NP_FAILS(env, napi_get_value_bigint_words, value, NULL, &count, NULL)) return NULL;
    PyObject *words = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(uint64_t)));
    if (words == NULL || NP_FAILS(env, napi_get_value_bigint_words, value, &negative, &count,
                                  (uint64_t *)PyBytes_AS_STRING(words))) {
        Py_XDECREF(words);
        return NULL;
    }
    return np_call_python(py_from_words, "(Ni)", words, negative);
}

void np_register_kind(np_state *state, ark_kind kind, bool shared, np_name import) {
    state->kinds[shared][kind].import = import;
}

void np_register_unboxer(np_state *state, ark_kind kind, bool shared, np_unboxer unboxer) {
    state->kinds[shared][kind].unboxer = unboxer;
}

np_class_entry *np_register_class(np_state *state, uint64_t id, PyTypeObject *type) {
    np_class_entry *entry = PyMem_RawMalloc(sizeof *entry);
    if (entry == NULL) return (np_class_entry *)PyErr_NoMemory();
    _Atomic(np_class_entry *) *bucket = &state->classes[id % NP_CLASS_BUCKETS];
    *entry = (np_class_entry){id, type, *bucket};
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry)) continue;
    return entry;
}

/** What stands for a kind; a borrowed reference. */
static PyTypeObject *type_of_kind(np_state *state, ark_kind which, bool shared) {
    np_kind *kind = &state->kinds[shared][which];
    if (kind->type != NULL) return kind->type;
    if (kind->import == py_no_name) return state->object_type;
    PyObject *found = np_import(kind->import);
    if (found == NULL) return NULL;
    PyTypeObject *type = (PyTypeObject *)found, *none = NULL;
    if (!PyType_Check(found) || !PyType_IsSubtype(type, state->proxy_type)) {
        PyErr_Format(PyExc_TypeError, "%R is not a proxy class", found);
    } else if (atomic_compare_exchange_strong(&kind->type, &none, type)) {
        return type; // the first one stays, since other threads borrow it
    }
    Py_DECREF(found);
    return none;
}

/** Finds or makes the Python class for the class of an object, which registers it. */
static PyObject *meet_class(np_context *cx, const ark_datum *datum) {
    np_scope scope = {0};
    napi_value object = np_handle_of(cx, &scope, datum), shared_class;
    PyObject *type = NULL;
    if (object != NULL && !NP_FAILS(cx->env, ark_get_class, object, &shared_class))
        type = np_call_python(py_python_class, "(N)", np_wrap_class(cx, shared_class));
    np_scope_close(cx, &scope);
    return type;
}

/** The type for a shared object whose class, if it has one, has not been met; borrowed. */
NP_NOINLINE PyTypeObject *find_shared_type(np_context *cx, const ark_datum *datum) {
    uint64_t id = datum->as.object.class_id;
    if (id == 0) return type_of_kind(cx->state, datum->kind, true);
    PyObject *met = meet_class(cx, datum);
    if (met == NULL) return NULL;
    Py_DECREF(met);
    PyTypeObject *type = np_known_class(cx->state, id);
    if (type != NULL) return type;
    type = type_of_kind(cx->state, datum->kind, true); // it is a built-in class
    return type == NULL || np_register_class(cx->state, id, type) == NULL ? NULL : type;
}

PyObject *np_unbox_root(np_context *cx, const ark_datum *datum) {
    np_kind *kind = &cx->state->kinds[true][datum->kind];
    if (kind->unboxer != NULL) return kind->unboxer(cx, datum);
    PyObject *proxy = np_find_proxy(cx->state, datum->as.object.root);
    if (proxy != NULL) return root_drop(datum->as.object.root), proxy;
    uint64_t id = datum->as.object.class_id;
    PyTypeObject *type = id != 0 ? np_known_class(cx->state, id) : kind->type;
    if (NP_LIKELY(type != NULL) || (type = find_shared_type(cx, datum)) != NULL)
        return np_wrap_root(cx, type, datum->as.object.root);
    root_drop(datum->as.object.root);
    return NULL;
}

/** Unlike `np_unbox`, it does not delete the handle. */
NP_NOINLINE PyObject *unbox_handle(np_context *cx, const ark_datum *datum) {
    np_state *state = cx->state;
    napi_value value = datum->as.handle, local_class = NULL;
    if (datum->kind == ark_kind_bigint) return big_integer(cx->env, value);
    np_unboxer unboxer = state->kinds[false][datum->kind].unboxer;
    if (unboxer != NULL) return unboxer(cx, datum);
    if (datum->kind == ark_kind_object && NP_FAILS(cx->env, ark_get_class, value, &local_class))
        return NULL;
    if (local_class != NULL) ark_delete_local(cx->env, local_class);
    PyTypeObject *type =
        local_class != NULL ? state->object_type : type_of_kind(state, datum->kind, false);
    return type == NULL ? NULL : np_wrap(cx, type, value);
}

PyObject *np_unbox_slow(np_context *cx, const ark_datum *datum) {
    if (datum->type == ark_datum_ascii) return np_ascii_string(datum->as.text);
    if (datum->type == ark_datum_utf8) return wide_string(datum->as.text);
    if (datum->type == ark_datum_root) return np_unbox_root(cx, datum);
    if (datum->type == ark_datum_boolean) return PyBool_FromLong(datum->as.boolean);
    if (datum->type != ark_datum_handle) Py_RETURN_NONE;
    PyObject *result = unbox_handle(cx, datum);
    ark_delete_local(cx->env, datum->as.handle);
    return result;
}

PyObject *np_from_foreign_value(np_context *cx, napi_env env, napi_value value) {
    if (value == NULL) Py_RETURN_NONE;
    ark_datum datum;
    if (NP_FAILS(env, ark_datum_from_value, value, &datum)) return NULL;
    if (datum.type != ark_datum_handle) return np_unbox(cx, &datum);
    if (datum.kind == ark_kind_bigint) return big_integer(env, value);
    if (env == cx->env) return unbox_handle(cx, &datum);
    if (!ark_envs_share_locals(env, cx->env)) return np_call_python(py_refuse_foreign_env, "()");
    if (NP_FAILS(cx->env, ark_copy_handle, env, value, &datum.as.handle)) return NULL;
    return np_unbox(cx, &datum);
}

PyObject *np_from_value(np_context *cx, napi_value value) {
    return np_from_foreign_value(cx, cx->env, value);
}

static PyObject *kind_type(PyObject *module, PyObject *argument) {
    long kind = PyLong_AsLong(argument);
    if (kind >= 0 && kind < NP_KIND_LIMIT)
        return Py_XNewRef(
            (PyObject *)type_of_kind(PyModule_GetState(module), (ark_kind)kind, true));
    return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "%ld is not an ark_kind", kind);
}

static PyMethodDef functions[] = {
    {"kind_type", kind_type, METH_O, "What stands for the shared objects of an `ark_kind`."},
    {0},
};

static int unbox_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_object, true, py_PlainObject);
    np_register_kind(state, ark_kind_object, false, py_PlainObject);
    return PyModule_AddIntConstant(module, "KIND_OBJECT", ark_kind_object);
}

NP_PART(unbox_part, .functions = functions, .exec = unbox_exec);
