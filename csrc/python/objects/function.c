/** `Function`, the proxy of a native function or class. */
#include "python/runtime/internal.h"

#include "python/addon/pass.h"
#include "python/objects/function.h"
#include "python/pool/pool.h"

#include <structmember.h>

static PyObject *function_vectorcall(PyObject *self, PyObject *const *args, size_t flags,
                                     PyObject *names) {
    const function_proxy *f = (function_proxy *)self;
    size_t count = (size_t)PyVectorcall_NARGS(flags), first = f->is_method;
    if (names != NULL && PyTuple_GET_SIZE(names) != 0)
        return PyErr_Format(PyExc_TypeError, "%R takes no keyword arguments", self);
    if (count < first) return PyErr_Format(PyExc_TypeError, "%R needs an instance", self);
    np_callee callee = {f->is_class ? ark_invoke_new : ark_invoke_function, self,
                        f->is_method ? args[0] : NULL, f->keeps_gil};
    return np_invoke(callee, args + first, count - first);
}

static PyObject *wrap_function(np_context *cx, napi_value value, bool is_class, bool is_method) {
    const ark_typed_function *typed;
    if (NP_FAILS(cx->env, ark_get_typed_function, value, &typed)) return NULL;
    if (typed != NULL) return np_wrap_typed_function(cx, value, typed);
    function_proxy *self = (function_proxy *)np_wrap_apart(cx, cx->state->function_type, value);
    if (self == NULL) return NULL;
    self->vectorcall = function_vectorcall;
    self->is_class = is_class;
    self->is_method = is_method;
    self->keeps_gil = self->stands_alone = false;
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
    if (is_class && shared) return np_call_python(py_python_class, "(N)", function);
    if (!binds || !((function_proxy *)function)->is_method)
        return np_intern_proxy(cx->state, function);
    Py_SETREF(function, PyMethod_New(function, receiver));
    return function;
}

static PyObject *unbox_function(np_context *cx, const ark_datum *datum) {
    np_scope scope = {0};
    napi_value value;
    PyObject *result = NULL;
    if (np_scope_open(cx, &scope) == 0 && !NP_FAILS(cx->env, ark_datum_to_value, datum, &value))
        result = from_function(cx, value, NULL);
    np_scope_close(cx, &scope);
    if (datum->type == ark_datum_root) root_drop(datum->as.object.root);
    return result;
}

PyObject *np_from_member(np_context *cx, napi_value value, PyObject *receiver) {
    napi_valuetype type;
    if (NP_FAILS(cx->env, napi_typeof, value, &type)) return NULL;
    return type == napi_function ? from_function(cx, value, receiver) : np_from_value(cx, value);
}

static function_proxy *bound_function(np_state *state, PyObject *object) {
    return object != NULL && PyMethod_Check(object) &&
                   Py_IS_TYPE(PyMethod_GET_FUNCTION(object), state->function_type)
               ? (function_proxy *)PyMethod_GET_FUNCTION(object)
               : NULL;
}

PyObject *np_standing_alone(np_state *state, PyObject *member) {
    function_proxy *f = bound_function(state, member);
    if (f != NULL) f->stands_alone = true;
    return member;
}

PyObject *np_unbound_function(np_state *state, PyObject *object) {
    function_proxy *f = bound_function(state, object);
    return f != NULL && f->stands_alone ? (PyObject *)f : NULL;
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
    if (object == NULL || NP_FAILS(cx->env, ark_ohos_instanceof, object, constructor, &result))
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

/** Python's collector must see these references, or a cycle leaks a whole sub-interpreter. */
static int function_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    return 0;
}

PyType_Spec np_function_spec = {
    .name = "napi_py._native.Function",
    .basicsize = sizeof(function_proxy),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
             Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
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

NP_SCOPED(keep_gil) {
    if (!PyObject_TypeCheck(argument, cx->state->function_type))
        return PyErr_Format(PyExc_TypeError, "%R is not a native function", argument);
    const function_proxy *model = (function_proxy *)argument;
    napi_value value = np_to_value(cx, argument, np_to_pass);
    PyObject *twin = value ? wrap_function(cx, value, model->is_class, model->is_method) : NULL;
    if (twin != NULL) ((function_proxy *)twin)->keeps_gil = true;
    return twin;
}

static PyObject *call_constructor(PyObject *Py_UNUSED(module), PyObject *given) {
    np_callee callee = {.how = ark_invoke_super};
    PyObject *args;
    if (!PyArg_ParseTuple(given, "OOO!:call_constructor", &callee.function, &callee.receiver,
                          &PyTuple_Type, &args))
        return NULL;
    return np_invoke(callee, PySequence_Fast_ITEMS(args), (size_t)PyTuple_GET_SIZE(args));
}

static PyMethodDef functions[] = {
    {"call_constructor", call_constructor, METH_VARARGS, "Calls `ark_call_constructor`."},
    {"keep_gil", keep_gil, METH_O, "Another proxy of a `Function`, which keeps the GIL."},
    {"as_method", as_method, METH_O, "The function, taking `this` as its first argument."},
    {0},
};

static int function_exec(PyObject *Py_UNUSED(module), np_state *state) {
    np_register_unboxer(state, ark_kind_function, true, unbox_function);
    np_register_unboxer(state, ark_kind_function, false, unbox_function);
    return 0;
}

NP_PART(function_part, .functions = functions, .exec = function_exec);
