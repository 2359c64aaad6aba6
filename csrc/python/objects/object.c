/** `Object`, a proxy whose attributes are the properties of its object, found by name. */
#include "python/runtime/internal.h"

#include "ark/module.h"
#include "binding/operands.h"

/** Gives 1 and the value of an own or inherited property, 0 if there is none, or -1. */
static int find_property(np_context *cx, PyObject *proxy, PyObject *name, napi_value *result) {
    napi_value object = np_to_value(cx, proxy, np_to_pass);
    napi_value key = object == NULL ? NULL : np_to_value(cx, name, np_to_pass);
    napi_valuetype type;
    if (key == NULL || NP_FAILS(cx->env, napi_get_property, object, key, result) ||
        NP_FAILS(cx->env, napi_typeof, *result, &type))
        return -1;
    bool found = true;
    if (type == napi_undefined && NP_FAILS(cx->env, napi_has_property, object, key, &found))
        return -1;
    return found;
}

NP_SCOPED(get_member) {
    napi_value value;
    int found = find_property(cx, self, argument, &value);
    if (found == 0)
        PyErr_Format(PyExc_AttributeError, "'%s' object has no attribute %R",
                     Py_TYPE(self)->tp_name, argument);
    PyObject *member = found > 0 ? np_from_member(cx, value, self) : NULL;
    if (member == NULL || !PyMethod_Check(member)) return member;
    bool is_own = PyUnicode_CompareWithASCIIString(argument, "constructor") == 0;
    napi_value object = np_to_value(cx, self, np_to_pass);
    napi_value key = object == NULL ? NULL : np_to_value(cx, argument, np_to_pass);
    if (key == NULL || (!is_own && NP_FAILS(cx->env, napi_has_own_property, object, key, &is_own)))
        Py_CLEAR(member);
    return is_own ? np_standing_alone(cx->state, member) : member;
}

/** Steals a datum that was just read from `receiver`. */
static PyObject *bind_function(np_context *cx, const ark_datum *datum, PyObject *receiver) {
    np_scope scope = {0};
    napi_value value = np_handle_of(cx, &scope, datum);
    PyObject *member = value == NULL ? NULL : np_from_member(cx, value, receiver);
    np_scope_close(cx, &scope);
    np_drop_datum(cx, datum);
    return np_standing_alone(cx->state, member);
}

PyObject *np_read_property_to_update(PyObject *object, PyObject *name) {
    np_context *cx = np_here();
    ark_place place = {.sort = PLACE_NAMED};
    if (cx == NULL || np_find_root(cx->state, object, &place.holder) < 0) return NULL;
    return place.holder != NULL && PyUnicode_Check(name) && np_text(name, &place.name)
               ? np_read_place(cx, &place, object, name)
               : NULL;
}

/** As `get_member`, with no handle for an own property of a shared object. */
PyObject *np_get_property(PyObject *self, PyObject *name) {
    PyObject *old = np_reads_to_update() ? np_read_property_to_update(self, name) : NULL;
    if (old != NULL || PyErr_Occurred()) return old;
    np_context *cx = np_here();
    ark_root root;
    if (cx == NULL || np_find_root(cx->state, self, &root) < 0) return NULL;
    ark_text text;
    ark_datum datum;
    if (root == NULL || !np_text(name, &text)) return get_member(self, name);
    if (NP_FAILS(cx->env, ark_root_get_own, root, text, &datum)) return NULL;
    if (datum.type == ark_datum_absent) return get_member(self, name);
    bool has_kind = datum.type == ark_datum_root || datum.type == ark_datum_handle;
    return has_kind && datum.kind == ark_kind_function ? bind_function(cx, &datum, self)
                                                       : np_unbox(cx, &datum);
}

static bool type_has(PyTypeObject *type, PyObject *name) {
    return _PyType_Lookup(type, name) != NULL;
}

/** Making a function's proxy costs more than calling it, so those of methods are kept. */
static PyObject *get_local_member(np_context *cx, PyObject *self, PyObject *name) {
    uint64_t identity = 0;
    ark_find_method(cx->env, ((np_proxy *)self)->local->ref, PyUnicode_DATA(name), &identity);
    if (identity == 0 || strlen(PyUnicode_DATA(name)) != (size_t)PyUnicode_GET_LENGTH(name))
        return get_member(self, name);
    if (cx->methods == NULL && (cx->methods = PyDict_New()) == NULL) return NULL;
    np_proxy *known = (np_proxy *)PyDict_GetItemWithError(cx->methods, name);
    if (known != NULL && known->local->identity == identity)
        return PyMethod_New((PyObject *)known, self);
    PyObject *member = get_member(self, name);
    PyObject *function = member && PyMethod_Check(member) ? PyMethod_GET_FUNCTION(member) : NULL;
    if (function != NULL && Py_IS_TYPE(function, cx->state->function_type) &&
        ((np_proxy *)function)->local != NULL && PyDict_SetItem(cx->methods, name, function) < 0)
        Py_CLEAR(member);
    return member;
}

static PyObject *object_getattr(PyObject *self, PyObject *name) {
    if (!PyUnicode_CheckExact(name) || type_has(Py_TYPE(self), name))
        return PyObject_GenericGetAttr(self, name);
    np_local *local = ((np_proxy *)self)->local;
    if (local != NULL && np_is_special_name(name) && local->owner != np_recent)
        return PyObject_GenericGetAttr(self, name);
    if (local != NULL && local->owner == np_recent && local->owner->state != NULL &&
        PyUnicode_IS_COMPACT_ASCII(name))
        return get_local_member(local->owner, self, name);
    return np_get_property(self, name);
}

/** Writes through an `ark_field`, since that reports a refusal where Node-API ignores it. */
static int write_by_handles(np_context *cx, PyObject *proxy, PyObject *name, PyObject *item) {
    Py_ssize_t length;
    const char *utf8 = PyUnicode_AsUTF8AndSize(name, &length);
    napi_value object = utf8 == NULL ? NULL : np_to_value(cx, proxy, np_to_pass);
    bool shared;
    if (object == NULL || NP_FAILS(cx->env, napi_is_sendable, object, &shared)) return -1;
    napi_value value = np_to_value(cx, item, shared ? np_to_store : np_to_pass);
    ark_field field;
    if (value == NULL || NP_FAILS(cx->env, ark_field_create, utf8, (size_t)length, &field))
        return -1;
    int status = np_check(cx->env, ark_field_set(cx->env, object, field, value));
    ark_field_delete(field);
    return status;
}

static int write_property(np_context *cx, np_scope *scope, PyObject *object, PyObject *name,
                          PyObject *value) {
    ark_root root;
    ark_text text;
    ark_datum datum;
    if (np_find_root(cx->state, object, &root) < 0) return -1;
    if (root == NULL || !np_text(name, &text))
        return np_scope_open(cx, scope) < 0 ? -1 : write_by_handles(cx, object, name, value);
    int updated = np_stores_update(object, name)
                      ? np_update_place(cx, &(ark_place){PLACE_NAMED, root, .name = text}, object,
                                        name, value)
                      : 0;
    if (updated != 0) return updated < 0 ? -1 : 0;
    if (np_box(cx, scope, value, &datum) < 0) return -1;
    return np_check(cx->env, ark_root_set_named(cx->env, root, text, &datum));
}

int np_set_property(PyObject *object, PyObject *name, PyObject *value) {
    np_context *cx = np_here();
    np_scope scope = {0};
    if (cx == NULL) return -1;
    int status = write_property(cx, &scope, object, name, value);
    np_scope_close(cx, &scope);
    if (NP_LIKELY(status == 0)) return 0;
    PyObject *error = np_take_exception();
    np_raise_reworded(error,
                      np_call_python(py_explain_refusal, "(OOOO)", error, object, name, value));
    return -1;
}

static PyObject *set_property(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object, *name, *value;
    if (!PyArg_ParseTuple(args, "OUO:set_property", &object, &name, &value)) return NULL;
    return np_set_property(object, name, value) < 0 ? NULL : Py_NewRef(Py_None);
}

NP_SCOPED(delete_property) {
    napi_value object = np_to_value(cx, self, np_to_pass);
    napi_value key = object == NULL ? NULL : np_to_value(cx, argument, np_to_pass);
    bool found, deleted = false;
    if (key == NULL || NP_FAILS(cx->env, napi_has_own_property, object, key, &found) ||
        (found && NP_FAILS(cx->env, napi_delete_property, object, key, &deleted)))
        return NULL;
    if (deleted) Py_RETURN_NONE;
    return PyErr_Format(PyExc_AttributeError, "cannot delete %R", argument);
}

static int object_setattr(PyObject *self, PyObject *name, PyObject *value) {
    if (value != NULL) {
        if (PyUnicode_Check(name)) return np_set_property(self, name, value);
        return PyObject_GenericSetAttr(self, name, value); // which refuses the name
    }
    PyObject *result = delete_property(self, name);
    Py_XDECREF(result);
    return result == NULL ? -1 : 0;
}

static PyObject *object_repr(PyObject *self) { return np_call_python(py_describe, "(O)", self); }

static PyObject *object_dir(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_call_python(py_attribute_names, "(O)", self);
}

static PyMethodDef object_methods[] = {{"__dir__", object_dir, METH_NOARGS, NULL}, {0}};

PyType_Spec np_object_spec = {
    .name = "napi_py._native.Object",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "A proxy whose attributes are its object's properties."},
                             {Py_tp_getattro, object_getattr},
                             {Py_tp_setattro, object_setattr},
                             {Py_tp_repr, object_repr},
                             {Py_tp_methods, object_methods},
                             {0}},
};

static PyObject *get_attribute(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object, *name;
    return PyArg_ParseTuple(args, "OU:get_attribute", &object, &name)
               ? np_get_property(object, name)
               : NULL;
}

static PyMethodDef functions[] = {
    {"get_attribute", get_attribute, METH_VARARGS, "A property; a function comes bound."},
    {"set_property", set_property, METH_VARARGS, "Writes a property."},
    {0},
};

NP_PART(object_part, .functions = functions);
