#include "python/jit/target.h"

#include "python/jit/program.h"

const np_handle_kind np_target_kind = {"target", NULL};
np_target np_deferred = {.type = NP_TARGET_DEFERRED};

static np_target *target_new(np_target_type type, PyObject *kept, size_t extra_bytes) {
    np_target *target = np_handle_new(&np_target_kind, sizeof *target + extra_bytes, kept);
    if (target != NULL) target->type = type;
    return target;
}

static bool is_plain_field(const shape *s, const property *p) {
    return !(p->flags & (PROPERTY_ACCESSOR | PROPERTY_VESTIGE)) && p->word < s->words;
}

/** For the C emitter: where it is, the sorts that it takes as they are, and all that it may hold.
 */
static PyObject *describe_field(const jit_field *field) {
    const property *p = field->property;
    unsigned sorts = declared_sorts(p->mask, p->refinements);
    if (p->refinements & ark_refine_float) sorts &= ~SORT_INTEGER;
    if (p->refinements & ark_refine_integer) sorts &= ~SORT_DOUBLE;
    return Py_BuildValue("IIINK", field->word, p->fast_accepts, sorts,
                         PyBool_FromLong(p->flags & PROPERTY_WRITABLE),
                         (unsigned long long)(uintptr_t)field);
}

/** The link holds a shape, or for a static the class. */
static PyObject *target_field(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *owner;
    const char *name;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "Os#:jit_target_field", &owner, &name, &length)) return NULL;
    const np_link *link = np_handle_as(owner, &np_link_kind);
    if (link == NULL) return NULL;
    value holder = value_is_shared_object(link->content) ? link->content : VALUE_EMPTY;
    if (holder == VALUE_EMPTY && !value_is(link->content, KIND_SHAPE)) Py_RETURN_NONE;
    const shape *s =
        holder != VALUE_EMPTY ? object_shape(value_cell(holder)) : value_cell(link->content);
    for (uint32_t i = 0; i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (!value_is(p->key, ark_kind_string) ||
            !string_has_bytes(value_cell(p->key), name, (size_t)length) || !is_plain_field(s, p))
            continue;
        np_target *target = target_new(NP_TARGET_FIELD, args, sizeof(jit_field));
        if (target == NULL) return NULL;
        target->holder = holder;
        target->fields[0] = (jit_field){.property = p, .word = p->word};
        return Py_BuildValue("NN", target, describe_field(target->fields));
    }
    Py_RETURN_NONE;
}

static PyObject *target_record(PyObject *Py_UNUSED(module), PyObject *owner) {
    const np_link *link = np_handle_as(owner, &np_link_kind);
    if (link == NULL) return NULL;
    const shape *s = value_cell(link->content);
    if (!value_is(link->content, KIND_SHAPE) || s->kind != ark_kind_object ||
        s->words != 1 + s->count || s->class_function == NULL)
        Py_RETURN_NONE;
    for (uint32_t i = 0; i < s->count; i++)
        if (!is_plain_field(s, &s->table->entries[i]) || s->table->entries[i].word != 1 + i)
            Py_RETURN_NONE;
    np_target *target = target_new(NP_TARGET_RECORD, owner, s->count * sizeof(jit_field));
    PyObject *fields = target == NULL ? NULL : PyList_New(0);
    for (uint32_t i = 0; fields != NULL && i < s->count; i++) {
        target->fields[i] = (jit_field){.property = &s->table->entries[i], .word = 1 + i};
        PyObject *field = describe_field(&target->fields[i]);
        if (field == NULL || PyList_Append(fields, field) < 0) Py_CLEAR(fields);
        Py_XDECREF(field);
    }
    if (fields != NULL) {
        target->holder = link->content;
        target->count = s->count;
    }
    return Py_BuildValue("NN", target, fields);
}

static PyObject *target_item(PyObject *Py_UNUSED(module), PyObject *index) {
    size_t count = PyLong_AsSize_t(index);
    np_target *target = PyErr_Occurred() ? NULL : target_new(NP_TARGET_ITEM, index, 0);
    if (target != NULL) target->count = count;
    return (PyObject *)target;
}

static PyObject *target_native(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(args, "sn:jit_target_native", &name, &count)) return NULL;
    const jit_native *native = jit_find_native(name);
    if (native == NULL || (size_t)count < native->fewest || (size_t)count > native->most)
        Py_RETURN_NONE;
    np_target *target = target_new(NP_TARGET_NATIVE, args, 0);
    if (target == NULL) return NULL;
    target->native = native;
    return Py_BuildValue("NK", target, (unsigned long long)(uintptr_t)native->function);
}

/** Each source is the index of an argument, or the link to a default. */
static PyObject *target_program(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handle, *sources;
    if (!PyArg_ParseTuple(args, "OO!:jit_target_program", &handle, &PyTuple_Type, &sources))
        return NULL;
    np_program *program = np_handle_as(handle, &np_program_kind);
    size_t count = (size_t)PyTuple_GET_SIZE(sources);
    if (program != NULL && count != program->parameter_count)
        return PyErr_Format(PyExc_ValueError, "each parameter needs a source");
    np_target *target =
        program == NULL ? NULL : target_new(NP_TARGET_PROGRAM, args, count * sizeof(np_source));
    if (target == NULL) return NULL;
    target->program = program;
    target->count = count;
    target->is_in_order = true;
    target->sources = (np_source *)target->fields;
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *item = PyTuple_GET_ITEM(sources, i);
        np_link *preset = np_handle_if(item, &np_link_kind);
        target->sources[i] = (np_source){preset != NULL ? 0 : PyLong_AsSize_t(item), preset};
        target->is_in_order &= preset == NULL && target->sources[i].argument == i;
    }
    if (PyErr_Occurred()) Py_CLEAR(target);
    return (PyObject *)target;
}

static PyMethodDef functions[] = {
    {"jit_target_field", target_field, METH_VARARGS, "A field's target and description, or None."},
    {"jit_target_record", target_record, METH_O, "The same for making an object of a shape."},
    {"jit_target_item", target_item, METH_O, "The target for one item of a tuple."},
    {"jit_target_native", target_native, METH_VARARGS,
     "A native function's target and address, or None if there is none for so many arguments."},
    {"jit_target_program", target_program, METH_VARARGS, "The target for one form of call."},
    {0},
};

NP_PART(target_part, .functions = functions);
