/** The native half of napi_py/_core/weak.py, which says how weak references to proxies work. */
#include "python/runtime/internal.h"

#include "inspect/reach.h"

#if PY_VERSION_HEX < 0x030D0000
#define Py_IsFinalizing _Py_IsFinalizing
#endif

/** Only a proxy that stands for a shared object, and holds nothing else, can come back to life. */
static bool may_be_kept(PyObject *self) {
    const np_proxy *proxy = (np_proxy *)self;
    PyTypeObject *type = Py_TYPE(self);
    return proxy->root != NULL && proxy->identities != NULL && !Py_IsFinalizing() &&
           (np_is_class(type) ||
            (type->tp_dealloc == np_proxy_dealloc && type->tp_basicsize == sizeof(np_proxy)));
}

bool np_keep_for_weak_references(PyObject *self) {
    if (!may_be_kept(self)) return false;
    Py_SET_REFCNT(self, 1);
    PyObject *error = np_take_exception(), *outcome = np_call_python(py_keep_proxy, "(O)", self);
    if (outcome == NULL) PyErr_Clear(); // its interpreter is ending
    Py_XDECREF(outcome);
    if (error != NULL) np_restore_exception(error);
    if (outcome == Py_True) return Py_DECREF(self), true;
    if (Py_REFCNT(self) > 1) return Py_DECREF(self), true; // a weak reference was used meanwhile
    Py_SET_REFCNT(self, 0);
    return false;
}

int np_proxy_is_gc(PyObject *self) {
    return __atomic_load_n(&((np_proxy *)self)->weak_references, __ATOMIC_RELAXED) == NULL ||
           !may_be_kept(self);
}

static reach_query query_for(PyObject *proxy) {
    return (reach_query){.cell = value_cell(root_identity(((np_proxy *)proxy)->root))};
}

static PyObject *list_unreached(PyObject *proxies, const reach_query *queries, size_t count) {
    PyObject *unreached = PyList_New(0);
    for (size_t i = 0; i < count && unreached != NULL; i++) {
        PyObject *proxy = PyTuple_GET_ITEM(proxies, i);
        reach_query wanted = query_for(proxy);
        const reach_query *found =
            bsearch(&wanted, queries, count, sizeof wanted, reach_by_address);
        if (!found->is_reached && PyList_Append(unreached, proxy) < 0) Py_CLEAR(unreached);
    }
    return unreached;
}

static PyObject *unreached(PyObject *module, PyObject *proxies) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    if (!PyTuple_Check(proxies)) return PyErr_BadArgument(), NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(proxies);
    for (size_t i = 0; i < count; i++) {
        PyObject *proxy = PyTuple_GET_ITEM(proxies, i);
        if (!np_is_proxy(PyModule_GetState(module), proxy) || ((np_proxy *)proxy)->root == NULL)
            return np_no_root(proxy), NULL;
    }
    reach_query *queries = PyMem_Calloc(count, sizeof *queries);
    if (queries == NULL) return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) queries[i] = query_for(PyTuple_GET_ITEM(proxies, i));
    qsort(queries, count, sizeof *queries, reach_by_address);
    PyThreadState *thread = PyEval_SaveThread();
    bool done = reach_without_proxies(queries, count);
    PyEval_RestoreThread(thread);
    PyObject *result = done ? list_unreached(proxies, queries, count) : PyErr_NoMemory();
    PyMem_Free(queries);
    return result;
}

static PyMethodDef functions[] = {
    {"unreached", unreached, METH_O, "Those of the proxies that alone keep their objects alive."},
    {0},
};

NP_PART(weak_part, .functions = functions);
