/* A Node-API addon that shows what it is given, and does what it is told. */
#include <hilog/log.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARK_NODE_DIALECT
#include <napi/native_common.h>

#ifndef NAME
#define NAME "probe"
#endif

static struct export {
    const char *name;
    napi_callback body;
} exported[64];
static size_t export_count;

/* The body has `self` and `arg`. */
#define EXPORT(name)                                                                               \
    static napi_value name##_body(napi_env env, napi_value self, const napi_value *arg);           \
    static napi_value name(napi_env env, napi_callback_info info) {                                \
        napi_value self, arg[4];                                                                   \
        NAPI_CALL(env, napi_get_cb_info(env, info, &(size_t){4}, arg, &self, NULL));               \
        return name##_body(env, self, arg);                                                        \
    }                                                                                              \
    __attribute__((constructor)) static void name##_export(void) {                                 \
        exported[export_count++] = (struct export){#name, name};                                   \
    }                                                                                              \
    static napi_value name##_body(napi_env env, __attribute__((unused)) napi_value self,           \
                                  __attribute__((unused)) const napi_value *arg)

static napi_value text(napi_env env, const char *bytes) {
    napi_value result;
    NAPI_CALL(env, napi_create_string_utf8(env, bytes, NAPI_AUTO_LENGTH, &result));
    return result;
}

static napi_value number(napi_env env, int64_t integer) {
    napi_value result;
    NAPI_CALL(env, napi_create_int64(env, integer, &result));
    return result;
}

static int32_t integer_of(napi_env env, napi_value value) {
    int32_t result = 0;
    napi_get_value_int32(env, value, &result);
    return result;
}

EXPORT(echo) { return (void)env, arg[0]; }
EXPORT(receiver) { return (void)env, self; }
/* Its name is that of a method of Python's mappings. */
EXPORT(keys) { return text(env, "the module's own"); }

EXPORT(kind) {
    static const char *const names[] = {"undefined", "null",   "boolean",  "number",   "string",
                                        "symbol",    "object", "function", "external", "bigint"};
    napi_valuetype type;
    bool is_array, is_buffer;
    NAPI_CALL(env, napi_typeof(env, arg[0], &type));
    NAPI_CALL(env, napi_is_array(env, arg[0], &is_array));
    NAPI_CALL(env, napi_is_buffer(env, arg[0], &is_buffer));
    return text(env, is_array ? "array" : is_buffer ? "buffer" : names[type]);
}

EXPORT(same) {
    bool equal;
    NAPI_CALL(env, napi_strict_equals(env, arg[0], arg[1], &equal));
    return number(env, equal);
}

EXPORT(call) {
    napi_value result;
    NAPI_CALL(env, napi_call_function(env, self, arg[0], 2, arg + 1, &result));
    return result;
}

EXPORT(store) {
    NAPI_CALL(env, napi_set_named_property(env, arg[0], "stored", arg[1]));
    return NULL;
}

static void increment_bytes(uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) bytes[i]++;
}

/* Also gives a copy. */
EXPORT(increment) {
    void *bytes;
    size_t length;
    napi_value copy;
    NAPI_CALL(env, napi_get_buffer_info(env, arg[0], &bytes, &length));
    increment_bytes(bytes, length);
    NAPI_CALL(env, napi_create_buffer_copy(env, length, bytes, NULL, &copy));
    return copy;
}

static napi_value new_error(napi_env env) {
    napi_value error;
    NAPI_CALL(env,
              napi_create_type_error(env, text(env, "E_PROBE"), text(env, "as asked"), &error));
    NAPI_CALL(env, napi_set_named_property(env, error, "line", number(env, 7)));
    return error;
}

EXPORT(fail) { return napi_throw(env, new_error(env)), NULL; }
EXPORT(fail_later) { return napi_fatal_exception(env, new_error(env)), NULL; }

EXPORT(run_script) {
    napi_value result;
    NAPI_CALL(env, napi_run_script(env, arg[0], &result));
    return result;
}

static const char *instance_name(napi_env env) {
    void *name = NULL;
    napi_get_instance_data(env, &name);
    return name != NULL ? name : "none";
}

EXPORT(whose) { return text(env, instance_name(env)); }

EXPORT(file_name) {
    const char *url;
    NAPI_CALL(env, node_api_get_module_file_name(env, &url));
    return text(env, url);
}

static void log_finalized(napi_env env, void *what, void *hint) {
    (void)hint;
    OH_LOG_Print(LOG_APP, LOG_WARN, 0, "probe", "%{public}s of %{public}s", what,
                 instance_name(env));
}

EXPORT(finalizable) {
    napi_value result;
    NAPI_CALL(env, napi_create_external(env, "finalizer", log_finalized, NULL, &result));
    return result;
}

static void *log_from_thread(void *message) {
    OH_LOG_PrintMsg(LOG_APP, LOG_WARN, 0, "probe", message);
    return NULL;
}

static void join_a_thread(void *message) {
    pthread_t thread;
    pthread_create(&thread, NULL, log_from_thread, message);
    pthread_join(thread, NULL);
}

EXPORT(add_hook) { return napi_add_env_cleanup_hook(env, join_a_thread, "hook"), NULL; }

typedef struct {
    napi_async_work work;
    napi_deferred deferred;
    napi_ref buffer;
    void *bytes;
    size_t length;
    int32_t milliseconds;
} job;

static void execute(napi_env env, void *data) {
    (void)env;
    job *j = data;
    usleep(1000 * (unsigned)j->milliseconds);
    increment_bytes(j->bytes, j->length);
}

static void complete(napi_env env, napi_status status, void *data) {
    job *j = data;
    if (status == napi_ok && j->length > 0) {
        napi_resolve_deferred(env, j->deferred, text(env, instance_name(env)));
    } else {
        napi_reject_deferred(env, j->deferred, new_error(env));
    }
    napi_delete_reference(env, j->buffer);
    napi_delete_async_work(env, j->work);
    free(j);
}

/* Rejects an empty buffer. */
EXPORT(increment_later) {
    napi_value promise;
    job *j = calloc(1, sizeof *j);
    j->milliseconds = integer_of(env, arg[1]);
    NAPI_CALL(env, napi_get_buffer_info(env, arg[0], &j->bytes, &j->length));
    NAPI_CALL(env, napi_create_reference(env, arg[0], 1, &j->buffer));
    NAPI_CALL(env, napi_create_promise(env, &j->deferred, &promise));
    NAPI_CALL(env,
              napi_create_async_work(env, NULL, text(env, NAME), execute, complete, j, &j->work));
    NAPI_CALL(env, napi_queue_async_work(env, j->work));
    return promise;
}

typedef struct {
    napi_threadsafe_function function;
    pthread_t thread;
    intptr_t count;
} counter;

static void *count_up(void *data) {
    counter *c = data;
    for (intptr_t i = 0; i < c->count; i++)
        if (napi_call_threadsafe_function(c->function, (void *)i, napi_tsfn_blocking) != napi_ok)
            return NULL;
    napi_release_threadsafe_function(c->function, napi_tsfn_release);
    return NULL;
}

static void report(napi_env env, napi_value callback, void *context, void *data) {
    (void)context;
    if (env != NULL)
        napi_call_function(env, callback, callback, 1, (napi_value[]){number(env, (intptr_t)data)},
                           NULL);
}

static void join_counter(napi_env env, void *data, void *hint) {
    (void)env, (void)hint;
    pthread_join(((counter *)data)->thread, NULL);
    free(data);
}

EXPORT(count_in_thread) {
    counter *c = calloc(1, sizeof *c);
    c->count = integer_of(env, arg[1]);
    NAPI_CALL(env, napi_create_threadsafe_function(env, arg[0], NULL, text(env, NAME), 8, 1, c,
                                                   join_counter, NULL, report, &c->function));
    pthread_create(&c->thread, NULL, count_up, c);
    return NULL;
}

EXPORT(load) {
    char path[4096];
    napi_value result;
    NAPI_CALL(env, napi_get_value_string_utf8(env, arg[0], path, sizeof path, NULL));
    NAPI_CALL(env, napi_load_module_with_info(env, path, "bundle/entry", &result));
    return result;
}

/* Calls `Shapes.area({sides: 4})` of the module "shapes", in an env of its own. */
static void *ask_for_area(void *result) {
    napi_env env;
    napi_value module, shapes, area, square, answer;
    napi_create_ark_runtime(&env);
    if (napi_load_module(env, "shapes", &module) == napi_ok &&
        napi_get_named_property(env, module, "Shapes", &shapes) == napi_ok &&
        napi_get_named_property(env, shapes, "area", &area) == napi_ok &&
        napi_create_object(env, &square) == napi_ok &&
        napi_set_named_property(env, square, "sides", number(env, 4)) == napi_ok &&
        napi_call_function(env, shapes, area, 1, &square, &answer) == napi_ok &&
        napi_get_element(env, answer, 0, &answer) == napi_ok)
        *(int32_t *)result = integer_of(env, answer);
    napi_destroy_ark_runtime(&env);
    return NULL;
}

EXPORT(area_in_thread) {
    int32_t area = -1;
    pthread_t thread;
    pthread_create(&thread, NULL, ask_for_area, &area);
    pthread_join(thread, NULL);
    return number(env, area);
}

static napi_value construct_box(napi_env env, napi_callback_info info) {
    napi_value self, content;
    NAPI_CALL(env, napi_get_cb_info(env, info, &(size_t){1}, &content, &self, NULL));
    NAPI_CALL(env, napi_set_named_property(env, self, "content", content));
    return self;
}

EXPORT(leak_reference) { return napi_create_reference(env, self, 1, &(napi_ref){0}), NULL; }
EXPORT(leak_scope) { return napi_open_handle_scope(env, &(napi_handle_scope){0}), NULL; }
EXPORT(leak_work) {
    return napi_create_async_work(env, NULL, text(env, NAME), execute, NULL, NULL,
                                  &(napi_async_work){0}),
           NULL;
}
EXPORT(leak_sendable) {
    return napi_create_strong_sendable_reference(env, text(env, "x"), &(napi_sendable_ref){0}),
           NULL;
}

NAPI_MODULE_INIT() {
    static _Atomic int inits;
    napi_value box;
    NAPI_CALL(env, napi_set_instance_data(env, NAME, NULL, NULL));
    for (size_t i = 0; i < export_count; i++) {
        napi_property_descriptor member = DECLARE_NAPI_FUNCTION(exported[i].name, exported[i].body);
        NAPI_CALL(env, napi_define_properties(env, exports, 1, &member));
    }
    napi_property_descriptor method = DECLARE_NAPI_FUNCTION("whose", whose);
    NAPI_CALL(env, napi_define_class(env, "Box", NAPI_AUTO_LENGTH, construct_box, NULL, 1, &method,
                                     &box));
    NAPI_CALL(env, napi_set_named_property(env, exports, "Box", box));
    NAPI_CALL(env, napi_set_named_property(env, exports, "inits", number(env, ++inits)));
    return NULL;
}
