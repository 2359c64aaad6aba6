/** Defines shared classes, and describes classes and properties, for the Python half. */
#include "python/runtime/internal.h"

#include "binding/frozen_classes.h"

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
    property->type = type;
    if (value == NULL) return 0;
    property->value = np_to_value(cx, value, np_to_store);
    return property->value == NULL ? -1 : 0;
}

/** `compared` is None, or bytes that tell for the first fields whether each counts. */
static int freeze_class(np_context *cx, napi_value shared_class, PyObject *compared) {
    bool is_value = PyBytes_Check(compared);
    return np_check(cx->env, ark_freeze_class(cx->env, shared_class,
                                              is_value ? PyBytes_AS_STRING(compared) : NULL,
                                              is_value ? (size_t)PyBytes_GET_SIZE(compared) : 0));
}

NP_SCOPED(define_class) {
    PyObject *name, *brand, *parent, *members, *compared = Py_None;
    int frozen = 0;
    Py_ssize_t field_count;
    ark_class_definition definition = {0};
    if (!PyArg_ParseTuple(argument, "UOOO!n|pO:define_class", &name, &brand, &parent, &PyTuple_Type,
                          &members, &field_count, &frozen, &compared) ||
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
    for (size_t i = 0; i < count; i++)
        properties[i].attributes = napi_enumerable | (frozen && i < fields ? 0 : napi_writable);
    definition.instance = (ark_property_list){fields, properties};
    definition.statics = (ark_property_list){count - fields, properties + fields};
    napi_value value = NULL;
    bool failed = read < count || NP_FAILS(cx->env, ark_define_record_class, &definition, &value) ||
                  (frozen && freeze_class(cx, value, compared) < 0);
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
    PyObject *prototype = parent ? np_wrap_apart(cx, cx->state->object_type, info.prototype) : NULL;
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
    {"class_info", class_info, METH_O, "Describes a class."},
    {"class_of", class_of, METH_O, "The class of an object as a `Function`, or None."},
    {"property_info", property_info, METH_VARARGS, "Describes an own property, or gives None."},
    {0},
};

NP_PART(reflection_part, .functions = functions);
