/** Calls from Python into native functions. Any of them may block, so none runs under the GIL. */
#include "internal.h"

#include "pass.h"
#include "pool.h"

#include <structmember.h>

typedef struct {
    np_proxy proxy;
    vectorcallfunc vectorcall;
    /** Calling it constructs. */
    bool is_class;
    /** Its first argument is `this`. */
    bool is_method;
} function_proxy;

enum { STACK_ARGUMENTS = 8 };

/** The signature of `napi_call_function`. */
typedef napi_status (*caller)(napi_env env, napi_value receiver, napi_value function, size_t count,
                              const napi_value *argv, napi_value *result);

static napi_status construct(napi_env env, napi_value Py_UNUSED(receiver), napi_value function,
                             size_t count, const napi_value *argv, napi_value *result) {
    return napi_new_instance(env, function, count, argv, result);
}

static napi_status initialize(napi_env env, napi_value receiver, napi_value function, size_t count,
                              const napi_value *argv, napi_value *Py_UNUSED(result)) {
    return ark_call_constructor(env, function, receiver, count, argv);
}

static PyObject *call_with(np_context *cx, caller call, napi_value function, napi_value receiver,
                           PyObject *const *args, size_t count) {
    napi_value few[STACK_ARGUMENTS], value = NULL;
    napi_value *argv = count <= STACK_ARGUMENTS ? few : PyMem_New(napi_value, count);
    if (argv == NULL) return PyErr_NoMemory();
    size_t boxed = 0;
    while (boxed < count && (argv[boxed] = np_to_value(cx, args[boxed], np_to_pass))) boxed++;
    PyObject *result = NULL;
    if (boxed == count) {
        napi_env env = cx->env;
        ark_moment start;
        bool lends = np_has_loans(args, count) && ark_get_moment(env, function, &start) == napi_ok;
        PyThreadState *thread = PyEval_SaveThread();
        napi_status status = call(env, receiver, function, count, argv, &value);
        PyEval_RestoreThread(thread);
        if (lends && status == napi_ok) np_end_loans(env, args, argv, count, start, value);
        if (np_check(env, status) == 0) result = np_from_value(cx, value);
    }
    if (argv != few) PyMem_Free((void *)argv);
    return result;
}

PyObject *np_invoke(np_context *cx, napi_value function, napi_value receiver, PyObject *const *args,
                    size_t count) {
    return call_with(cx, receiver == NULL ? construct : napi_call_function, function, receiver,
                     args, count);
}

static PyObject *call_in_scope(np_context *cx, function_proxy *self, PyObject *const *args,
                               size_t count) {
    napi_value function = np_to_value(cx, (PyObject *)self, np_to_pass), receiver = NULL;
    if (function == NULL) return NULL;
    if (self->is_method) {
        if (count == 0) return PyErr_Format(PyExc_TypeError, "%R needs an instance", self);
        receiver = np_to_value(cx, args[0], np_to_pass);
        return receiver == NULL ? NULL : np_invoke(cx, function, receiver, args + 1, count - 1);
    }
    if (!self->is_class && NP_FAILS(cx->env, napi_get_undefined, &receiver)) return NULL;
    return np_invoke(cx, function, receiver, args, count);
}

/** The reference of a proxy of one of this thread's local objects, or NULL. */
static inline napi_ref own_reference(np_context *cx, PyObject *object) {
    np_local *local = np_is_proxy(cx->state, object) ? ((np_proxy *)object)->local : NULL;
    return local != NULL && local->owner == cx ? local->ref : NULL;
}

/** Calls a local function with simple arguments, which need no scope. False for any other call. */
static inline bool call_simply(np_context *cx, function_proxy *self, PyObject *const *args,
                               size_t count, PyObject **result) {
    size_t first = self->is_method;
    if (self->is_class || count - first > STACK_ARGUMENTS) return false;
    napi_ref function = own_reference(cx, (PyObject *)self);
    napi_ref receiver = self->is_method ? own_reference(cx, args[0]) : NULL;
    if (function == NULL || (self->is_method && receiver == NULL)) return false;
    ark_datum data[STACK_ARGUMENTS], returned;
    for (size_t i = first; i < count; i++)
        if (!np_box_simple(args[i], &data[i - first])) return false;
    napi_env env = cx->env;
    PyThreadState *thread = PyEval_SaveThread();
    napi_status status =
        ark_call_reference(env, function, receiver, count - first, data, &returned);
    PyEval_RestoreThread(thread);
    *result = np_check(env, status) < 0 ? NULL : np_unbox(cx, &returned);
    return true;
}

static PyObject *function_call(PyObject *self, PyObject *const *args, size_t flags,
                               PyObject *names) {
    if (names != NULL && PyTuple_GET_SIZE(names) != 0)
        return PyErr_Format(PyExc_TypeError, "%R takes no keyword arguments", self);
    np_context *cx = np_here();
    np_scope scope = {0};
    size_t count = (size_t)PyVectorcall_NARGS(flags);
    PyObject *result = NULL;
    if (cx == NULL || call_simply(cx, (function_proxy *)self, args, count, &result)) return result;
    if (np_scope_open(cx, &scope) < 0) return NULL;
    result = call_in_scope(cx, (function_proxy *)self, args, count);
    np_scope_close(cx, &scope);
    return result;
}

static PyObject *wrap_function(np_context *cx, napi_value value, bool is_class, bool is_method) {
    function_proxy *self = (function_proxy *)np_wrap(cx, cx->state->function_type, value);
    if (self == NULL) return NULL;
    self->vectorcall = function_call;
    self->is_class = is_class;
    self->is_method = is_method;
    return (PyObject *)self;
}

/** A shared class becomes a Python class, and a function is bound to any `receiver`. */
static PyObject *from_function(np_context *cx, napi_value value, PyObject *receiver) {
    ark_class_info info;
    bool shared;
    if (NP_FAILS(cx->env, ark_get_class_info, value, &info) ||
        NP_FAILS(cx->env, napi_is_sendable, value, &shared))
        return NULL;
    bool is_class = info.prototype != NULL, binds = !is_class && receiver != NULL;
    PyObject *function = NULL;
    if (shared && !is_class && np_from_sendable_function(cx, value, &function) != 0)
        return function;
    function = wrap_function(cx, value, is_class, binds);
    if (function == NULL) return NULL;
    if (is_class && shared) return np_call_python("napi_py._mirror:python_class", "(N)", function);
    if (binds) Py_SETREF(function, PyMethod_New(function, receiver));
    return function;
}

static PyObject *unbox_function(np_context *cx, const ark_datum *datum) {
    np_scope scope = {0};
    napi_value value;
    PyObject *result = NULL;
    if (np_scope_open(cx, &scope) == 0 && !NP_FAILS(cx->env, ark_datum_to_value, datum, &value))
        result = from_function(cx, value, NULL);
    np_scope_close(cx, &scope);
    if (datum->type == ark_datum_root) ark_root_release(datum->as.object.root);
    return result;
}

PyObject *np_from_member(np_context *cx, napi_value value, PyObject *receiver) {
    napi_valuetype type;
    if (NP_FAILS(cx->env, napi_typeof, value, &type)) return NULL;
    return type == napi_function ? from_function(cx, value, receiver) : np_from_value(cx, value);
}

static PyObject *function_get(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner)) {
    if (instance == NULL || !((function_proxy *)self)->is_method) return Py_NewRef(self);
    return PyMethod_New(self, instance);
}

NP_SCOPED(function_instancecheck) {
    bool result = false;
    if (!np_is_proxy(cx->state, argument)) Py_RETURN_FALSE;
    napi_value constructor = np_to_value(cx, self, np_to_pass);
    napi_value object = constructor == NULL ? NULL : np_to_value(cx, argument, np_to_pass);
    if (object == NULL || NP_FAILS(cx->env, napi_instanceof, object, constructor, &result))
        return NULL;
    return PyBool_FromLong(result);
}

NP_SCOPED(name_of) {
    ark_class_info info;
    napi_value value = np_to_value(cx, self, np_to_pass);
    if (value == NULL || NP_FAILS(cx->env, ark_get_class_info, value, &info)) return NULL;
    return info.name == NULL ? PyUnicode_FromString("") : np_from_value(cx, info.name);
}

static PyObject *function_name(PyObject *self, void *Py_UNUSED(closure)) {
    return name_of(self, NULL);
}

static PyMethodDef methods[] = {{"__instancecheck__", function_instancecheck, METH_O, NULL}, {0}};
static PyGetSetDef getters[] = {{"__name__", function_name, NULL, NULL, NULL}, {0}};
static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(function_proxy, vectorcall), READONLY, NULL},
    {0},
};

/** Classes and tables hold functions. Unseen, this edge keeps a whole sub-interpreter's memory. */
static int function_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    return 0;
}

PyType_Spec np_function_spec = {
    .name = "napi_py._native.Function",
    .basicsize = sizeof(function_proxy),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
             Py_TPFLAGS_HAVE_GC,
    .slots = (PyType_Slot[]){{Py_tp_doc, "A native function. Calling a class constructs it."},
                             {Py_tp_dealloc, np_proxy_dealloc},
                             {Py_tp_traverse, function_traverse},
                             {Py_tp_free, PyObject_GC_Del},
                             {Py_tp_call, PyVectorcall_Call},
                             {Py_tp_descr_get, function_get},
                             {Py_tp_methods, methods},
                             {Py_tp_getset, getters},
                             {Py_tp_members, members},
                             {0}},
};

PyObject *np_wrap_class(np_context *cx, napi_value value) {
    return value == NULL ? Py_NewRef(Py_None) : wrap_function(cx, value, true, false);
}

NP_SCOPED(as_method) {
    napi_value value = np_to_value(cx, argument, np_to_pass);
    return value == NULL ? NULL : wrap_function(cx, value, false, true);
}

NP_SCOPED(call_constructor) {
    PyObject *cls, *instance, *args;
    if (!PyArg_ParseTuple(argument, "OOO!:call_constructor", &cls, &instance, &PyTuple_Type, &args))
        return NULL;
    napi_value function = np_to_value(cx, cls, np_to_pass);
    napi_value receiver = function == NULL ? NULL : np_to_value(cx, instance, np_to_pass);
    if (receiver == NULL) return NULL;
    return call_with(cx, initialize, function, receiver, PySequence_Fast_ITEMS(args),
                     (size_t)PyTuple_GET_SIZE(args));
}

static PyMethodDef functions[] = {
    {"call_constructor", call_constructor, METH_VARARGS, "Calls `ark_call_constructor`."},
    {"as_method", as_method, METH_O, "The function, taking `this` as its first argument."},
    {0},
};

static int function_exec(PyObject *Py_UNUSED(module), np_state *state) {
    np_register_unboxer(state, ark_kind_function, true, unbox_function);
    np_register_unboxer(state, ark_kind_function, false, unbox_function);
    return 0;
}

NP_PART(function_part, .functions = functions, .exec = function_exec);
