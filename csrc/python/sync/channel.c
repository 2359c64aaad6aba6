/** `Channel`, less its `asyncio` methods. */
#include "python/sync/sync.h"

typedef struct {
    np_context *cx;
    ark_root channel;
    ark_priority priority;
    np_patience patience;
} request;

NP_INLINE int start_request(PyObject *self, PyObject *priority, PyObject *timeout, request *r) {
    long level = priority == NULL ? ark_priority_medium : PyLong_AsLong(priority);
    if (level < ark_priority_high || level > ark_priority_idle) {
        if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "%R is not a Priority", priority);
        return -1;
    }
    r->priority = (ark_priority)level;
    if (np_parse_timeout(timeout, &r->patience) < 0 || (r->channel = np_root(self)) == NULL)
        return -1;
    return (r->cx = np_here()) == NULL ? -1 : 0;
}

/** After an attempt that did not succeed: true to make another, else it has raised. */
static bool may_retry(request *r, napi_status status, ark_wait_kind kind) {
    if (status != napi_cancelled) {
        np_raise(r->cx->env, status);
        return false;
    }
    int outcome = np_wait(r->cx, r->channel, kind, &r->patience);
    if (outcome == 0)
        np_time_out(kind == ark_wait_item ? "the channel is empty" : "the channel is full");
    return outcome > 0;
}

/** Without `waits`, a full channel gives False. */
NP_INLINE PyObject *send_item(request *r, PyObject *item, bool waits) {
    np_scope scope = {0};
    ark_datum datum;
    napi_status status = napi_generic_failure;
    if (np_box(r->cx, &scope, item, &datum) == 0) {
        do {
            status = ark_root_channel_send(r->cx->env, r->channel, &datum, r->priority);
        } while (status != napi_ok && (waits || status != napi_cancelled) &&
                 may_retry(r, status, ark_wait_room));
    }
    np_scope_close(r->cx, &scope);
    if (waits) return status == napi_ok ? Py_NewRef(Py_None) : NULL;
    return PyErr_Occurred() ? NULL : PyBool_FromLong(status == napi_ok);
}

static PyObject *channel_send(PyObject *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *keywords) {
    static const char *const names[] = {"item", "priority", "timeout", NULL};
    PyObject *given[3] = {0};
    request r;
    if (np_sort_arguments("send", names, 1, args, count, keywords, given) < 0 ||
        start_request(self, given[1], given[2], &r) < 0)
        return NULL;
    return send_item(&r, given[0], true);
}

static PyObject *channel_try_send(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                  PyObject *keywords) {
    static const char *const names[] = {"item", "priority", NULL};
    PyObject *given[2] = {0};
    request r;
    if (np_sort_arguments("try_send", names, 1, args, count, keywords, given) < 0 ||
        start_request(self, given[1], NULL, &r) < 0)
        return NULL;
    return send_item(&r, given[0], false);
}

static bool is_interruption(void) {
    return !PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError) ||
           PyErr_ExceptionMatches(PyExc_RecursionError);
}

/**
 * Whether the exception says nothing about the item, so that a later try may well convert it. A
 * signal handler can raise anything, so only a second failure counts against the item.
 */
static bool is_transient_failure(np_context *cx, napi_value item) {
    if (is_interruption()) return true;
    np_scope scope = {0};
    PyObject *error = np_take_exception(),
             *converted = np_scope_open(cx, &scope) < 0 ? NULL : np_from_value(cx, item);
    np_scope_close(cx, &scope);
    if (converted == NULL && is_interruption()) {
        Py_DECREF(error);
        return true;
    }
    PyErr_Clear();
    Py_XDECREF(converted);
    np_restore_exception(error);
    return converted != NULL;
}

/** Converting an object may run Python code, and so be interrupted. */
static PyObject *deliver_object(request *r, const ark_datum *datum) {
    napi_env env = r->cx->env;
    napi_value backup = NULL;
    ark_datum_to_value(env, datum, &backup);
    PyObject *item = np_unbox(r->cx, datum);
    if (backup == NULL) return item;
    if (item == NULL && is_transient_failure(r->cx, backup))
        ark_root_channel_put_back(env, r->channel, backup, r->priority);
    ark_delete_local(env, backup);
    return item;
}

NP_INLINE PyObject *deliver(request *r, const ark_datum *datum) {
    bool is_object = datum->type == ark_datum_root || datum->type == ark_datum_handle;
    if (!is_object) return np_unbox(r->cx, datum);
    return deliver_object(r, datum);
}

/** An empty channel gives `if_empty`, if any. With `iterating`, a closed one gives NULL. */
NP_INLINE PyObject *receive(request *r, PyObject *if_empty, bool iterating) {
    for (;;) {
        ark_datum datum;
        napi_status status = ark_root_channel_recv(r->cx->env, r->channel, &datum, &r->priority);
        if (NP_LIKELY(status == napi_ok)) return deliver(r, &datum);
        if (status == napi_cancelled && if_empty != NULL) return Py_NewRef(if_empty);
        if ((status == napi_closing && iterating) || !may_retry(r, status, ark_wait_item))
            return NULL;
    }
}

static PyObject *channel_recv(PyObject *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *keywords) {
    static const char *const names[] = {"timeout", NULL};
    PyObject *timeout = NULL;
    request r;
    if (np_sort_arguments("recv", names, 0, args, count, keywords, &timeout) < 0 ||
        start_request(self, NULL, timeout, &r) < 0)
        return NULL;
    return receive(&r, NULL, false);
}

static PyObject *channel_try_recv(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                  PyObject *keywords) {
    static const char *const names[] = {"default", NULL};
    PyObject *fallback = NULL;
    request r;
    if (np_sort_arguments("try_recv", names, 0, args, count, keywords, &fallback) < 0 ||
        start_request(self, NULL, NULL, &r) < 0)
        return NULL;
    return receive(&r, fallback != NULL ? fallback : Py_None, false);
}

static PyObject *channel_next(PyObject *self) {
    request r;
    return start_request(self, NULL, NULL, &r) < 0 ? NULL : receive(&r, NULL, true);
}

/** Tells whoever catches the exception how many items went. */
static void note_sent(size_t sent) {
    PyObject *error = np_take_exception(), *count = PyLong_FromSize_t(sent);
    if (count == NULL || PyObject_SetAttrString(error, "sent", count) < 0) PyErr_Clear();
    Py_XDECREF(count);
    np_restore_exception(error);
}

static int send_all(request *r, PyObject *items, napi_value *handles, size_t *sent) {
    size_t count = (size_t)PyTuple_GET_SIZE(items);
    napi_value channel;
    if (NP_FAILS(r->cx->env, ark_root_get_value, r->channel, &channel)) return -1;
    for (size_t i = 0; i < count; i++)
        if ((handles[i] = np_to_value(r->cx, PyTuple_GET_ITEM(items, i), np_to_store)) == NULL)
            return -1;
    // Each call checks all that it is given, so after a wait it gets only a few.
    enum { AFTER_A_WAIT = 64 };
    for (size_t most = count;; most = AFTER_A_WAIT) {
        size_t went;
        napi_status status = ark_channel_send_many(r->cx->env, channel, Py_MIN(count - *sent, most),
                                                   handles + *sent, r->priority, 0, &went);
        *sent += went;
        if (status == napi_ok && *sent == count) return 0;
        if (status != napi_ok && !may_retry(r, status, ark_wait_room)) return -1;
    }
}

static PyObject *channel_send_many(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                   PyObject *keywords) {
    static const char *const names[] = {"items", "priority", "timeout", NULL};
    PyObject *given[3] = {0}, *items;
    request r;
    if (np_sort_arguments("send_many", names, 1, args, count, keywords, given) < 0 ||
        start_request(self, given[1], given[2], &r) < 0 ||
        (items = PySequence_Tuple(given[0])) == NULL)
        return NULL;
    napi_value *handles = PyMem_New(napi_value, (size_t)PyTuple_GET_SIZE(items));
    np_scope scope = {0};
    size_t sent = 0;
    if (handles == NULL) PyErr_NoMemory();
    bool failed = handles == NULL || np_scope_open(r.cx, &scope) < 0 ||
                  send_all(&r, items, handles, &sent) < 0;
    if (failed) note_sent(sent);
    np_scope_close(r.cx, &scope);
    PyMem_Free((void *)handles);
    Py_DECREF(items);
    return failed ? NULL : Py_NewRef(Py_None);
}

typedef struct {
    napi_value *items;
    ark_priority *priorities;
    size_t count;
} batch;

/** An item that cannot be converted ends the batch, and fails a call of its own. */
static PyObject *deliver_batch(request *r, const batch *taken) {
    PyObject *list = PyList_New((Py_ssize_t)taken->count), *item;
    size_t done = 0;
    if (list != NULL) PyObject_GC_UnTrack(list); // unboxing may run code, which must not find it
    while (list != NULL && done < taken->count && (item = np_from_value(r->cx, taken->items[done])))
        PyList_SET_ITEM(list, (Py_ssize_t)done++, item);
    if (done == taken->count && list != NULL) PyObject_GC_Track(list);
    if (done == taken->count) return list;
    bool passing = is_transient_failure(r->cx, taken->items[done]);
    for (size_t i = taken->count; i > (passing ? 0 : Py_MAX(done, 1)); i--)
        ark_root_channel_put_back(r->cx->env, r->channel, taken->items[i - 1],
                                  taken->priorities[i - 1]);
    PyObject *delivered = NULL;
    if (!passing && done > 0) {
        PyErr_Clear();
        delivered = PyList_GetSlice(list, 0, (Py_ssize_t)done);
    }
    Py_XDECREF(list);
    return delivered;
}

static PyObject *receive_many(request *r, size_t limit, batch *taken) {
    napi_env env = r->cx->env;
    napi_value channel;
    if (NP_FAILS(env, ark_root_get_value, r->channel, &channel)) return NULL;
    for (;;) {
        ark_channel_info info;
        if (NP_FAILS(env, ark_channel_get_info, channel, &info)) return NULL;
        size_t room = Py_MIN(limit, Py_MAX(info.length, 1));
        PyMem_Free((void *)taken->items);
        taken->items =
            (napi_value *)PyMem_Malloc(room * (sizeof(napi_value) + sizeof(ark_priority)));
        if (taken->items == NULL) return PyErr_NoMemory();
        taken->priorities = (ark_priority *)(taken->items + room);
        napi_status status = ark_channel_recv_many(env, channel, room, 0, taken->items,
                                                   taken->priorities, &taken->count);
        if (status == napi_ok) return deliver_batch(r, taken);
        if (!may_retry(r, status, ark_wait_item)) return NULL;
    }
}

/** None gives 0, and an error -1. */
static Py_ssize_t parse_count(const char *name, PyObject *given, Py_ssize_t most) {
    if (given == NULL || given == Py_None) return 0;
    Py_ssize_t count = PyNumber_AsSsize_t(given, NULL);
    if (count >= 1) return Py_MIN(count, most);
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%s must be None or at least 1, not %R", name, given);
    return -1;
}

static PyObject *channel_recv_many(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                   PyObject *keywords) {
    static const char *const names[] = {"limit", "timeout", NULL};
    PyObject *given[2] = {0};
    request r;
    if (np_sort_arguments("recv_many", names, 0, args, count, keywords, given) < 0 ||
        start_request(self, NULL, given[1], &r) < 0)
        return NULL;
    Py_ssize_t limit = parse_count(names[0], given[0], PY_SSIZE_T_MAX);
    if (limit < 0) return NULL;
    np_scope scope = {0};
    batch taken = {0};
    PyObject *list = np_scope_open(r.cx, &scope) < 0
                         ? NULL
                         : receive_many(&r, limit == 0 ? SIZE_MAX : (size_t)limit, &taken);
    PyMem_Free((void *)taken.items);
    np_scope_close(r.cx, &scope);
    return list;
}

NP_SCOPED(channel_close) {
    napi_value channel = np_to_value(cx, self, np_to_store);
    return channel == NULL || NP_FAILS(cx->env, ark_channel_close, channel) ? NULL
                                                                            : Py_NewRef(Py_None);
}

static int get_info(PyObject *self, ark_channel_info *info) {
    request r;
    if (start_request(self, NULL, NULL, &r) < 0) return -1;
    return np_check(r.cx->env, ark_root_channel_get_info(r.cx->env, r.channel, info));
}

static Py_ssize_t channel_length(PyObject *self) {
    ark_channel_info info;
    return get_info(self, &info) < 0 ? -1 : (Py_ssize_t)info.length;
}

static PyObject *channel_capacity(PyObject *self, void *Py_UNUSED(closure)) {
    ark_channel_info info;
    if (get_info(self, &info) < 0) return NULL;
    return info.capacity == 0 ? Py_NewRef(Py_None) : PyLong_FromSize_t(info.capacity);
}

static PyObject *channel_closed(PyObject *self, void *Py_UNUSED(closure)) {
    ark_channel_info info;
    return get_info(self, &info) < 0 ? NULL : PyBool_FromLong(info.closed);
}

static PyObject *channel_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"capacity", "turn_after", NULL};
    PyObject *given[2] = {0};
    Py_ssize_t capacity, turn_after;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O$O:Channel", names, &given[0], &given[1]) ||
        (capacity = parse_count(names[0], given[0], PY_SSIZE_T_MAX)) < 0 ||
        (turn_after = parse_count(names[1], given[1], INT32_MAX)) < 0)
        return NULL;
    ark_channel_options options = {(size_t)capacity, (uint32_t)turn_after};
    np_context *cx = np_here();
    napi_value channel;
    if (cx == NULL || NP_FAILS(cx->env, ark_channel_create, &options, &channel)) return NULL;
    PyObject *proxy = np_wrap(cx, type, channel);
    ark_delete_local(cx->env, channel);
    return proxy;
}

#define FAST (METH_FASTCALL | METH_KEYWORDS)

static PyMethodDef methods[] = {
    {"send", NP_FUNCTION(channel_send), FAST,
     "send($self, item, priority=1, timeout=None)\n--\n\n"
     "Adds a sendable item, waiting up to `timeout` seconds for room.\n\n"
     "Raises `TimeoutError` if none comes, and `ClosedError` if the channel is closed."},
    {"recv", NP_FUNCTION(channel_recv), FAST,
     "recv($self, timeout=None)\n--\n\n"
     "Takes the next item, waiting up to `timeout` seconds for one.\n\n"
     "Raises `TimeoutError` if none comes, and `ClosedError` once it is closed and empty."},
    {"try_send", NP_FUNCTION(channel_try_send), FAST,
     "try_send($self, item, priority=1)\n--\n\nAs `send`, but a full channel gives False."},
    {"try_recv", NP_FUNCTION(channel_try_recv), FAST,
     "try_recv($self, default=None)\n--\n\nAs `recv`, but an empty channel gives `default`."},
    {"send_many", NP_FUNCTION(channel_send_many), FAST,
     "send_many($self, items, priority=1, timeout=None)\n--\n\n"
     "Sends the items in order, or none if one is not sendable.\n\n"
     "If it raises, the exception's `sent` says how many went."},
    {"recv_many", NP_FUNCTION(channel_recv_many), FAST,
     "recv_many($self, limit=None, timeout=None)\n--\n\n"
     "Waits as `recv` does, then takes a list of up to `limit` items."},
    {"close", channel_close, METH_NOARGS,
     "close($self, /)\n--\n\nRefuses further items. Those that it holds can still be received."},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {0},
};

static PyGetSetDef getters[] = {
    {"capacity", channel_capacity, NULL, "The most items that it holds, or None.", NULL},
    {"closed", channel_closed, NULL, "Whether it refuses further items. It may still hold some.",
     NULL},
    {0},
};

static PyType_Spec channel_spec = {
    .name = "napi_py._native.Channel",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "Channel(capacity=None, *, turn_after=None)\n--\n\n"},
                             {Py_tp_new, channel_new},
                             {Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, channel_next},
                             {Py_sq_length, channel_length},
                             {Py_tp_getset, getters},
                             {Py_tp_methods, methods},
                             {0}},
};

static int channel_exec(PyObject *module, np_state *state) {
    np_register_kind(state, ark_kind_channel, true, py_Channel);
    return np_add_base_type(module, &channel_spec, state->proxy_type);
}

NP_PART(channel_part, .exec = channel_exec);
