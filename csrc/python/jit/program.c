/** Builds programs from the front end's description, and tells it their profiles. */
#include "python/jit/program.h"

static void release_program(np_handle *handle) {
    np_program *program = (np_program *)handle;
    for (size_t i = 0; i < program->site_count; i++)
        for (np_meaning *meaning = program->sites[i].meanings, *next; meaning; meaning = next) {
            next = meaning->next;
            free(meaning);
        }
    free(program->sites);
    free(program->constants);
    free(program->operands);
}

const np_handle_kind np_program_kind = {"program", release_program};

static int read_site(np_site *site, PyObject *row, int *operands, size_t room) {
    PyObject *link, *registers;
    const char *native;
    int op, flags[6];
    if (!PyArg_ParseTuple(row, "OiUiiiiiO!zOpppppp", &site->described, &op, &site->name,
                          &site->target, &site->height, &site->yes, &site->no, &site->handler,
                          &PyTuple_Type, &registers, &native, &link, flags, flags + 1, flags + 2,
                          flags + 3, flags + 4, flags + 5))
        return -1;
    site->op = (np_op)op;
    site->has_receiver = flags[0];
    site->may_defer = flags[1];
    site->has_method = flags[2];
    site->is_exceptional = flags[3];
    site->has_keywords = flags[4];
    site->is_optional = flags[5];
    site->link = np_handle_if(link, &np_link_kind);
    site->operands = operands;
    site->count = Py_MIN((size_t)PyTuple_GET_SIZE(registers), room);
    for (size_t i = 0; i < site->count; i++)
        operands[i] = (int)PyLong_AsLong(PyTuple_GET_ITEM(registers, i));
    site->native = native != NULL ? jit_find_native(native) : NULL;
    size_t count = site->op == NP_ITEM_BACK ? NP_MARK_OPERAND : site->count;
    if (native != NULL &&
        (site->native == NULL || count < site->native->fewest || count > site->native->most))
        PyErr_Format(PyExc_LookupError, "no native function %s takes these operands", native);
    return PyErr_Occurred() ? -1 : 0;
}

static int fill_program(np_program *program, PyObject *rows, PyObject *links, size_t operands) {
    size_t site_count = (size_t)PyTuple_GET_SIZE(rows), used = 0;
    program->sites = calloc(site_count + 1, sizeof *program->sites);
    program->constants = calloc((size_t)PyTuple_GET_SIZE(links) + 1, sizeof(value));
    program->operands = calloc(operands + 1, sizeof(int));
    if (!program->sites || !program->constants || !program->operands) return PyErr_NoMemory(), -1;
    program->site_count = site_count;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(links); i++) {
        const np_link *link = np_handle_as(PyTuple_GET_ITEM(links, i), &np_link_kind);
        if (link == NULL) return -1;
        program->constants[i] = link->content;
    }
    for (size_t i = 0; i < site_count; used += program->sites[i++].count) {
        np_site *site = &program->sites[i];
        site->program = program;
        if (read_site(site, PyTuple_GET_ITEM(rows, i), program->operands + used, operands - used) <
            0)
            return -1;
    }
    return 0;
}

static PyObject *program_new(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function, *code, *defaults, *keyword_defaults, *rows, *links, *objects;
    Py_ssize_t operands, parameters, variables, registers;
    int may_store;
    if (!PyArg_ParseTuple(args, "O!O!OOO!O!O!nnnnp:jit_program", &PyFunction_Type, &function,
                          &PyCode_Type, &code, &defaults, &keyword_defaults, &PyTuple_Type, &rows,
                          &PyTuple_Type, &links, &PyTuple_Type, &objects, &operands, &parameters,
                          &variables, &registers, &may_store))
        return NULL;
    np_program *program = np_handle_new(&np_program_kind, sizeof *program, args);
    if (program == NULL) return NULL;
    program->function = (PyFunctionObject *)function;
    program->code = code;
    program->defaults = defaults != Py_None ? defaults : NULL;
    program->keyword_defaults = keyword_defaults != Py_None ? keyword_defaults : NULL;
    program->constant_objects = objects;
    program->parameter_count = (size_t)parameters;
    program->variable_count = (size_t)variables;
    program->register_count = (size_t)registers;
    program->may_store = may_store;
    program->is_enabled = true;
    if (fill_program(program, rows, links, (size_t)operands) < 0) Py_CLEAR(program);
    return (PyObject *)program;
}

static PyObject *configure(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handle, *prefixed_code;
    int is_enabled, is_strict;
    if (!PyArg_ParseTuple(args, "OppO:jit_configure", &handle, &is_enabled, &is_strict,
                          &prefixed_code))
        return NULL;
    np_program *program = np_handle_as(handle, &np_program_kind);
    if (program == NULL) return NULL;
    if (PyCode_Check(prefixed_code) && prefixed_code != program->prefixed_code) {
        if (PyList_Append(program->handle.kept, prefixed_code) < 0) return NULL;
        program->prefixed_code = prefixed_code;
    }
    program->is_enabled = is_enabled;
    program->is_strict = is_strict;
    return PyBool_FromLong(np_program_is_current(program));
}

static PyObject *add_meaning(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handles[3];
    Py_ssize_t position;
    if (!PyArg_ParseTuple(args, "OnOO:jit_add_meaning", handles, &position, handles + 1,
                          handles + 2))
        return NULL;
    np_program *program = np_handle_as(handles[0], &np_program_kind);
    np_link *key = program == NULL ? NULL : np_handle_as(handles[1], &np_link_kind);
    np_link *link = key == NULL ? NULL : np_handle_as(handles[2], &np_link_kind);
    if (link == NULL || PyList_Append(program->handle.kept, handles[1]) < 0 ||
        PyList_Append(program->handle.kept, handles[2]) < 0)
        return NULL;
    if ((size_t)position >= program->site_count) return PyErr_Format(PyExc_IndexError, "no site");
    np_meaning *meaning = malloc(sizeof *meaning);
    if (meaning == NULL) return PyErr_NoMemory();
    _Atomic(np_meaning *) *first = &program->sites[position].meanings;
    *meaning = (np_meaning){key->content, link, *first};
    while (!atomic_compare_exchange_weak(first, &meaning->next, meaning)) continue;
    Py_RETURN_NONE;
}

static PyObject *profile(PyObject *Py_UNUSED(module), PyObject *handle) {
    const np_program *program = np_handle_as(handle, &np_program_kind);
    PyObject *rows = program == NULL ? NULL : PyList_New(0);
    for (size_t i = 0; rows != NULL && i < program->site_count; i++) {
        const np_site *site = &program->sites[i];
        unsigned long long sorts[1 + NP_PROFILED_OPERANDS] = {site->result_sorts};
        for (size_t j = 0; j < NP_PROFILED_OPERANDS; j++) sorts[1 + j] = site->operand_sorts[j];
        PyObject *row = Py_BuildValue("KKKKIi", sorts[0], sorts[1], sorts[2], sorts[3],
                                      (unsigned)site->python_count, (int)site->needs_roots);
        if (row == NULL || PyList_Append(rows, row) < 0) Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

static PyObject *counts(PyObject *Py_UNUSED(module), PyObject *handle) {
    const np_program *program = np_handle_as(handle, &np_program_kind);
    return program == NULL ? NULL
                           : Py_BuildValue("KKK", (unsigned long long)program->heat,
                                           (unsigned long long)program->steps,
                                           (unsigned long long)program->python_steps);
}

static PyObject *observe(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handle;
    long long steps;
    if (!PyArg_ParseTuple(args, "OL:jit_observe", &handle, &steps)) return NULL;
    np_program *program = np_handle_as(handle, &np_program_kind);
    if (program == NULL) return NULL;
    program->steps_to_observe = steps;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"jit_program", program_new, METH_VARARGS, "Makes a program from a lowered function."},
    {"jit_configure", configure, METH_VARARGS,
     "Turns a program on or off, and tells whether it now stands for its function."},
    {"jit_add_meaning", add_meaning, METH_VARARGS, "Gives a site a link for one key."},
    {"jit_profile", profile, METH_O, "For each site: the sorts seen, and how often Python did it."},
    {"jit_observe", observe, METH_VARARGS, "Has so many steps taken, though there is native code."},
    {"jit_counts", counts, METH_O, "A program's heat, its steps, and those left to Python."},
    {0},
};

NP_PART(program_part, .functions = functions);
