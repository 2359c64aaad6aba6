/* Ordinary objects, arrays, functions and classes, in the Node.js dialect. */
#define ARK_NODE_DIALECT
#include <ark/sendable.h>
#include <pthread.h>
#include <sys/mman.h>

#include "check.h"

static void check_keys(napi_env env, napi_value object, const char *expected) {
    char joined[256] = "";
    napi_value keys, key;
    uint32_t count;
    OK(napi_get_property_names(env, object, &keys));
    OK(napi_get_array_length(env, keys, &count));
    for (uint32_t i = 0, at = 0; i < count; i++) {
        OK(napi_get_element(env, keys, i, &key));
        at += (uint32_t)snprintf(joined + at, sizeof joined - at, "%s ", text_of(env, key));
    }
    check_text(joined, expected, __FILE__, __LINE__);
}

TEST(keys_enumerate_indices_first_then_in_order) {
    napi_value object = made_by(env, napi_create_object);
    const char *names[] = {"b", "10", "a", "2", "02"};
    for (size_t i = 0; i < 5; i++)
        OK(napi_set_named_property(env, object, names[i], new_int(env, 1)));
    check_keys(env, object, "2 10 b a 02 ");
    OK(napi_delete_property(env, object, new_string(env, "b"), NULL));
    OK(napi_set_named_property(env, object, "b", new_int(env, 2)));
    OK(napi_delete_element(env, object, 10, NULL));
    check_keys(env, object, "2 a 02 b ");
}

TEST(an_object_that_churns_matches_a_model) {
    enum { KEYS = 400 };
    int model[KEYS] = {0};
    napi_value object = made_by(env, napi_create_object);
    unsigned seed = 1;
    for (int step = 1; step <= scaled(40000); step++) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        char name[16];
        int which = rand_r(&seed) % KEYS;
        (void)snprintf(name, sizeof name, "k%d", which);
        CHECK(model[which] != 0
                  ? int_of(env, get_named(env, object, name)) == model[which]
                  : are_same(env, get_named(env, object, name), made_by(env, napi_get_undefined)));
        model[which] = rand_r(&seed) % 3 != 0 ? step : 0;
        OK(model[which] != 0 ? napi_set_named_property(env, object, name, new_int(env, step))
                             : napi_delete_property(env, object, new_string(env, name), NULL));
        OK(napi_close_handle_scope(env, scope));
    }
    CHECK(collected(env).live_bytes < 200000);
}

TEST(a_reused_name_buffer_is_read_afresh) {
    napi_value object = made_by(env, napi_create_object);
    char name[4] = "ab";
    OK(napi_set_named_property(env, object, name, new_int(env, 1)));
    name[1] = '\0';
    OK(napi_set_named_property(env, object, name, new_int(env, 2)));
    CHECK(int_of(env, get_named(env, object, "ab")) == 1 &&
          int_of(env, get_named(env, object, "a")) == 2);
}

TEST(a_frozen_object_ignores_writes_in_node_and_throws_in_openharmony) {
    napi_value object = made_by(env, napi_create_object);
    OK(napi_set_named_property(env, object, "x", new_int(env, 1)));
    OK(napi_object_freeze(env, object));
    OK(napi_set_named_property(env, object, "x", new_int(env, 2)));
    THROWS(ark_ohos_set_named_property(env, object, "x", new_int(env, 2)),
           "TypeError: Cannot assign to read only property");
    THROWS(ark_ohos_set_named_property(env, object, "y", new_int(env, 2)),
           "TypeError: Cannot add property \"y\" in prevent extensions");
    CHECK(int_of(env, get_named(env, object, "x")) == 1);
}

TEST(a_local_array_has_holes_and_holds_anything) {
    napi_value array = made_by(env, napi_create_array);
    bool present;
    OK(napi_set_element(env, array, 3, made_by(env, napi_create_object)));
    OK(napi_has_element(env, array, 1, &present));
    CHECK(!present && int_of(env, get_named(env, array, "length")) == 4);
    check_keys(env, array, "3 ");
}

static napi_value second_argument(napi_env env, napi_callback_info info) {
    size_t argc = 2;
    napi_value argv[2];
    OK(napi_get_cb_info(env, info, &argc, argv, NULL, NULL));
    return argv[1];
}

TEST(missing_arguments_are_undefined) {
    napi_value function, result, argv[] = {new_int(env, 1), new_string(env, "two")};
    OK(napi_create_function(env, "second!", 6, second_argument, NULL, &function));
    CHECK_TEXT(get_named(env, function, "name"), "second");
    OK(napi_call_function(env, NULL, function, 2, argv, &result));
    CHECK_TEXT(result, "two");
    OK(napi_call_function(env, NULL, function, 1, argv, &result));
    CHECK_TEXT(result, "undefined");
}

static napi_value recurse(napi_env env, napi_callback_info info) {
    void *self;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, &self));
    (void)napi_call_function(env, NULL, *(napi_value *)self, 0, NULL, NULL);
    return NULL;
}

TEST(runaway_recursion_is_a_range_error) {
    napi_value function;
    OK(napi_create_function(env, NULL, 0, recurse, (void *)&function, &function));
    FAILS(napi_call_function(env, NULL, function, 0, NULL, NULL), napi_pending_exception,
          ark_cause_stack_overflow);
    CHECK_THROWN("RangeError: Maximum call stack size exceeded");
}

static void *overflow_the_stack(void *env) {
    runaway_recursion_is_a_range_error(env);
    return NULL;
}

TEST(an_env_may_move_to_a_smaller_stack_in_the_place_of_its_last) {
    enum { LARGE = 8 << 20, SMALL = 2 << 20 };
    char *memory = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t size = LARGE; size >= SMALL; size /= 4) {
        pthread_attr_t attributes;
        pthread_t thread;
        if (size < LARGE) CHECK(mprotect(memory, LARGE - size, PROT_NONE) == 0);
        CHECK(pthread_attr_init(&attributes) == 0);
        CHECK(pthread_attr_setstack(&attributes, memory + LARGE - size, size) == 0);
        CHECK(pthread_create(&thread, &attributes, overflow_the_stack, env) == 0);
        CHECK(pthread_join(thread, NULL) == 0 && pthread_attr_destroy(&attributes) == 0);
    }
    CHECK(munmap(memory, LARGE) == 0);
}

TEST(local_classes_inherit_methods) {
    napi_property_descriptor method = {.utf8name = "pick", .method = second_argument};
    napi_value base, derived, instance;
    bool is_instance;
    OK(napi_define_class(env, "Base", NAPI_AUTO_LENGTH, second_argument, NULL, 1, &method, &base));
    OK(napi_define_class(env, "Derived", NAPI_AUTO_LENGTH, second_argument, NULL, 0, NULL,
                         &derived));
    OK(ark_inherit(env, derived, base));
    OK(napi_new_instance(env, derived, 0, NULL, &instance));
    OK(napi_instanceof(env, instance, base, &is_instance));
    CHECK(is_instance && are_same(env, get_named(env, instance, "constructor"), derived));
    CHECK_TEXT(get_named(env, get_named(env, instance, "pick"), "name"), "pick");
    THROWS(ark_inherit(env, base, derived), "TypeError: A prototype chain cannot be a cycle");
}

TEST(repeated_keys_in_a_new_object_are_reported_as_upstream_does) {
    const char *keys[] = {"a", "a"};
    napi_value values[] = {new_int(env, 1), new_int(env, 2)}, object;
    OK(napi_create_object_with_named_properties(env, &object, 2, keys, values));
    CHECK_THROWN("TypeError: property keys can not duplicate");
    CHECK_TEXT(object, "undefined");
}
