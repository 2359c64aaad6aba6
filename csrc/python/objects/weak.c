/** The native half of napi_py/_core/weak.py, which says how weak references to proxies work. */
#include "python/runtime/internal.h"

#include "heap/inquiry.h"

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

static root_question question_for(PyObject *proxy) {
    ark_root root = ((np_proxy *)proxy)->root;
    return (root_question){.root = (const slot *)root, .held = value_cell(root_value(root))};
}

static int by_root(const void *a, const void *b) {
    const slot *x = ((const root_question *)a)->root, *y = ((const root_question *)b)->root;
    return (x > y) - (x < y);
}

static PyObject *list_unreached(PyObject *proxies, const root_question *questions, size_t count) {
    PyObject *unreached = PyList_New(0);
    for (size_t i = 0; i < count && unreached != NULL; i++) {
        PyObject *proxy = PyTuple_GET_ITEM(proxies, i);
        root_question wanted = question_for(proxy);
        const root_question *found = bsearch(&wanted, questions, count, sizeof wanted, by_root);
        if (!found->is_reached && PyList_Append(unreached, proxy) < 0) Py_CLEAR(unreached);
    }
    return unreached;
}

static PyObject *unreached(PyObject *module, PyObject *args) {
    PyObject *proxies;
    int insists;
    np_context *cx =
        PyArg_ParseTuple(args, "O!p", &PyTuple_Type, &proxies, &insists) ? np_here() : NULL;
    if (cx == NULL) return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(proxies);
    for (size_t i = 0; i < count; i++) {
        PyObject *proxy = PyTuple_GET_ITEM(proxies, i);
        if (!np_is_proxy(PyModule_GetState(module), proxy) || ((np_proxy *)proxy)->root == NULL)
            return np_no_root(proxy), NULL;
    }
    root_question *questions = PyMem_Calloc(count, sizeof *questions);
    if (questions == NULL) return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) questions[i] = question_for(PyTuple_GET_ITEM(proxies, i));
    PyThreadState *thread = PyEval_SaveThread();
    qsort(questions, count, sizeof *questions, by_root);
    heap_inquire(env_mutator(cx->env), questions, count, insists);
    PyEval_RestoreThread(thread);
    PyObject *result = list_unreached(proxies, questions, count);
    PyMem_Free(questions);
    return result;
}

static PyMethodDef functions[] = {
    {"unreached", unreached, METH_VARARGS,
     "Those of the proxies that alone keep their objects alive."},
    {0},
};

NP_PART(weak_part, .functions = functions);
