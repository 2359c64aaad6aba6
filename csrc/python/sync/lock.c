/**
 * The blocking methods of `Lock` and `Condition`. Entering and leaving a `with` block are in C, so
 * that no Ctrl-C can fall inside them; with_block.h sees to one that falls just after `__enter__`.
 */
#include "python/sync/sync.h"
#include "python/sync/with_block.h"

/** 1, 0 when time is up, or -1. Here a condition stands for its lock. */
NP_INLINE int acquire(np_context *cx, ark_root lock, ark_lock_mode mode, np_patience *patience) {
    napi_status status = ark_root_lock_acquire(cx->env, lock, mode);
    if (status == napi_cancelled) return np_wait_for_lock(cx, lock, mode, patience);
    return np_check(cx->env, status) < 0 ? -1 : 1;
}

static int acquire_proxy(PyObject *lock, ark_lock_mode mode, np_patience patience) {
    ark_root root = np_root(lock);
    np_context *cx = root == NULL ? NULL : np_here();
    return cx == NULL ? -1 : acquire(cx, root, mode, &patience);
}

static PyObject *release_proxy(PyObject *lock, ark_lock_mode mode) {
    ark_root root = np_root(lock);
    np_context *cx = root == NULL ? NULL : np_here();
    if (cx == NULL) return NULL;
    if (ark_root_lock_release(cx->env, root, mode) == napi_ok) Py_RETURN_NONE;
    return PyErr_Format(PyExc_RuntimeError, "cannot release a Lock that is not held %s",
                        mode == ark_lock_shared ? "shared" : "exclusively");
}

/** 0 with an exception if `shared` has no truth value. */
static int parse_mode(PyObject *shared) {
    int truth = shared == NULL ? 0 : PyObject_IsTrue(shared);
    return truth < 0 ? 0 : truth ? ark_lock_shared : ark_lock_exclusive;
}

/** `threading` writes "no limit" as -1. */
static bool is_minus_one(PyObject *timeout) {
    if (timeout == NULL || !(PyLong_Check(timeout) || PyFloat_Check(timeout))) return false;
    return PyFloat_AsDouble(timeout) == -1 && !PyErr_Occurred();
}

static PyObject *lock_acquire(PyObject *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *keywords) {
    static const char *const names[] = {"blocking", "timeout", "shared", NULL};
    PyObject *given[3] = {0};
    np_patience patience;
    if (np_sort_arguments("acquire", names, 0, args, count, keywords, given) < 0) return NULL;
    int blocking = given[0] == NULL ? 1 : PyObject_IsTrue(given[0]), mode;
    if (blocking < 0 || (mode = parse_mode(given[2])) == 0) return NULL;
    PyObject *timeout = is_minus_one(given[1]) ? NULL : given[1];
    if (PyErr_Occurred() || np_parse_timeout(timeout, &patience) < 0) return NULL;
    if (!blocking && patience.left_ns > 0)
        return PyErr_Format(PyExc_ValueError, "a call that does not block takes no timeout");
    if (!blocking) patience.left_ns = 0;
    int acquired = acquire_proxy(self, (ark_lock_mode)mode, patience);
    return acquired < 0 ? NULL : PyBool_FromLong(acquired);
}

static PyObject *lock_release(PyObject *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *keywords) {
    static const char *const names[] = {"shared", NULL};
    PyObject *shared = NULL;
    if (np_sort_arguments("release", names, 0, args, count, keywords, &shared) < 0) return NULL;
    int mode = parse_mode(shared);
    return mode == 0 ? NULL : release_proxy(self, (ark_lock_mode)mode);
}

static PyObject *take_lock(PyObject *self) {
    return acquire_proxy(self, ark_lock_exclusive, (np_patience){ark_forever}) < 0
               ? NULL
               : Py_NewRef(self);
}

static PyObject *lock_enter(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_enter_block(self, take_lock);
}

static PyObject *leave_lock(PyObject *self) { return release_proxy(self, ark_lock_exclusive); }

static PyObject *lock_exit(PyObject *self, PyObject *const *Py_UNUSED(args),
                           Py_ssize_t Py_UNUSED(count)) {
    return leave_lock(self);
}

static PyObject *lock_async_exit(PyObject *self, PyObject *const *Py_UNUSED(args),
                                 Py_ssize_t Py_UNUSED(count)) {
    return np_exit_awaited_block(self, leave_lock);
}

NP_SCOPED(lock_info) {
    napi_value lock = np_to_value(cx, self, np_to_store);
    ark_lock_info info;
    if (lock == NULL || NP_FAILS(cx->env, ark_lock_get_info, lock, &info)) return NULL;
    return Py_BuildValue("(Nnn)", PyBool_FromLong(info.exclusive), info.shared_holders,
                         info.waiters);
}

NP_SCOPED(name_of) {
    napi_value object = np_to_value(cx, self, np_to_store), name;
    if (object == NULL || NP_FAILS(cx->env, ark_get_sync_name, object, &name)) return NULL;
    return np_from_value(cx, name);
}

static int parse_name(np_context *cx, PyObject *name, napi_value *result) {
    *result = NULL;
    if (name == Py_None) return 0;
    if (PyUnicode_Check(name)) return (*result = np_to_value(cx, name, np_to_store)) ? 0 : -1;
    PyErr_Format(PyExc_TypeError, "name must be a str or None, not %s", Py_TYPE(name)->tp_name);
    return -1;
}

NP_SCOPED(lock_create) {
    napi_value name, lock;
    if (parse_name(cx, argument, &name) < 0 || NP_FAILS(cx->env, ark_lock_create, name, &lock))
        return NULL;
    return np_wrap(cx, (PyTypeObject *)self, lock);
}

static PyMethodDef lock_methods[] = {
    {"acquire", NP_FUNCTION(lock_acquire), METH_FASTCALL | METH_KEYWORDS,
     "acquire($self, blocking=True, timeout=None, shared=False)\n--\n\n"
     "Takes the lock, and says whether that succeeded within `timeout` seconds."},
    {"release", NP_FUNCTION(lock_release), METH_FASTCALL | METH_KEYWORDS,
     "release($self, shared=False)\n--\n\nGives up one hold. Any thread may do so."},
    {"__enter__", lock_enter, METH_NOARGS, NULL},
    {"__exit__", NP_FUNCTION(lock_exit), METH_FASTCALL, NULL},
    {"__aexit__", NP_FUNCTION(lock_async_exit), METH_FASTCALL, NULL},
    {"_info", lock_info, METH_NOARGS, NULL},
    {"_name", name_of, METH_NOARGS, NULL},
    {"_create", lock_create, METH_O | METH_CLASS, NULL},
    {0},
};

/** A lock with a mode and a timeout, for a `with` block. */
typedef struct {
    PyObject ob_base;
    PyObject *lock;
    ark_lock_mode mode;
    np_patience patience;
} hold;

static PyObject *hold_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    np_context *cx = np_here();
    PyObject *lock, *timeout;
    int shared;
    np_patience patience;
    if (cx == NULL ||
        !PyArg_ParseTuple(args, "O!pO:Hold", cx->state->proxy_type, &lock, &shared, &timeout) ||
        np_parse_timeout(timeout, &patience) < 0)
        return NULL;
    hold *self = (hold *)type->tp_alloc(type, 0);
    if (self == NULL) return NULL;
    self->lock = Py_NewRef(lock);
    self->mode = shared ? ark_lock_shared : ark_lock_exclusive;
    self->patience = patience;
    return (PyObject *)self;
}

static void hold_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((hold *)self)->lock);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *take_hold(PyObject *object) {
    const hold *self = (hold *)object;
    int acquired = acquire_proxy(self->lock, self->mode, self->patience);
    if (acquired == 0) return np_call_python(py_time_out_on, "(O)", self->lock);
    return acquired < 0 ? NULL : Py_NewRef(self->lock);
}

static PyObject *hold_enter(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_enter_block(self, take_hold);
}

static PyObject *leave_hold(PyObject *self) {
    return release_proxy(((hold *)self)->lock, ((hold *)self)->mode);
}

static PyObject *hold_exit(PyObject *self, PyObject *const *Py_UNUSED(args),
                           Py_ssize_t Py_UNUSED(count)) {
    return leave_hold(self);
}

static PyObject *hold_async_exit(PyObject *self, PyObject *const *Py_UNUSED(args),
                                 Py_ssize_t Py_UNUSED(count)) {
    return np_exit_awaited_block(self, leave_hold);
}

static PyObject *hold_parts(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    const hold *self = (hold *)object;
    return Py_BuildValue("(ONL)", self->lock, PyBool_FromLong(self->mode == ark_lock_shared),
                         (long long)self->patience.left_ns);
}

static PyMethodDef hold_methods[] = {
    {"__enter__", hold_enter, METH_NOARGS, NULL},
    {"__exit__", NP_FUNCTION(hold_exit), METH_FASTCALL, NULL},
    {"__aexit__", NP_FUNCTION(hold_async_exit), METH_FASTCALL, NULL},
    {"_parts", hold_parts, METH_NOARGS, NULL},
    {0},
};

NP_SCOPED(condition_lock) {
    napi_value condition = np_to_value(cx, self, np_to_store), lock;
    if (condition == NULL || NP_FAILS(cx->env, ark_condition_get_lock, condition, &lock))
        return NULL;
    return np_from_value(cx, lock);
}

static int wait_and_retake(np_context *cx, ark_root condition, np_patience *patience) {
    ark_ticket ticket;
    if (np_take_ticket(cx, condition, ark_wait_notice, NULL, &ticket) < 0) return -1;
    int notified = np_use_ticket(cx, ticket, ark_wait_notice, patience);
    // Nothing interrupts this, or the caller's `with` would release another thread's hold.
    PyObject *error = np_take_exception();
    int acquired = acquire(cx, condition, ark_lock_exclusive, NULL);
    np_restore_exception(error);
    return acquired < 0 ? -1 : notified;
}

static PyObject *condition_wait(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *keywords) {
    static const char *const names[] = {"timeout", NULL};
    PyObject *timeout = NULL;
    np_patience patience;
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    if (cx == NULL || np_sort_arguments("wait", names, 0, args, count, keywords, &timeout) < 0 ||
        np_parse_timeout(timeout, &patience) < 0)
        return NULL;
    int notified = wait_and_retake(cx, root, &patience);
    return notified < 0 ? NULL : PyBool_FromLong(notified);
}

static PyObject *notify(PyObject *self, size_t count) {
    ark_root root = np_root(self);
    np_context *cx = root == NULL ? NULL : np_here();
    if (cx == NULL || NP_FAILS(cx->env, ark_root_condition_notify, root, count)) return NULL;
    Py_RETURN_NONE;
}

static PyObject *condition_notify(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                  PyObject *keywords) {
    static const char *const names[] = {"n", NULL};
    PyObject *given = NULL;
    if (np_sort_arguments("notify", names, 0, args, count, keywords, &given) < 0) return NULL;
    Py_ssize_t n = given == NULL ? 1 : PyNumber_AsSsize_t(given, NULL);
    if (n >= 0) return notify(self, (size_t)n);
    return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "n must be at least 0");
}

static PyObject *condition_notify_all(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return notify(self, SIZE_MAX);
}

NP_SCOPED(condition_create) {
    PyObject *its_lock, *its_name;
    napi_value name, lock, condition;
    if (!PyArg_ParseTuple(argument, "OO:Condition", &its_lock, &its_name) ||
        parse_name(cx, its_name, &name) < 0 ||
        (lock = np_to_value(cx, its_lock, np_to_store)) == NULL ||
        NP_FAILS(cx->env, ark_condition_create, name, lock, &condition))
        return NULL;
    return np_wrap(cx, (PyTypeObject *)self, condition);
}

static PyMethodDef condition_methods[] = {
    {"wait", NP_FUNCTION(condition_wait), METH_FASTCALL | METH_KEYWORDS,
     "wait($self, timeout=None)\n--\n\n"
     "Releases the lock until it is notified, or `timeout` seconds pass; says which.\n\n"
     "However it ends, it takes the lock again first."},
    {"notify", NP_FUNCTION(condition_notify), METH_FASTCALL | METH_KEYWORDS,
     "notify($self, n=1)\n--\n\nWakes up to `n` waiters, oldest first."},
    {"notify_all", condition_notify_all, METH_NOARGS,
     "notify_all($self, /)\n--\n\nWakes all waiters."},
    {"__enter__", lock_enter, METH_NOARGS, NULL},
    {"__exit__", NP_FUNCTION(lock_exit), METH_FASTCALL, NULL},
    {"__aexit__", NP_FUNCTION(lock_async_exit), METH_FASTCALL, NULL},
    {"_lock", condition_lock, METH_NOARGS, NULL},
    {"_name", name_of, METH_NOARGS, NULL},
    {"_create", condition_create, METH_VARARGS | METH_CLASS, NULL},
    {0},
};

#define BASE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE)

static PyType_Spec lock_spec = {
    .name = "napi_py._native.Lock",
    .flags = BASE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_methods, lock_methods}, {0}},
};

static PyType_Spec condition_spec = {
    .name = "napi_py._native.Condition",
    .flags = BASE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_methods, condition_methods}, {0}},
};

static PyType_Spec hold_spec = {
    .name = "napi_py._native.Hold",
    .basicsize = sizeof(hold),
    .flags = BASE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_new, hold_new},
                             {Py_tp_dealloc, hold_dealloc},
                             {Py_tp_methods, hold_methods},
                             {0}},
};

static int lock_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_lock, true, py_Lock);
    np_register_kind(state, ark_kind_condition, true, py_Condition);
    if (np_add_lock_type(module, &lock_spec, state->proxy_type) < 0 ||
        np_add_lock_type(module, &condition_spec, state->proxy_type) < 0)
        return -1;
    return np_add_lock_type(module, &hold_spec, NULL);
}

NP_PART(lock_part, .exec = lock_exec);
