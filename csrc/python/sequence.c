/** Iterators over sequences, their empty instances, and calls of their ArkTS methods. */
#include "sequence.h"

typedef struct {
    PyTypeObject *iterator_type;
} sequence_state;

static np_part sequence_part;

PyObject *np_no_item(PyObject *self) {
    return PyErr_Format(PyExc_IndexError, "%s index out of range", Py_TYPE(self)->tp_name);
}

int np_add_base_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    PyTypeObject *type = np_add_type(module, spec, base);
    Py_XDECREF(type);
    return type == NULL ? -1 : 0;
}

int np_box_number_slow(np_context *cx, np_scope *scope, PyObject *object, ark_datum *result) {
    if (!PyIndex_Check(object)) {
        *result = (ark_datum){.type = ark_datum_double, .as.number = PyFloat_AsDouble(object)};
        return result->as.number == -1 && PyErr_Occurred() ? -1 : 0;
    }
    PyObject *integer = PyNumber_Index(object);
    if (integer != NULL && PyBool_Check(integer))
        Py_SETREF(integer, PyLong_FromLong(integer == Py_True));
    int status = integer == NULL ? -1 : np_box(cx, scope, integer, result);
    Py_XDECREF(integer);
    return status;
}

PyObject *np_container_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (PyObject_TypeCheck(type, cx->state->class_type)) return np_record_new(type, args, keywords);
    PyObject *shared_class = PyObject_GetAttrString((PyObject *)type, "_shared_class"),
             *self = NULL;
    if (shared_class == NULL)
        return PyErr_Format(PyExc_TypeError, "cannot create '%s' instances", type->tp_name);
    np_scope scope = {0};
    napi_value constructor, instance;
    if (np_scope_open(cx, &scope) == 0 &&
        (constructor = np_to_value(cx, shared_class, np_to_store)) &&
        !NP_FAILS(cx->env, ark_new_blank_instance, constructor, &instance))
        self = np_wrap(cx, type, instance);
    np_scope_close(cx, &scope);
    Py_DECREF(shared_class);
    return self;
}

typedef struct {
    PyObject ob_base;
    PyObject *source;
    np_state *state;
    np_reader read;
    /** Negative once it has finished. */
    _Atomic int64_t next;
    int step;
} sequence_iterator;

PyObject *np_iterate(PyObject *self, np_reader read, int64_t first, int step) {
    NP_ROOTED(self, NULL);
    PyTypeObject *type =
        ((sequence_state *)np_part_state(cx->state, &sequence_part))->iterator_type;
    sequence_iterator *iterator = PyObject_New(sequence_iterator, type);
    if (iterator == NULL) return NULL;
    iterator->source = Py_NewRef(self);
    iterator->state = cx->state;
    iterator->read = read;
    atomic_init(&iterator->next, first);
    iterator->step = step;
    return (PyObject *)iterator;
}

static PyObject *iterator_next(PyObject *self) {
    sequence_iterator *iterator = (sequence_iterator *)self;
    int64_t index = atomic_load_explicit(&iterator->next, memory_order_relaxed);
    np_context *cx = index < 0 ? NULL : np_here_in(iterator->state);
    ark_datum datum;
    if (cx == NULL ||
        NP_FAILS(cx->env, iterator->read, ((np_proxy *)iterator->source)->root, index, &datum))
        return NULL;
    bool finished = datum.type == ark_datum_absent;
    atomic_store_explicit(&iterator->next, finished ? -1 : index + iterator->step,
                          memory_order_relaxed);
    return finished ? NULL : np_unbox(cx, &datum);
}

static void iterator_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(((sequence_iterator *)self)->source);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Spec iterator_spec = {
    .name = "napi_py._native.SequenceIterator",
    .basicsize = sizeof(sequence_iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, iterator_next},
                             {Py_tp_dealloc, iterator_dealloc},
                             {0}},
};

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
        NP_FAILS(cx->env, napi_call_function, iterator, next, 0, NULL, &result) ||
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

/** What a method does with its callback's result. The same as `napi_py._arkts.Answer`. */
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

/** An array's methods keep the GIL, so that they are as atomic among Python's threads as a list's.
 */
static bool is_long_call(napi_env env, PyObject *receiver, napi_value value) {
    bool is_typed = false;
    size_t count = 0;
    napi_is_typedarray(env, value, &is_typed);
    if (is_typed) ark_root_element_count(env, ((np_proxy *)receiver)->root, &count);
    return count >= NP_LONG_CALL_ELEMENTS;
}

/** `args` are the receiver, the method's name and its arguments, of which one may be `called`. */
static PyObject *call_in_scope(np_context *cx, PyObject *const *args, size_t count,
                               napi_value *argv, const callback *called, size_t position) {
    const char *name = PyUnicode_AsUTF8(args[1]);
    napi_value receiver = name == NULL ? NULL : np_to_value(cx, args[0], np_to_store), method,
               result;
    if (receiver == NULL || NP_FAILS(cx->env, napi_get_named_property, receiver, name, &method))
        return NULL;
    for (size_t i = 2; i < count; i++)
        if (i != position && (argv[i] = np_to_value(cx, args[i], np_to_store)) == NULL) return NULL;
    callback *target = called == NULL ? NULL : new_callback(called, &argv[position]);
    if (called != NULL && target == NULL) return NULL;
    PyThreadState *thread =
        called == NULL && is_long_call(cx->env, args[0], receiver) ? PyEval_SaveThread() : NULL;
    napi_status status =
        napi_call_function(cx->env, receiver, method, count - 2, argv + 2, &result);
    if (thread != NULL) PyEval_RestoreThread(thread);
    if (target != NULL) target->function = NULL;
    return np_check(cx->env, status) < 0 ? NULL : np_from_value(cx, result);
}

static PyObject *call_member(PyObject *const *args, Py_ssize_t count, callback *called,
                             size_t position) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (count < 2 || position >= (size_t)count)
        return PyErr_Format(PyExc_TypeError, "a method needs a receiver, a name and its arguments");
    if (called != NULL) *called = (callback){cx, args[position], called->arity, called->use};
    napi_value few[8],
        *argv = (size_t)count <= Py_ARRAY_LENGTH(few) ? few : PyMem_New(napi_value, (size_t)count);
    if (argv == NULL) return PyErr_NoMemory();
    np_scope scope = {0};
    PyObject *result = np_scope_open(cx, &scope) < 0
                           ? NULL
                           : call_in_scope(cx, args, (size_t)count, argv, called, position);
    np_scope_close(cx, &scope);
    if (argv != few) PyMem_Free((void *)argv);
    return result;
}

static PyObject *call_arkts(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return call_member(args, count, NULL, 0);
}

static PyObject *call_arkts_with(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned char position, arity, use;
    PyObject *call;
    if (!PyArg_ParseTuple(args, "bbbO!", &position, &arity, &use, &PyTuple_Type, &call))
        return NULL;
    return call_member(PySequence_Fast_ITEMS(call), PyTuple_GET_SIZE(call),
                       &(callback){.arity = arity, .use = use}, (size_t)position + 2);
}

NP_SCOPED(sequence_class) {
    int kind, type = 0;
    napi_value shared_class;
    if (!PyArg_ParseTuple(argument, "i|i", &kind, &type) ||
        NP_FAILS(cx->env, ark_get_sequence_class, kind, type, &shared_class))
        return NULL;
    return np_wrap_class(cx, shared_class);
}

static PyMethodDef functions[] = {
    {"call_arkts", NP_FUNCTION(call_arkts), METH_FASTCALL, "Calls a method of a container."},
    {"call_arkts_with", call_arkts_with, METH_VARARGS, "Likewise, with a Python callback."},
    {"sequence_class", sequence_class, METH_VARARGS, "Calls `ark_get_sequence_class`."},
    {0},
};

static int sequence_exec(PyObject *module, np_state *state) {
    sequence_state *own = np_part_state(state, &sequence_part);
    np_register_kind(state, ark_kind_iterator, false, "napi_py._native:ContainerIterator");
    if (np_add_base_type(module, &arkts_iterator_spec, state->object_type) < 0) return -1;
    own->iterator_type = np_add_type(module, &iterator_spec, NULL);
    return own->iterator_type == NULL ? -1 : 0;
}

NP_PART(sequence_part, .functions = functions, .exec = sequence_exec,
        .state_size = sizeof(sequence_state), .object_count = 1);
