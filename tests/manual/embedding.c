/* The manual's snippets for a host that embeds Python, marked as in core.c. */
#include <napi_py.h>

#include <ark/sendable.h>
#include <ark/shared_module.h>
#include <napi/native_api.h>
#include <pthread.h>

static napi_value define_order(napi_env env, void *data) {
    (void)data;
    ark_property field = {.attributes = napi_writable | napi_enumerable};
    ark_class_definition definition = {.instance = {1, &field}};
    napi_value order_class = NULL;
    napi_create_string_utf8(env, "Order", NAPI_AUTO_LENGTH, &definition.name);
    napi_create_string_utf8(env, "quantity", NAPI_AUTO_LENGTH, &field.key);
    ark_define_record_class(env, &definition, &order_class);
    return order_class;
}

static napi_value new_order(napi_env env, int quantity) {
    napi_value order_class, argument, order = NULL;
    // [module]
    ark_shared_module(env, "shop.Order", NAPI_AUTO_LENGTH, define_order, NULL, &order_class);
    // [end]
    napi_create_int32(env, quantity, &argument);
    napi_new_instance(env, order_class, 1, &argument, &order);
    return order;
}

static void print_number(napi_env env, napi_value value) {
    double number;
    if (napi_get_value_double(env, value, &number) == napi_ok) printf("%g\n", number);
}

static void quote(napi_py_interpreter *python, napi_env env, napi_value order) {
    // [call]
    napi_value price;
    napi_status status = napi_py_call(python, env, "pricing:quote", 1, &order, &price);
    // [end]
    if (status == napi_ok) print_number(env, price);
    // [errors]
    if (status == napi_pending_exception) {
        napi_value error, stack;
        char text[4096];
        napi_get_and_clear_last_exception(env, &error);
        napi_get_named_property(env, error, "stack", &stack);
        if (napi_get_value_string_utf8(env, stack, text, sizeof text, NULL) == napi_ok)
            fputs(text, stderr);
    }
    // [end]
}

static napi_value weigh(napi_env env, napi_value order) {
    // [convert]
    PyObject *proxy = napi_py_from_value(env, order);
    PyObject *answer = proxy ? PyObject_CallMethod(proxy, "weight", NULL) : NULL;
    napi_value result = answer ? napi_py_to_value(env, answer) : NULL;
    if (result == NULL) napi_py_throw(env); /* the exception becomes the pending error */
    Py_XDECREF(answer);
    Py_XDECREF(proxy);
    // [end]
    return result;
}

static void *visit_python(void *python) {
    // [attach]
    napi_py_attachment attachment;
    napi_env env = napi_py_attach(python, &attachment);
    if (env != NULL) {
        print_number(env, weigh(env, new_order(env, 4))); /* any use of Python's C API */
        napi_py_detach(&attachment);
    }
    // [end]
    return NULL;
}

static void run_host(napi_py_interpreter *python) {
    napi_env env;
    pthread_t thread;
    napi_create_ark_runtime(&env);
    quote(python, env, new_order(env, 3));
    quote(python, env, new_order(env, 0));
    if (pthread_create(&thread, NULL, visit_python, python) == 0) pthread_join(thread, NULL);
    napi_destroy_ark_runtime(&env);
}

int main(void) {
    // [start]
    Py_Initialize();
    napi_py_interpreter *python = napi_py_this_interpreter(); /* imports napi_py */
    if (python == NULL) {
        PyErr_Print();
        return 1;
    }
    PyThreadState *main_thread = PyEval_SaveThread(); /* lets other threads in */

    run_host(python);

    PyEval_RestoreThread(main_thread);
    Py_FinalizeEx();
    napi_py_release_interpreter(python); /* once no thread uses it */
    // [end]
}
