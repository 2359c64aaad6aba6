/* The C side of the Python layer's tests: classes and functions, handed over through napi_py.h. */
#include <napi_py.h>

#include <ark/shared_module.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdatomic.h>

#define TRY(call)                                                                                  \
    if ((call) != napi_ok) return NULL

typedef struct {
    napi_value self, argv[12];
    size_t argc;
} call;

static call read_call(napi_env env, napi_callback_info info) {
    call c = {.argc = 12};
    napi_get_cb_info(env, info, &c.argc, c.argv, &c.self, NULL);
    return c;
}

static napi_value number(napi_env env, double value) {
    napi_value result;
    TRY(napi_create_double(env, value, &result));
    return result;
}

static napi_value text(napi_env env, const char *value) {
    napi_value result;
    TRY(napi_create_string_utf8(env, value, NAPI_AUTO_LENGTH, &result));
    return result;
}

static double number_at(napi_env env, napi_value object, const char *name) {
    napi_value value;
    double result = 0;
    if (napi_get_named_property(env, object, name, &value) == napi_ok)
        napi_get_value_double(env, value, &result);
    return result;
}

static int secret = 42;

static napi_value body_new(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    TRY(napi_set_named_property(env, c.self, "mass", c.argv[0]));
    TRY(napi_wrap_sendable(env, c.self, &secret, NULL, NULL));
    return c.self;
}

static napi_value body_secret(napi_env env, napi_callback_info info) {
    void *data = NULL;
    TRY(napi_unwrap_sendable(env, read_call(env, info).self, &data));
    return data == NULL ? NULL : number(env, *(int *)data);
}

static napi_value body_weight(napi_env env, napi_callback_info info) {
    return number(env, 10 * number_at(env, read_call(env, info).self, "mass"));
}

static napi_value body_set_weight(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    double weight;
    TRY(napi_get_value_double(env, c.argv[0], &weight));
    napi_set_named_property(env, c.self, "mass", number(env, weight / 10));
    return NULL;
}

static napi_value this_value(napi_env env, napi_callback_info info) {
    return read_call(env, info).self;
}

static napi_value define_body(napi_env env, void *data) {
    (void)data;
    napi_property_attributes field = NATIVE_INSTANCE | NATIVE_DEFAULT_PROPERTY;
    napi_property_descriptor members[] = {
        {.utf8name = "mass", .value = number(env, 0), .attributes = field},
        {.utf8name = "label", .value = text(env, ""), .attributes = field},
        {.utf8name = "secret", .method = body_secret},
        {.utf8name = "weight", .getter = body_weight, .setter = body_set_weight},
        {.utf8name = "heft", .getter = body_weight},
        {.utf8name = "count",
         .value = number(env, 0),
         .attributes = NATIVE_STATIC | NATIVE_DEFAULT_PROPERTY},
        {.utf8name = "itself", .method = this_value, .attributes = NATIVE_STATIC},
    };
    napi_value result;
    TRY(napi_define_sendable_class(env, "Body", NAPI_AUTO_LENGTH, body_new, NULL,
                                   sizeof members / sizeof *members, members, NULL, &result));
    return result;
}

static napi_value local_new(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    TRY(napi_set_named_property(env, c.self, "mass", c.argv[0]));
    return c.self;
}

static napi_value last(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    return c.argc == 0 ? NULL : c.argv[c.argc - 1];
}

static napi_value type_of(napi_env env, napi_callback_info info) {
    napi_valuetype type;
    TRY(napi_typeof(env, read_call(env, info).argv[0], &type));
    const char *names[] = {"undefined", "null",   "boolean",  "number",   "string",
                           "symbol",    "object", "function", "external", "bigint"};
    return text(env, names[type]);
}

static napi_value get(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    napi_value result;
    TRY(napi_get_property(env, c.argv[0], c.argv[1], &result));
    return result;
}

static napi_value set(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    napi_set_property(env, c.argv[0], c.argv[1], c.argv[2]);
    return NULL;
}

static napi_value construct(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    napi_value result;
    TRY(napi_new_instance(env, c.argv[0], c.argc - 1, c.argv + 1, &result));
    return result;
}

static napi_value local_object(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value result;
    TRY(napi_create_object(env, &result));
    return result;
}

static napi_value shared_object(napi_env env, napi_callback_info info) {
    (void)info;
    napi_property_descriptor properties[] = {
        {.utf8name = "size", .value = number(env, 1.5), .attributes = napi_default_jsproperty},
        {.utf8name = "items", .value = text(env, "data"), .attributes = napi_default_jsproperty},
    };
    napi_value result;
    TRY(napi_create_sendable_object_with_properties(env, 2, properties, &result));
    return result;
}

static atomic_int bytes_freed;

static void free_bytes(napi_env env, void *bytes, void *hint) {
    (void)env, (void)hint;
    free(bytes);
    bytes_freed++;
}

static napi_value local_bytes(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value result;
    TRY(napi_create_external_arraybuffer(env, strdup("host"), 4, free_bytes, NULL, &result));
    return result;
}

static napi_value freed_bytes(napi_env env, napi_callback_info info) {
    (void)info;
    return number(env, bytes_freed);
}

static napi_value throw_value(napi_env env, napi_callback_info info) {
    napi_throw_jsvalue(env, read_call(env, info).argv[0]);
    return NULL;
}

static napi_value throw_business(napi_env env, napi_callback_info info) {
    (void)info;
    napi_throw_business_error(env, 401, "bad parameter");
    return NULL;
}

static napi_value throw_range(napi_env env, napi_callback_info info) {
    (void)info;
    napi_throw_range_error(env, "E_FAR", "too far");
    return NULL;
}

static napi_value recurse(napi_env env, napi_callback_info info) {
    call c = read_call(env, info);
    napi_call_function(env, c.self, c.argv[0], 1, c.argv, NULL);
    return NULL;
}

/* Calls the Python method `poke` of its argument. */
static napi_value poke(napi_env env, napi_callback_info info) {
    napi_value target = read_call(env, info).argv[0];
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *object = napi_py_from_value(env, target);
    PyObject *answer = object == NULL ? NULL : PyObject_CallMethod(object, "poke", NULL);
    napi_value result = answer == NULL ? NULL : napi_py_to_value(env, answer);
    if (result == NULL) napi_py_throw(env);
    Py_XDECREF(object);
    Py_XDECREF(answer);
    PyGILState_Release(gil);
    return result;
}

static napi_value make_exports(napi_env env) {
    napi_value exports, body, local;
    napi_property_descriptor getter = {.utf8name = "weight", .getter = body_weight};
    napi_property_descriptor members[] = {getter, {.utf8name = "itself", .method = this_value}};
    TRY(ark_shared_module(env, "tests.Body", NAPI_AUTO_LENGTH, define_body, NULL, &body));
    TRY(napi_define_class(env, "Local", NAPI_AUTO_LENGTH, local_new, NULL, 2, members, &local));
#define FUNCTION(name) {.utf8name = #name, .method = name, .attributes = napi_default_jsproperty}
    napi_property_descriptor items[] = {
        {.utf8name = "Body", .value = body},
        {.utf8name = "Local", .value = local},
        {.utf8name = "read", .method = get},
        {.utf8name = "write", .method = set},
        FUNCTION(last),
        FUNCTION(type_of),
        FUNCTION(construct),
        FUNCTION(local_object),
        FUNCTION(shared_object),
        FUNCTION(local_bytes),
        FUNCTION(freed_bytes),
        FUNCTION(throw_value),
        FUNCTION(throw_business),
        FUNCTION(throw_range),
        FUNCTION(recurse),
        FUNCTION(poke),
    };
    TRY(napi_create_object_with_properties(env, &exports, sizeof items / sizeof *items, items));
    return exports;
}

static PyObject *exports(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    napi_env env = napi_py_env();
    if (env == NULL) return NULL;
    napi_handle_scope scope;
    napi_open_handle_scope(env, &scope);
    napi_value value = make_exports(env);
    PyObject *result =
        value == NULL ? napi_py_raise(env, napi_generic_failure) : napi_py_from_value(env, value);
    napi_close_handle_scope(env, scope);
    return result;
}

/* Takes a value into an env of its own and back; None stands for a local object of that env. */
static PyObject *through_other_env(PyObject *Py_UNUSED(module), PyObject *object) {
    napi_env env;
    napi_value value = NULL;
    if (napi_create_ark_runtime(&env) != napi_ok) return PyErr_NoMemory();
    if (object == Py_None) {
        napi_create_object(env, &value);
    } else {
        value = napi_py_to_value(env, object);
    }
    PyObject *result = value == NULL ? NULL : napi_py_from_value(env, value);
    napi_destroy_ark_runtime(&env);
    return result;
}

static void *visit_twice(void *callable) {
    for (int i = 0; i < 2; i++) {
        PyGILState_STATE gil = PyGILState_Ensure();
        PyObject *result = PyObject_CallNoArgs(callable);
        if (result == NULL) PyErr_WriteUnraisable(callable);
        Py_XDECREF(result);
        PyGILState_Release(gil);
    }
    return NULL;
}

static PyObject *call_twice_on_native_thread(PyObject *Py_UNUSED(module), PyObject *callable) {
    pthread_t thread;
    PyThreadState *state = PyEval_SaveThread();
    if (pthread_create(&thread, NULL, visit_twice, callable) == 0) pthread_join(thread, NULL);
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"exports", exports, METH_NOARGS, NULL},
    {"through_other_env", through_other_env, METH_O, NULL},
    {"call_twice_on_native_thread", call_twice_on_native_thread, METH_O, NULL},
    {0},
};

static PyModuleDef_Slot slots[] = {
#ifdef Py_mod_multiple_interpreters
    {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
#ifdef Py_mod_gil
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native_host",
                                 .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit_native_host(void) { return PyModuleDef_Init(&definition); }
