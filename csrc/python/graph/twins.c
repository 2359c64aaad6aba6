#include "python/graph/twins.h"

typedef struct {
    /** By dataclass. It only grows, as Python's own table of them does, so values can be borrowed.
     */
    PyObject *twins;
} twin_state;

static np_part twin_part;

static PyObject *twins_of(np_state *state) {
    return ((twin_state *)np_part_state(state, &twin_part))->twins;
}

const np_layout *np_note_twin(np_state *state, PyObject *instance, PyObject *twin) {
    const np_layout *layout = np_layout_of(state, (PyTypeObject *)twin);
    return layout != NULL && PyDict_SetDefault(twins_of(state), (PyObject *)Py_TYPE(instance), twin)
               ? layout
               : NULL;
}

static PyObject *name_at(const np_layout *layout, Py_ssize_t index) {
    return ((np_field *)PyTuple_GET_ITEM(layout->fields, index))->name;
}

/** Whether its `__dict__`, if it has one, holds nothing but fields; or -1. */
static int has_only_fields(PyObject *instance, const np_layout *layout) {
    PyTypeObject *type = Py_TYPE(instance);
    if (type->tp_dictoffset == 0 && !PyType_HasFeature(type, Py_TPFLAGS_MANAGED_DICT)) return 1;
    PyObject *attributes = PyObject_GenericGetDict(instance, NULL), *name;
    if (attributes == NULL) return -1;
    bool are_fields = true;
    Py_BEGIN_CRITICAL_SECTION(attributes);
    for (Py_ssize_t at = 0; are_fields && PyDict_Next(attributes, &at, &name, NULL);)
        are_fields = np_find_shortcut((np_layout *)layout, name)->field != NULL;
    Py_END_CRITICAL_SECTION();
    Py_DECREF(attributes);
    return are_fields;
}

PyObject *np_take_dataclass_apart(np_state *state, PyObject *instance, const np_layout **layout) {
    if (!PyType_HasFeature(Py_TYPE(instance), Py_TPFLAGS_HEAPTYPE)) return NULL;
    PyObject *twin = PyDict_GetItemWithError(twins_of(state), (PyObject *)Py_TYPE(instance));
    if (twin == NULL || has_only_fields(instance, *layout = ((np_class *)twin)->layout) <= 0)
        return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE((*layout)->fields);
    PyObject *values = PyList_New(count);
    if (values == NULL) return NULL;
    PyObject_GC_UnTrack(values); // a getter must not find it half made
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyObject_GetAttr(instance, name_at(*layout, i));
        if (item == NULL) return Py_DECREF(values), NULL;
        PyList_SET_ITEM(values, i, item);
    }
    return values;
}

static int twin_exec(PyObject *Py_UNUSED(module), np_state *state) {
    twin_state *own = np_part_state(state, &twin_part);
    return (own->twins = PyDict_New()) == NULL ? -1 : 0;
}

NP_PART(twin_part, .exec = twin_exec, .state_size = sizeof(twin_state), .object_count = 1);
