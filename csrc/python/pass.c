/** The arguments of native calls: dicts and lists become local objects, with their aliasing. */
#include "pass.h"

typedef struct {
    np_context *cx;
    napi_env env;
    /** The outermost container, which most often is the only one. */
    PyObject *first;
    napi_value first_value;
    /** From the address of any other to the container, kept alive, and its handle. */
    PyObject *memo;
} passing;

static int convert(passing *p, PyObject *object, napi_value *result);

static napi_value pass(passing *p, PyObject *object) {
    ark_datum datum;
    napi_value value = NULL;
    if (np_box_simple(object, &datum))
        return NP_FAILS(p->env, ark_datum_to_value, &datum, &value) ? NULL : value;
    if (np_enter_recursion(" while converting an argument")) return NULL;
    int found = convert(p, object, &value);
    Py_LeaveRecursiveCall();
    return found == 0 ? np_to_foreign_value(p->env, object) : found > 0 ? value : NULL;
}

/** Gives 1 and what the object has become, 0 or -1. */
static int recall(passing *p, PyObject *object, napi_value *result) {
    if (object == p->first) return *result = p->first_value, 1;
    if (p->memo == NULL) return 0;
    PyObject *address = PyLong_FromVoidPtr(object);
    PyObject *entry = address == NULL ? NULL : PyDict_GetItemWithError(p->memo, address);
    Py_XDECREF(address);
    if (entry != NULL) *result = PyLong_AsVoidPtr(PyTuple_GET_ITEM(entry, 1));
    return entry != NULL ? 1 : PyErr_Occurred() ? -1 : 0;
}

static int memoize(passing *p, PyObject *object, napi_value value) {
    if (p->first == NULL) {
        p->first = object;
        p->first_value = value;
        return 0;
    }
    if (p->memo == NULL && (p->memo = PyDict_New()) == NULL) return -1;
    PyObject *address = PyLong_FromVoidPtr(object);
    PyObject *entry = address ? Py_BuildValue("(ON)", object, PyLong_FromVoidPtr(value)) : NULL;
    int status = entry == NULL ? -1 : PyDict_SetItem(p->memo, address, entry);
    Py_XDECREF(entry);
    Py_XDECREF(address);
    return status;
}

static int fill_array(passing *p, napi_value array, PyObject *items) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++) {
        napi_value item = pass(p, PyTuple_GET_ITEM(items, i));
        if (item == NULL || NP_FAILS(p->env, napi_set_element, array, (uint32_t)i, item)) return -1;
    }
    return 0;
}

static napi_value property_key(passing *p, PyObject *key) {
    if (!PyUnicode_Check(key) && !PyLong_CheckExact(key))
        return (napi_value)PyErr_Format(
            PyExc_TypeError,
            "cannot pass a dict with the key %R: properties are named by str or int", key);
    PyObject *name = PyUnicode_Check(key) ? PyUnicode_FromObject(key) : PyObject_Str(key);
    napi_value value = name == NULL ? NULL : pass(p, name);
    Py_XDECREF(name);
    return value;
}

/** Defining, unlike assigning, is not hindered by what the object inherits. */
static int fill_object(passing *p, napi_value object, PyObject *entries) {
    PyObject *key, *item;
    bool failed = false;
    for (Py_ssize_t at = 0; !failed && PyDict_Next(entries, &at, &key, &item);) {
        napi_property_descriptor entry = {.attributes = napi_default_jsproperty};
        Py_INCREF(key);
        Py_INCREF(item);
        // The core remembers a C name by its address, and most keys are constants.
        if (PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key) &&
            strlen(PyUnicode_DATA(key)) == (size_t)PyUnicode_GET_LENGTH(key))
            entry.utf8name = PyUnicode_DATA(key);
        failed = (entry.utf8name == NULL && (entry.name = property_key(p, key)) == NULL) ||
                 (entry.value = pass(p, item)) == NULL ||
                 NP_FAILS(p->env, napi_define_properties, object, 1, &entry);
        Py_DECREF(item);
        Py_DECREF(key);
    }
    return failed ? -1 : 0;
}

/** Converting may run code that changes a container, and with no GIL so may other threads. */
static PyObject *safe_to_read(PyObject *content) {
    if (PyList_Check(content)) return PyList_AsTuple(content);
#ifdef Py_GIL_DISABLED
    return PyDict_Copy(content);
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
    PyObject *boxers = state->python_boxers[np_to_store];
    int found = 0;
    for (Py_ssize_t i = 0; found == 0 && i < PyList_Size(boxers); i++) {
        PyObject *boxer = PySequence_GetItem(boxers, i);
        PyObject *shared = boxer == NULL             ? NULL
                           : PyCallable_Check(boxer) ? PyObject_CallOneArg(boxer, function)
                                                     : Py_NewRef(Py_NotImplemented);
        found = shared == NULL ? -1 : shared != Py_NotImplemented;
        Py_XDECREF(shared);
        Py_XDECREF(boxer);
    }
    return found;
}

static int convert_callable(passing *p, PyObject *callable, napi_value *result) {
    PyObject *exported = np_exported_function(p->cx->state, callable);
    if (exported != NULL) return give(result, np_to_foreign_value(p->env, exported));
    int is_sendable = is_sendable_function(p->cx->state, callable);
    if (is_sendable != 0) return is_sendable < 0 ? -1 : 0;
    return give(result, np_pass_callable(p->cx, p->env, callable));
}

static bool is_plain_container(PyObject *object) {
    return PyDict_CheckExact(object) || PyList_CheckExact(object);
}

static int convert_other(passing *p, PyObject *object, napi_value *result) {
    PyObject *plain = np_call_python("napi_py._addons.values:passable", "(O)", object);
    int found = plain == NULL                ? -1
                : plain == Py_NotImplemented ? 0
                : is_plain_container(plain)  ? convert_container(p, object, plain, result)
                                             : give(result, pass(p, plain));
    Py_XDECREF(plain);
    return found;
}

/** Gives 1 and a handle, 0 if the object crosses as it would be stored, or -1. */
static int convert(passing *p, PyObject *object, napi_value *result) {
    np_state *state = p->cx->state;
    if (PyBytes_CheckExact(object) || PyByteArray_CheckExact(object) || PyMemoryView_Check(object))
        return give(result, np_pass_buffer(p->cx, p->env, object));
    if (PyUnicode_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
        PyTuple_CheckExact(object) || object == state->undefined)
        return 0;
    int found = recall(p, object, result);
    if (found != 0) return found;
    if (is_plain_container(object)) return convert_container(p, object, object, result);
    if (np_is_proxy(state, object) || PyObject_TypeCheck(object, state->class_type)) return 0;
    return PyCallable_Check(object) && !PyType_Check(object) ? convert_callable(p, object, result)
                                                             : convert_other(p, object, result);
}

napi_value np_pass(np_context *cx, napi_env env, PyObject *object) {
    passing p = {.cx = cx, .env = env};
    napi_value value = pass(&p, object);
    Py_XDECREF(p.memo);
    return value;
}

static int box_argument(np_context *cx, PyObject *object, napi_value *result) {
    passing p = {.cx = cx, .env = cx->env};
    int found = convert(&p, object, result);
    Py_XDECREF(p.memo);
    return found;
}

int np_way_back_open(np_context *cx, napi_env env, np_way_back *result) {
    *result = (np_way_back){np_this_interpreter(), ark_envs_share_locals(env, cx->env) ? cx : NULL};
    return result->interpreter == NULL ? -1 : 0;
}

static void release_quietly(void (*release)(void *data), void *data) {
    PyObject *error = np_take_exception();
    release(data);
    np_restore_exception(error);
}

void np_way_back_close(const np_way_back *way, void (*release)(void *data), void *data) {
    napi_py_attachment attachment;
    if (way->owner != NULL && way->owner->closer != NULL) {
        // Attaching would give the thread a new env in place of the one that is ending.
        PyEval_RestoreThread(way->owner->closer);
        release_quietly(release, data);
        PyEval_SaveThread();
    } else if (napi_py_attach(way->interpreter, &attachment) != NULL) {
        release_quietly(release, data);
        napi_py_detach(&attachment);
    }
    napi_py_release_interpreter(way->interpreter);
}

static int pass_exec(PyObject *Py_UNUSED(module), np_state *state) {
    np_register_kind(state, ark_kind_array, false, "napi_py._addons.values:LocalArray");
    return np_register_boxer(state, np_to_pass, box_argument);
}

NP_PART(pass_part, .exec = pass_exec);
