/** The methods of `SendableArray` that compare items as Python does, within the array's scope. */
#include "sequence.h"

typedef struct {
    np_context *cx;
    PyObject *item;
    /** Of the item, if it is a shared object; otherwise 0. */
    uint64_t identity;
} needle;

static int matches(void *context, const ark_datum *element) {
    const needle *wanted = context;
    if (element->type == ark_datum_root &&
        ark_root_identity(element->as.object.root) == wanted->identity) {
        ark_root_release(element->as.object.root);
        return 1;
    }
    PyObject *own = np_unbox(wanted->cx, element);
    int equal = own == NULL ? -1 : PyObject_RichCompareBool(own, wanted->item, Py_EQ);
    Py_XDECREF(own);
    return equal;
}

/** Whether the core compares the datum with strings, numbers and null as Python would. */
static bool compares_natively(const ark_datum *datum) {
    return datum->type == ark_datum_integer
               ? llabs(Py_MAX(datum->as.integer, -INT64_MAX)) <= NP_MAX_SAFE_INTEGER
               : datum->type != ark_datum_root;
}

/** Gives the count or the index, -1 for none, or -2 with an exception. */
static int64_t search(PyObject *self, PyObject *item, ark_search_goal goal, int64_t start,
                      int64_t stop) {
    NP_ROOTED(self, -2);
    needle wanted = {
        cx, item, np_is_proxy(cx->state, item) ? ark_root_identity(((np_proxy *)item)->root) : 0};
    ark_datum datum;
    bool is_plain = np_box_simple(item, &datum) && compares_natively(&datum);
    ark_search how = {goal, start, stop, is_plain ? &datum : NULL, matches, &wanted};
    int64_t result;
    return NP_FAILS(cx->env, ark_root_array_search, root, &how, &result) || PyErr_Occurred()
               ? -2
               : result;
}

static bool is_found(PyObject *self, PyObject *item, int64_t index) {
    if (index == -1)
        PyErr_Format(PyExc_ValueError, "%R is not in %s", item, Py_TYPE(self)->tp_name);
    return index >= 0;
}

int np_array_contains(PyObject *self, PyObject *item) {
    int64_t index = search(self, item, ark_search_first, 0, INT64_MAX);
    return index == -2 ? -1 : index >= 0;
}

static int read_bound(PyObject *bound, void *result) {
    return (*(Py_ssize_t *)result = PyNumber_AsSsize_t(bound, NULL)) != -1 || !PyErr_Occurred();
}

PyObject *np_array_index(PyObject *self, PyObject *args) {
    PyObject *item;
    Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX;
    if (!PyArg_ParseTuple(args, "O|O&O&:index", &item, read_bound, &start, read_bound, &stop))
        return NULL;
    int64_t index = search(self, item, ark_search_first, start, stop);
    return is_found(self, item, index) ? PyLong_FromLongLong(index) : NULL;
}

PyObject *np_array_count(PyObject *self, PyObject *item) {
    int64_t count = search(self, item, ark_search_count, 0, INT64_MAX);
    return count < 0 ? NULL : PyLong_FromLongLong(count);
}

PyObject *np_array_remove(PyObject *self, PyObject *item) {
    return is_found(self, item, search(self, item, ark_search_remove, 0, INT64_MAX))
               ? Py_NewRef(Py_None)
               : NULL;
}

typedef struct {
    np_context *cx;
    PyObject *compare, *key;
    int reverse;
} ordering;

/** Lets the core order keys that are plain numbers or strings. Gives 1, 0 for others, or -1. */
static int order_in_core(const ordering *how, PyObject *keys, uint32_t *order, size_t count) {
    napi_env env = how->cx->env;
    ark_root root;
    bool ordered = false;
    if (NP_FAILS(env, ark_root_array_create, 0, NULL, &root)) return -1;
    int status = np_extend_simply(how->cx, root, keys);
    if (status > 0)
        status = NP_FAILS(env, ark_root_array_order, root, how->reverse, order, count, &ordered)
                     ? -1
                     : ordered;
    ark_root_release(root);
    return status;
}

static void order_in_python(const ordering *how, PyObject *keys, uint32_t *order, size_t count) {
    PyObject *indices =
        np_call_python("napi_py._array:sorted_indices", "(OOi)", keys, how->compare, how->reverse);
    for (size_t i = 0; indices != NULL && i < count; i++) {
        PyObject *index = PyList_GetItem(indices, (Py_ssize_t)i);
        if (index == NULL) break;
        order[i] = (uint32_t)PyLong_AsSize_t(index);
    }
    Py_XDECREF(indices);
}

static bool arrange(void *context, ark_root snapshot, uint32_t *order, size_t count) {
    const ordering *how = context;
    PyObject *keys = np_array_items(how->cx, snapshot, how->key == Py_None ? NULL : how->key);
    ark_root_release(snapshot);
    if (keys == NULL) return false;
    bool may_be_plain = how->key != Py_None && how->compare == Py_None;
    if (!may_be_plain || order_in_core(how, keys, order, count) == 0)
        order_in_python(how, keys, order, count);
    Py_DECREF(keys);
    return !PyErr_Occurred();
}

PyObject *np_array_sort(PyObject *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "key", "reverse", NULL};
    NP_ROOTED(self, NULL);
    ordering how = {cx, Py_None, Py_None, 0};
    size_t length;
    bool sorted = false;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O$Op:sort", names, &how.compare, &how.key,
                                     &how.reverse) ||
        NP_FAILS(cx->env, ark_root_array_length, root, &length))
        return NULL;
    if (how.compare == Py_None && how.key == Py_None) {
        PyThreadState *thread = length >= NP_LONG_CALL_ELEMENTS ? PyEval_SaveThread() : NULL;
        napi_status status = ark_root_array_sort(cx->env, root, how.reverse, &sorted);
        if (thread != NULL) PyEval_RestoreThread(thread);
        if (np_check(cx->env, status) < 0) return NULL;
    }
    if (!sorted &&
        (NP_FAILS(cx->env, ark_root_array_arrange, root, arrange, &how) || PyErr_Occurred()))
        return NULL;
    Py_RETURN_NONE;
}
