/* Deep freezing, copying and serialization. */
#include <ark/deep.h>
#include <ark/immutable.h>

#include "methods_of_maps.h"

#define READ_ONLY "TypeError: Cannot assign to read only property"

static napi_value nothing(napi_env env) { return made_by(env, napi_get_undefined); }

static void *serialized(napi_env env, napi_value value, napi_value transfer, napi_value clone) {
    void *data;
    OK(napi_serialize(env, value, transfer ? transfer : nothing(env), clone ? clone : nothing(env),
                      &data));
    return data;
}

static napi_value received(napi_env env, void *data) {
    napi_value result;
    OK(napi_deserialize(env, data, &result));
    OK(napi_delete_serialization_data(env, data));
    return result;
}

static napi_value shared_array_of(napi_env env, napi_value item) {
    napi_value array = made_by(env, napi_create_sendable_array);
    OK(ark_array_push(env, array, item));
    return array;
}

static napi_value buffer_of(napi_env env, const char *text) {
    napi_value buffer;
    void *data;
    OK(napi_create_arraybuffer(env, strlen(text) + 1, &data, &buffer));
    memcpy(data, text, strlen(text) + 1);
    return buffer;
}

static const char *text_in(napi_env env, napi_value buffer) {
    void *data;
    size_t length;
    OK(napi_get_arraybuffer_info(env, buffer, &data, &length));
    return length > 0 ? data : "(empty)";
}

static napi_value give_seven(napi_env env, napi_callback_info info) {
    (void)info;
    collected(env);
    return new_int(env, 7);
}

TEST(local_objects_are_copied_to_another_env_and_outlive_their_own) {
    napi_env receiver = env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    napi_value object = made_by(env, napi_create_object), map = made_by(env, napi_create_map);
    napi_value date, error, sparse, view, boxed, buffer = buffer_of(env, "abcd");
    OK(napi_create_date(env, 1234, &date));
    error = instance_of(env, "RangeError", ARGS(new_string(env, "far")));
    OK(napi_set_named_property(env, error, "code", new_string(env, "E1")));
    OK(napi_create_array_with_length(env, 4000000000, &sparse));
    OK(napi_set_element(env, sparse, 2, date));
    OK(napi_create_typedarray(env, napi_uint8_array, 2, buffer, 1, &view));
    OK(napi_coerce_to_object(env, new_int(env, 5), &boxed));
    OK(napi_map_set_property(env, map, object, map));
    napi_property_descriptor getter = {"seven", .getter = give_seven,
                                       .attributes = napi_enumerable};
    OK(napi_define_properties(env, object, 1, &getter));
    void *data = serialized(
        env, local_array(env, ARGS(object, map, date, error, sparse, view, buffer, boxed)), 0, 0);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);

    env = receiver;
    collected(env);
    napi_value all = received(env, data);
    double time;
    bool has;
    CHECK_TEXT(get_named(env, element(env, all, 0), "seven"), "7");
    CHECK(are_same(env, value_at(env, element(env, all, 1), element(env, all, 0)),
                   element(env, all, 1)));
    OK(napi_get_date_value(env, element(env, all, 2), &time));
    CHECK(time == 1234);
    CHECK_TEXT(element(env, all, 3), "RangeError: far");
    CHECK_TEXT(get_named(env, element(env, all, 3), "code"), "E1");
    OK(napi_has_element(env, element(env, all, 4), 1, &has));
    CHECK(!has && are_same(env, element(env, element(env, all, 4), 2), element(env, all, 2)));
    CHECK_TEXT(get_named(env, element(env, all, 4), "length"), "4000000000");
    OK(napi_set_element(env, element(env, all, 5), 1, new_int(env, 'X')));
    CHECK(strcmp(text_in(env, element(env, all, 6)), "abXd") == 0);
    CHECK_TEXT(element(env, all, 7), "5");
}

TEST(shared_objects_pass_by_reference_unless_they_are_cloned) {
    napi_value inner = made_by(env, napi_create_sendable_map), outer = shared_array_of(env, inner);
    CHECK(are_same(env, received(env, serialized(env, outer, NULL, NULL)), outer));
    void *data = serialized(env, outer, NULL, local_array(env, ARGS(outer)));
    OK(napi_map_set_named_property(env, inner, "later", inner));
    napi_value clone = received(env, data);
    CHECK(!are_same(env, clone, outer) && size_of(env, element(env, clone, 0)) == 0);
    OK(napi_serialize_inner(env, outer, nothing(env), NULL, false, true, &data));
    CHECK(!are_same(env, element(env, received(env, data), 0), inner));
}

TEST(a_transferred_buffer_is_detached_and_received_once) {
    napi_value buffer = buffer_of(env, "moved"), first, second;
    void *data = serialized(env, buffer, local_array(env, ARGS(buffer)), NULL);
    CHECK(strcmp(text_in(env, buffer), "(empty)") == 0);
    OK(napi_deserialize(env, data, &first));
    THROWS(napi_deserialize(env, data, &second),
           "TypeError: The transferred buffers have been deserialized already");
    ark_delete_serialization(data);
    collected(env);
    CHECK(strcmp(text_in(env, first), "moved") == 0);
    CHECK(serialized(env, buffer, NULL, NULL) == NULL);
}

TEST(a_failure_gives_null_and_detaches_nothing) {
    napi_value buffer = buffer_of(env, "kept"), list = local_array(env, ARGS(buffer)), symbol;
    napi_value bad = local_array(env, ARGS(buffer, function_of(env, give_seven, NULL)));
    void *data;
    OK(napi_create_symbol(env, NULL, &symbol));
    CHECK(serialized(env, bad, list, NULL) == NULL);
    CHECK(serialized(env, symbol, NULL, NULL) == NULL);
    CHECK(serialized(env, buffer, list, list) == NULL);
    CHECK(serialized(env, buffer, bad, NULL) == NULL);
    CHECK(serialized(env, buffer, NULL, bad) == NULL);
    STATUS(napi_serialize(env, buffer, buffer, list, &data), napi_invalid_arg);
    THROWS(ark_serialize(env, bad, list, NULL, false, false, &data),
           "TypeError: Cannot serialize a local function");
    UNTIL_IT_FITS(napi_serialize(env, list, list, nothing(env), &data),
                  CHECK(strcmp(text_in(env, buffer), "kept") == 0));
    UNTIL_IT_FITS(napi_deserialize(env, data, &list), (void)0);
    ark_delete_serialization(data);
    CHECK(strcmp(text_in(env, element(env, list, 0)), "kept") == 0);
}

static void *detach(napi_env env, void *native, void *hint) {
    (void)hint;
    collected(env);
    return (int *)native + 1;
}
static napi_value attach(napi_env env, void *detached, void *hint) {
    collected(env);
    return new_int(env, *(int *)detached + *(int *)hint);
}
static void note_finalized(void *detached, void *hint) { *(void **)hint = detached; }

TEST(a_binding_object_travels_as_native_data) {
    int numbers[] = {1, 20};
    void *finalized = NULL;
    napi_value object = made_by(env, napi_create_object), result;
    STATUS(napi_add_detached_finalizer(env, object, note_finalized, NULL), napi_object_expected);
    OK(napi_coerce_to_native_binding_object(env, object, detach, attach, numbers, numbers));
    OK(napi_add_detached_finalizer(env, object, note_finalized, (void *)&finalized));
    void *data = serialized(env, local_array(env, ARGS(object)), NULL, NULL);
    OK(napi_deserialize(env, data, &result));
    CHECK(int_of(env, element(env, result, 0)) == 21 && finalized == NULL);
    OK(napi_delete_serialization_data(env, data));
    CHECK(finalized == &numbers[1]);
}

TEST(a_long_chain_is_copied_serialized_and_frozen_without_recursion) {
    napi_value last = made_by(env, napi_create_sendable_array), first = last, copies[2];
    int length = scaled(100000);
    for (int i = 0; i < length; i++) {
        OK(ark_create_tuple(env, NULL, ARGS(first), &first));
        if (i % 50 == 0) first = shared_array_of(env, first);
    }
    OK(ark_freeze_deep(env, first));
    THROWS(ark_array_push(env, last, last), READ_ONLY);
    OK(ark_copy(env, first, true, NULL, &copies[0]));
    copies[1] = received(env, serialized(env, first, NULL, local_array(env, ARGS(first))));
    for (int which = 0; which < 2; which++) {
        napi_value at = copies[which];
        for (int i = 0; i < length + (length + 49) / 50; i++) at = element(env, at, 0);
        OK(ark_array_push(env, at, last));
    }
}

TEST(a_copy_that_runs_out_of_memory_leaves_a_sound_heap) {
    napi_value map = made_by(env, napi_create_sendable_map), key, copy;
    OK(ark_create_tuple(env, NULL, ARGS(map), &key));
    OK(napi_map_set_property(env, map, key, shared_array_of(env, map)));
    UNTIL_IT_FITS(ark_copy(env, map, true, NULL, &copy), (void)0);
    OK(ark_create_tuple(env, NULL, ARGS(copy), &key));
    CHECK(are_same(env, element(env, value_at(env, copy, key), 0), copy));
}

static void free_nothing(napi_env env, void *data, void *hint) {
    (void)env, (void)data, (void)hint;
}

TEST(native_data_is_not_copied) {
    napi_value map = made_by(env, napi_create_sendable_map), copy;
    OK(napi_wrap_sendable(env, map, env, free_nothing, NULL));
    THROWS(ark_copy(env, shared_array_of(env, map), true, NULL, &copy),
           "TypeError: Cannot copy this SendableMap: it has native data");
}

static napi_value freeze_the_data(napi_env env, napi_callback_info info) {
    void *outer;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, &outer));
    THROWS(ark_freeze_deep(env, outer), "BusinessError: Concurrent modification exception");
    return new_int(env, 0);
}

TEST(a_freeze_that_meets_a_writer_changes_nothing) {
    napi_value sorted = shared_array_of(env, new_int(env, 1)), outer = shared_array_of(env, sorted);
    OK(ark_array_push(env, sorted, new_int(env, 2)));
    method(env, sorted, "sort", ARGS(function_of(env, freeze_the_data, outer)));
    OK(ark_array_push(env, outer, outer));
    THROWS(ark_freeze_deep(env, made_by(env, napi_create_object)),
           "TypeError: Only a sendable value can be frozen deeply");
}
