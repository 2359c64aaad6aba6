/**
 * Runs the Python callables of `napi_py.jsnapi`, from any thread and any interpreter. They live in
 * the main one, where cffi does. A function's data is the key of its callable; see _kept.py.
 */
#include "python/jsnapi/jsnapi.h"

#include "ark/facade.h"

/** A handle from before Python was restarted is left: another thread may be using it. */
static _Atomic(napi_py_interpreter *) main_interpreter;

typedef struct {
    PyObject ob_base;
    np_vm *vm;
    PyObject *data;
    napi_callback_info info;
} call_info;

/** What a call info holds once its callback has returned, since a later one may get its address. */
#define ENDED ((napi_callback_info)1)

typedef napi_status (*info_reader)(napi_env env, napi_callback_info info, napi_value *result);

static PyObject *read_info(PyObject *object, info_reader read) {
    call_info *self = (call_info *)object;
    napi_env env = np_enter_vm(self->vm);
    if (env == NULL) return NULL;
    napi_value value;
    PyObject *result =
        NP_FAILS(env, read, self->info, &value) ? NULL : np_new_local(self->vm, value);
    np_leave_vm(self->vm);
    return result;
}

static napi_status read_this(napi_env env, napi_callback_info info, napi_value *result) {
    return napi_get_cb_info(env, info, NULL, NULL, result, NULL);
}

static napi_status read_new_target(napi_env env, napi_callback_info info, napi_value *result) {
    napi_status status = napi_get_new_target(env, info, result);
    return status == napi_ok && *result == NULL ? napi_get_undefined(env, result) : status;
}

static PyObject *get_this(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return read_info(self, read_this);
}

static PyObject *get_function(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return read_info(self, ark_get_callee);
}

static PyObject *get_new_target(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return read_info(self, read_new_target);
}

static PyObject *get_vm(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return Py_NewRef(((call_info *)self)->vm);
}

static PyObject *get_data(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return Py_NewRef(((call_info *)self)->data);
}

static Py_ssize_t count_arguments(call_info *self) {
    napi_env env = np_enter_vm(self->vm);
    if (env == NULL) return -1;
    size_t count = 0;
    bool failed = NP_FAILS(env, napi_get_cb_info, self->info, &count, NULL, NULL, NULL);
    np_leave_vm(self->vm);
    return failed ? -1 : (Py_ssize_t)count;
}

static PyObject *get_count(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    Py_ssize_t count = count_arguments((call_info *)self);
    return count < 0 ? NULL : PyLong_FromSsize_t(count);
}

static PyObject *get_argument(PyObject *object, PyObject *const *args, Py_ssize_t given,
                              PyObject *keywords) {
    static const char *const names[] = {"index", NULL};
    call_info *self = (call_info *)object;
    PyObject *number = NULL;
    if (np_sort_arguments("GetCallArgRef", names, 1, args, given, keywords, &number) < 0)
        return NULL;
    Py_ssize_t index = PyNumber_AsSsize_t(number, NULL), count;
    if (PyErr_Occurred() || (count = count_arguments(self)) < 0) return NULL;
    if (index < 0 || index >= count) Py_RETURN_NONE;
    napi_env env = np_enter_vm(self->vm);
    if (env == NULL) return NULL;
    napi_value value;
    PyObject *result = NP_FAILS(env, ark_get_argument, self->info, (size_t)index, &value)
                           ? NULL
                           : np_new_local(self->vm, value);
    np_leave_vm(self->vm);
    return result;
}

static int info_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((call_info *)self)->vm);
    Py_VISIT(((call_info *)self)->data);
    Py_VISIT(Py_TYPE(self));
    return 0;
}

static void info_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_DECREF(((call_info *)self)->vm);
    Py_DECREF(((call_info *)self)->data);
    type->tp_free(self);
    Py_DECREF(type);
}

#define READER(name, function, text) {name, function, METH_NOARGS, name "($self, /)\n--\n\n" text}

static PyMethodDef info_methods[] = {
    READER("GetVM", get_vm,
           "The caller's VM. For a Sendable function it need not be the one that made it."),
    READER("GetData", get_data, "The `data` that the function was made with."),
    READER("GetArgsNumber", get_count, "How many arguments there are."),
    {"GetCallArgRef", NP_FUNCTION(get_argument), METH_FASTCALL | METH_KEYWORDS,
     "GetCallArgRef($self, /, index)\n--\n\nAn argument, or None past the end."},
    READER("GetThisRef", get_this, "The receiver."),
    READER("GetFunctionRef", get_function, "The function that was called."),
    READER("GetNewTargetRef", get_new_target,
           "The class being constructed, or `undefined` in a plain call."),
    {0},
};

PyType_Spec np_call_info_spec = {
    .name = "napi_py.jsnapi.JsiRuntimeCallInfo",
    .basicsize = sizeof(call_info),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
             Py_TPFLAGS_HAVE_GC,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "What a callback was called with. It ends when the callback returns."},
            {Py_tp_dealloc, info_dealloc},
            {Py_tp_traverse, info_traverse},
            {Py_tp_methods, info_methods},
            {0}},
};

/** A new reference, or NULL with no exception. */
static PyObject *item_of(PyObject *dict, PyObject *key) {
#if PY_VERSION_HEX >= 0x030D0000
    PyObject *item = NULL;
    if (dict != NULL && PyDict_Check(dict)) PyDict_GetItemRef(dict, key, &item);
    return item;
#else
    return dict != NULL && PyDict_Check(dict) ? Py_XNewRef(PyDict_GetItemWithError(dict, key))
                                              : NULL;
#endif
}

/** Likewise. */
static PyObject *referent_of(PyObject *weak) {
    if (weak == NULL || !PyWeakref_CheckRef(weak)) return NULL;
#if PY_VERSION_HEX >= 0x030D0000
    PyObject *referent;
    PyWeakref_GetRef(weak, &referent);
    return referent;
#else
    PyObject *referent = PyWeakref_GET_OBJECT(weak);
    return referent != Py_None ? Py_NewRef(referent) : NULL;
#endif
}

static bool is_pair(PyObject *object) {
    return object != NULL && PyTuple_Check(object) && PyTuple_GET_SIZE(object) == 2;
}

/** The callable and its data, and in `closures` the table that has them. */
static PyObject *find_closure(const np_jsnapi *jsnapi, void *number, PyObject **closures) {
    PyObject *key = PyLong_FromVoidPtr(number);
    if (key == NULL) return NULL;
    PyObject *kept = item_of(jsnapi->kept, key);
    *closures = is_pair(kept) ? referent_of(PyTuple_GET_ITEM(kept, 1)) : NULL;
    PyObject *closure = item_of(*closures, key);
    Py_XDECREF(kept);
    Py_DECREF(key);
    if (is_pair(closure)) return closure;
    Py_XDECREF(closure);
    return np_call_python(py_refuse_closed_vm, "()");
}

/** The caller's VM. `is_temporary` if it was made for this call. */
static np_vm *find_vm(const np_jsnapi *jsnapi, napi_env env, PyObject *closures,
                      bool *is_temporary) {
    PyObject *address = PyLong_FromVoidPtr(env);
    if (address == NULL) return NULL;
    PyObject *weak = item_of(jsnapi->open_vms, address), *vm = referent_of(weak);
    if (vm == NULL || !PyObject_TypeCheck(vm, jsnapi->vm_type) ||
        LOAD_RELAXED(&((np_vm *)vm)->thread) != (unsigned long)pthread_self()) {
        Py_CLEAR(vm);
        PyObject *found =
            PyObject_Vectorcall(jsnapi->vm_of_callback, (PyObject *[]){address, closures}, 2, NULL);
        int flag = 0;
        if (found != NULL && PyArg_ParseTuple(found, "O!p", jsnapi->vm_type, &vm, &flag))
            Py_INCREF(vm);
        *is_temporary = flag;
        Py_XDECREF(found);
    }
    Py_XDECREF(weak);
    Py_DECREF(address);
    return PyErr_Occurred() ? NULL : (np_vm *)vm;
}

static napi_value call_closure(np_vm *vm, PyObject *closure, napi_callback_info info) {
    call_info *argument = PyObject_GC_New(call_info, vm->jsnapi->info_type);
    if (argument == NULL) return NULL;
    argument->vm = (np_vm *)Py_NewRef(vm);
    argument->data = Py_NewRef(PyTuple_GET_ITEM(closure, 1));
    argument->info = info;
    PyObject_GC_Track(argument);
    PyObject *result = PyObject_CallOneArg(PyTuple_GET_ITEM(closure, 0), (PyObject *)argument);
    napi_value value = NULL;
    if (result != NULL && result != Py_None && np_enter_vm(vm) != NULL) {
        np_handle_for(vm, result, &value);
        np_leave_vm(vm);
    }
    argument->info = ENDED;
    Py_XDECREF(result);
    Py_DECREF(argument);
    return value;
}

static napi_value dispatch(const np_jsnapi *jsnapi, napi_env env, napi_callback_info info) {
    void *key = NULL;
    napi_get_cb_info(env, info, NULL, NULL, NULL, &key);
    bool is_temporary = false;
    PyObject *closures = NULL, *closure = find_closure(jsnapi, key, &closures);
    np_vm *vm = closure == NULL ? NULL : find_vm(jsnapi, env, closures, &is_temporary);
    napi_value result = vm == NULL ? NULL : call_closure(vm, closure, info);
    if (vm != NULL && is_temporary) {
        PyObject *error = np_take_exception();
        Py_XDECREF(PyObject_CallMethod((PyObject *)vm, "_end", NULL));
        np_restore_exception(error);
    }
    Py_XDECREF(vm);
    Py_XDECREF(closure);
    Py_XDECREF(closures);
    return result;
}

static napi_value on_call(napi_env env, napi_callback_info info) {
    napi_py_attachment attachment;
    np_note_callback(env);
    if (!Py_IsInitialized() || np_attach(main_interpreter, &attachment) == NULL) {
        napi_throw_error(env, NULL, "cannot call a Python function: its interpreter has ended");
        return NULL;
    }
    napi_value result = dispatch(np_jsnapi_of(np_recent->state), env, info);
    if (PyErr_Occurred()) np_throw(env);
    napi_py_detach(&attachment);
    return result;
}

PyObject *np_start_callbacks(void) {
    napi_py_interpreter *interpreter = np_this_interpreter();
    if (interpreter == NULL) return NULL;
    main_interpreter = interpreter;
    return PyLong_FromVoidPtr((void *)on_call);
}
