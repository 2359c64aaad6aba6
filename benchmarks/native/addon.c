/* One addon for Node.js and for napi_py: small calls, bulk data and asynchronous work. */
#include <node_api.h>
#include <pthread.h>
#include <stdlib.h>

#define ARGUMENTS(count)                                                                           \
    napi_value self, arg[count], result = NULL;                                                    \
    napi_get_cb_info(env, info, &(size_t){count}, arg, &self, NULL)

static napi_value add(napi_env env, napi_callback_info info) {
    ARGUMENTS(2);
    double a, b;
    napi_get_value_double(env, arg[0], &a);
    napi_get_value_double(env, arg[1], &b);
    napi_create_double(env, a + b, &result);
    return result;
}

static napi_value shout(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    char text[64];
    size_t length;
    napi_get_value_string_utf8(env, arg[0], text, sizeof text - 1, &length);
    text[length] = '!';
    napi_create_string_utf8(env, text, length + 1, &result);
    return result;
}

static napi_value invert(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    uint8_t *bytes;
    size_t length;
    napi_get_buffer_info(env, arg[0], (void **)&bytes, &length);
    for (size_t i = 0; i < length; i++) bytes[i] = (uint8_t)~bytes[i];
    return result;
}

static napi_value width(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    napi_get_named_property(env, arg[0], "width", &result);
    return result;
}

/* Adds up an array's numbers, or else a property of each of its objects. */
static napi_value sum(napi_env env, napi_callback_info info) {
    ARGUMENTS(2);
    uint32_t length;
    napi_valuetype key_type;
    double total = 0, number;
    napi_get_array_length(env, arg[0], &length);
    napi_typeof(env, arg[1], &key_type);
    for (uint32_t i = 0; i < length; i++) {
        napi_get_element(env, arg[0], i, &result);
        if (key_type == napi_string) napi_get_property(env, result, arg[1], &result);
        napi_get_value_double(env, result, &number);
        total += number;
    }
    napi_create_double(env, total, &result);
    return result;
}

static napi_value sum_values(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    napi_value keys;
    uint32_t length;
    double total = 0, number;
    napi_get_property_names(env, arg[0], &keys);
    napi_get_array_length(env, keys, &length);
    for (uint32_t i = 0; i < length; i++) {
        napi_get_element(env, keys, i, &result);
        napi_get_property(env, arg[0], result, &result);
        napi_get_value_double(env, result, &number);
        total += number;
    }
    napi_create_double(env, total, &result);
    return result;
}

static napi_value copy_text(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    size_t length;
    napi_get_value_string_utf8(env, arg[0], NULL, 0, &length);
    char *text = malloc(length + 1);
    napi_get_value_string_utf8(env, arg[0], text, length + 1, &length);
    napi_create_string_utf8(env, text, length, &result);
    free(text);
    return result;
}

static napi_value checksum(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    uint8_t *bytes;
    size_t length;
    uint32_t total = 0;
    napi_get_buffer_info(env, arg[0], (void **)&bytes, &length);
    for (size_t i = 0; i < length; i++) total += bytes[i];
    napi_create_uint32(env, total, &result);
    return result;
}

static napi_value count_to(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    uint32_t length;
    napi_value number;
    napi_get_value_uint32(env, arg[0], &length);
    napi_create_array(env, &result);
    for (uint32_t i = 0; i < length; i++) {
        napi_create_uint32(env, i, &number);
        napi_set_element(env, result, i, number);
    }
    return result;
}

static napi_value call(napi_env env, napi_callback_info info) {
    ARGUMENTS(2);
    napi_call_function(env, self, arg[0], 1, &arg[1], &result);
    return result;
}

static napi_value construct(napi_env env, napi_callback_info info) {
    static int64_t total;
    ARGUMENTS(1);
    napi_wrap(env, self, &total, NULL, NULL, NULL);
    return result;
}

static napi_value next(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    int64_t *total;
    napi_unwrap(env, self, (void **)&total);
    napi_create_int64(env, ++*total % 100, &result);
    return result;
}

typedef struct {
    napi_threadsafe_function function;
    napi_deferred done;
    pthread_t thread;
    int64_t count;
} flooding;

static void *send_calls(void *data) {
    const flooding *f = data;
    for (intptr_t i = 0; i < f->count; i++)
        napi_call_threadsafe_function(f->function, (void *)i, napi_tsfn_blocking);
    napi_release_threadsafe_function(f->function, napi_tsfn_release);
    return NULL;
}

static void deliver(napi_env env, napi_value callback, void *context, void *data) {
    (void)context;
    napi_value number, receiver;
    if (callback == NULL) return;
    napi_create_int64(env, (intptr_t)data, &number);
    napi_get_undefined(env, &receiver);
    napi_call_function(env, receiver, callback, 1, &number, NULL);
}

static void end_flood(napi_env env, void *data, void *hint) {
    (void)hint;
    flooding *f = data;
    napi_value nothing;
    pthread_join(f->thread, NULL);
    napi_get_undefined(env, &nothing);
    napi_resolve_deferred(env, f->done, nothing);
    free(f);
}

/* Takes a callback or null, the number of calls and the queue's limit. Gives a promise. */
static napi_value flood(napi_env env, napi_callback_info info) {
    ARGUMENTS(3);
    flooding *f = calloc(1, sizeof *f);
    uint32_t limit;
    napi_value name;
    napi_valuetype type;
    napi_typeof(env, arg[0], &type);
    napi_get_value_int64(env, arg[1], &f->count);
    napi_get_value_uint32(env, arg[2], &limit);
    napi_create_string_utf8(env, "flood", NAPI_AUTO_LENGTH, &name);
    napi_create_promise(env, &f->done, &result);
    napi_create_threadsafe_function(env, type == napi_function ? arg[0] : NULL, NULL, name, limit,
                                    1, f, end_flood, NULL, deliver, &f->function);
    pthread_create(&f->thread, NULL, send_calls, f);
    return result;
}

typedef struct {
    napi_async_work work;
    napi_deferred done;
} chore;

static void do_nothing(napi_env env, void *data) { (void)env, (void)data; }

static void end_chore(napi_env env, napi_status status, void *data) {
    chore *c = data;
    napi_value outcome;
    napi_create_int32(env, status, &outcome);
    napi_resolve_deferred(env, c->done, outcome);
    napi_delete_async_work(env, c->work);
    free(c);
}

static napi_value later(napi_env env, napi_callback_info info) {
    ARGUMENTS(1);
    chore *c = malloc(sizeof *c);
    napi_value name;
    napi_create_string_utf8(env, "later", NAPI_AUTO_LENGTH, &name);
    napi_create_promise(env, &c->done, &result);
    napi_create_async_work(env, NULL, name, do_nothing, end_chore, c, &c->work);
    napi_queue_async_work(env, c->work);
    return result;
}

#define METHOD(name) {.utf8name = #name, .method = (name)}

NAPI_MODULE_INIT() {
    napi_value counter;
    napi_define_class(env, "Counter", NAPI_AUTO_LENGTH, construct, NULL, 1,
                      &(napi_property_descriptor)METHOD(next), &counter);
    napi_property_descriptor members[] = {
        METHOD(add),
        METHOD(shout),
        METHOD(invert),
        METHOD(width),
        METHOD(sum),
        METHOD(sum_values),
        METHOD(copy_text),
        METHOD(checksum),
        METHOD(count_to),
        METHOD(call),
        METHOD(flood),
        METHOD(later),
        {.utf8name = "Counter", .value = counter},
    };
    napi_define_properties(env, exports, sizeof members / sizeof *members, members);
    return exports;
}
