/** The metaclass that ties a Python class to a shared one, and the core's calls about classes. */
#include "internal.h"

#include "pool.h"

static int class_traverse(PyObject *self, visitproc visit, void *arg) {
    np_layout *layout = ((np_class *)self)->layout;
    if (layout != NULL) {
        Py_VISIT(layout->fields);
        Py_VISIT(layout->module);
    }
    Py_VISIT(Py_TYPE(self));
    return PyType_Type.tp_traverse(self, visit, arg);
}

static void unregister(np_layout *layout) {
    if (layout != NULL && layout->entry != NULL) layout->entry->type = NULL;
}

static int class_clear(PyObject *self) {
    unregister(((np_class *)self)->layout);
    return PyType_Type.tp_clear(self);
}

static void layout_free(np_layout *layout) {
    if (layout == NULL) return;
    ark_root_release(layout->shared_class);
    Py_DECREF(layout->fields);
    Py_XDECREF(layout->module);
    PyMem_Free(layout);
}

static void class_dealloc(PyObject *self) {
    PyTypeObject *metaclass = Py_TYPE(self);
    np_layout *layout = ((np_class *)self)->layout;
    unregister(layout);
    np_free_class_shells((np_class *)self);
    PyType_Type.tp_dealloc(self);
    layout_free(layout);
    Py_DECREF(metaclass);
}

PyType_Spec np_class_spec = {
    .name = "napi_py._native.Class",
    .basicsize = sizeof(np_class),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_doc, "The base of the metaclass of Sendable classes."},
                             {Py_tp_traverse, class_traverse},
                             {Py_tp_clear, class_clear},
                             {Py_tp_dealloc, class_dealloc},
                             {0}},
};

np_layout *np_layout_of(np_state *state, PyTypeObject *type) {
    if (PyObject_TypeCheck(type, state->class_type)) {
        np_class *cls = (np_class *)type;
        if (cls->layout != NULL) return cls->layout;
        PyObject *result = np_call_python("napi_py._classes:shared_class", "(O)", type);
        if (result == NULL) return NULL;
        Py_DECREF(result);
        if (cls->layout != NULL) return cls->layout;
    }
    PyErr_Format(PyExc_TypeError, "%s is not a Sendable class with fields", type->tp_name);
    return NULL;
}

static bool add_fields(np_layout *layout) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(layout->fields); i++) {
        np_field *field = (np_field *)PyTuple_GET_ITEM(layout->fields, i);
        if (!Py_IS_TYPE(field, layout->state->field_type) || field->index >= 0) return false;
        field->index = i;
        if (!field->has_default) layout->needed_count = i + 1;
        *np_find_shortcut(layout, field->name) = (np_shortcut){field->name, field};
    }
    return true;
}

static bool add_positions(np_layout *layout, PyObject *positions) {
    for (Py_ssize_t i = 0, previous = -1; i < layout->positional_count; i++) {
        Py_ssize_t position = PyLong_AsSsize_t(PyTuple_GET_ITEM(positions, i));
        if (position <= previous || position >= PyTuple_GET_SIZE(layout->fields)) return false;
        layout->positions[i] = previous = position;
        layout->leading_count += position == i;
    }
    return true;
}

static np_layout *layout_new(np_state *state, PyObject *fields, PyObject *positions) {
    enum { SHORTCUTS_PER_FIELD = 8 };
    size_t count = (size_t)PyTuple_GET_SIZE(positions), shortcuts = 1;
    while (shortcuts < SHORTCUTS_PER_FIELD * (size_t)PyTuple_GET_SIZE(fields)) shortcuts *= 2;
    np_layout *layout = PyMem_Calloc(1, sizeof *layout + shortcuts * sizeof(np_shortcut) +
                                            count * sizeof(Py_ssize_t));
    if (layout == NULL) return (np_layout *)PyErr_NoMemory();
    layout->state = state;
    layout->fields = Py_NewRef(fields);
    layout->shortcut_mask = shortcuts - 1;
    layout->positional_count = (Py_ssize_t)count;
    layout->positions = (Py_ssize_t *)(layout->shortcuts + shortcuts);
    if (add_fields(layout) && add_positions(layout, positions)) return layout;
    layout_free(layout);
    PyErr_SetString(PyExc_TypeError, "a layout takes new fields, and rising indices of them");
    return NULL;
}

NP_SCOPED(bind_class) {
    np_state *state = cx->state;
    PyTypeObject *type;
    PyObject *shared, *fields, *positions;
    int has_post_init;
    if (!PyArg_ParseTuple(argument, "O!OO!O!p:bind_class", state->class_type, &type, &shared,
                          &PyTuple_Type, &fields, &PyTuple_Type, &positions, &has_post_init))
        return NULL;
    if (!PyType_IsSubtype(type, state->record_type))
        return PyErr_Format(PyExc_TypeError, "%s does not extend Sendable", type->tp_name);
    napi_value value = np_to_value(cx, shared, np_to_store);
    ark_class_info info;
    if (value == NULL || NP_FAILS(cx->env, ark_get_class_info, value, &info)) return NULL;
    np_layout *layout = layout_new(state, fields, positions), *none = NULL;
    if (layout == NULL) return NULL;
    layout->module = Py_NewRef(self);
    layout->has_post_init = has_post_init;
    if (np_share_across_interpreters(type) < 0 ||
        NP_FAILS(cx->env, ark_root_create, value, &layout->shared_class) ||
        (layout->entry = np_register_class(state, info.id, type)) == NULL) {
        layout_free(layout);
        return NULL;
    }
    // Last, since other threads can make instances from here on.
    if (!atomic_compare_exchange_strong(&((np_class *)type)->layout, &none, layout)) {
        unregister(layout); // another thread was first
        layout_free(layout);
    }
    Py_RETURN_NONE;
}

/** For a class that has no instances yet. */
static PyObject *prepare_class(PyObject *module, PyObject *argument) {
    np_state *state = PyModule_GetState(module);
    PyTypeObject *type = (PyTypeObject *)argument;
    if (!PyObject_TypeCheck(argument, state->class_type) ||
        !PyType_IsSubtype(type, state->proxy_type))
        return PyErr_Format(PyExc_TypeError, "%R does not extend Sendable", argument);
    np_slim_type(type, true);
    type->tp_vectorcall = np_record_call;
    // Python 3.11 does not pass this on to a metaclass that is written in Python.
    Py_TYPE(type)->tp_vectorcall_offset = offsetof(PyTypeObject, tp_vectorcall);
    Py_TYPE(type)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    Py_RETURN_NONE;
}

NP_SCOPED(bound_class) {
    np_layout *layout =
        PyObject_TypeCheck(argument, cx->state->class_type) ? ((np_class *)argument)->layout : NULL;
    napi_value value = NULL;
    if (layout != NULL && NP_FAILS(cx->env, ark_root_get_value, layout->shared_class, &value))
        return NULL;
    return np_wrap_class(cx, value);
}

static PyObject *known_class(PyObject *module, PyObject *argument) {
    uint64_t id = PyLong_AsUnsignedLongLong(argument);
    if (PyErr_Occurred()) return NULL;
    PyTypeObject *type = np_known_class(PyModule_GetState(module), id);
    return Py_NewRef(type == NULL || type == &PyBaseObject_Type ? Py_None : (PyObject *)type);
}

/** None gives NULL. */
static int optional_value(np_context *cx, PyObject *object, napi_value *result) {
    *result = object == Py_None ? NULL : np_to_value(cx, object, np_to_store);
    return object != Py_None && *result == NULL ? -1 : 0;
}

static int class_list(np_context *cx, PyObject *classes, napi_value *result) {
    *result = NULL;
    if (PyTuple_GET_SIZE(classes) == 0) return 0;
    if (PyTuple_GET_SIZE(classes) == 1)
        return optional_value(cx, PyTuple_GET_ITEM(classes, 0), result);
    if (NP_FAILS(cx->env, napi_create_array, result)) return -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(classes); i++) {
        napi_value item = np_to_value(cx, PyTuple_GET_ITEM(classes, i), np_to_store);
        if (item == NULL || NP_FAILS(cx->env, ark_array_push, *result, item)) return -1;
    }
    return 0;
}

/** Reads `(name, (mask, refinements, classes)[, value])`. */
static int read_property(np_context *cx, PyObject *item, ark_property *property,
                         ark_field_type *type) {
    PyObject *name, *classes, *value = NULL;
    if (!PyArg_ParseTuple(item, "U(IIO!)|O:define_class", &name, &type->mask, &type->refinements,
                          &PyTuple_Type, &classes, &value) ||
        class_list(cx, classes, &type->classes) < 0 || optional_value(cx, name, &property->key) < 0)
        return -1;
    property->attributes = napi_writable | napi_enumerable;
    property->type = type;
    return value != NULL && (property->value = np_to_value(cx, value, np_to_store)) == NULL ? -1
                                                                                            : 0;
}

NP_SCOPED(define_class) {
    PyObject *name, *brand, *parent, *members;
    Py_ssize_t field_count;
    ark_class_definition definition = {0};
    if (!PyArg_ParseTuple(argument, "UOOO!n:define_class", &name, &brand, &parent, &PyTuple_Type,
                          &members, &field_count) ||
        optional_value(cx, name, &definition.name) < 0 ||
        optional_value(cx, brand, &definition.brand) < 0 ||
        optional_value(cx, parent, &definition.parent) < 0)
        return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(members), fields = Py_MIN((size_t)field_count, count);
    ark_property *properties = PyMem_Calloc(count + 1, sizeof *properties + sizeof(ark_field_type));
    if (properties == NULL) return PyErr_NoMemory();
    ark_field_type *types = (ark_field_type *)(properties + count);
    size_t read = 0;
    while (read < count &&
           read_property(cx, PyTuple_GET_ITEM(members, read), &properties[read], &types[read]) == 0)
        read++;
    definition.instance = (ark_property_list){fields, properties};
    definition.statics = (ark_property_list){count - fields, properties + fields};
    napi_value value = NULL;
    bool failed = read < count || NP_FAILS(cx->env, ark_define_record_class, &definition, &value);
    PyMem_Free(properties);
    return failed ? NULL : np_wrap_class(cx, value);
}

/** `(name, mask, refinements, has a value, is an accessor)`. */
static PyObject *describe_property(np_context *cx, const ark_property_info *info) {
    if (info->key == NULL) Py_RETURN_NONE;
    return Py_BuildValue("(NIINN)", np_from_value(cx, info->key), info->type.mask,
                         info->type.refinements, PyBool_FromLong(info->value != NULL),
                         PyBool_FromLong(info->getter != NULL || info->setter != NULL));
}

NP_SCOPED(property_info) {
    PyObject *proxy, *name;
    napi_value object, key;
    ark_property_info info;
    if (!PyArg_ParseTuple(argument, "OU:property_info", &proxy, &name) ||
        optional_value(cx, proxy, &object) < 0 || optional_value(cx, name, &key) < 0 ||
        NP_FAILS(cx->env, ark_get_own_property, object, key, &info))
        return NULL;
    return describe_property(cx, &info);
}

static PyObject *describe_fields(np_context *cx, napi_value shared_class, uint32_t count) {
    PyObject *fields = PyList_New(0);
    for (uint32_t i = 0; i < count && fields != NULL; i++) {
        ark_property_info info;
        PyObject *field = NP_FAILS(cx->env, ark_get_class_field, shared_class, i, &info)
                              ? NULL
                              : describe_property(cx, &info);
        if (field == NULL || PyList_Append(fields, field) < 0) Py_CLEAR(fields);
        Py_XDECREF(field);
    }
    return fields;
}

NP_SCOPED(class_info) {
    napi_value value = np_to_value(cx, argument, np_to_store);
    ark_class_info info;
    if (value == NULL || NP_FAILS(cx->env, ark_get_class_info, value, &info)) return NULL;
    bool has_constructor;
    if (NP_FAILS(cx->env, ark_has_constructor, value, &has_constructor)) return NULL;
    PyObject *name = np_from_value(cx, info.name);
    PyObject *brand = name == NULL ? NULL : np_from_value(cx, info.brand);
    PyObject *parent = brand == NULL ? NULL : np_wrap_class(cx, info.parent);
    PyObject *prototype = parent ? np_wrap(cx, cx->state->object_type, info.prototype) : NULL;
    PyObject *fields = prototype == NULL ? NULL : describe_fields(cx, value, info.field_count);
    return Py_BuildValue("(KNNNNiNN)", (unsigned long long)info.id, name, brand, parent, prototype,
                         info.instance_kind, PyBool_FromLong(has_constructor), fields);
}

NP_SCOPED(class_of) {
    napi_value object = np_to_value(cx, argument, np_to_pass), value;
    if (object == NULL || NP_FAILS(cx->env, ark_get_class, object, &value)) return NULL;
    return np_wrap_class(cx, value);
}

static PyMethodDef functions[] = {
    {"define_class", define_class, METH_VARARGS, "Calls `ark_define_record_class`."},
    {"prepare_class", prepare_class, METH_O, "Speeds up a new Sendable class."},
    {"bind_class", bind_class, METH_VARARGS, "Ties a Python class to its shared class, once."},
    {"bound_class", bound_class, METH_O, "The shared class of a Python class, or None."},
    {"known_class", known_class, METH_O, "The Python class for a class id, or None."},
    {"class_info", class_info, METH_O, "Describes a class."},
    {"class_of", class_of, METH_O, "The class of an object as a `Function`, or None."},
    {"property_info", property_info, METH_VARARGS, "Describes an own property, or gives None."},
    {0},
};

NP_PART(class_part, .functions = functions);
