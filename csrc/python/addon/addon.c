/** Loading native modules, and what they ask of Python: ArkTS modules and a log. */
#include "python/addon/pass.h"

#include "ark/log.h"
#include "ark/module.h"
#include "binding/operands.h"

/** A module's exports on one thread. It caches their functions, so a call makes no proxy. */
typedef struct {
    np_proxy proxy;
    PyObject *path;
    /** Functions by name. Each is bound to a second `Module` with no cache, to avoid a cycle. */
    PyObject *functions;
} module_proxy;

typedef struct {
    PyTypeObject *module_type;
} addon_state;

static np_part addon_part;

static PyTypeObject *module_type(np_state *state) {
    return ((addon_state *)np_part_state(state, &addon_part))->module_type;
}

PyObject *np_exported_function(np_state *state, PyObject *object) {
    return PyMethod_Check(object) && Py_IS_TYPE(PyMethod_GET_SELF(object), module_type(state)) &&
                   np_is_proxy(state, PyMethod_GET_FUNCTION(object))
               ? PyMethod_GET_FUNCTION(object)
               : NULL;
}

/** The same module as the calling thread has it, which may mean running its Init. */
static PyObject *module_here(np_context *cx, module_proxy *self) {
    if (self->path == NULL || self->proxy.local->owner == cx) return Py_NewRef(self);
    return np_call_python(py_load, "(O)", self->path);
}

/** Steals `member`. */
static PyObject *remember(np_context *cx, module_proxy *self, PyObject *name, PyObject *member) {
    PyObject *function = np_exported_function(cx->state, member);
    if (function != NULL) {
        np_scope scope = {0};
        napi_value value =
            np_scope_open(cx, &scope) < 0 ? NULL : np_to_value(cx, (PyObject *)self, np_to_pass);
        PyObject *receiver = value == NULL ? NULL : np_wrap_apart(cx, Py_TYPE(self), value);
        np_scope_close(cx, &scope);
        Py_SETREF(member, receiver == NULL ? NULL : PyMethod_New(function, receiver));
        Py_XDECREF(receiver);
    } else if (!PyObject_TypeCheck(member, cx->state->function_type)) {
        return member;
    }
    if (member != NULL && PyDict_SetItem(self->functions, name, member) < 0) Py_CLEAR(member);
    return member;
}

static PyObject *find_export(module_proxy *self, PyObject *name) {
    np_context *cx = np_here();
    if (cx == NULL) return NULL;
    getattrofunc inherited = cx->state->object_type->tp_getattro;
    if (self->functions == NULL || np_is_special_name(name))
        return inherited((PyObject *)self, name);
    if (self->proxy.local->owner != cx) {
        PyObject *own = module_here(cx, self);
        if (own != NULL) Py_SETREF(own, PyObject_GetAttr(own, name));
        return own;
    }
    PyObject *member = inherited((PyObject *)self, name);
    return member == NULL ? NULL : remember(cx, self, name, member);
}

static PyObject *module_getattr(PyObject *object, PyObject *name) {
    module_proxy *self = (module_proxy *)object;
    if (!PyUnicode_CheckExact(name)) return PyObject_GenericGetAttr(object, name);
    bool is_home = self->functions != NULL && self->proxy.local->owner == np_recent;
    PyObject *known = is_home ? PyDict_GetItemWithError(self->functions, name) : NULL;
    return NP_LIKELY(known != NULL) ? Py_NewRef(known) : find_export(self, name);
}

static int module_setattr(PyObject *object, PyObject *name, PyObject *value) {
    np_context *cx = np_here();
    module_proxy *own = cx == NULL ? NULL : (module_proxy *)module_here(cx, (module_proxy *)object);
    if (own == NULL) return -1;
    if (Py_IS_TYPE(own, Py_TYPE(object)) && own->functions != NULL) PyDict_Clear(own->functions);
    int status = Py_IS_TYPE(own, Py_TYPE(object))
                     ? cx->state->object_type->tp_setattro((PyObject *)own, name, value)
                     : PyObject_SetAttr((PyObject *)own, name, value);
    Py_DECREF(own);
    return status;
}

static void module_dealloc(PyObject *self) {
    Py_XDECREF(((module_proxy *)self)->functions);
    Py_XDECREF(((module_proxy *)self)->path);
    np_proxy_dealloc(self);
}

static PyObject *module_file(PyObject *self, void *Py_UNUSED(closure)) {
    PyObject *path = ((module_proxy *)self)->path;
    return Py_NewRef(path != NULL ? path : Py_None);
}

static PyObject *module_repr(PyObject *self) {
    PyObject *path = ((module_proxy *)self)->path;
    return PyUnicode_FromFormat("<native module %R>", path != NULL ? path : Py_None);
}

static PyObject *module_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return Py_BuildValue("(N(N))", np_import(py_load), module_file(self, NULL));
}

static PyMethodDef module_methods[] = {{"__reduce__", module_reduce, METH_NOARGS, NULL}, {0}};
static PyGetSetDef module_getters[] = {{"__file__", module_file, NULL, NULL, NULL}, {0}};

static PyType_Spec module_spec = {
    .name = "napi_py._native.Module",
    .basicsize = sizeof(module_proxy),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "A native module, whose attributes are its exports."},
                             {Py_tp_dealloc, module_dealloc},
                             {Py_tp_getattro, module_getattr},
                             {Py_tp_setattro, module_setattr},
                             {Py_tp_repr, module_repr},
                             {Py_tp_methods, module_methods},
                             {Py_tp_getset, module_getters},
                             {0}},
};

static PyObject *wrap_exports(np_context *cx, napi_value exports, PyObject *path) {
    ark_kind kind;
    bool shared;
    if (NP_FAILS(cx->env, ark_get_kind, exports, &kind) ||
        NP_FAILS(cx->env, napi_is_sendable, exports, &shared))
        return NULL;
    if (shared || kind != ark_kind_object) return np_from_value(cx, exports);
    module_proxy *self = (module_proxy *)np_wrap_apart(cx, module_type(cx->state), exports);
    if (self == NULL) return NULL;
    self->path = Py_NewRef(path);
    if ((self->functions = PyDict_New()) == NULL) Py_CLEAR(self);
    return (PyObject *)self;
}

/** Never released once it is set, since any thread may be using it. */
static _Atomic(napi_py_interpreter *) logging_interpreter;

static bool log_to_python(int level, unsigned domain, const char *tag, const char *message) {
    napi_py_attachment attachment;
    if (np_attach(logging_interpreter, &attachment) == NULL) return false;
    PyObject *earlier = np_take_exception();
    PyObject *done = np_call_python(py_emit, "(iIyy)", level, domain, tag, message);
    PyErr_Clear();
    Py_XDECREF(done);
    np_restore_exception(earlier);
    napi_py_detach(&attachment);
    return done != NULL;
}

/** The main interpreter gets all messages once it has loaded a module; until then, the latest. */
static int route_log(void) {
    static atomic_bool is_final;
    if (is_final) return 0;
    napi_py_interpreter *interpreter = np_this_interpreter();
    if (interpreter == NULL) return -1;
    if (PyInterpreterState_Get() == PyInterpreterState_Main()) is_final = true;
    logging_interpreter = interpreter;
    ark_log_set_handler(log_to_python);
    return 0;
}

NP_SCOPED(load_module) {
    PyObject *encoded;
    if (route_log() < 0 || !PyUnicode_FSConverter(argument, (void *)&encoded)) return NULL;
    napi_value exports;
    PyThreadState *thread = PyEval_SaveThread();
    napi_status status = ark_load_module(cx->env, PyBytes_AS_STRING(encoded), &exports);
    PyEval_RestoreThread(thread);
    Py_DECREF(encoded);
    return np_check(cx->env, status) < 0 ? NULL : wrap_exports(cx, exports, argument);
}

static napi_value resolve(napi_env env, const char *path, void *interpreter) {
    napi_py_attachment attachment;
    if (np_attach(interpreter, &attachment) == NULL) return NULL;
    np_context *cx = np_recent;
    PyObject *found = np_call_python(py_resolve, "(y)", path);
    napi_value value = found == NULL || found == Py_None ? NULL : np_pass(cx, env, found);
    if (PyErr_Occurred()) np_throw(env);
    Py_XDECREF(found);
    napi_py_detach(&attachment);
    return value;
}

static PyObject *add_resolver(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    napi_py_interpreter *interpreter = np_this_interpreter();
    if (interpreter == NULL) return NULL;
    if (ark_add_module_resolver(resolve, interpreter) == napi_ok) Py_RETURN_NONE;
    napi_py_release_interpreter(interpreter);
    return PyErr_NoMemory();
}

NP_SCOPED(global_object) {
    napi_value global;
    return NP_FAILS(cx->env, napi_get_global, &global)
               ? NULL
               : np_wrap_apart(cx, cx->state->object_type, global);
}

NP_SCOPED(module_stats) {
    ark_module_stats stats;
    np_tidy(cx);
    Py_ssize_t callables = cx->callables != NULL ? PyDict_GET_SIZE(cx->callables) : 0;
    if (NP_FAILS(cx->env, ark_get_module_stats, &stats)) return NULL;
    return Py_BuildValue("{snsnsnsn}", "async_works", (Py_ssize_t)stats.async_works,
                         "threadsafe_functions", (Py_ssize_t)stats.threadsafe_functions,
                         "sendable_references", (Py_ssize_t)stats.sendable_references,
                         "own_references", (Py_ssize_t)cx->holders + callables);
}

static PyMethodDef functions[] = {
    {"load_module", load_module, METH_O, "`ark_load_module`."},
    {"add_resolver", add_resolver, METH_NOARGS, "Has this interpreter answer `napi_load_module`."},
    {"global_object", global_object, METH_NOARGS, "The thread's global object."},
    {"module_stats", module_stats, METH_NOARGS,
     "`ark_get_module_stats`, and a count that rises with each reference that Python takes."},
    {0},
};

static int addon_exec(PyObject *module, np_state *state) {
    addon_state *own = np_part_state(state, &addon_part);
    return (own->module_type = np_add_type(module, &module_spec, state->object_type)) ? 0 : -1;
}

NP_PART(addon_part, .functions = functions, .exec = addon_exec, .state_size = sizeof(addon_state),
        .object_count = 1);
