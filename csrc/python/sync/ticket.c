/** The tickets with which `asyncio` tasks wait. */
#include "python/sync/sync.h"

typedef struct {
    PyObject ob_base;
    PyObject *promise; /* its proxy also keeps the context's memory */
    ark_ticket ticket;
} ticket_object;

/** Gives whether it was ready. A ticket of another thread stays until that thread's env closes. */
static bool end_ticket(ticket_object *self, bool use) {
    np_context *cx = ((np_proxy *)self->promise)->local->owner;
    bool ready = false;
    if (cx->state != NULL && pthread_equal(cx->thread, pthread_self()) && self->ticket != NULL) {
        ark_ticket_end(cx->env, self->ticket, use, &ready);
        self->ticket = NULL;
    }
    return ready;
}

static PyObject *ticket_end(PyObject *self, PyObject *use) {
    return PyBool_FromLong(end_ticket((ticket_object *)self, use == Py_True));
}

static PyObject *ticket_promise(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(((ticket_object *)self)->promise);
}

static void ticket_dealloc(PyObject *object) {
    ticket_object *self = (ticket_object *)object;
    PyTypeObject *type = Py_TYPE(object);
    if (self->promise != NULL) end_ticket(self, false);
    Py_XDECREF(self->promise);
    type->tp_free(object);
    Py_DECREF(type);
}

NP_SCOPED(new_ticket) {
    PyObject *object;
    int kind;
    if (!PyArg_ParseTuple(argument, "O!i:Ticket", cx->state->proxy_type, &object, &kind))
        return NULL;
    ark_root root = np_root(object);
    PyTypeObject *type = (PyTypeObject *)self;
    ticket_object *fresh = root == NULL ? NULL : (ticket_object *)type->tp_alloc(type, 0);
    napi_value promise;
    if (fresh == NULL) return NULL;
    if (np_take_ticket(cx, root, (ark_wait_kind)kind, &promise, &fresh->ticket) == 0 &&
        (fresh->promise = np_wrap_apart(cx, cx->state->object_type, promise)) == NULL)
        ark_ticket_end(cx->env, fresh->ticket, false, NULL);
    if (fresh->promise == NULL) Py_CLEAR(fresh);
    return (PyObject *)fresh;
}

static PyObject *ticket_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    return new_ticket((PyObject *)type, args);
}

static PyMethodDef ticket_methods[] = {{"end", ticket_end, METH_O, "`ark_ticket_end`."}, {0}};
static PyGetSetDef ticket_getters[] = {{"promise", ticket_promise, NULL, NULL, NULL}, {0}};

static PyType_Spec ticket_spec = {
    .name = "napi_py._native.Ticket",
    .basicsize = sizeof(ticket_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, ticket_new},
                             {Py_tp_dealloc, ticket_dealloc},
                             {Py_tp_methods, ticket_methods},
                             {Py_tp_getset, ticket_getters},
                             {0}},
};

static int ticket_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    return np_add_base_type(module, &ticket_spec, NULL);
}

NP_PART(ticket_part, .exec = ticket_exec);
