/** The metaclass that ties a Python class to a shared one. */
#include "python/runtime/internal.h"

#include "python/pool/pool.h"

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
    root_drop(layout->shared_class);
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
        PyObject *result = np_call_python(py_shared_class, "(O)", type);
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
        if (!Py_IS_TYPE(field, layout->state->field_type)) return false;
        if (!field->has_default) layout->needed_count = i + 1;
        *np_find_shortcut(layout, field->name) = (np_shortcut){.name = field->name, .field = field};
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
    PyErr_SetString(PyExc_TypeError, "a layout takes fields, and rising indices of them");
    return NULL;
}

static void add_sites(np_layout *layout) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(layout->fields); i++) {
        const np_field *field = (np_field *)PyTuple_GET_ITEM(layout->fields, i);
        np_find_shortcut(layout, field->name)->site =
            root_find_site(layout->shared_class, field->handle);
    }
}

NP_SCOPED(bind_class) {
    np_state *state = cx->state;
    PyTypeObject *type;
    PyObject *shared, *fields, *positions;
    int has_post_init, has_setters;
    Py_ssize_t equal_count, order_count;
    if (!PyArg_ParseTuple(argument, "O!OO!O!ppnn:bind_class", state->class_type, &type, &shared,
                          &PyTuple_Type, &fields, &PyTuple_Type, &positions, &has_post_init,
                          &has_setters, &equal_count, &order_count))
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
    layout->has_setters = has_setters;
    layout->equal_count = Py_MIN(equal_count, PyTuple_GET_SIZE(fields));
    layout->order_count = Py_MIN(order_count, PyTuple_GET_SIZE(fields));
    if (np_share_across_interpreters(type) < 0 ||
        NP_FAILS(cx->env, ark_root_create, value, &layout->shared_class) ||
        (layout->entry = np_register_class(state, info.id, type)) == NULL) {
        layout_free(layout);
        return NULL;
    }
    add_sites(layout);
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
    type->tp_is_gc = np_proxy_is_gc;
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
    return Py_NewRef(type == NULL ? Py_None : (PyObject *)type);
}

static PyMethodDef functions[] = {
    {"prepare_class", prepare_class, METH_O, "Speeds up a new Sendable class."},
    {"bind_class", bind_class, METH_VARARGS, "Ties a Python class to its shared class, once."},
    {"bound_class", bound_class, METH_O, "The shared class of a Python class, or None."},
    {"known_class", known_class, METH_O, "The Python class for a class id, or None."},
    {0},
};

NP_PART(class_part, .functions = functions);
