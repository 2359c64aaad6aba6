/** Python values into the heap. Only exact built-in types box here: a subclass would be lost. */
#include "python/runtime/internal.h"

#include "python/convert/members.h"

static int box_handle(ark_datum *result, napi_value value) {
    result->type = ark_datum_handle;
    result->as.handle = value;
    return value == NULL ? -1 : 0;
}

static napi_value big_integer(np_context *cx, PyObject *integer) {
    int sign;
    PyLong_AsLongLongAndOverflow(integer, &sign);
    PyObject *bytes = np_call_python(py_magnitude_words, "(O)", integer);
    if (bytes == NULL) return NULL;
    napi_value value = NULL;
    bool failed = NP_FAILS(cx->env, napi_create_bigint_words, sign < 0,
                           (size_t)PyBytes_GET_SIZE(bytes) / sizeof(uint64_t),
                           (const uint64_t *)PyBytes_AS_STRING(bytes), &value);
    Py_DECREF(bytes);
    return failed ? NULL : value;
}

/** CPython keeps this UTF-8 with the string, which is too dear for a long one. */
bool np_wide_text(PyObject *string, ark_text *result) {
    enum { LONGEST_CACHED = 1 << 16 };
    if (PyUnicode_GET_LENGTH(string) > LONGEST_CACHED) return false;
    Py_ssize_t length = 0;
    const char *bytes = PyUnicode_AsUTF8AndSize(string, &length);
    if (bytes == NULL) PyErr_Clear(); // it has a surrogate
    *result = (ark_text){bytes, (size_t)length};
    return bytes != NULL;
}

static napi_value wide_string(np_context *cx, PyObject *string) {
    PyObject *bytes = PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass");
    if (bytes == NULL) return NULL;
    ark_datum text = {.type = ark_datum_utf8,
                      .as.text = {PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)}};
    napi_value value = NULL;
    bool failed = NP_FAILS(cx->env, ark_datum_to_value, &text, &value);
    Py_DECREF(bytes);
    return failed ? NULL : value;
}

static napi_value local_object(np_context *cx, np_local *local) {
    napi_value value = NULL;
    if (local == NULL || local->owner != cx) {
        np_call_python(py_refuse_foreign_local, "()");
        return NULL;
    }
    return NP_FAILS(cx->env, napi_get_reference_value, local->ref, &value) ? NULL : value;
}

/** A boxer in Python gives a value to box instead, or `NotImplemented`. */
static int try_python_boxers(np_context *cx, PyObject *object, napi_value *result) {
    PyObject *boxers = cx->state->python_boxers;
    int found = 0;
    for (Py_ssize_t i = 0; !found && i < PyList_Size(boxers); i++) {
        PyObject *boxer = PySequence_GetItem(boxers, i);
        PyObject *substitute = boxer == NULL ? NULL : PyObject_CallOneArg(boxer, object);
        Py_XDECREF(boxer);
        if (substitute == NULL) return -1;
        found = substitute != Py_NotImplemented;
        if (found && (*result = np_to_value(cx, substitute, np_to_store)) == NULL) found = -1;
        Py_DECREF(substitute);
    }
    return found;
}

static int try_boxers(np_context *cx, PyObject *object, np_purpose purpose, napi_value *result) {
    const np_boxer *boxers = cx->state->boxers[purpose];
    int found = 0;
    for (size_t i = 0; i < NP_BOXER_LIMIT && boxers[i] != NULL && !found; i++)
        found = boxers[i](cx, object, result);
    return found;
}

static napi_value other_object(np_context *cx, PyObject *object, np_purpose purpose) {
    if (np_enter_recursion(" while converting a value for the shared heap")) return NULL;
    napi_value value = NULL;
    int found = try_boxers(cx, object, purpose, &value);
    if (found == 0 && purpose == np_to_pass) found = try_boxers(cx, object, np_to_store, &value);
    if (found == 0) found = try_python_boxers(cx, object, &value);
    Py_LeaveRecursiveCall();
    if (found == 0) np_call_python(py_refuse_value, "(O)", object);
    return found > 0 ? value : NULL;
}

int np_find_root(np_state *state, PyObject *object, ark_root *result) {
    *result = NULL;
    if (np_is_proxy(state, object)) {
        *result = ((np_proxy *)object)->root;
    } else if (PyObject_TypeCheck(object, state->class_type)) {
        np_layout *layout = np_layout_of(state, (PyTypeObject *)object);
        if (layout == NULL) return -1;
        *result = layout->shared_class;
    }
    return 0;
}

/** Like `np_box_simple`, for the rest of what needs no handle. Gives 1, 0 or -1. */
static int box_without_handle(np_state *state, PyObject *object, ark_datum *result) {
    if (PyUnicode_CheckExact(object)) {
        result->type = ark_datum_utf8;
        return np_wide_text(object, &result->as.text);
    }
    if (PyBool_Check(object)) {
        *result = (ark_datum){.type = ark_datum_boolean, .as.boolean = object == Py_True};
        return 1;
    }
    if (object == state->undefined) {
        result->type = ark_datum_undefined;
        return 1;
    }
    result->type = ark_datum_root;
    const np_member *member = np_member_by_object(np_members_of(state), object);
    if (member != NULL) return result->as.object.root = (ark_root)&member->cell, 1;
    if (np_find_root(state, object, &result->as.object.root) < 0) return -1;
    return result->as.object.root != NULL;
}

static napi_value box_with_handle(np_context *cx, PyObject *object, np_purpose purpose) {
    if (PyLong_CheckExact(object)) return big_integer(cx, object);
    if (PyUnicode_CheckExact(object)) return wide_string(cx, object);
    if (np_is_proxy(cx->state, object)) return local_object(cx, ((np_proxy *)object)->local);
    return other_object(cx, object, purpose);
}

int np_box_slow(np_context *cx, np_scope *scope, PyObject *object, np_purpose purpose,
                ark_datum *result) {
    int done = box_without_handle(cx->state, object, result);
    if (done != 0) return done < 0 ? -1 : 0;
    if (np_scope_open(cx, scope) < 0) return -1;
    return box_handle(result, box_with_handle(cx, object, purpose));
}

napi_value np_to_value(np_context *cx, PyObject *object, np_purpose purpose) {
    ark_datum datum;
    int done = np_box_simple(object, &datum) ? 1 : box_without_handle(cx->state, object, &datum);
    if (done == 0) return box_with_handle(cx, object, purpose);
    napi_value value = NULL;
    return done < 0 || NP_FAILS(cx->env, ark_datum_to_value, &datum, &value) ? NULL : value;
}

int np_register_boxer(np_state *state, np_purpose purpose, np_boxer boxer) {
    for (size_t i = 0; i < NP_BOXER_LIMIT; i++) {
        if (state->boxers[purpose][i] != NULL) continue;
        state->boxers[purpose][i] = boxer;
        return 0;
    }
    PyErr_SetString(PyExc_SystemError, "more boxers than NP_BOXER_LIMIT");
    return -1;
}

static PyObject *register_boxer(PyObject *module, PyObject *boxer) {
    if (!PyCallable_Check(boxer)) return PyErr_Format(PyExc_TypeError, "%R is not callable", boxer);
    np_state *state = PyModule_GetState(module);
    return PyList_Append(state->python_boxers, boxer) < 0 ? NULL : Py_NewRef(Py_None);
}

NP_SCOPED(is_sendable) {
    if (np_is_proxy(cx->state, argument)) return PyBool_FromLong(((np_proxy *)argument)->root != 0);
    if (PyLong_CheckExact(argument) || PyUnicode_CheckExact(argument)) Py_RETURN_TRUE;
    bool sendable = false;
    napi_value value = np_to_value(cx, argument, np_to_store);
    if (value == NULL) {
        if (!PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
        PyErr_Clear();
    } else if (NP_FAILS(cx->env, napi_is_sendable, value, &sendable)) {
        return NULL;
    }
    return PyBool_FromLong(sendable);
}

static PyMethodDef functions[] = {
    {"register_boxer", register_boxer, METH_O, "Adds a fallback for further Python types."},
    {"is_sendable", is_sendable, METH_O,
     "is_sendable($module, value, /)\n--\n\nWhether a shared object can hold `value` as it is."},
    {0},
};

NP_PART(box_part, .functions = functions);
