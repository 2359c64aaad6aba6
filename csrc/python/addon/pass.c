/** The arguments of native calls: dicts and lists become local objects, with their aliasing. */
#include "python/addon/pass.h"

#include "python/convert/memo.h"

typedef struct {
    np_context *cx;
    napi_env env;
    np_memo memo;
    /** The current item if only its container holds it, so that it cannot be met twice. */
    const PyObject *sole;
} passing;

static napi_value recall(passing *p, const PyObject *object) {
    return object == p->sole ? NULL : np_memo_get(&p->memo, object);
}

static int memoize(passing *p, PyObject *object, napi_value value) {
    return object == p->sole ? 0 : np_memo_set(&p->memo, object, value);
}

static int convert(passing *p, PyObject *object, napi_value *result);

static napi_value pass_other(passing *p, PyObject *object) {
    napi_value value = NULL;
    if (np_enter_recursion(" while converting an argument")) return NULL;
    int found = convert(p, object, &value);
    Py_LeaveRecursiveCall();
    return found == 0 ? np_to_foreign_value(p->env, object) : found > 0 ? value : NULL;
}

/** The datum is good while `object` lives. */
static inline int pass(passing *p, PyObject *object, ark_datum *result) {
    if (np_box_simple(object, result)) return 0;
    *result = (ark_datum){.type = ark_datum_handle, .as.handle = pass_other(p, object)};
    return result->as.handle == NULL ? -1 : 0;
}

/** The caller has taken one reference to the item. */
static int define(passing *p, napi_value container, const ark_datum *key, PyObject *item) {
    ark_datum value;
    p->sole = Py_REFCNT(item) == 2 ? item : NULL;
    if (pass(p, item, &value) < 0) return -1;
    return np_check(p->env, ark_define_entry(p->env, container, key, &value));
}

static int fill_array(passing *p, napi_value array, PyObject *items) {
    for (Py_ssize_t i = 0, count = PyList_GET_SIZE(items);
         i < Py_MIN(count, PyList_GET_SIZE(items)); i++) {
        ark_datum index = {.type = ark_datum_integer, .as.integer = i};
        PyObject *item = Py_NewRef(PyList_GET_ITEM(items, i));
        int status = define(p, array, &index, item);
        Py_DECREF(item);
        if (status < 0) return -1;
    }
    return 0;
}

static PyObject *property_name(PyObject *key) {
    if (PyUnicode_CheckExact(key) || PyLong_CheckExact(key)) return Py_NewRef(key);
    if (PyUnicode_Check(key)) return PyUnicode_FromObject(key);
    return PyErr_Format(PyExc_TypeError,
                        "cannot pass a dict with the key %R: properties are named by str or int",
                        key);
}

static int fill_object(passing *p, napi_value object, PyObject *entries) {
    PyObject *key, *item;
    bool failed = false;
    for (Py_ssize_t at = 0; !failed && PyDict_Next(entries, &at, &key, &item);) {
        ark_datum boxed;
        Py_INCREF(item);
        PyObject *name = property_name(key);
        failed = name == NULL || pass(p, name, &boxed) < 0 || define(p, object, &boxed, item) < 0;
        Py_XDECREF(name);
        Py_DECREF(item);
    }
    return failed ? -1 : 0;
}

/** The loops above bear with changes that converting makes, but not with another thread's. */
static PyObject *safe_to_read(PyObject *content) {
#ifdef Py_GIL_DISABLED
    return PyList_Check(content) ? PyList_GetSlice(content, 0, PY_SSIZE_T_MAX)
                                 : PyDict_Copy(content);
#else
    return Py_NewRef(content);
#endif
}

/** Makes `original` stand for an array of a list, or for an object with the entries of a dict. */
static int convert_container(passing *p, PyObject *original, PyObject *content,
                             napi_value *result) {
    bool is_list = PyList_Check(content);
    if (is_list                  ? NP_FAILS(p->env, napi_create_array, result)
        : PyType_Check(original) ? (*result = np_pass_callable(p->cx, p->env, original)) == NULL
                                 : NP_FAILS(p->env, napi_create_object, result))
        return -1;
    PyObject *copy = safe_to_read(content);
    bool failed = copy == NULL || memoize(p, original, *result) < 0 ||
                  (is_list ? fill_array : fill_object)(p, *result, copy) < 0;
    Py_XDECREF(copy);
    return failed ? -1 : 1;
}

static int give(napi_value *result, napi_value value) { return (*result = value) == NULL ? -1 : 1; }

/** 1, 0 or -1. Asking `is_sendable` would cost an exception for each ordinary function. */
static int is_sendable_function(np_state *state, PyObject *function) {
    PyObject *boxers = state->python_boxers;
    int found = 0;
    for (Py_ssize_t i = 0; found == 0 && i < PyList_Size(boxers); i++) {
        PyObject *boxer = PySequence_GetItem(boxers, i);
        PyObject *shared = boxer == NULL ? NULL : PyObject_CallOneArg(boxer, function);
        found = shared == NULL ? -1 : shared != Py_NotImplemented;
        Py_XDECREF(shared);
        Py_XDECREF(boxer);
    }
    return found;
}

static int convert_callable(passing *p, PyObject *callable, napi_value *result) {
    PyObject *exported = np_exported_function(p->cx->state, callable);
    if (exported == NULL) exported = np_unbound_function(p->cx->state, callable);
    if (exported != NULL) return give(result, np_to_foreign_value(p->env, exported));
    int is_sendable = is_sendable_function(p->cx->state, callable);
    if (is_sendable != 0) return is_sendable < 0 ? -1 : 0;
    return give(result, np_pass_callable(p->cx, p->env, callable));
}

static bool is_plain_container(PyObject *object) {
    return PyDict_CheckExact(object) || PyList_CheckExact(object);
}

static int convert_other(passing *p, PyObject *object, napi_value *result) {
    PyObject *plain = np_call_python(py_passable, "(O)", object);
    int found = plain == NULL                ? -1
                : plain == Py_NotImplemented ? 0
                : is_plain_container(plain)  ? convert_container(p, object, plain, result)
                                             : give(result, pass_other(p, plain));
    Py_XDECREF(plain);
    return found;
}

/** Gives 1 and a handle, 0 if the object crosses as it would be stored, or -1. */
static int convert(passing *p, PyObject *object, napi_value *result) {
    np_state *state = p->cx->state;
    if (PyUnicode_CheckExact(object) || PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
        PyBool_Check(object) || PyTuple_CheckExact(object) || object == Py_None ||
        object == state->undefined)
        return 0;
    if ((*result = recall(p, object)) != NULL) return 1;
    if (is_plain_container(object)) return convert_container(p, object, object, result);
    if (np_is_proxy(state, object) || PyObject_TypeCheck(object, state->class_type)) return 0;
    int found = np_pass_buffer(p->cx, p->env, object, result);
    if (found != 0) return found < 0 || NP_FAILS(p->env, ark_prolong_loan, *result) ? -1 : 1;
    return PyCallable_Check(object) && !PyType_Check(object) ? convert_callable(p, object, result)
                                                             : convert_other(p, object, result);
}

static int convert_whole(np_context *cx, napi_env env, PyObject *object, napi_value *result) {
    passing p = {.cx = cx, .env = env};
    int found = convert(&p, object, result);
    np_memo_free(&p.memo);
    return found;
}

napi_value np_pass(np_context *cx, napi_env env, PyObject *object) {
    ark_datum datum;
    napi_value value = NULL;
    if (np_box_simple(object, &datum))
        return NP_FAILS(env, ark_datum_to_value, &datum, &value) ? NULL : value;
    int found = convert_whole(cx, env, object, &value);
    return found == 0 ? np_to_foreign_value(env, object) : found > 0 ? value : NULL;
}

static int box_argument(np_context *cx, PyObject *object, napi_value *result) {
    return convert_whole(cx, cx->env, object, result);
}

static int pass_exec(PyObject *Py_UNUSED(module), np_state *state) {
    return np_register_boxer(state, np_to_pass, box_argument);
}

NP_PART(pass_part, .exec = pass_exec);
