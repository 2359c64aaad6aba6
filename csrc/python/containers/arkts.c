/** Calls of the containers' ArkTS methods, with Python callbacks; and their iterators. */
#include "python/containers/sequence.h"

#include <structmember.h>

/** An entry's pair becomes a tuple. */
static PyObject *from_item(np_context *cx, napi_value item) {
    bool is_array, is_sendable;
    napi_value key, value;
    if (NP_FAILS(cx->env, napi_is_array, item, &is_array) ||
        NP_FAILS(cx->env, napi_is_sendable, item, &is_sendable))
        return NULL;
    uint32_t length = 0;
    if (is_array && !is_sendable && NP_FAILS(cx->env, napi_get_array_length, item, &length))
        return NULL;
    if (length != 2) return np_from_value(cx, item);
    if (NP_FAILS(cx->env, napi_get_element, item, 0, &key) ||
        NP_FAILS(cx->env, napi_get_element, item, 1, &value))
        return NULL;
    PyObject *first = np_from_value(cx, key);
    return first == NULL ? NULL : Py_BuildValue("(NN)", first, np_from_value(cx, value));
}

NP_SCOPED(step_iterator) {
    napi_value iterator = np_to_value(cx, self, np_to_store), next, result, done, item;
    bool finished;
    if (iterator == NULL || NP_FAILS(cx->env, napi_get_named_property, iterator, "next", &next) ||
        NP_FAILS(cx->env, ark_ohos_call_function, iterator, next, 0, NULL, &result) ||
        NP_FAILS(cx->env, napi_get_named_property, result, "done", &done) ||
        NP_FAILS(cx->env, napi_get_value_bool, done, &finished) || finished ||
        NP_FAILS(cx->env, napi_get_named_property, result, "value", &item))
        return NULL;
    return from_item(cx, item);
}

static PyObject *arkts_iterator_next(PyObject *self) { return step_iterator(self, NULL); }

static PyType_Spec arkts_iterator_spec = {
    .name = "napi_py._native.ContainerIterator",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "What ArkTS's `keys`, `values` and `entries` give."},
                             {Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, arkts_iterator_next},
                             {0}},
};

/** What a method does with its callback's result. The same as `napi_py._containers.arkts.Answer`.
 */
typedef enum { ANSWER_IGNORED, ANSWER_TRUTH, ANSWER_NUMBER, ANSWER_VALUE } answer_use;

enum { MOST_CALLBACK_ARGUMENTS = 4 };

/** A Python function as the callback of one call, which holds the GIL throughout. */
typedef struct {
    np_context *cx;
    /** NULL once the call has returned. */
    PyObject *function;
    size_t arity;
    answer_use use;
} callback;

static napi_value box_answer(np_context *cx, PyObject *answer, answer_use use) {
    if (use == ANSWER_VALUE) return np_to_value(cx, answer, np_to_store);
    if (use == ANSWER_IGNORED) return np_to_value(cx, Py_None, np_to_store);
    if (use == ANSWER_NUMBER) {
        double number = PyFloat_AsDouble(answer);
        napi_value value = NULL;
        if (number != -1 || !PyErr_Occurred()) napi_create_double(cx->env, number, &value);
        return value;
    }
    int truth = PyObject_IsTrue(answer);
    return truth < 0 ? NULL : np_to_value(cx, truth ? Py_True : Py_False, np_to_store);
}

static napi_value run_callback(napi_env env, napi_callback_info info) {
    napi_value argv[MOST_CALLBACK_ARGUMENTS];
    size_t argc = MOST_CALLBACK_ARGUMENTS, count = 0;
    callback *target;
    napi_get_cb_info(env, info, &argc, argv, NULL, (void **)&target);
    if (target->function == NULL) {
        napi_throw_error(env, NULL,
                         "This callback was good only during the call that it was given to");
        return NULL;
    }
    PyObject *args[MOST_CALLBACK_ARGUMENTS];
    argc = Py_MIN(Py_MIN(argc, target->arity), (size_t)MOST_CALLBACK_ARGUMENTS);
    while (count < argc && (args[count] = np_from_value(target->cx, argv[count])) != NULL) count++;
    PyObject *answer =
        count == argc ? PyObject_Vectorcall(target->function, args, count, NULL) : NULL;
    while (count > 0) Py_DECREF(args[--count]);
    napi_value result = answer == NULL ? NULL : box_answer(target->cx, answer, target->use);
    Py_XDECREF(answer);
    if (result == NULL) np_throw(env);
    return result;
}

static void free_callback(napi_env Py_UNUSED(env), void *target, void *Py_UNUSED(hint)) {
    free(target);
}

static callback *new_callback(const callback *model, napi_value *function) {
    napi_env env = model->cx->env;
    callback *target = malloc(sizeof *target);
    if (target == NULL) return (callback *)PyErr_NoMemory();
    *target = *model;
    if (!NP_FAILS(env, napi_create_function, NULL, 0, run_callback, target, function) &&
        !NP_FAILS(env, napi_add_finalizer, *function, target, free_callback, NULL, NULL))
        return target;
    free(target);
    return NULL;
}

/** An array's methods keep the GIL, to be as atomic among Python's threads as a list's. */
static bool is_long_call(napi_env env, PyObject *receiver, napi_value value) {
    bool is_typed = false;
    size_t count = 0;
    napi_is_typedarray(env, value, &is_typed);
    if (is_typed) ark_root_element_count(env, ((np_proxy *)receiver)->root, &count);
    return count >= NP_LONG_CALL_ELEMENTS;
}

typedef struct {
    PyObject *receiver, *name;
    PyObject *const *args;
    size_t count;
    /** If it is set, it stands for the first argument. */
    PyObject *first;
} member_call;

/** With `called`, the first argument is a Python callback. */
static PyObject *call_in_scope(np_context *cx, const member_call *call, napi_value *argv,
                               callback *called) {
    const char *name = PyUnicode_AsUTF8(call->name);
    napi_value receiver = name == NULL ? NULL : np_to_value(cx, call->receiver, np_to_store),
               function, result;
    if (receiver == NULL || NP_FAILS(cx->env, napi_get_named_property, receiver, name, &function))
        return NULL;
    for (size_t i = called != NULL; i < call->count; i++)
        if ((argv[i] = np_to_value(cx, i == 0 && call->first ? call->first : call->args[i],
                                   np_to_store)) == NULL)
            return NULL;
    callback *target =
        called == NULL
            ? NULL
            : new_callback(&(callback){cx, call->args[0], called->arity, called->use}, argv);
    if (called != NULL && target == NULL) return NULL;
    PyThreadState *thread = called == NULL && is_long_call(cx->env, call->receiver, receiver)
                                ? PyEval_SaveThread()
                                : NULL;
    napi_status status =
        ark_ohos_call_function(cx->env, receiver, function, call->count, argv, &result);
    if (thread != NULL) PyEval_RestoreThread(thread);
    if (target != NULL) target->function = NULL;
    return np_check(cx->env, status) < 0 ? NULL : np_from_value(cx, result);
}

static PyObject *call_member(const member_call *call, callback *called) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    napi_value few[8],
        *argv = call->count <= Py_ARRAY_LENGTH(few) ? few : PyMem_New(napi_value, call->count);
    if (argv == NULL) return PyErr_NoMemory();
    np_scope scope = {0};
    PyObject *result = np_scope_open(cx, &scope) < 0 ? NULL : call_in_scope(cx, call, argv, called);
    np_scope_close(cx, &scope);
    if (argv != few) PyMem_Free((void *)argv);
    return result;
}

/** `args` are the receiver, the method's name and its arguments. */
static PyObject *call_by_name(PyObject *const *args, Py_ssize_t count, callback *called) {
    if (count < 2 + (called != NULL))
        return PyErr_Format(PyExc_TypeError, "a method needs a receiver, a name and its arguments");
    return call_member(&(member_call){args[0], args[1], args + 2, (size_t)count - 2, NULL}, called);
}

static PyObject *call_arkts(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return call_by_name(args, count, NULL);
}

static PyObject *call_arkts_with(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned char arity, use;
    PyObject *call;
    if (!PyArg_ParseTuple(args, "bbO!", &arity, &use, &PyTuple_Type, &call)) return NULL;
    return call_by_name(PySequence_Fast_ITEMS(call), PyTuple_GET_SIZE(call),
                        &(callback){.arity = arity, .use = use});
}

/** A method of a Python class that calls the ArkTS method of its name. */
typedef struct {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    PyObject *name;
    /** None, or makes the first argument from the receiver and what was given. */
    PyObject *convert;
    /** Whether an int or a float is passed as it is, without `convert`. */
    bool takes_numbers;
} method;

static bool is_plain_number(PyObject *object) {
    ark_datum datum;
    return PyFloat_CheckExact(object) ||
           (PyLong_CheckExact(object) && np_box_simple(object, &datum) &&
            datum.as.integer >= -NP_MAX_SAFE_INTEGER && datum.as.integer <= NP_MAX_SAFE_INTEGER);
}

static PyObject *method_call(PyObject *callable, PyObject *const *args, size_t flags,
                             PyObject *names) {
    const method *self = (method *)callable;
    size_t count = (size_t)PyVectorcall_NARGS(flags);
    if (count == 0 || (names != NULL && PyTuple_GET_SIZE(names) != 0))
        return PyErr_Format(PyExc_TypeError, "%U() takes a container and positional arguments",
                            self->name);
    PyObject *first = NULL;
    if (count > 1 && self->convert != Py_None &&
        !(self->takes_numbers && is_plain_number(args[1])) &&
        (first = PyObject_Vectorcall(self->convert, args, 2, NULL)) == NULL)
        return NULL;
    PyObject *result =
        call_member(&(member_call){args[0], self->name, args + 1, count - 1, first}, NULL);
    Py_XDECREF(first);
    return result;
}

static PyObject *method_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *name, *convert = Py_None;
    int takes_numbers = 0;
    if (!PyArg_ParseTuple(args, "U|Op:ArkTSMethod", &name, &convert, &takes_numbers)) return NULL;
    method *self = (method *)type->tp_alloc(type, 0);
    if (self == NULL) return NULL;
    self->vectorcall = method_call;
    self->name = Py_NewRef(name);
    self->convert = Py_NewRef(convert);
    self->takes_numbers = takes_numbers;
    return (PyObject *)self;
}

static PyObject *method_get(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner)) {
    return instance == NULL ? Py_NewRef(self) : PyMethod_New(self, instance);
}

static PyObject *method_doc(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromFormat("ArkTS's ``%U``.", ((method *)self)->name);
}

static int method_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((method *)self)->convert);
    return 0;
}

static void method_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((method *)self)->name);
    Py_XDECREF(((method *)self)->convert);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyGetSetDef method_getters[] = {{"__doc__", method_doc, NULL, NULL, NULL}, {0}};
static PyMemberDef method_members[] = {
    {"__name__", T_OBJECT, offsetof(method, name), READONLY, NULL},
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(method, vectorcall), READONLY, NULL},
    {0},
};

static PyType_Spec method_spec = {
    .name = "napi_py._native.ArkTSMethod",
    .basicsize = sizeof(method),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_GC |
             Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .slots = (PyType_Slot[]){{Py_tp_new, method_new},
                             {Py_tp_call, PyVectorcall_Call},
                             {Py_tp_descr_get, method_get},
                             {Py_tp_traverse, method_traverse},
                             {Py_tp_dealloc, method_dealloc},
                             {Py_tp_getset, method_getters},
                             {Py_tp_members, method_members},
                             {0}},
};

static PyMethodDef functions[] = {
    {"call_arkts", NP_FUNCTION(call_arkts), METH_FASTCALL, "Calls a method of a container."},
    {"call_arkts_with", call_arkts_with, METH_VARARGS, "Likewise, with a Python callback."},
    {0},
};

static int arkts_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_iterator, false, py_ContainerIterator);
    if (np_add_base_type(module, &method_spec, NULL) < 0) return -1;
    return np_add_base_type(module, &arkts_iterator_spec, state->object_type);
}

NP_PART(arkts_part, .functions = functions, .exec = arkts_exec);
