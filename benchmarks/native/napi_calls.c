/* The smallest Node-API calls. Only the few functions under SENDABLE differ between runtimes. */
#include "napi_cases.h"

/* A sample is long enough to include the collections that its garbage causes. */
enum { SCOPES = 4096, CALLS_PER_SCOPE = 256, ELEMENTS = 64, FIELDS = 3 };

typedef struct {
    napi_value record_class, record, key, function, array, wrapped;
    napi_value values[FIELDS];
} fixture;

static const char *const field_names[FIELDS] = {"x", "count", "name"};
static int native_object;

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

#define CASE(title, statement) TIMED(title, SCOPES, CALLS_PER_SCOPE, statement)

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
