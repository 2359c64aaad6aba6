/** `Proxy`, the base of every Python object that holds an object of the heap. */
#include "python/runtime/internal.h"

#include "object/origins.h"
#include "python/pool/pool.h"

#include <structmember.h>

static bool is_slim(PyTypeObject *type) {
    return type->tp_dealloc == np_proxy_dealloc && type->tp_basicsize == sizeof(np_proxy);
}

static void free_proxy(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

/* Most proxies are used once and dropped, so the memory of a few dead ones (shells) is reused. */

#ifdef Py_GIL_DISABLED
/**
 * Freeing a proxy writes its type's shared reference count, and threads that only read would fight
 * over it. So the shells are a thread's, and each still holds its type. The main thread keeps none:
 * at exit they would hold classes, and so the globals of their modules, for too long.
 *
 * This gives the calling thread's slot that holds a shell of `wanted`, or for NULL an empty one.
 */
static PyObject **find_shell(PyTypeObject *type, PyTypeObject *wanted) {
    np_context *cx = np_recent;
    if (!cx->is_guarded || cx->interpreter != PyInterpreterState_Get()) return NULL;
    PyObject **bucket = cx->shells[np_hash_address(type) % NP_SHELL_BUCKETS];
    for (size_t i = 0; i < NP_SHELLS_PER_BUCKET; i++)
        if ((bucket[i] == NULL ? NULL : Py_TYPE(bucket[i])) == wanted) return &bucket[i];
    return NULL;
}

static PyObject *take_shell(PyTypeObject *type) {
    PyObject **slot = find_shell(type, type);
    if (slot == NULL) return NULL;
    PyObject *shell = *slot;
    *slot = NULL;
    _Py_NewReference(shell);
    return shell;
}

static bool keep_shell(PyObject *dead) {
    PyObject **slot = find_shell(Py_TYPE(dead), NULL);
    if (slot != NULL) *slot = dead;
    return slot != NULL;
}
#else
/** Each Sendable class keeps its own shells, which hold no reference to it. Others keep none. */
static PyObject *take_shell(PyTypeObject *type) {
    np_class *cls = (np_class *)type;
    if (!np_is_class(type) || cls->shell_count == 0) return NULL;
    return PyObject_Init(cls->shells[--cls->shell_count], type);
}

static bool keep_shell(PyObject *dead) {
    np_class *cls = (np_class *)Py_TYPE(dead);
    if (!np_is_class(Py_TYPE(dead)) || cls->shell_count == NP_CLASS_SHELLS) return false;
    cls->shells[cls->shell_count++] = dead;
    Py_DECREF(cls);
    return true;
}
#endif

void np_free_shells(np_context *cx) {
    for (size_t i = 0; i < NP_SHELL_BUCKETS; i++)
        for (size_t j = 0; j < NP_SHELLS_PER_BUCKET; j++)
            if (cx->shells[i][j] != NULL) free_proxy(cx->shells[i][j]);
}

void np_free_class_shells(np_class *cls) {
    while (cls->shell_count > 0) cls->heap_type.ht_type.tp_free(cls->shells[--cls->shell_count]);
}

static PyObject *allocate_slim(PyTypeObject *type) {
    PyObject *proxy = take_shell(type);
    if (!PyType_IS_GC(type)) return proxy != NULL ? proxy : PyObject_New(PyObject, type);
    if (proxy == NULL) proxy = PyObject_GC_New(PyObject, type);
    if (proxy != NULL) PyObject_GC_Track(proxy);
    return proxy;
}

void np_proxy_dealloc(PyObject *self) {
    np_proxy *proxy = (np_proxy *)self;
    PyTypeObject *type = Py_TYPE(self);
    bool is_watched = __atomic_load_n(&proxy->weak_references, __ATOMIC_RELAXED) != NULL;
    if (is_watched && np_keep_for_weak_references(self)) return;
    if (PyType_IS_GC(type)) PyObject_GC_UnTrack(self);
    if (is_watched) PyObject_ClearWeakRefs(self);
    if (NP_LIKELY(proxy->identities != NULL)) np_forget_proxy(proxy);
    if (NP_LIKELY(proxy->root != NULL)) {
        root_drop(proxy->root);
    } else if (proxy->local != NULL) {
        np_local_drop(proxy->local);
    }
    if (!is_slim(type) || !keep_shell(self)) free_proxy(self);
}

void np_slim_type(PyTypeObject *type, bool collectable) {
    // CPython fills it for any `__getitem__`. C code such as NumPy would then read a map's keys.
    if (PyType_HasFeature(type, Py_TPFLAGS_MAPPING)) type->tp_as_sequence->sq_item = NULL;
    bool holds_objects = type->tp_basicsize != sizeof(np_proxy) || type->tp_dictoffset != 0 ||
                         (type->tp_flags & Py_TPFLAGS_MANAGED_DICT);
    if (holds_objects || type->tp_finalize != NULL) return;
    type->tp_dealloc = np_proxy_dealloc;
    if (collectable) return;
    type->tp_flags &= ~Py_TPFLAGS_HAVE_GC;
    type->tp_free = PyObject_Free;
}

ark_root np_no_root(PyObject *proxy) {
    PyErr_Format(PyExc_TypeError, "this %s is not a shared object", Py_TYPE(proxy)->tp_name);
    return NULL;
}

NP_INLINE PyObject *new_proxy(PyTypeObject *type, ark_root root) {
    np_proxy *proxy = (np_proxy *)(is_slim(type) ? allocate_slim(type) : type->tp_alloc(type, 0));
    if (proxy == NULL) {
        root_drop(root);
        return NULL;
    }
    proxy->root = root;
    proxy->local = NULL;
    proxy->identities = NULL;
    proxy->weak_references = NULL;
    if (UNLIKELY(LOAD_RELAXED(&origins_wanted)) && root != NULL) np_record_origin((slot *)root);
    return (PyObject *)proxy;
}

PyObject *np_wrap_root(np_context *cx, PyTypeObject *type, ark_root root) {
    return np_intern_proxy(cx->state, new_proxy(type, root));
}

PyObject *np_wrap(np_context *cx, PyTypeObject *type, napi_value value) {
    return np_intern_proxy(cx->state, np_wrap_apart(cx, type, value));
}

PyObject *np_wrap_apart(np_context *cx, PyTypeObject *type, napi_value value) {
    bool shared;
    ark_root root;
    if (NP_FAILS(cx->env, napi_is_sendable, value, &shared)) return NULL;
    if (shared)
        return NP_FAILS(cx->env, ark_root_create, value, &root) ? NULL : new_proxy(type, root);
    np_proxy *proxy = (np_proxy *)type->tp_alloc(type, 0);
    if (proxy != NULL && (proxy->local = np_local_new(cx, value)) == NULL) Py_CLEAR(proxy);
    return (PyObject *)proxy;
}

static uint64_t identity_of(const np_proxy *proxy) {
    return proxy->local != NULL ? proxy->local->identity : root_identity(proxy->root);
}

static PyObject *same_object(PyObject *left, PyObject *right) {
    np_proxy *a = (np_proxy *)left, *b = (np_proxy *)right;
    // A local object dies with its env, and another may then get its identity.
    bool same_owner = (a->local ? a->local->owner : NULL) == (b->local ? b->local->owner : NULL);
    return PyBool_FromLong(same_owner && identity_of(a) == identity_of(b));
}

static PyObject *proxy_compare(PyObject *self, PyObject *other, int operation) {
    if (operation != Py_EQ && operation != Py_NE) Py_RETURN_NOTIMPLEMENTED;
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (operation == Py_EQ && !np_is_proxy(cx->state, other)) Py_RETURN_NOTIMPLEMENTED;
    // As `object` does, so that a subclass need only define `__eq__`.
    PyObject *equal = operation == Py_NE ? Py_TYPE(self)->tp_richcompare(self, other, Py_EQ)
                                         : same_object(self, other);
    if (operation == Py_EQ || equal == NULL || equal == Py_NotImplemented) return equal;
    int differs = PyObject_Not(equal);
    Py_DECREF(equal);
    return differs < 0 ? NULL : PyBool_FromLong(differs);
}

static Py_hash_t proxy_hash(PyObject *self) {
    return (Py_hash_t)((identity_of((np_proxy *)self) * UINT64_C(0x9E3779B97F4A7C15)) >> 20);
}

static PyObject *proxy_new(PyTypeObject *type, PyObject *Py_UNUSED(args),
                           PyObject *Py_UNUSED(keywords)) {
    return PyErr_Format(PyExc_TypeError, "cannot create '%s' instances", type->tp_name);
}

static PyObject *proxy_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_call_python(py_refuse_pickle, "(O)", self);
}

static PyObject *proxy_reduce_ex(PyObject *self, PyObject *protocol) {
    return np_call_python(py_reduce_proxy, "(OO)", self, protocol);
}

static PyObject *proxy_copy(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_call_python(py_copy, "(O)", self);
}

static PyObject *proxy_deepcopy(PyObject *self, PyObject *memo) {
    return np_call_python(py_deepcopy, "(OO)", self, memo);
}

static PyMethodDef proxy_methods[] = {
    {"__reduce__", proxy_reduce, METH_NOARGS, NULL},
    {"__reduce_ex__", proxy_reduce_ex, METH_O, NULL},
    {"__copy__", proxy_copy, METH_NOARGS, NULL},
    {"__deepcopy__", proxy_deepcopy, METH_O, NULL},
    {0},
};

static PyMemberDef proxy_members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(np_proxy, weak_references), READONLY, NULL},
    {0},
};

PyType_Spec np_proxy_spec = {
    .name = "napi_py._native.Proxy",
    .basicsize = sizeof(np_proxy),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "Holds an object of the heap; compares by its identity."},
                             {Py_tp_new, proxy_new},
                             {Py_tp_dealloc, np_proxy_dealloc},
                             {Py_tp_richcompare, proxy_compare},
                             {Py_tp_hash, proxy_hash},
                             {Py_tp_methods, proxy_methods},
                             {Py_tp_members, proxy_members},
                             {0}},
};

static PyObject *same(PyObject *module, PyObject *args) {
    PyObject *left, *right;
    if (!PyArg_UnpackTuple(args, "same", 2, 2, &left, &right)) return NULL;
    np_state *state = PyModule_GetState(module);
    if (np_is_proxy(state, left) && np_is_proxy(state, right)) return same_object(left, right);
    return PyBool_FromLong(left == right);
}

NP_SCOPED(kind_of) {
    ark_kind kind;
    napi_value value = np_to_value(cx, argument, np_to_pass);
    if (value == NULL || NP_FAILS(cx->env, ark_get_kind, value, &kind)) return NULL;
    return PyLong_FromLong(kind);
}

/** CPython calls a C method directly only on an instance of the very type that defines it. */
static int adopt_methods(PyTypeObject *type) {
    for (PyMethodDef *method = type->tp_base->tp_methods; method && method->ml_name; method++) {
        PyObject *inherited = PyObject_GetAttrString((PyObject *)type, method->ml_name);
        if (inherited == NULL) return -1;
        bool is_that_method = Py_IS_TYPE(inherited, &PyMethodDescr_Type) &&
                              ((PyMethodDescrObject *)inherited)->d_method == method;
        Py_DECREF(inherited);
        if (!is_that_method || method->ml_name[0] == '_') continue;
        PyObject *own = PyDescr_NewMethod(type, method);
        int status =
            own == NULL ? -1 : PyObject_SetAttrString((PyObject *)type, method->ml_name, own);
        Py_XDECREF(own);
        if (status < 0) return -1;
    }
    return 0;
}

static PyObject *slim_type(PyObject *module, PyObject *type) {
    np_state *state = PyModule_GetState(module);
    if (!PyType_Check(type) || !PyType_IsSubtype((PyTypeObject *)type, state->proxy_type))
        return PyErr_Format(PyExc_TypeError, "%R is not a proxy class", type);
    np_slim_type((PyTypeObject *)type, false);
    if (adopt_methods((PyTypeObject *)type) < 0) return NULL;
    return np_share_across_interpreters((PyTypeObject *)type) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"same", same, METH_VARARGS,
     "same($module, a, b, /)\n--\n\nWhether they are one object. It differs from `is` only for a "
     "wrapper, such as `keep_gil` gives."},
    {"kind_of", kind_of, METH_O, "The `ark_kind` of a value."},
    {"slim_type", slim_type, METH_O, "Speeds up a proxy class that has no instances yet."},
    {0},
};

NP_PART(proxy_part, .functions = functions);
