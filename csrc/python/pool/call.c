/**
 * The hot steps in the life of a pool's task. `napi_py._pool.call` declares its fields.
 *
 * Each change of state is one atomic exchange, so a call is run or cancelled, and settled, once.
 * Whoever wants to hear of the end sets a channel and then reads the state; whoever ends the call
 * sets the state and then reads the channels. So a call that nobody waits for costs no message.
 */
#include "binding/field.h"
#include "python/sync/sync.h"

#include "binding/atomics.h"
#include "python/jit/notice.h"

/** Both are in the order of the Python module. */
typedef enum { FUNCTION, ARGUMENTS, KEYWORDS, OUTCOME, STATE, BELL, WATCHER, FIELDS } field;
typedef enum { PENDING, RUNNING, FINISHED, CANCELLED, INTERRUPTED } stage;

/** A longer tuple goes through pickle, which also copies a repeated part only once. */
enum { PLAIN_ITEMS = 64 };

/** The Python half, for whatever is not plain. */
typedef struct {
    PyObject *pack, *unpack, *unpack_function, *functions_by_token;
    PyTypeObject *parcel_type, *failure_type;
} helpers;

static np_part call_part;

typedef struct {
    np_context *cx;
    const helpers *python;
    const np_layout *layout;
    ark_root root;
} pool_call;

static bool is_plain_within(np_state *state, PyObject *value, Py_ssize_t *budget) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyLong_Type || type == &PyFloat_Type || type == &PyUnicode_Type ||
        type == &PyBool_Type || type == &PyBytes_Type || value == Py_None)
        return true;
    if (type != &PyTuple_Type) return np_is_proxy(state, value) && ((np_proxy *)value)->root;
    *budget -= PyTuple_GET_SIZE(value);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(value); i++)
        if (*budget < 0 || !is_plain_within(state, PyTuple_GET_ITEM(value, i), budget))
            return false;
    return true;
}

static bool is_plain(np_state *state, PyObject *value) {
    return is_plain_within(state, value, &(Py_ssize_t){PLAIN_ITEMS});
}

static PyObject *pack(const pool_call *c, PyObject *value) {
    return is_plain(c->cx->state, value) ? Py_NewRef(value)
                                         : PyObject_CallOneArg(c->python->pack, value);
}

static int open_class(PyTypeObject *type, pool_call *c) {
    if ((c->cx = np_here()) == NULL || (c->layout = np_layout_of(c->cx->state, type)) == NULL)
        return -1;
    c->python = np_part_state(c->cx->state, &call_part);
    if (c->python->pack != NULL && PyTuple_GET_SIZE(c->layout->fields) == FIELDS) return 0;
    PyErr_Format(PyExc_TypeError, "%s is not the class of a pool's calls", type->tp_name);
    return -1;
}

static int open_call(PyObject *self, pool_call *c) {
    return open_class(Py_TYPE(self), c) < 0 || (c->root = np_root(self)) == NULL ? -1 : 0;
}

static np_field *field_of(const pool_call *c, field which) {
    return (np_field *)PyTuple_GET_ITEM(c->layout->fields, which);
}

static stage stage_of(const pool_call *c) {
    ark_field state = field_of(c, STATE)->handle;
    value v = root_try_get(c->root, state);
    if (value_is_small_integer(v)) return (stage)value_integer(v);
    ark_datum datum = {0};
    ark_root_get_field(c->cx->env, c->root, state, &datum);
    return (stage)datum.as.integer;
}

static PyObject *load(const pool_call *c, field which) {
    ark_datum datum;
    return NP_FAILS(c->cx->env, ark_root_get_field, c->root, field_of(c, which)->handle, &datum)
               ? NULL
               : np_unbox(c->cx, &datum);
}

/** Gives 1 if it has replaced the value, 0 if not, or -1. */
static int exchange(const pool_call *c, field which, ark_datum expected, ark_datum desired) {
    bool exchanged = false;
    return NP_FAILS(c->cx->env, ark_root_atomic_compare_exchange, c->root,
                    field_of(c, which)->handle, NULL, &expected, &desired, &exchanged)
               ? -1
               : exchanged;
}

static ark_datum root_datum(ark_root root) {
    return (ark_datum){.type = ark_datum_root, .as.object.root = root};
}

static const ark_datum nothing = {.type = ark_datum_null};

/** The channel in a field, as a root to release; or NULL. */
static ark_root channel_in(const pool_call *c, field which) {
    ark_datum datum = {0};
    ark_root_get_field(c->cx->env, c->root, field_of(c, which)->handle, &datum);
    return datum.type == ark_datum_root ? datum.as.object.root : NULL;
}

/** Wakes whoever waits for the call; twice is harmless. A closed watcher rechecks its calls. */
static void announce(const pool_call *c) {
    napi_env env = c->cx->env;
    ark_root bell = channel_in(c, BELL), watcher = channel_in(c, WATCHER);
    ark_datum itself = root_datum(c->root);
    napi_value value;
    if (bell != NULL && ark_root_get_value(env, bell, &value) == napi_ok) {
        ark_channel_close(env, value);
        ark_delete_local(env, value);
    }
    if (watcher != NULL) ark_root_channel_send(env, watcher, &itself, ark_priority_medium);
    root_drop(bell);
    root_drop(watcher);
}

static int advance(const pool_call *c, stage from, stage to) {
    int moved = exchange(c, STATE, (ark_datum){.type = ark_datum_integer, .as.integer = from},
                         (ark_datum){.type = ark_datum_integer, .as.integer = to});
    if (moved > 0 && to > RUNNING) announce(c);
    return moved;
}

static PyObject *call_advance(PyObject *self, PyObject *args) {
    int from, to, moved;
    pool_call c;
    if (!PyArg_ParseTuple(args, "ii:advance", &from, &to) || open_call(self, &c) < 0) return NULL;
    return (moved = advance(&c, from, to)) < 0 ? NULL : PyBool_FromLong(moved);
}

static PyObject *call_watch(PyObject *self, PyObject *channel) {
    pool_call c;
    ark_datum datum;
    if (open_call(self, &c) < 0) return NULL;
    if (!np_box_simple(channel, &datum)) return PyErr_Format(PyExc_TypeError, "not a channel");
    return exchange(&c, WATCHER, nothing, datum) < 0 ? NULL : Py_NewRef(Py_None);
}

/** A lone argument stands for itself, unless it could be taken for the tuple of them all. */
static PyObject *call_make(PyObject *type, PyObject *const *args, Py_ssize_t count) {
    pool_call c;
    if (open_class((PyTypeObject *)type, &c) < 0) return NULL;
    if (count != 2 || !PyTuple_CheckExact(args[1]))
        return PyErr_Format(PyExc_TypeError, "make() takes a packed function and a tuple");
    PyObject *lone = PyTuple_GET_SIZE(args[1]) == 1 ? PyTuple_GET_ITEM(args[1], 0) : NULL;
    bool is_lone = lone != NULL && !PyTuple_CheckExact(lone) && is_plain(c.cx->state, lone);
    PyObject *fields[] = {args[0], is_lone ? Py_NewRef(lone) : pack(&c, args[1])};
    PyObject *made = fields[1] == NULL ? NULL : np_record_call(type, fields, 2, NULL);
    Py_XDECREF(fields[1]);
    return made;
}

/** Steals `packed`. */
static PyObject *unpack(const pool_call *c, PyObject *packed) {
    if (packed != NULL && Py_IS_TYPE(packed, c->python->parcel_type))
        Py_SETREF(packed, PyObject_CallOneArg(c->python->unpack, packed));
    return packed;
}

static PyObject *function_of(const pool_call *c) {
    PyObject *packed = load(c, FUNCTION), *known = NULL;
    if (packed == NULL) return NULL;
    if (PyUnicode_CheckExact(packed))
        known = PyObject_GetItem(c->python->functions_by_token, packed);
    if (known == NULL) PyErr_Clear();
    Py_SETREF(packed, known ? known : PyObject_CallOneArg(c->python->unpack_function, packed));
    return packed;
}

/** The call lets go of its arguments, which a future should not keep alive. */
static PyObject *invoke(const pool_call *c) {
    PyObject *function = function_of(c), *result = NULL;
    PyObject *arguments = function == NULL ? NULL : unpack(c, load(c, ARGUMENTS));
    PyObject *keywords = arguments == NULL ? NULL : load(c, KEYWORDS);
    for (field which = FUNCTION; keywords != NULL && which <= KEYWORDS; which++)
        ark_root_set_field(c->cx->env, c->root, field_of(c, which)->handle, &nothing);
    if (keywords != NULL && np_jit_notice_entry(function) < 0) Py_CLEAR(keywords);
    bool was_in_task = np_jit_in_task;
    np_jit_in_task = c->cx->env->strands == NULL; // a greenlet must not wait natively
    if (keywords == Py_None) {
        result = PyTuple_CheckExact(arguments) ? PyObject_Call(function, arguments, NULL)
                                               : PyObject_CallOneArg(function, arguments);
    } else if (keywords != NULL) {
        result = np_call_python(py_call_with_keywords, "(OOO)", function, arguments, keywords);
    }
    np_jit_in_task = was_in_task;
    Py_XDECREF(keywords);
    Py_XDECREF(arguments);
    Py_XDECREF(function);
    return result;
}

static PyObject *succeed(const pool_call *c, PyObject *self, PyObject *result) {
    PyObject *packed = pack(c, result);
    bool failed = packed == NULL ||
                  np_field_set((PyObject *)field_of(c, OUTCOME), self, packed) < 0 ||
                  advance(c, RUNNING, FINISHED) < 0;
    Py_XDECREF(packed);
    return failed ? NULL : Py_NewRef(Py_None);
}

static PyObject *call_succeed(PyObject *self, PyObject *result) {
    pool_call c;
    return open_call(self, &c) < 0 ? NULL : succeed(&c, self, result);
}

static PyObject *call_run(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    pool_call c;
    int started = open_call(self, &c) < 0 ? -1 : advance(&c, PENDING, RUNNING);
    if (started <= 0) return started < 0 ? NULL : Py_NewRef(Py_None);
    PyObject *result = invoke(&c);
    if (result != NULL && !PyCoro_CheckExact(result)) Py_SETREF(result, succeed(&c, self, result));
    return result;
}

static ark_root hang_bell(const pool_call *c) {
    napi_value bell;
    if (NP_FAILS(c->cx->env, ark_channel_create, NULL, &bell)) return NULL;
    int status =
        exchange(c, BELL, nothing, (ark_datum){.type = ark_datum_handle, .as.handle = bell});
    ark_delete_local(c->cx->env, bell);
    ark_root hung = status < 0 ? NULL : channel_in(c, BELL);
    if (hung == NULL && !PyErr_Occurred()) PyErr_NoMemory();
    return hung;
}

static int wait_for_end(const pool_call *c, PyObject *timeout) {
    np_patience patience;
    ark_root bell = np_parse_timeout(timeout, &patience) < 0 ? NULL : hang_bell(c);
    int outcome = bell == NULL ? -1 : 1;
    while (outcome > 0 && stage_of(c) <= RUNNING)
        outcome = np_wait(c->cx, bell, ark_wait_item, &patience);
    root_drop(bell);
    if (outcome == 0) PyErr_SetString(PyExc_TimeoutError, "the task has not finished");
    return outcome > 0 ? 0 : -1;
}

static PyObject *call_wait(PyObject *self, PyObject *timeout) {
    pool_call c;
    if (open_call(self, &c) < 0 || (stage_of(&c) <= RUNNING && wait_for_end(&c, timeout) < 0))
        return NULL;
    PyObject *outcome = stage_of(&c) == FINISHED ? load(&c, OUTCOME) : NULL;
    if (outcome != NULL && !Py_IS_TYPE(outcome, c.python->parcel_type) &&
        !Py_IS_TYPE(outcome, c.python->failure_type))
        return outcome;
    Py_XDECREF(outcome);
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
    PyErr_Clear(); // the slow way meets it again, and makes it the future's exception
    return Py_NewRef(self);
}

static PyMethodDef methods[] = {
    {"make", NP_FUNCTION(call_make), METH_FASTCALL | METH_CLASS,
     "A call of a packed function. It packs the arguments."},
    {"advance", call_advance, METH_VARARGS, "Changes one state to another, if it is in the first."},
    {"run", call_run, METH_NOARGS,
     "Unless it is cancelled, runs and settles it. A coroutine or an exception is the caller's."},
    {"succeed", call_succeed, METH_O, "Settles a running call with a result."},
    {"wait", call_wait, METH_O, "Waits for the end. Gives a plain result, or else the call."},
    {"watch", call_watch, METH_O, "Has the call sent to a channel when it ends, from now on."},
    {0},
};

static PyType_Spec call_spec = {
    .name = "napi_py._native.Call",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_methods, methods}, {0}},
};

static PyObject *set_call_helpers(PyObject *module, PyObject *args) {
    helpers given, *kept = np_part_state(PyModule_GetState(module), &call_part);
    if (!PyArg_ParseTuple(args, "OOOO!O!O!:set_call_helpers", &given.pack, &given.unpack,
                          &given.unpack_function, &PyDict_Type, &given.functions_by_token,
                          &PyType_Type, &given.parcel_type, &PyType_Type, &given.failure_type))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++) Py_INCREF(PyTuple_GET_ITEM(args, i));
    *kept = given; // any earlier ones are left, since a worker may be using them
    Py_RETURN_NONE;
}

static PyObject *plain(PyObject *module, PyObject *value) {
    return PyBool_FromLong(is_plain(PyModule_GetState(module), value));
}

static PyMethodDef functions[] = {
    {"set_call_helpers", set_call_helpers, METH_VARARGS, "Gives `Call` its Python half."},
    {"is_plain", plain, METH_O, "Whether the heap gives the value back as it is, and quickly."},
    {0},
};

static int call_exec(PyObject *module, np_state *state) {
    return np_add_base_type(module, &call_spec, state->proxy_type);
}

NP_PART(call_part, .functions = functions, .exec = call_exec, .state_size = sizeof(helpers),
        .object_count = sizeof(helpers) / sizeof(PyObject *));
