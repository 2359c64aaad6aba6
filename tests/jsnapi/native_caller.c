/* A user's own C, which gets its env and handles from Python. */
#include <napi/native_api.h>
#include <pthread.h>

typedef struct {
    napi_sendable_ref function;
    char *text;
    size_t size;
} job;

static void *run(void *argument) {
    job *work = argument;
    napi_env env;
    napi_value value;
    napi_create_ark_runtime(&env);
    napi_get_strong_sendable_reference_value(env, work->function, &value);
    napi_value function = value;
    napi_valuetype type;
    napi_typeof(env, value, &type);
    if (type == napi_object) napi_get_named_property(env, value, "run", &function);
    if (napi_call_function(env, value, function, 0, NULL, &value) == napi_pending_exception)
        napi_get_and_clear_last_exception(env, &value);
    napi_coerce_to_string(env, value, &value);
    napi_get_value_string_utf8(env, value, work->text, work->size, NULL);
    napi_delete_strong_sendable_reference(env, work->function);
    napi_destroy_ark_runtime(&env);
    return NULL;
}

/* Writes the text of what the function, or an object's method `run`, returns or throws. */
napi_status call_on_native_thread(napi_env env, napi_value function, char *text, size_t size) {
    job work = {NULL, text, size};
    pthread_t thread;
    napi_status status = napi_create_strong_sendable_reference(env, function, &work.function);
    if (status == napi_ok && pthread_create(&thread, NULL, run, &work) == 0)
        pthread_join(thread, NULL);
    return status;
}
