/**
 * A host's calls of Python by name. Only the parsing of a name is remembered: each call looks the
 * function up, so one that is replaced or reloaded is seen at once.
 */
#include "python/addon/pass.h"
#include "python/jit/hosts.h"

enum { REMEMBERED_NAMES = 61 };

/**
 * The items of a list that stands for a name. Only a plain "module:name" has the middle two. The
 * module is the one that the import system last gave for it.
 */
enum { WHOLE, MODULE_NAME, ATTRIBUTE, MODULE };

static PyObject *parse(const char *name) {
    const char *colon = strchr(name, ':');
    if (colon == NULL || strchr(colon, '.') != NULL)
        return Py_BuildValue("[NOOO]", PyUnicode_InternFromString(name), Py_None, Py_None, Py_None);
    return Py_BuildValue("[ss#NO]", name, name, (Py_ssize_t)(colon - name),
                         PyUnicode_InternFromString(colon + 1), Py_None);
}

static PyObject *no_names(void) {
    PyObject *names = Py_BuildValue("[O]", Py_None);
    if (names != NULL) Py_SETREF(names, PySequence_Repeat(names, REMEMBERED_NAMES));
    return names;
}

/** Hosts mostly pass literals, so the address is a good guess at the name. */
static PyObject *parsed_name(np_context *cx, const char *name) {
    if (cx->targets == NULL && (cx->targets = no_names()) == NULL) return NULL;
    Py_ssize_t place = (Py_ssize_t)((uintptr_t)name % REMEMBERED_NAMES);
    PyObject *parsed = PyList_GET_ITEM(cx->targets, place);
    const char *guess = parsed == Py_None ? NULL : PyUnicode_AsUTF8(PyList_GET_ITEM(parsed, WHOLE));
    if (guess != NULL && strcmp(guess, name) == 0) return Py_NewRef(parsed);
    PyErr_Clear();
    if ((parsed = parse(name)) != NULL) PyList_SetItem(cx->targets, place, Py_NewRef(parsed));
    return parsed;
}

/** NULL, perhaps with an exception, unless the module has been imported. */
static PyObject *imported_module(PyObject *parsed) {
    PyObject *name = PyList_GET_ITEM(parsed, MODULE_NAME), *known = PyList_GET_ITEM(parsed, MODULE);
    if (name == Py_None) return NULL;
    if (known != Py_None && PyDict_GetItemWithError(PyImport_GetModuleDict(), name) == known)
        return Py_NewRef(known);
    PyObject *module = PyImport_GetModule(name); // it waits for another thread's import
    if (module != NULL) PyList_SetItem(parsed, MODULE, Py_NewRef(module));
    return module;
}

static PyObject *find_function(PyObject *parsed) {
    PyObject *module = imported_module(parsed);
    PyObject *found = module ? PyObject_GetAttr(module, PyList_GET_ITEM(parsed, ATTRIBUTE)) : NULL;
    Py_XDECREF(module);
    if (found != NULL) return found;
    PyErr_Clear();
    return np_call_python(py_resolve_name, "(O)", PyList_GET_ITEM(parsed, WHOLE));
}

static PyObject *find_method(np_context *cx, napi_env env, napi_value object, PyObject *parsed) {
    PyObject *self = np_from_foreign_value(cx, env, object);
    PyObject *method = self == NULL ? NULL : PyObject_GetAttr(self, PyList_GET_ITEM(parsed, WHOLE));
    Py_XDECREF(self);
    return method;
}

PyObject *np_call_by_name(np_context *cx, napi_env env, napi_value object, const char *name,
                          size_t argc, const napi_value *argv) {
    PyObject *parsed = parsed_name(cx, name);
    if (parsed == NULL) return NULL;
    PyObject *callable = object ? find_method(cx, env, object, parsed) : find_function(parsed);
    Py_DECREF(parsed);
    np_host_call call = {env, NULL, name, object, argc, argv};
    if (callable != NULL && np_jit_notice_host_call(&call, callable) < 0) Py_CLEAR(callable);
    if (callable != NULL)
        Py_SETREF(callable, np_call_with(cx, env, callable, argv, argc, np_from_foreign_value));
    return callable;
}
