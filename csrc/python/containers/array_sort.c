/** `SendableArray.sort`. The core orders plain numbers and strings, and Python the rest. */
#include "binding/array.h"
#include "python/containers/sequence.h"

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
    root_drop(root);
    return status;
}

static void order_in_python(const ordering *how, PyObject *keys, uint32_t *order, size_t count) {
    PyObject *indices =
        np_call_python(py_sorted_indices, "(OOi)", keys, how->compare, how->reverse);
    for (size_t i = 0; indices != NULL && i < count; i++) {
        PyObject *index = PyList_GetItem(indices, (Py_ssize_t)i);
        if (index == NULL) break;
        order[i] = (uint32_t)PyLong_AsSize_t(index);
    }
    Py_XDECREF(indices);
}

static bool arrange(void *context, ark_root elements, uint32_t *order, size_t count) {
    const ordering *how = context;
    PyObject *keys = np_array_items(how->cx, elements, how->key == Py_None ? NULL : how->key);
    root_drop(elements);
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
        PyThreadState *thread = np_begin_call_on(length);
        if (np_end_call(cx, thread, ark_root_array_sort(cx->env, root, how.reverse, &sorted)) < 0)
            return NULL;
    }
    if (!sorted &&
        (NP_FAILS(cx->env, ark_root_array_arrange, root, arrange, &how) || PyErr_Occurred()))
        return NULL;
    Py_RETURN_NONE;
}
