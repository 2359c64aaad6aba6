/** The bindings behind the leak finders of `napi_py.gc`. None holds the GIL while it surveys. */
#include "python/runtime/internal.h"

#include "ark/leaks.h"
#include "object/origins.h"

#define WITHOUT_GIL(status, call)                                                                  \
    napi_status status;                                                                            \
    np_tidy(cx);                                                                                   \
    Py_BEGIN_ALLOW_THREADS(status) = (call);                                                       \
    Py_END_ALLOW_THREADS

static PyObject *text(const char *bytes) {
    return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)strlen(bytes), "surrogatepass");
}

static PyObject *list_of(const void *items, size_t count, size_t size,
                         PyObject *(*convert)(const void *)) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; i < count && list != NULL; i++) {
        PyObject *item = convert((const char *)items + i * size);
        if (item == NULL || PyList_Append(list, item) < 0) Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}
#define LIST_OF(items, count, convert) list_of(items, count, sizeof *(items), convert)

static PyObject *class_row(const void *item) {
    const ark_class_count *row = item;
    return Py_BuildValue("(NNnnn)", text(row->name), PyBool_FromLong(row->is_local), row->count,
                         row->bytes, row->native_bytes);
}

static PyObject *env_row(const void *item) {
    const ark_env_count *row = item;
    ark_env_stats s = row->stats;
    return Py_BuildValue("(Nnnnnn)", PyLong_FromVoidPtr(row->env), s.local_handles, s.open_scopes,
                         s.strong_references, s.weak_references, s.abandoned_scopes);
}

static PyObject *root_row(const void *item) {
    const ark_root_count *row = item;
    return Py_BuildValue("(sn)", row->kind, row->count);
}

static PyObject *step_row(const void *item) {
    const ark_path_step *step = item;
    return Py_BuildValue("(NN)", text(step->edge), text(step->name));
}

static PyObject *take_census(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    ark_census *census;
    WITHOUT_GIL(status, ark_take_census(cx->env, &census));
    if (np_check(cx->env, status) < 0) return NULL;
    PyObject *classes = LIST_OF(census->classes, census->class_count, class_row);
    PyObject *envs = classes == NULL ? NULL : LIST_OF(census->envs, census->env_count, env_row);
    PyObject *roots = envs == NULL ? NULL : LIST_OF(census->roots, census->root_count, root_row);
    ark_free_census(census);
    return Py_BuildValue("(NNN)", classes, envs, roots);
}

static PyObject *take_path(np_context *cx, napi_status status, ark_path *path) {
    if (np_check(cx->env, status) < 0) return NULL;
    if (path == NULL) Py_RETURN_NONE;
    PyObject *result = Py_BuildValue("(sNNN)", path->root_kind, PyLong_FromVoidPtr(path->root_env),
                                     LIST_OF(path->steps, path->step_count, step_row),
                                     PyUnicode_DecodeFSDefault(path->origin ? path->origin : ""));
    ark_free_path(path);
    return result;
}

NP_SCOPED(find_path) {
    if (!np_is_proxy(cx->state, argument))
        return PyErr_Format(PyExc_TypeError, "a %s is not an object of the shared heap",
                            Py_TYPE(argument)->tp_name);
    napi_value value = np_to_value(cx, argument, np_to_pass);
    if (value == NULL) return NULL;
    const char *own_root = ((np_proxy *)argument)->root != NULL ? "proxy" : "reference";
    ark_path *path = NULL;
    WITHOUT_GIL(status, ark_find_path(cx->env, value, own_root, &path));
    return take_path(cx, status, path);
}

NP_SCOPED(find_class_path) {
    const char *name;
    if (!PyArg_ParseTuple(argument, "s:find_class_path", &name)) return NULL;
    ark_path *path = NULL;
    WITHOUT_GIL(status, ark_find_class_path(cx->env, name, &path));
    return take_path(cx, status, path);
}

NP_SCOPED(write_heap_snapshot) {
    PyObject *file;
    if (!PyUnicode_FSConverter(argument, &file)) return NULL;
    WITHOUT_GIL(status, ark_write_heap_snapshot(cx->env, PyBytes_AS_STRING(file)));
    int reason = errno;
    Py_DECREF(file);
    if (status == napi_ok) Py_RETURN_NONE;
    const napi_extended_error_info *info;
    if (ark_ohos_get_last_error_info(cx->env, &info) != napi_ok ||
        info->engine_error_code != ark_cause_none)
        return np_raise(cx->env, status);
    errno = reason;
    return PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, argument);
}

static bool is_ours(PyFrameObject *frame) {
    PyObject *globals = PyFrame_GetGlobals(frame),
             *name = PyDict_GetItemString(globals, "__name__");
    const char *text = name != NULL && PyUnicode_Check(name) ? PyUnicode_AsUTF8(name) : NULL;
    bool is_in_package = text != NULL && strncmp(text, "napi_py.", strlen("napi_py.")) == 0;
    Py_DECREF(globals);
    return is_in_package;
}

void np_record_origin(const slot *place) {
    PyObject *earlier = np_take_exception(), *words = NULL;
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    while (frame != NULL && is_ours(frame)) Py_SETREF(frame, PyFrame_GetBack(frame));
    if (frame != NULL) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        words = PyUnicode_FromFormat("%U:%d in %U", code->co_filename, PyFrame_GetLineNumber(frame),
                                     code->co_qualname);
        if (words != NULL) Py_SETREF(words, PyUnicode_EncodeFSDefault(words));
        Py_DECREF(code);
        Py_DECREF(frame);
    }
    origin_record(place, words != NULL ? PyBytes_AS_STRING(words) : NULL);
    Py_XDECREF(words);
    PyErr_Clear();
    np_restore_exception(earlier);
}

void np_record_reference_origin(napi_env env, napi_ref ref) {
    const reference *entry = reference_find(&env->realm->references, (uintptr_t)ref);
    if (entry != NULL) np_record_origin(&entry->content);
}

static PyObject *track_references(PyObject *Py_UNUSED(module), PyObject *enabled) {
    ark_track_references(enabled == Py_True);
    Py_RETURN_NONE;
}

static PyObject *is_tracking(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyBool_FromLong(origins_wanted);
}

static PyObject *record_origin(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long held, env = 0;
    if (!PyArg_ParseTuple(args, "k|k:record_origin", &held, &env)) return NULL;
    env != 0 ? np_record_reference_origin((napi_env)env, (napi_ref)held)
             : np_record_origin((const slot *)held);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"track_references", track_references, METH_O, "Calls `ark_track_references`."},
    {"is_tracking_references", is_tracking, METH_NOARGS, "Whether that is on."},
    {"record_origin", record_origin, METH_VARARGS,
     "Says that the calling line made this `ark_root`, or this `napi_ref` of this env."},
    {"take_census", take_census, METH_NOARGS, "Calls `ark_take_census`."},
    {"find_path", find_path, METH_O, "Calls `ark_find_path`, leaving out the proxy's own root."},
    {"find_class_path", find_class_path, METH_VARARGS, "Calls `ark_find_class_path`."},
    {"write_heap_snapshot", write_heap_snapshot, METH_O, "Calls `ark_write_heap_snapshot`."},
    {0},
};

NP_PART(leaks_part, .functions = functions);
