/**
 * The functions of `napi_py.heapq` that change a heap. Each push or pop is one step.
 *
 * What the heap can compare goes to the native functions of compiled code. For the rest, Python
 * compares with no scope held, and the change is made only if the items are still those it saw.
 */
#include "python/jit/runs.h"

#include "binding/array.h"
#include "binding/heaps.h"

typedef enum { PUSH, POP, REPLACE, PUSH_POP, HEAPIFY, OPERATION_COUNT } operation;

enum { MOST_ATTEMPTS = 10000 };

/** Gives NULL, with no exception, if the native function declines. */
static PyObject *run_natively(np_context *cx, const jit_native *native, ark_root root,
                              const ark_datum *item) {
    if (np_jit_prepare_runtime(cx) < 0) return NULL;
    np_run *run = np_jit_begin(cx->state, cx->env, PyThreadState_Get(), true);
    if (run == NULL) return PyErr_NoMemory();
    np_jit_leave_python(run);
    value *args = run->core.roots, result = VALUE_EMPTY;
    args[0] = root_value(root);
    args[1] = item != NULL ? datum_value(cx->env, item) : VALUE_NULL;
    run->core.top = args + 2;
    run->core.may_poll = true;
    if (args[1] != VALUE_EMPTY) result = native->function(&run->core, args, native->most);
    run->core.may_poll = false;
    ark_datum datum;
    bool has_datum = datum_set(cx->env, result, &datum);
    if (!has_datum) {
        env_forget_failure(cx->env);
        env_forget_refusal(cx->env);
    }
    np_jit_end(run);
    return has_datum ? np_unbox(cx, &datum) : result != VALUE_EMPTY ? PyErr_NoMemory() : NULL;
}

/** One attempt. Its functions fail with no exception when the array has changed. */
typedef struct {
    np_context *cx;
    ark_root root;
    bool is_max;
    ark_heap_change change;
    PyObject *items[HEAP_MOST_READS];
} plan;

/** Borrowed. */
static PyObject *item_at(plan *p, size_t index) {
    ark_heap_change *change = &p->change;
    for (size_t i = change->read_count; i-- > 0;)
        if (change->reads[i].index == index) return p->items[i];
    ark_place place = {PLACE_ITEM, p->root, .index = (int64_t)index};
    ark_datum datum;
    size_t at = change->read_count;
    if (NP_FAILS(p->cx->env, ark_place_read, &place, &change->reads[at].seen, &datum)) return NULL;
    change->reads[change->read_count++].index = index;
    return p->items[at] = datum.type == ark_datum_absent ? NULL : np_unbox(p->cx, &datum);
}

/** 1 if `a` belongs above `b`, 0 or -1. Either may be a failure passing through. */
static int precedes(const plan *p, PyObject *a, PyObject *b) {
    if (a == NULL || b == NULL) return -1;
    return p->is_max ? PyObject_RichCompareBool(b, a, Py_LT)
                     : PyObject_RichCompareBool(a, b, Py_LT);
}

static int plan_rise(plan *p, PyObject *item) {
    ark_heap_change *change = &p->change;
    change->growth = 1;
    for (size_t at = change->length;; at = (at - 1) / 2) {
        change->path[change->path_length++] = at;
        int rises = at == 0 ? 0 : precedes(p, item, item_at(p, (at - 1) / 2));
        if (rises <= 0) return rises;
    }
}

/** As in CPython, the item goes to a leaf and then back up, so the layouts agree. */
static int plan_descent(plan *p, PyObject *item, size_t length) {
    ark_heap_change *change = &p->change;
    for (size_t at = 0; at < length;) {
        change->path[change->path_length++] = at;
        at = 2 * at + 1;
        if (at + 1 >= length) continue;
        PyObject *left = item_at(p, at);
        int is_left = left == NULL ? -1 : precedes(p, left, item_at(p, at + 1));
        if (is_left < 0) return -1;
        at += !is_left;
    }
    for (; change->path_length > 1; change->path_length--) {
        int rises = precedes(p, item, item_at(p, change->path[change->path_length - 1]));
        if (rises <= 0) return rises;
    }
    return 0;
}

/** Gives the call's result, borrowed. A plan with no path and no growth changes nothing. */
static PyObject *make_plan(plan *p, operation what, PyObject *item) {
    size_t length = p->change.length;
    if (what == PUSH) return plan_rise(p, item) < 0 ? NULL : Py_None;
    if (length == 0 && what == PUSH_POP) return item;
    if (length == 0) return PyErr_Format(PyExc_IndexError, "index out of range");
    PyObject *top = item_at(p, 0);
    int goes_in = top == NULL ? -1 : what == PUSH_POP ? precedes(p, top, item) : 1;
    if (goes_in <= 0) return goes_in < 0 ? NULL : item;
    if (what == POP) {
        p->change.growth = -1;
        if ((item = item_at(p, --length)) == NULL) return NULL;
    }
    return plan_descent(p, item, length) < 0 ? NULL : top;
}

static PyObject *attempt(plan *p, operation what, PyObject *item, const ark_datum *boxed) {
    ark_heap_change *change = &p->change;
    if (NP_FAILS(p->cx->env, ark_root_array_length, p->root, &change->length)) return NULL;
    change->read_count = change->path_length = 0;
    change->growth = 0;
    PyObject *result = Py_XNewRef(make_plan(p, what, item));
    bool changed = true;
    if (result != NULL && (change->path_length != 0 || change->growth != 0) &&
        (NP_FAILS(p->cx->env, ark_root_heap_change, p->root, change, boxed, &changed) || !changed))
        Py_CLEAR(result);
    for (size_t i = 0; i < change->read_count; i++) {
        root_drop(change->reads[i].seen.root);
        Py_XDECREF(p->items[i]);
    }
    return result;
}

NP_NOINLINE PyObject *run_in_python(np_context *cx, PyObject *heap, operation what, bool is_max,
                                    PyObject *item, const ark_datum *boxed) {
    if (what == HEAPIFY) return np_call_python(py_heapify, "(Oi)", heap, is_max);
    plan p;
    p.cx = cx;
    p.root = ((np_proxy *)heap)->root;
    p.is_max = is_max;
    for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
        PyObject *result = attempt(&p, what, item, boxed);
        if (result != NULL || PyErr_Occurred() || PyErr_CheckSignals() < 0) return result;
    }
    return np_call_python(py_refuse_restless_heap, "()");
}

/** A list goes to Python's own function of that name. */
NP_NOINLINE PyObject *run_on_list(const char *name, PyObject *const *args, Py_ssize_t count) {
    PyObject *function = np_call_python(py_list_heap_function, "(sO)", name, args[0]);
    if (function != NULL)
        Py_SETREF(function, PyObject_Vectorcall(function, args, (size_t)count, NULL));
    return function;
}

static const jit_native *native_for(operation what) {
    static const char *const names[] = {"heapq_heappush", "heapq_heappop", "heapq_heapreplace",
                                        "heapq_heappushpop", "heapq_heapify"};
    static _Atomic(const jit_native *) found[OPERATION_COUNT];
    if (LOAD_RELAXED(&found[what]) == NULL) found[what] = jit_find_native(names[what]);
    return LOAD_RELAXED(&found[what]);
}

static PyObject *run(const char *name, operation what, bool is_max, PyObject *const *args,
                     Py_ssize_t count) {
    int wanted = what == POP || what == HEAPIFY ? 1 : 2;
    if (count != wanted)
        return PyErr_Format(PyExc_TypeError, "%s expected %d arguments, got %zd", name, wanted,
                            count);
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    ark_root root = np_is_proxy(cx->state, args[0]) ? ((np_proxy *)args[0])->root : NULL;
    if (!value_is(root_identity(root), ark_kind_array)) return run_on_list(name, args, count);
    np_scope scope = {0};
    ark_datum datum, *boxed = count == 2 ? &datum : NULL;
    PyObject *result = NULL, *item = count == 2 ? args[1] : NULL;
    if (item == NULL || np_box(cx, &scope, item, boxed) == 0) {
        if (!is_max) result = run_natively(cx, native_for(what), root, boxed);
        if (result == NULL && !PyErr_Occurred())
            result = run_in_python(cx, args[0], what, is_max, item, boxed);
    }
    np_scope_close(cx, &scope);
    return result;
}

// clang-format off
#define HEAP_FUNCTIONS(FUNCTION) \
    FUNCTION(heappush, PUSH, ", item", "Adds an item.") \
    FUNCTION(heappop, POP, "", "Removes the top item and returns it.") \
    FUNCTION(heapreplace, REPLACE, ", item", "Pops the top item, then pushes the new one.") \
    FUNCTION(heappushpop, PUSH_POP, ", item", "Pushes the item, then pops the top one.") \
    FUNCTION(heapify, HEAPIFY, "", "Arranges the items as a heap.")

#define DEFINE(name, what, parameters, doc) \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) { \
        return run(#name, what, false, args, count); \
    } \
    static PyObject *name##_max(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) { \
        return run(#name "_max", what, true, args, count); \
    }
#define ENTRY(name, parameters, doc) \
    {#name, NP_FUNCTION(name), METH_FASTCALL, #name "($module, heap" parameters ", /)\n--\n\n" doc},
#define LIST(name, what, parameters, doc) \
    ENTRY(name, parameters, doc) ENTRY(name##_max, parameters, doc " The top is the largest.")
// clang-format on

HEAP_FUNCTIONS(DEFINE)
static PyMethodDef definitions[] = {HEAP_FUNCTIONS(LIST){0}};

static int heap_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    for (PyMethodDef *definition = definitions; definition->ml_name != NULL; definition++)
        if (np_add_public_function(module, "napi_py.heapq", definition->ml_name, definition) < 0)
            return -1;
    return 0;
}

NP_PART(heap_part, .exec = heap_exec);
