/** The bases of `VM` and `Local`, and reading and writing a property by name. */
#include "python/jsnapi/jsnapi.h"

#include "python/embed/unscoped.h"

#include <structmember.h>

/** It has its handle as a number, as a cffi pointer, or both. Each is made on first use. */
typedef struct {
    PyObject ob_base;
    np_vm *vm;
    _Atomic(napi_value) value;
    _Atomic(PyObject *) pointer;
} local_object;

static np_part jsnapi_part;

np_jsnapi *np_jsnapi_of(np_state *state) { return np_part_state(state, &jsnapi_part); }

void np_use_env(napi_env env) {
    strands_note_user(env, np_find_stack);
    if (np_recent->env == env && np_recent->state != NULL) np_settle_unscoped(np_recent);
}

/* ---- VMs ---- */

static PyObject *vm_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(names)) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (np_jsnapi_of(cx->state)->classify == NULL)
        return PyErr_Format(PyExc_RuntimeError, "napi_py.jsnapi has not been imported");
    np_vm *vm = (np_vm *)type->tp_alloc(type, 0);
    if (vm != NULL) vm->jsnapi = np_jsnapi_of(cx->state);
    return (PyObject *)vm;
}

static PyObject *vm_bind(PyObject *self, PyObject *args) {
    unsigned long env, thread;
    if (!PyArg_ParseTuple(args, "kk:_bind", &env, &thread)) return NULL;
    if (thread != 0) ((np_vm *)self)->env = (napi_env)env;
    ((np_vm *)self)->thread = thread;
    Py_RETURN_NONE;
}

static PyMethodDef vm_methods[] = {
    {"_bind", vm_bind, METH_VARARGS, "Takes the env's address and its thread, or 0 for none."},
    {0},
};
static PyMemberDef vm_members[] = {
    {"_native_calls", T_PYSSIZET, offsetof(np_vm, uses), READONLY, NULL},
    {0},
};

static PyType_Spec vm_spec = {
    .name = "napi_py._native.VMBase",
    .basicsize = sizeof(np_vm),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, vm_new}, {Py_tp_methods, vm_methods}, {Py_tp_members, vm_members}, {0}},
};

napi_env np_enter_vm(np_vm *vm) {
    if (NP_LIKELY(LOAD_RELAXED(&vm->thread) == (unsigned long)pthread_self())) {
        vm->uses++;
        np_use_env(vm->env);
        return vm->env;
    }
    Py_XDECREF(PyObject_CallMethod((PyObject *)vm, "_check_usable", NULL));
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_RuntimeError, "the VM is not usable here");
    return NULL;
}

static np_vm *as_vm(np_jsnapi *jsnapi, PyObject *object) {
    if (PyObject_TypeCheck(object, jsnapi->vm_type)) return (np_vm *)object;
    PyErr_Format(PyExc_TypeError, "expected a VM, got %s", Py_TYPE(object)->tp_name);
    return NULL;
}

/* ---- Locals ---- */

static PyObject *make_local(PyTypeObject *type, np_vm *vm, napi_value value, PyObject *pointer) {
    local_object *self = (local_object *)type->tp_alloc(type, 0);
    if (self == NULL) return NULL;
    self->vm = (np_vm *)Py_NewRef(vm);
    STORE_RELAXED(&self->value, value);
    STORE_RELAXED(&self->pointer, Py_XNewRef(pointer));
    return (PyObject *)self;
}

static PyObject *local_new(PyTypeObject *type, PyObject *args, PyObject *names) {
    static char *keywords[] = {"vm", "handle", NULL};
    PyObject *owner, *pointer;
    np_context *cx = np_here();
    if (cx == NULL || !PyArg_ParseTupleAndKeywords(args, names, "OO", keywords, &owner, &pointer))
        return NULL;
    np_vm *vm = as_vm(np_jsnapi_of(cx->state), owner);
    return vm == NULL ? NULL : make_local(type, vm, NULL, pointer);
}

static int local_traverse(PyObject *self, visitproc visit, void *arg) {
    PyObject *pointer = ((local_object *)self)->pointer;
    Py_VISIT(((local_object *)self)->vm);
    Py_VISIT(pointer);
    Py_VISIT(Py_TYPE(self));
    return 0;
}

static void local_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((local_object *)self)->vm);
    Py_XDECREF(LOAD_RELAXED(&((local_object *)self)->pointer));
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *cast(const np_jsnapi *jsnapi, PyObject *type, PyObject *what) {
    if (jsnapi->cast == NULL) return PyErr_Format(PyExc_RuntimeError, "the interpreter is ending");
    return PyObject_Vectorcall(jsnapi->cast, (PyObject *[]){type, what}, 2, NULL);
}

static PyObject *local_pointer(PyObject *object, void *Py_UNUSED(closure)) {
    local_object *self = (local_object *)object;
    PyObject *known = LOAD_ACQUIRE(&self->pointer);
    if (known != NULL) return Py_NewRef(known);
    PyObject *made = PyLong_FromVoidPtr(self->value);
    if (made != NULL) Py_SETREF(made, cast(self->vm->jsnapi, self->vm->jsnapi->handle_type, made));
    if (made != NULL && atomic_compare_exchange_strong(&self->pointer, &known, made))
        Py_INCREF(made);
    return made;
}

static int local_value(local_object *self, napi_value *result) {
    if (NP_LIKELY((*result = LOAD_RELAXED(&self->value)) != NULL)) return 0;
    PyObject *number = cast(self->vm->jsnapi, self->vm->jsnapi->address_type, self->pointer);
    if (number != NULL) Py_SETREF(number, PyNumber_Long(number));
    if (number == NULL) return -1;
    STORE_RELAXED(&self->value, *result = PyLong_AsVoidPtr(number));
    Py_DECREF(number);
    return 0;
}

PyObject *np_new_local(np_vm *vm, napi_value value) {
    if (value == NULL) Py_RETURN_NONE;
    const np_jsnapi *jsnapi = vm->jsnapi;
    int code = jsnapi->classify(vm->env, value);
    if (code < 0) return np_raise(vm->env, napi_invalid_arg);
    PyObject *key = PyLong_FromLong(code), *type = NULL;
    if (key != NULL) type = PyObject_GetItem(jsnapi->classes, key);
    bool is_local = type != NULL && PyType_Check(type) &&
                    PyType_IsSubtype((PyTypeObject *)type, jsnapi->local_type);
    if (type != NULL && !is_local) PyErr_Format(PyExc_TypeError, "%R is no class of handles", type);
    PyObject *result = is_local ? make_local((PyTypeObject *)type, vm, value, NULL) : NULL;
    Py_XDECREF(key);
    Py_XDECREF(type);
    return result;
}

int np_handle_for(np_vm *vm, PyObject *object, napi_value *result) {
    if (!PyObject_TypeCheck(object, vm->jsnapi->local_type))
        return (*result = np_to_foreign_value(vm->env, object)) == NULL ? -1 : 0;
    local_object *given = (local_object *)object;
    if (given->vm != vm) {
        PyObject *done = PyObject_CallMethod((PyObject *)vm, "_check_twin", "O", given->vm);
        if (done == NULL) return -1;
        Py_DECREF(done);
    }
    return local_value(given, result);
}

static PyObject *local_to_python(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    local_object *self = (local_object *)object;
    np_context *cx = np_here();
    napi_env env = cx == NULL ? NULL : np_enter_vm(self->vm);
    if (env == NULL) return NULL;
    napi_value value;
    PyObject *result = local_value(self, &value) < 0 ? NULL
                       : value == NULL ? PyErr_Format(PyExc_ValueError, "the value is NULL")
                                       : np_from_foreign_value(cx, env, value);
    np_leave_vm(self->vm);
    return result;
}

/** Enters the VM, unless it gives NULL. It has no exception then if the key is no C string. */
static np_vm *enter_for_name(PyObject *self, PyObject *const *args, napi_value *object,
                             const char **name) {
    PyObject *key = args[1];
    if (!PyUnicode_CheckExact(key) || !PyUnicode_IS_COMPACT_ASCII(key) ||
        strlen(*name = PyUnicode_DATA(key)) != (size_t)PyUnicode_GET_LENGTH(key))
        return NULL;
    np_vm *vm = as_vm(((local_object *)self)->vm->jsnapi, args[0]);
    if (vm == NULL || np_enter_vm(vm) == NULL) return NULL;
    if (np_handle_for(vm, self, object) == 0) return vm;
    np_leave_vm(vm);
    return NULL;
}

static PyObject *local_get_named(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "expected a VM and a key");
    napi_value object, value;
    const char *name;
    np_vm *vm = enter_for_name(self, args, &object, &name);
    if (vm == NULL) return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    PyThreadState *thread = PyEval_SaveThread(); // a native getter may block
    napi_status status = napi_get_named_property(vm->env, object, name, &value);
    PyEval_RestoreThread(thread);
    PyObject *result = np_check(vm->env, status) < 0 ? NULL : np_new_local(vm, value);
    np_leave_vm(vm);
    return result;
}

static PyObject *local_set_named(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count != 3) return PyErr_Format(PyExc_TypeError, "expected a VM, a key and a value");
    napi_value object, value;
    const char *name;
    np_vm *vm = enter_for_name(self, args, &object, &name);
    if (vm == NULL) return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
    bool is_set = np_handle_for(vm, args[2], &value) == 0;
    if (is_set) {
        PyThreadState *thread = PyEval_SaveThread();
        napi_status status = ark_ohos_set_named_property(vm->env, object, name, value);
        PyEval_RestoreThread(thread);
        is_set = np_check(vm->env, status) == 0;
    }
    np_leave_vm(vm);
    return is_set ? Py_NewRef(Py_True) : NULL;
}

static PyMethodDef local_methods[] = {
    {"to_python", local_to_python, METH_NOARGS,
     "to_python($self, /)\n--\n\n"
     "The Python value, or a `napi_py` proxy of the same object. It outlives the scope."},
    {"_get_named", NP_FUNCTION(local_get_named), METH_FASTCALL,
     "A property, or None unless its key is a C string, which takes no handle."},
    {"_set_named", NP_FUNCTION(local_set_named), METH_FASTCALL,
     "Writes a property, or gives False unless its key is a C string."},
    {0},
};
static PyMemberDef local_members[] = {
    {"vm", T_OBJECT_EX, offsetof(local_object, vm), READONLY, "The VM that it belongs to."},
    {0},
};
static PyGetSetDef local_getters[] = {
    {"handle", local_pointer, NULL, "The ``napi_value``, as a cffi pointer.", NULL},
    {0},
};

static PyType_Spec local_spec = {
    .name = "napi_py._native.LocalBase",
    .basicsize = sizeof(local_object),
    .flags =
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_new, local_new},
                             {Py_tp_dealloc, local_dealloc},
                             {Py_tp_traverse, local_traverse},
                             {Py_tp_methods, local_methods},
                             {Py_tp_members, local_members},
                             {Py_tp_getset, local_getters},
                             {0}},
};

/* ---- The module ---- */

static PyObject *start(PyObject *module, PyObject *args) {
    np_jsnapi *self = np_jsnapi_of(PyModule_GetState(module));
    PyObject *given[7];
    unsigned long classify;
    if (!PyArg_ParseTuple(args, "OOOOOOOk:jsnapi_start", &given[0], &given[1], &given[2], &given[3],
                          &given[4], &given[5], &given[6], &classify))
        return NULL;
    PyObject **places[] = {&self->classes,       &self->cast, &self->handle_type,
                           &self->address_type,  &self->kept, &self->open_vms,
                           &self->vm_of_callback};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(places); i++)
        Py_XSETREF(*places[i], Py_NewRef(given[i]));
    self->classify = (int (*)(napi_env, napi_value))classify;
    return np_start_callbacks();
}

static PyMethodDef functions[] = {
    {"jsnapi_start", start, METH_VARARGS,
     "Takes the members of `np_jsnapi`, and gives the address of every Python function's body."},
    {0},
};

static int jsnapi_exec(PyObject *module, np_state *state) {
    np_jsnapi *self = np_jsnapi_of(state);
    return (self->vm_type = np_add_type(module, &vm_spec, NULL)) &&
                   (self->local_type = np_add_type(module, &local_spec, NULL)) &&
                   (self->info_type = np_add_type(module, &np_call_info_spec, NULL))
               ? 0
               : -1;
}

NP_PART(jsnapi_part, .functions = functions, .exec = jsnapi_exec, .state_size = sizeof(np_jsnapi),
        .object_count = offsetof(np_jsnapi, classify) / sizeof(PyObject *));
