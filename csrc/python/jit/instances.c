/** `isinstance`, with no GIL. It lives here because it reads the bases of Python's classes. */
#include "python/jit/runs.h"

#include "binding/compiled/text.h"

/** NULL if that takes Python. */
static PyTypeObject *class_of(jit_run *run, value v) {
    switch (jit_sort_of(v)) {
    case JIT_NONE: return Py_TYPE(Py_None);
    case JIT_BOOL: return &PyBool_Type;
    case JIT_INT:
    case JIT_LONG: return &PyLong_Type;
    case JIT_FLOAT: return &PyFloat_Type;
    case JIT_STR: return &PyUnicode_Type;
    case JIT_TUPLE:
    case JIT_SHARED_TUPLE: return &PyTuple_Type;
    case JIT_LIST: return &PyList_Type;
    case JIT_SET: return &PySet_Type;
    default: break;
    }
    if (!value_is_shared_object(v) || value_is_function(v)) return NULL;
    const jit_class *known = jit_class_of(run, v);
    return known != NULL && (known->traits & JIT_IS_OF_ITS_CLASS) ? known->python_class : NULL;
}

static value is_instance(jit_run *run, PyTypeObject *type, value wanted) {
    PyTypeObject *cls = jit_untagged(wanted);
    if (!jit_is_foreign(wanted) || !PyType_Check(cls)) return VALUE_EMPTY;
    if (cls == type) return VALUE_TRUE;
    np_state *state = ((np_run *)run)->state;
    bool has_only_real_subclasses =
        Py_IS_TYPE(cls, &PyType_Type) ||
        (np_is_class(cls) && Py_TYPE(cls)->tp_base == state->class_type &&
         !jit_has_virtual_classes);
    return has_only_real_subclasses ? boolean_value(PyType_IsSubtype(type, cls)) : VALUE_EMPTY;
}

JIT_NATIVE(builtin_isinstance, 2, 2) {
    PyTypeObject *type = class_of(run, args[0]);
    if (type == NULL) return VALUE_EMPTY;
    if (!value_is(args[1], KIND_JIT_TUPLE)) return is_instance(run, type, args[1]);
    const jit_tuple *choices = value_cell(args[1]);
    value result = VALUE_FALSE;
    for (size_t i = 0; i < cell_payload(choices) && result == VALUE_FALSE; i++)
        result = is_instance(run, type, slot_load(&choices->items[i]));
    return result;
}

JIT_NATIVE(builtin_type, 1, 1) {
    PyTypeObject *type = class_of(run, args[0]);
    return type != NULL ? np_jit_foreign((PyObject *)type) : VALUE_EMPTY;
}

JIT_NATIVE(napi_py_jit_is_of_subclass, 2, 2) {
    if (jit_is_foreign(args[0])) return VALUE_EMPTY;
    if (!value_is(args[0], ark_kind_object) || !value_is(args[1], ark_kind_object) ||
        object_shape(value_cell(args[0])) == object_shape(value_cell(args[1])))
        return VALUE_FALSE;
    PyTypeObject *type = class_of(run, args[0]), *base = class_of(run, args[1]);
    return type && base ? boolean_value(type != base && PyType_IsSubtype(type, base)) : VALUE_EMPTY;
}

static PyObject *is_of_subclass(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *one, *other;
    if (!PyArg_ParseTuple(args, "OO:jit_is_of_subclass", &one, &other)) return NULL;
    return PyBool_FromLong(Py_TYPE(one) != Py_TYPE(other) &&
                           PyObject_TypeCheck(one, Py_TYPE(other)));
}

static PyObject *note_virtual_class(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    jit_has_virtual_classes = true;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"jit_note_virtual_class", note_virtual_class, METH_NOARGS,
     "Says that a Sendable class may have instances that do not inherit from it."},
    {"jit_is_of_subclass", is_of_subclass, METH_VARARGS,
     "Whether the first's class inherits from the second's, so that its operator goes first."},
    {0},
};

NP_PART(instances_part, .functions = functions);
