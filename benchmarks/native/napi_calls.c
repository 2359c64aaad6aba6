/*
 * Times Node-API calls. With -DSENDABLE this is a program that works on Sendable objects; without,
 * it is an addon for Node.js and Bun that works on their ordinary ones. Only the few functions
 * under that macro differ. Each line of input names a case, and gets its nanoseconds per call in
 * reply.
 */
#ifdef SENDABLE
#include <napi/native_api.h>
#else
#include <node_api.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A sample is long enough to include the collections that its garbage causes. */
enum { SCOPES = 4096, CALLS_PER_SCOPE = 256, ELEMENTS = 64, FIELDS = 3 };

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (__builtin_expect((call) != napi_ok, 0)) fail(#call);                                   \
    } while (0)

typedef struct {
    napi_value record_class, record, key, function, array, wrapped;
    napi_value values[FIELDS];
} fixture;

static const char *const field_names[FIELDS] = {"x", "count", "name"};
static int native_object;

static _Noreturn void fail(const char *what) {
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

static void set_fields(napi_env env, napi_value object, const napi_value *values) {
    for (int i = 0; i < FIELDS; i++) {
        CHECK(napi_set_named_property(env, object, field_names[i], values[i]));
    }
}

static napi_value construct(napi_env env, napi_callback_info info) {
    size_t count = FIELDS;
    napi_value self, values[FIELDS];
    CHECK(napi_get_cb_info(env, info, &count, values, &self, NULL));
    set_fields(env, self, values);
    return self;
}

static napi_value identity(napi_env env, napi_callback_info info) {
    size_t count = 1;
    napi_value argument;
    CHECK(napi_get_cb_info(env, info, &count, &argument, NULL, NULL));
    return argument;
}

static void finalize(napi_env env, void *data, void *hint) { (void)env, (void)data, (void)hint; }

static const napi_property_descriptor static_method = {
    .utf8name = "identity", .method = identity, .attributes = napi_static};

#ifdef SENDABLE
#define create_array napi_create_sendable_array_with_length
#define unwrap napi_unwrap_sendable

static void describe(const fixture *f, int attributes, napi_property_descriptor *fields) {
    for (int i = 0; i < FIELDS; i++) {
        fields[i] = (napi_property_descriptor){
            .utf8name = field_names[i], .value = f->values[i], .attributes = attributes};
    }
}

static void define_class(napi_env env, const fixture *f, napi_value *result) {
    napi_property_descriptor members[FIELDS + 1] = {static_method};
    describe(f, NATIVE_INSTANCE | NATIVE_DEFAULT_PROPERTY, members + 1);
    CHECK(napi_define_sendable_class(env, "Record", NAPI_AUTO_LENGTH, construct, NULL, FIELDS + 1,
                                     members, NULL, result));
}

static void create_object(napi_env env, const fixture *f, napi_value *result) {
    napi_property_descriptor fields[FIELDS];
    describe(f, NATIVE_DEFAULT_PROPERTY, fields);
    CHECK(napi_create_sendable_object_with_properties(env, FIELDS, fields, result));
}

static void create_wrapped(napi_env env, napi_value *result) {
    CHECK(napi_create_sendable_object_with_properties(env, 0, NULL, result));
    CHECK(napi_wrap_sendable(env, *result, &native_object, finalize, NULL));
}
#else
#define create_array napi_create_array_with_length
#define unwrap napi_unwrap

static void define_class(napi_env env, const fixture *f, napi_value *result) {
    (void)f;
    CHECK(napi_define_class(env, "Record", NAPI_AUTO_LENGTH, construct, NULL, 1, &static_method,
                            result));
}

static void create_object(napi_env env, const fixture *f, napi_value *result) {
    CHECK(napi_create_object(env, result));
    set_fields(env, *result, f->values);
}

static void create_wrapped(napi_env env, napi_value *result) {
    CHECK(napi_create_object(env, result));
    CHECK(napi_wrap(env, *result, &native_object, finalize, NULL, NULL));
}
#endif

static void create_fixture(napi_env env, fixture *f) {
    CHECK(napi_create_double(env, 1.5, &f->values[0]));
    CHECK(napi_create_int32(env, 7, &f->values[1]));
    CHECK(napi_create_string_utf8(env, "hello world", 11, &f->values[2]));
    CHECK(napi_create_string_utf8(env, "x", 1, &f->key));
    define_class(env, f, &f->record_class);
    CHECK(napi_get_named_property(env, f->record_class, "identity", &f->function));
    CHECK(napi_new_instance(env, f->record_class, FIELDS, f->values, &f->record));
    CHECK(create_array(env, ELEMENTS, &f->array));
    for (uint32_t i = 0; i < ELEMENTS; i++) CHECK(napi_set_element(env, f->array, i, f->values[0]));
    create_wrapped(env, &f->wrapped);
}

static void open_and_close_scope(napi_env env) {
    napi_handle_scope scope;
    CHECK(napi_open_handle_scope(env, &scope));
    CHECK(napi_close_handle_scope(env, scope));
}

static void create_and_delete_reference(napi_env env, napi_value value) {
    napi_ref reference;
    CHECK(napi_create_reference(env, value, 1, &reference));
    CHECK(napi_delete_reference(env, reference));
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

#define CASE(title, statement)                                                                     \
    if (strcmp(name, title) == 0) {                                                                \
        double start = now_ns();                                                                   \
        for (int batch = 0; batch < SCOPES; batch++) {                                             \
            napi_handle_scope scope;                                                               \
            CHECK(napi_open_handle_scope(env, &scope));                                            \
            for (uint32_t i = 0; i < CALLS_PER_SCOPE; i++) statement;                              \
            CHECK(napi_close_handle_scope(env, scope));                                            \
        }                                                                                          \
        return (now_ns() - start) / (SCOPES * CALLS_PER_SCOPE);                                    \
    }

static double measure(napi_env env, const char *name) {
    fixture f;
    create_fixture(env, &f);
    napi_value out, number = f.values[0];
    void *pointer;
    CASE("open and close a scope", open_and_close_scope(env))
    CASE("create a double", CHECK(napi_create_double(env, i + 0.5, &out)))
    CASE("create an 11-byte string", CHECK(napi_create_string_utf8(env, "hello world", 11, &out)))
    CASE("get by C string", CHECK(napi_get_named_property(env, f.record, "x", &out)))
    CASE("set by C string", CHECK(napi_set_named_property(env, f.record, "x", number)))
    CASE("get by kept key", CHECK(napi_get_property(env, f.record, f.key, &out)))
    CASE("set by kept key", CHECK(napi_set_property(env, f.record, f.key, number)))
    CASE("object with 3 properties", create_object(env, &f, &out))
    CASE("instance with 3 fields",
         CHECK(napi_new_instance(env, f.record_class, FIELDS, f.values, &out)))
    CASE("call a native function",
         CHECK(napi_call_function(env, f.record, f.function, 1, &number, &out)))
    CASE("get an element", CHECK(napi_get_element(env, f.array, i % ELEMENTS, &out)))
    CASE("set an element", CHECK(napi_set_element(env, f.array, i % ELEMENTS, number)))
    CASE("create and delete a reference", create_and_delete_reference(env, f.record))
    CASE("new wrapped object", create_wrapped(env, &out))
    CASE("unwrap", CHECK(unwrap(env, f.wrapped, &pointer)))
    fail(name);
}

static void reply(napi_env env, const char *name) {
    napi_handle_scope scope;
    CHECK(napi_open_handle_scope(env, &scope));
    double nanoseconds = measure(env, name);
    CHECK(napi_close_handle_scope(env, scope));
    /* Some calls report a refusal only by throwing. */
    bool thrown;
    CHECK(napi_is_exception_pending(env, &thrown));
    if (thrown) fail(name);
    printf("%f\n", nanoseconds);
    fflush(stdout);
}

#ifdef SENDABLE
int main(void) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env));
    char name[64];
    while (scanf(" %63[^\n]", name) == 1) reply(env, name);
    CHECK(napi_destroy_ark_runtime(&env));
    return 0;
}
#else
static napi_value on_line(napi_env env, napi_callback_info info) {
    char name[64];
    CHECK(napi_get_value_string_utf8(env, identity(env, info), name, sizeof name, NULL));
    reply(env, name);
    return NULL;
}

NAPI_EXTERN napi_value napi_register_module_v1(napi_env env, napi_value exports) {
    napi_property_descriptor method = {.utf8name = "onLine", .method = on_line};
    CHECK(napi_define_properties(env, exports, 1, &method));
    return exports;
}
#endif
