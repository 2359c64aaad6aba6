/** The methods of `SendableArray` that compare items as Python does, within the array's scope. */
#include "binding/array.h"
#include "python/containers/equality.h"
#include "python/containers/sequence.h"

typedef struct {
    np_context *cx;
    PyObject *item;
    /** The identity of the item, if it is a shared object; otherwise 0. */
    uint64_t identity;
    bool holds_nan;
} needle;

static int matches(void *context, const ark_datum *element) {
    const needle *wanted = context;
    if (element->type == ark_datum_root &&
        root_identity(element->as.object.root) == wanted->identity) {
        root_drop(element->as.object.root);
        return 1;
    }
    PyObject *own = np_unbox(wanted->cx, element);
    int equal = own == NULL         ? -1
                : wanted->holds_nan ? np_items_equal(own, wanted->item)
                                    : PyObject_RichCompareBool(own, wanted->item, Py_EQ);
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
    needle wanted = {cx, item,
                     np_is_proxy(cx->state, item) ? root_identity(((np_proxy *)item)->root) : 0,
                     np_holds_nan(item)};
    ark_datum datum;
    bool is_plain = !wanted.holds_nan && np_box_simple(item, &datum) && compares_natively(&datum);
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

PyObject *np_array_index(PyObject *self, PyObject *args) {
    PyObject *item;
    Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX;
    if (!PyArg_ParseTuple(args, "O|O&O&:index", &item, np_read_bound, &start, np_read_bound, &stop))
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
    PyObject *self, *other;
    bool other_is_list;
    int operation;
    /** The result of a comparison, given the first pair of items that differ. */
    PyObject *verdict;
} comparison;

static size_t simple_list_items(void *context, size_t first, size_t count, ark_datum *results) {
    return np_box_simple_items(((comparison *)context)->other, first, count, results);
}

/** NULL, with no exception, if an earlier pair has shortened the list. */
static PyObject *other_item(const comparison *c, Py_ssize_t index) {
    if (!c->other_is_list) return np_item(c->other, ark_root_array_get, index);
    return index < PyList_GET_SIZE(c->other) ? Py_NewRef(PyList_GET_ITEM(c->other, index)) : NULL;
}

static bool judge(void *context, size_t index) {
    comparison *c = context;
    if (np_enter_recursion(" in comparison")) return false;
    PyObject *right = other_item(c, (Py_ssize_t)index);
    int equal;
    NP_BEGIN_UNLOCKED();
    PyObject *left = right == NULL ? NULL : np_item(c->self, ark_root_array_get, (int64_t)index);
    equal = left == NULL ? -1 : np_items_equal(left, right);
    if (equal == 0)
        c->verdict = c->operation == Py_EQ ? Py_NewRef(Py_False)
                                           : PyObject_RichCompare(left, right, c->operation);
    Py_XDECREF(left);
    Py_XDECREF(right);
    NP_END_UNLOCKED();
    Py_LeaveRecursiveCall();
    return equal > 0;
}

PyObject *np_array_compare(PyObject *self, PyObject *other, int operation) {
    // As `object` does, so that a subclass need only define `__eq__`.
    if (operation == Py_NE) return PyBaseObject_Type.tp_richcompare(self, other, operation);
    NP_ROOTED(self, NULL);
    comparison c = {self, other, PyList_Check(other), operation, NULL};
    ark_comparison how = {.source = simple_list_items,
                          .needs_equal_lengths = operation == Py_EQ,
                          .judge = judge,
                          .context = &c};
    if (!c.other_is_list) {
        if (!np_is_array(cx->state, other)) Py_RETURN_NOTIMPLEMENTED;
        if ((how.array = np_root(other)) == NULL) return NULL;
    }
    napi_status status;
    int64_t surplus = 0;
    if (c.other_is_list) {
        Py_BEGIN_CRITICAL_SECTION(other);
        how.count = (size_t)PyList_GET_SIZE(other);
        status = ark_root_array_compare(cx->env, root, &how, &surplus);
        surplus += (int64_t)how.count - PyList_GET_SIZE(other);
        Py_END_CRITICAL_SECTION();
    } else {
        status = ark_root_array_compare(cx->env, root, &how, &surplus);
    }
    if (np_check(cx->env, status) < 0) Py_CLEAR(c.verdict);
    if (c.verdict != NULL || PyErr_Occurred()) return c.verdict;
    Py_RETURN_RICHCOMPARE(surplus, 0, operation);
}
