/* What napi/native_api.h changes, and the corners of ArkTS's containers. */
#include <ark/sendable.h>

#include "calls.h"

static int finalized;
static napi_ref ref;

static void count(napi_env env, void *data, void *hint) {
    (void)env, (void)data, (void)hint;
    finalized++;
}

/* As the destructor in OpenHarmony's own sample does. */
static void count_and_delete(napi_env env, void *data, void *hint) {
    count(env, data, hint);
    OK(napi_delete_reference(env, ref));
}

static napi_value give_this(napi_env env, napi_callback_info info) {
    napi_value self;
    OK(napi_get_cb_info(env, info, NULL, NULL, &self, NULL));
    return self;
}

static napi_value give_nothing(napi_env env, napi_callback_info info) {
    (void)env, (void)info;
    return NULL;
}

static napi_value give_arguments(napi_env env, napi_callback_info info) {
    napi_value two[2];
    OK(napi_get_cb_info(env, info, &(size_t){2}, two, NULL, NULL));
    return NEW("Array", two[0], two[1]);
}

static bool holds(napi_env env, napi_status (*test)(napi_env, napi_value, bool *), napi_value v) {
    bool result;
    OK(test(env, v, &result));
    return result;
}

TEST(null_in_argv_is_undefined) {
    napi_value f = function_of(env, give_arguments, NULL), argv[] = {NULL, N(7)}, result;
    OK(napi_call_function(env, NULL, f, 2, argv, &result));
    CHECK_TEXT(result, ",7");
    OK(napi_new_instance(env, f, 2, argv, &result));
    CHECK_TEXT(result, ",7");
    CHECK_TEXT(CALL(function_of(env, give_this, NULL), "call", argv[0]), "undefined");
}

TEST(a_buffer_is_an_array_buffer) {
    napi_value buffer, plain;
    void *bytes, *again;
    size_t length;
    OK(napi_create_buffer_copy(env, 2, "h\xE9", &bytes, &buffer));
    OK(napi_create_arraybuffer(env, 3, &again, &plain));
    CHECK(holds(env, napi_is_arraybuffer, buffer) && !holds(env, napi_is_typedarray, buffer));
    CHECK(holds(env, napi_is_buffer, plain) &&
          !holds(env, napi_is_buffer, NEW("Uint8Array", N(1))));
    CHECK_TEXT(buffer, "hé");
    OK(napi_get_arraybuffer_info(env, buffer, &again, &length));
    CHECK(again == bytes && length == 2);
    CHECK(napi_get_buffer_info(env, plain, &again, &length) == napi_ok && length == 3);
    OK(napi_get_buffer_info(env, CALL(global_named(env, "Buffer"), "from", S("four")), &again,
                            &length));
    CHECK(length == 4);
    STATUS(napi_get_buffer_info(env, N(1), &again, &length), napi_arraybuffer_expected);
}

TEST(deleting_a_strong_reference_runs_its_finalizer_at_once) {
    napi_value object = made_by(env, napi_create_object);
    void *pointer;
    finalized = 0;
    OK(napi_add_finalizer(env, object, NULL, count, NULL, &ref));
    OK(napi_delete_reference(env, ref));
    CHECK(finalized == 1);
    OK(napi_wrap(env, object, &finalized, count_and_delete, NULL, &ref));
    OK(napi_delete_reference(env, ref));
    CHECK(finalized == 2 && napi_unwrap(env, object, &pointer) == napi_ok && pointer == NULL);
    OK(napi_wrap(env, object, &finalized, count, NULL, &ref));
    OK(napi_remove_wrap(env, object, &pointer));
    CHECK(finalized == 3);
    FAILS(napi_delete_reference(env, ref), napi_invalid_arg, ark_cause_stale_handle);
}

TEST(deleting_a_weak_reference_leaves_its_finalizer_to_the_collector) {
    napi_handle_scope scope;
    uint32_t left;
    finalized = 0;
    OK(napi_open_handle_scope(env, &scope));
    OK(napi_wrap(env, made_by(env, napi_create_object), &finalized, count, NULL, &ref));
    for (int i = 0; i < 2; i++)
        CHECK(napi_reference_unref(env, ref, &left) == napi_ok && left == 0);
    OK(napi_delete_reference(env, ref));
    CHECK(finalized == 0);
    OK(napi_close_handle_scope(env, scope));
    collected(env);
    CHECK(finalized == 1);
}

TEST(replacing_instance_data_finalizes_the_old) {
    finalized = 0;
    OK(napi_set_instance_data(env, &finalized, count, NULL));
    OK(napi_set_instance_data(env, NULL, NULL, NULL));
    CHECK(finalized == 1);
}

static napi_value wrapped_instance(napi_env env, bool sendable, napi_callback body) {
    napi_property_descriptor method = {.utf8name = "method", .method = give_this};
    napi_value made, instance;
    OK(sendable ? napi_define_sendable_class(env, "A", 1, body, NULL, 1, &method, NULL, &made)
                : napi_define_class(env, "A", 1, body, NULL, 1, &method, &made));
    OK(napi_new_instance(env, made, 0, NULL, &instance));
    OK(sendable ? napi_wrap_sendable(env, instance, &finalized, NULL, NULL)
                : napi_wrap_enhance(env, instance, &finalized, NULL, false, NULL, 0, NULL));
    return instance;
}

TEST(a_method_refuses_only_the_native_object_of_another_class) {
    for (int sendable = 0; sendable < 2; sendable++) {
        napi_value method = get_named(env, wrapped_instance(env, sendable, give_this), "method");
        napi_value twin = wrapped_instance(env, sendable, give_this);
        CHECK(are_same(env, CALL(method, "call", twin), twin));
        CHECK_TEXT(CALL(method, "call", N(1)), "1");
        CHECK_TEXT(CALL(method, "call", made_by(env, napi_create_object)), "[object Object]");
        CALL_THROWS(method, "call", ARGS(wrapped_instance(env, sendable, give_nothing)),
                    "TypeError: Illegal invocation");
    }
}

TEST(statuses_are_those_of_a_device) {
    napi_value object = made_by(env, napi_create_object), one = N(1), result, symbol;
    bool truth;
    STATUS(napi_get_element(env, made_by(env, napi_get_null), 0, &result), napi_object_expected);
    check_text(last_error(env).error_message, "Need object", __FILE__, __LINE__);
    STATUS(napi_get_prototype(env, one, &result), napi_object_expected);
    STATUS(napi_add_finalizer(env, one, NULL, count, NULL, NULL), napi_object_expected);
    STATUS(napi_create_dataview(env, 0, one, 0, &result), napi_arraybuffer_expected);
    STATUS(napi_is_detached_arraybuffer(env, object, &truth), napi_invalid_arg);
    STATUS(napi_instanceof(env, one, object, &truth), napi_object_expected);
    STATUS(napi_instanceof(env, object, object, &truth), napi_function_expected);
    STATUS(napi_make_callback(env, NULL, NULL, one, 0, NULL, &result), napi_invalid_arg);
    STATUS(napi_make_callback(env, NULL, one, one, 0, NULL, &result), napi_object_expected);
    STATUS(napi_make_callback(env, NULL, object, one, 0, NULL, &result), napi_function_expected);
    STATUS(napi_define_properties(env, object, 1, &(napi_property_descriptor){.value = one}),
           napi_name_expected);
    OK(napi_coerce_to_object(env, made_by(env, napi_get_null), &result));
    CHECK_TEXT(result, "undefined");
    OK(napi_create_symbol(env, NULL, &symbol));
    OK(napi_coerce_to_string(env, symbol, &result));
    uint32_t length = 9;
    THROWS(napi_get_array_length(env, object, &length),
           "TypeError: Cannot convert a Symbol value to a string");
    CHECK(length == 0);
}

static void count_hook(void *counter) { ++*(int *)counter; }
static void do_nothing(napi_env env, void *data) { (void)env, (void)data; }
static void end_nothing(napi_env env, napi_status status, void *data) {
    (void)env, (void)status, (void)data;
}

TEST(a_late_cancel_and_a_repeated_hook_are_ignored) {
    napi_env other;
    napi_async_work work;
    napi_threadsafe_function f;
    int runs = 0;
    OK(napi_create_async_work(env, NULL, S("work"), do_nothing, end_nothing, NULL, &work));
    OK(napi_cancel_async_work(env, work));
    OK(napi_delete_async_work(env, work));
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    for (int i = 0; i < 2; i++)
        CHECK(napi_add_env_cleanup_hook(other, count_hook, &runs) == napi_ok);
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok && runs == 1);
    OK(napi_create_threadsafe_function(env, function_of(env, give_this, NULL), NULL, S("f"), 0, 2,
                                       NULL, NULL, NULL, NULL, &f));
    OK(napi_release_threadsafe_function(f, napi_tsfn_abort));
    CHECK(napi_acquire_threadsafe_function(f) == napi_generic_failure);
    OK(napi_release_threadsafe_function(f, napi_tsfn_release));
}

TEST(a_date_keeps_its_fraction) {
    napi_value date;
    double time;
    OK(napi_create_date(env, 2.5, &date));
    CHECK(napi_get_date_value(env, date, &time) == napi_ok && time == 2.5);
    OK(napi_create_date(env, 1e300, &date));
    CHECK_TEXT(date, "Invalid Date");
}

TEST(holes_are_no_elements) {
    napi_value holes;
    OK(napi_create_array_with_length(env, 3, &holes));
    OK(napi_set_element(env, holes, 1, N(2)));
    CHECK_TEXT(CALL(NEW("SendableArray", N(1), N(2)), "containsAll", holes), "true");
    napi_value kept = NEW("SendableArray", N(2), made_by(env, napi_get_undefined));
    CALL(kept, "retainAll", holes);
    CHECK_TEXT(get_named(env, kept, "length"), "1");
}

TEST(a_sendable_function_has_apply_and_bind) {
    napi_value array = NEW("SendableArray", N(5), N(6)), at = get_named(env, array, "at"),
               prototype;
    CHECK_TEXT(CALL(at, "apply", array, NEW("SendableArray", N(-1))), "6");
    napi_value bound = CALL(at, "bind", array, N(0));
    CHECK_TEXT(called(env, bound, "call", NO_ARGS), "5");
    CHECK_TEXT(get_named(env, bound, "name"), "bound at");
    CALL_THROWS(at, "apply", ARGS(array, N(1)), "TypeError: The arguments must be in an array");
    napi_valuetype type;
    OK(napi_get_prototype(env, bound, &prototype));
    CHECK(napi_typeof(env, prototype, &type) == napi_ok && type == napi_function);
}

TEST(a_set_made_from_entries_takes_their_values) {
    napi_value set = NEW("SendableSet", NEW("Array", N(4), N(5)));
    napi_value copy = NEW("SendableSet", called(env, set, "entries", NO_ARGS));
    CHECK_TEXT(CALL(global_named(env, "Array"), "from", copy), "4,5");
}

TEST(only_an_empty_typed_array_can_be_frozen) {
    THROWS(napi_object_freeze(env, NEW("SendableUint16Array", N(3))),
           "TypeError: Cannot define property");
    THROWS(napi_object_freeze(env, NEW("Int8Array", N(3))), "TypeError: Cannot define property");
    OK(napi_object_freeze(env, NEW("Int8Array", N(0))));
}

TEST(an_array_can_be_its_own_separator) {
    napi_value small = NEW("SendableInt8Array", N(2));
    CHECK_TEXT(CALL(small, "join", small), "00,00");
}

/* The length is in the separator, since each element is an allocation, and may collect. */
TEST(a_join_that_no_string_can_hold_throws) {
    enum { SEPARATOR_BYTES = 16 << 20 };
    char *text = calloc(SEPARATOR_BYTES, 1);
    napi_value separator, large = NEW("SendableInt8Array", N(300));
    OK(napi_create_string_utf8(env, text, SEPARATOR_BYTES, &separator));
    free(text);
    CALL_THROWS(large, "join", ARGS(separator), "RangeError: Invalid string length");
}

TEST(containers_word_their_refusals_as_a_device_does) {
    napi_value arrays = global_named(env, "SendableArray"),
               prototype = get_named(env, arrays, "prototype");
    CHECK_TEXT(CALL(arrays, "isArray", prototype), "true");
    CALL_THROWS(get_named(env, prototype, "shrinkTo"), "call", ARGS(arrays),
                "BusinessError: Parameter error.Not enough parameter.");
    THROWS(try_new(env, "SendableInt32Array", ARGS(NEW("SendableArrayBuffer", N(6)))),
           "RangeError: The byte length of Int32Array should be a multiple of 4");
}

static napi_value give_this_without_count(napi_env env, napi_callback_info info) {
    napi_value self, untouched = NULL;
    OK(napi_get_cb_info(env, info, NULL, &untouched, &self, NULL));
    CHECK(untouched == NULL);
    return self;
}

TEST(half_of_a_pair_of_results_is_ignored) {
    napi_value f, big;
    OK(napi_create_function(env, "f", 1, give_this_without_count, NULL, &f));
    CHECK_TEXT(CALL(f, "call", N(4), N(5)), "4");
    int sign = 7;
    size_t words = 9;
    OK(napi_create_bigint_int64(env, -1, &big));
    OK(napi_get_value_bigint_words(env, big, &sign, &words, NULL));
    CHECK(sign == 7 && words == 9);
    STATUS(napi_get_value_bigint_words(env, f, &sign, &words, NULL), napi_object_expected);
}

TEST(no_external_string_is_made_while_an_exception_is_pending) {
    napi_value text;
    OK(napi_throw_error(env, NULL, "first"));
    STATUS(napi_create_external_string_utf16(env, u"a", 1, NULL, NULL, &text),
           napi_pending_exception);
    THROWS(napi_create_external_string_ascii(env, "a", 1, NULL, NULL, &text), "Error: first");
}
