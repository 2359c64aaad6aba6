/* Buffers and views through Node-API in both dialects, borrowed elements, and atomics. */
#define ARK_NODE_DIALECT
#include <ark/atomic.h>
#include <ark/elements.h>
#include <stdatomic.h>

#include "calls.h"

TEST(the_dialects_differ_in_lengths_and_refusals) {
    void *bytes, *data;
    napi_value buffer, view, its_buffer;
    napi_typedarray_type type;
    size_t length, offset;
    OK(napi_create_arraybuffer(env, 16, &bytes, &buffer));
    OK(napi_create_typedarray(env, napi_int32_array, 3, buffer, 4, &view));
    OK(napi_get_typedarray_info(env, view, &type, &length, &data, &its_buffer, &offset));
    CHECK(type == napi_int32_array && length == 3 && offset == 4 && data == (char *)bytes + 4);
    CHECK(are_same(env, buffer, its_buffer));
    OK(ark_ohos_get_typedarray_info(env, view, NULL, &length, NULL, NULL, NULL));
    CHECK(length == 12);

    STATUS(napi_create_typedarray(env, napi_int32_array, 1, buffer, 2, &view),
           napi_generic_failure);
    CHECK_THROWN("RangeError: start offset of Int32Array should be a multiple of 4");
    STATUS(napi_create_typedarray(env, napi_int32_array, SIZE_MAX / 2, buffer, 0, &view),
           napi_generic_failure);
    CHECK_THROWN("RangeError: Invalid typed array length");
    THROWS(ark_ohos_create_typedarray(env, napi_int32_array, 5, buffer, 0, &view),
           "RangeError: The newByteLength is out of range.");
    STATUS(napi_create_dataview(env, 16, buffer, 1, &view), napi_pending_exception);
    CHECK(strstr(take_exception(env), "byte_offset + byte_length") != NULL);
    STATUS(napi_get_arraybuffer_info(env, N(1), &data, &length), napi_invalid_arg);
    STATUS(ark_ohos_get_arraybuffer_info(env, N(1), &data, &length), napi_arraybuffer_expected);
    OK(ark_ohos_detach_arraybuffer(env, buffer));
    STATUS(ark_ohos_detach_arraybuffer(env, buffer), napi_invalid_arg);
    OK(napi_detach_arraybuffer(env, buffer));
}

TEST(sendable_and_local_views_do_not_mix) {
    void *data;
    napi_value shared, local, view;
    OK(napi_create_sendable_arraybuffer(env, 0, &data, &shared));
    CHECK(data == NULL);
    OK(napi_create_arraybuffer(env, 8, NULL, &local));
    STATUS(napi_create_sendable_typedarray(env, napi_int8_array, 0, local, 0, &view),
           napi_arraybuffer_expected);
    STATUS(napi_create_typedarray(env, napi_int8_array, 0, shared, 0, &view),
           napi_arraybuffer_expected);
    STATUS(napi_create_sendable_typedarray(env, napi_float64_array, 0, shared, 0, &view),
           napi_invalid_arg);
    OK(ark_create_sendable_typedarray(env, napi_float64_array, 0, shared, 0, &view));
    THROWS(napi_create_sendable_arraybuffer(env, SIZE_MAX, &data, &shared),
           "RangeError: Out of range");
}

TEST(an_address_that_escaped_outlives_a_detach) {
    char *data;
    napi_value buffer, view;
    OK(napi_create_sendable_arraybuffer(env, 1 << 20, (void **)&data, &buffer));
    OK(napi_create_sendable_typedarray(env, napi_uint8_array, 4, buffer, 8, &view));
    size_t before = collected(env).live_bytes;
    OK(napi_detach_arraybuffer(env, buffer));
    CHECK(collected(env).live_bytes + 1000 > before);
    memset(data, 1, 1 << 20);
    CHECK_TEXT(get_named(env, view, "byteOffset"), "0");
    CHECK_TEXT(element_at(env, view, 0), "undefined");
    THROWS(napi_get_named_property(env, buffer, "byteLength", &view),
           "TypeError: IsDetachedBuffer");
}

static void count_finalizer(napi_env env, void *data, void *count) {
    (void)env, (void)data;
    atomic_fetch_add((atomic_int *)count, 1);
}

TEST(host_memory_is_finalized_once_after_its_last_borrow) {
    static uint8_t memory[4] = {1, 2, 3, 4};
    static atomic_int finalized;
    napi_handle_scope scope;
    napi_value buffer;
    ark_elements borrowed;
    OK(napi_open_handle_scope(env, &scope));
    OK(ark_create_external_sendable_arraybuffer(env, memory, 4, count_finalizer, &finalized, 4,
                                                &buffer));
    CHECK_TEXT(NEW("SendableUint8Array", buffer), "1,2,3,4");
    OK(ark_borrow_elements(env, buffer, 1, ARK_TO_END, ark_borrow_read_only, &borrowed));
    CHECK(borrowed.data == memory + 1 && borrowed.count == 3 && !borrowed.is_writable);
    OK(napi_detach_arraybuffer(env, buffer));
    OK(napi_close_handle_scope(env, scope));
    collected(env);
    CHECK(finalized == 0);
    CHECK(ark_release_elements(NULL, &borrowed, ark_release_abort) == napi_ok);
    collected(env);
    collected(env);
    CHECK(finalized == 1);
}

TEST(a_copy_is_written_back_only_by_a_commit) {
    napi_value view = NEW("SendableInt16Array", N(4));
    ark_elements borrowed;
    OK(ark_borrow_elements(env, view, 1, 2, ark_borrow_copy, &borrowed));
    int16_t *numbers = borrowed.data;
    numbers[0] = 5;
    CHECK_TEXT(view, "0,0,0,0");
    OK(ark_release_elements(env, &borrowed, ark_release_commit_and_keep));
    numbers[1] = 6;
    OK(ark_release_elements(env, &borrowed, ark_release_abort));
    CHECK_TEXT(view, "0,5,0,0");
    STATUS(ark_release_elements(env, &borrowed, ark_release_commit), napi_invalid_arg);
    THROWS(ark_borrow_elements(env, view, 3, 2, ark_borrow_copy, &borrowed),
           "RangeError: The range to borrow lies outside the elements");

    OK(ark_borrow_elements(env, view, 0, ARK_TO_END, ark_borrow_copy, &borrowed));
    OK(napi_detach_arraybuffer(env, get_named(env, view, "buffer")));
    THROWS(ark_release_elements(env, &borrowed, ark_release_commit),
           "TypeError: The buffer is detached");
    OK(ark_release_elements(env, &borrowed, ark_release_abort));
}

static napi_value new_bigint(napi_env env, int64_t integer) {
    napi_value result;
    OK(napi_create_bigint_int64(env, integer, &result));
    return result;
}

TEST(a_field_that_was_resolved_once_is_added_to) {
    napi_value counter, sum;
    ark_field field;
    napi_property_descriptor n = {.utf8name = "n", .value = N(1), .attributes = napi_writable};
    OK(napi_create_sendable_object_with_properties(env, 1, &n, &counter));
    OK(ark_field_create(env, "n", NAPI_AUTO_LENGTH, &field));
    OK(ark_field_atomic_add(env, counter, field, N(2), NULL));
    OK(ark_field_atomic_add(env, counter, field, N(3), &sum));
    CHECK(int_of(env, sum) == 6 && int_of(env, get_named(env, counter, "n")) == 6);
    THROWS(ark_field_atomic_add(env, NEW("SendableArray", NULL), field, N(1), NULL),
           "TypeError: The array has no field n to update atomically");
    ark_field_delete(field);
}

TEST(atomics_keep_numbers_and_bigints_apart) {
    napi_value a = NEW("SendableArray", N(1), new_bigint(env, INT64_MIN)), result;
    bool exchanged;
    OK(ark_atomic_add(env, a, N(0), new_double(env, 0.5), &result));
    CHECK_TEXT(result, "1.5");
    OK(ark_atomic_add(env, a, N(-1), new_bigint(env, INT64_MIN), &result));
    CHECK_TEXT(result, "-18446744073709551616");
    THROWS(ark_atomic_add(env, a, N(1), N(1), NULL),
           "TypeError: An atomic addition needs two numbers or two BigInts");
    THROWS(ark_atomic_add(env, a, N(2), N(1), NULL),
           "BusinessError: The value of index is out of range.");
    OK(ark_atomic_compare_exchange(env, a, N(0), N(1), S("x"), &exchanged, &result));
    CHECK(!exchanged);
    OK(ark_atomic_compare_exchange(env, a, N(0), result, S("x"), &exchanged, NULL));
    CHECK(exchanged);
    THROWS(ark_atomic_compare_exchange(env, a, N(0), S("x"), made_by(env, napi_create_object), NULL,
                                       NULL),
           "TypeError: Cannot set sendable property with mismatched type");
    OK(ark_atomic_add(env, NEW("SendableBigUint64Array", N(1)), N(0), new_bigint(env, -1),
                      &result));
    CHECK_TEXT(result, "18446744073709551615");
}
