/**
 * The module object, its state and its parts. The interpreter's dict holds the first copy of the
 * module, so the state lasts as long as the interpreter, whatever happens to `sys.modules`.
 */
#include "python/runtime/internal.h"

#include "ark/version.h"

#include "ark/copies.h"
#include "binding/build_id.h"
#include "python/pool/pool.h"

#include <stdalign.h>

#define ANCHOR "napi_py._native.anchor"

static np_part *parts;
static PyModuleDef definition;

static size_t aligned(size_t size) {
    return (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
}

void np_register_part(np_part *part) {
    part->offset = aligned((size_t)definition.m_size);
    definition.m_size = (Py_ssize_t)(part->offset + part->state_size);
    part->next = parts;
    parts = part;
}

PyTypeObject *np_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromModuleAndSpec(module, spec, (PyObject *)base);
    if (type == NULL) return NULL;
    if (base != NULL && base->tp_dealloc == np_proxy_dealloc) {
        if (np_share_across_interpreters(type) < 0) {
            Py_DECREF(type);
            return NULL;
        }
        bool own_dealloc = false;
        for (PyType_Slot *slot = spec->slots; slot->slot != 0; slot++)
            own_dealloc |= slot->slot == Py_tp_dealloc;
        if (!own_dealloc) np_slim_type(type, false);
    }
    if (PyModule_AddType(module, type) < 0) Py_CLEAR(type);
    return type;
}

int np_add_public_function(PyObject *module, const char *home, const char *name,
                           PyMethodDef *definition) {
    PyObject *owner = PyUnicode_FromString(home);
    PyObject *function = owner == NULL ? NULL : PyCFunction_NewEx(definition, module, owner);
    int status = PyModule_AddObjectRef(module, name, function);
    Py_XDECREF(function);
    Py_XDECREF(owner);
    return status;
}

int np_add_base_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    PyTypeObject *type = np_add_type(module, spec, base);
    Py_XDECREF(type);
    return type == NULL ? -1 : 0;
}

/** A borrowed reference, or NULL with no exception. */
static PyObject *anchored_module(void) {
    PyObject *dict = PyInterpreterState_GetDict(PyInterpreterState_Get());
    PyObject *anchor = dict == NULL ? NULL : PyDict_GetItemString(dict, ANCHOR);
    return anchor == NULL ? NULL : PyCapsule_GetPointer(anchor, ANCHOR);
}

np_state *np_find_state(void) {
    PyObject *module = anchored_module();
    if (module != NULL) return PyModule_GetState(module);
    PyErr_SetString(PyExc_RuntimeError, "napi_py is not loaded, or its interpreter has ended");
    return NULL;
}

static void end_of_interpreter(PyObject *anchor) {
    PyObject *module = PyCapsule_GetPointer(anchor, ANCHOR);
    np_close_contexts(PyModule_GetState(module));
    Py_DECREF(module);
}

static int anchor_module(PyObject *module) {
    PyObject *dict = PyInterpreterState_GetDict(PyInterpreterState_Get());
    if (dict == NULL) return PyErr_NoMemory(), -1;
    PyObject *anchor = PyCapsule_New(module, ANCHOR, end_of_interpreter);
    if (anchor == NULL) return -1;
    Py_INCREF(module);
    int status = PyDict_SetItemString(dict, ANCHOR, anchor);
    Py_DECREF(anchor);
    return status;
}

static PyObject *undefined_repr(PyObject *Py_UNUSED(self)) {
    return PyUnicode_FromString("UNDEFINED");
}

static PyObject *undefined_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return undefined_repr(self);
}

static int undefined_bool(PyObject *Py_UNUSED(self)) { return 0; }

static PyMethodDef undefined_methods[] = {{"__reduce__", undefined_reduce, METH_NOARGS, NULL}, {0}};

static int undefined_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    return 0;
}

static PyType_Spec undefined_spec = {
    .name = "napi_py._native.Undefined",
    .basicsize = sizeof(PyObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
             Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_doc, "Stores `undefined`, which reads back as None."},
                             {Py_tp_repr, undefined_repr},
                             {Py_tp_methods, undefined_methods},
                             {Py_tp_traverse, undefined_traverse},
                             {Py_nb_bool, undefined_bool},
                             {0}},
};

static int add_core_objects(PyObject *module, np_state *s) {
    if (!(s->proxy_type = np_add_type(module, &np_proxy_spec, NULL)) ||
        !(s->object_type = np_add_type(module, &np_object_spec, s->proxy_type)) ||
        !(s->function_type = np_add_type(module, &np_function_spec, s->object_type)) ||
        !(s->class_type = np_add_type(module, &np_class_spec, &PyType_Type)) ||
        !(s->record_type = np_add_type(module, &np_record_spec, s->proxy_type)) ||
        !(s->field_type = np_add_type(module, &np_field_spec, NULL)) ||
        !(s->python_boxers = PyList_New(0)))
        return -1;
    PyTypeObject *type = np_add_type(module, &undefined_spec, NULL);
    if (type == NULL) return -1;
    s->undefined = type->tp_alloc(type, 0);
    Py_DECREF(type);
    return PyModule_AddObjectRef(module, "UNDEFINED", s->undefined);
}

static int module_exec(PyObject *module) {
    PyObject *first = anchored_module();
    if (first != NULL) return PyDict_Merge(PyModule_GetDict(module), PyModule_GetDict(first), 0);
    np_state *state = PyModule_GetState(module);
    if (np_open_identities(state) < 0 || add_core_objects(module, state) < 0) return -1;
    if (PyModule_AddStringConstant(module, "__version__", ark_get_version()->text) < 0) return -1;
    if (PyModule_AddStringConstant(module, "BUILD_ID", ARK_BUILD_ID) < 0) return -1;
    if (PyModule_AddStringConstant(module, "SANITIZERS", ARK_SANITIZERS) < 0) return -1;
    if (anchor_module(module) < 0) return -1;
    for (np_part *part = parts; part != NULL; part = part->next) {
        if ((part->functions != NULL && PyModule_AddFunctions(module, part->functions) < 0) ||
            (part->exec != NULL && part->exec(module, state) < 0)) {
            PyObject *error = np_take_exception();
            PyDict_DelItemString(PyInterpreterState_GetDict(PyInterpreterState_Get()), ANCHOR);
            np_restore_exception(error);
            return -1;
        }
    }
    return 0;
}

/** Calls `visit` on the address of each object pointer in the state. */
static int each_object(np_state *s, int (*visit)(PyObject **, void *), void *arg) {
    void *core[] = {&s->proxy_type,  &s->object_type, &s->function_type, &s->class_type,
                    &s->record_type, &s->field_type,  &s->undefined,     &s->python_boxers};
    int stop = 0;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(core) && !stop; i++) stop = visit(core[i], arg);
    for (size_t i = 0; i < 2 * (size_t)NP_KIND_LIMIT && !stop; i++)
        stop = visit((PyObject **)&s->kinds[i % 2][i / 2].type, arg);
    for (np_part *part = parts; part != NULL; part = part->next)
        for (size_t i = 0; i < part->object_count && !stop; i++)
            stop = visit((PyObject **)np_part_state(s, part) + i, arg);
    return stop;
}

typedef struct {
    visitproc visit;
    void *arg;
} visitor;

static int visit_slot(PyObject **slot, void *data) {
    visitor *v = data;
    return *slot == NULL ? 0 : v->visit(*slot, v->arg);
}

static int clear_slot(PyObject **slot, void *Py_UNUSED(data)) {
    Py_CLEAR(*slot);
    return 0;
}

static int module_traverse(PyObject *module, visitproc visit, void *arg) {
    np_state *state = PyModule_GetState(module);
    int stop = each_object(state, visit_slot, &(visitor){visit, arg});
    for (np_part *part = parts; part != NULL && !stop; part = part->next)
        if (part->traverse != NULL) stop = part->traverse(np_part_state(state, part), visit, arg);
    return stop;
}

static int module_clear(PyObject *module) {
    np_state *state = PyModule_GetState(module);
    for (np_part *part = parts; part != NULL; part = part->next)
        if (part->clear != NULL) part->clear(np_part_state(state, part));
    return each_object(state, clear_slot, NULL);
}

static void module_free(void *module) {
    module_clear(module);
    np_state *state = PyModule_GetState(module);
    np_close_identities(state);
    for (size_t i = 0; i < NP_CLASS_BUCKETS; i++) {
        for (np_class_entry *entry = state->classes[i], *next; entry != NULL; entry = next) {
            next = entry->next;
            PyMem_RawFree(entry);
        }
    }
}

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, module_exec},
#ifdef Py_mod_multiple_interpreters
    {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
#ifdef Py_mod_gil
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0},
};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "napi_py._native",
    .m_doc = "Proxies of the objects in the shared heap.",
    .m_size = sizeof(np_state),
    .m_slots = slots,
    .m_traverse = module_traverse,
    .m_clear = module_clear,
    .m_free = module_free,
};

PyMODINIT_FUNC PyInit__native(void) {
    if (strcmp(build_id, ARK_BUILD_ID) == 0) return PyModuleDef_Init(&definition);
    return PyErr_Format(
        PyExc_ImportError,
        "napi_py needs the libark_jsruntime that it was built with, but %s is build %s, not %s. "
        "Link the host against the library that `napi-py config` names",
        ark_get_library_file(0), build_id, ARK_BUILD_ID);
}
