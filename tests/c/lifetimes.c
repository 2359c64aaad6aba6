/* Handles, scopes, references, wrapping and finalizers. */
#define ARK_NODE_DIALECT
#include <ark/sendable.h>
#include <stdatomic.h>

#include "check.h"

#define STALE(call) FAILS(call, napi_invalid_arg, ark_cause_stale_handle)

TEST(a_handle_ends_with_its_scope_even_if_its_slot_is_reused) {
    napi_handle_scope scope;
    napi_valuetype type;
    OK(napi_open_handle_scope(env, &scope));
    napi_value old = new_string(env, "old");
    OK(napi_close_handle_scope(env, scope));
    STALE(napi_typeof(env, old, &type));
    new_string(env, "new");
    STALE(napi_typeof(env, old, &type));
    STALE(napi_typeof(env, (napi_value)&type, &type));
}

TEST(handles_and_references_of_another_env_are_refused) {
    napi_env other;
    napi_ref theirs, ours;
    napi_value result;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    napi_value foreign = made_by(other, napi_create_object);
    OK(napi_create_reference(other, foreign, 1, &theirs));
    OK(napi_create_reference(env, made_by(env, napi_create_object), 1, &ours));
    STALE(napi_get_named_property(env, foreign, "x", &result));
    STALE(napi_get_reference_value(env, theirs, &result));
    napi_env gone = other;
    OK(napi_destroy_ark_runtime(&other));
    CHECK(other == NULL && napi_create_object(gone, &result) == napi_invalid_arg);
    CHECK(napi_destroy_ark_runtime(&gone) == napi_destroy_ark_runtime_env_not_exist);
}

TEST(scopes_close_in_order_only) {
    napi_handle_scope outer, inner;
    OK(napi_open_handle_scope(env, &outer));
    OK(napi_open_handle_scope(env, &inner));
    napi_value kept = new_string(env, "kept");
    STATUS(napi_close_handle_scope(env, outer), napi_handle_scope_mismatch);
    CHECK_TEXT(kept, "kept");
    OK(napi_close_handle_scope(env, inner));
    STATUS(napi_close_handle_scope(env, inner), napi_handle_scope_mismatch);
    OK(napi_close_handle_scope(env, outer));
}

TEST(one_value_escapes_a_scope) {
    napi_escapable_handle_scope scope;
    napi_value escaped, again;
    OK(napi_open_escapable_handle_scope(env, &scope));
    OK(napi_escape_handle(env, scope, new_string(env, "out"), &escaped));
    STATUS(napi_escape_handle(env, scope, escaped, &again), napi_escape_called_twice);
    OK(napi_close_escapable_handle_scope(env, scope));
    collected(env);
    CHECK_TEXT(escaped, "out");
}

TEST(a_walk_that_deletes_its_locals_needs_few) {
    napi_value current = new_string(env, "first");
    for (int i = 0; i < scaled(100000); i++) {
        napi_value next = new_string(env, "next");
        OK(ark_delete_local(env, current));
        STALE(ark_delete_local(env, current));
        current = next;
    }
    ark_env_stats stats;
    OK(ark_get_env_stats(env, &stats));
    CHECK(stats.local_handles == 1);
    CHECK_TEXT(current, "next");
}

static napi_value return_from_closed_scope(napi_env env, napi_callback_info info) {
    void *pin;
    napi_handle_scope scope;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, &pin));
    OK(napi_open_handle_scope(env, &scope));
    napi_value result = new_string(env, "pinned");
    if (pin != NULL) OK(ark_pin(env, result, &result));
    OK(napi_close_handle_scope(env, scope));
    collected(env);
    OK(napi_open_handle_scope(env, &scope));
    return result;
}

TEST(only_a_pinned_result_outlives_its_scope) {
    napi_value function, result;
    ark_env_stats stats;
    OK(napi_create_function(env, NULL, 0, return_from_closed_scope, env, &function));
    OK(napi_call_function(env, NULL, function, 0, NULL, &result));
    CHECK_TEXT(result, "pinned");
    OK(ark_get_env_stats(env, &stats));
    CHECK(stats.abandoned_scopes == 1 && stats.strong_references == 0);
    OK(napi_create_function(env, NULL, 0, return_from_closed_scope, NULL, &function));
    THROWS(napi_call_function(env, NULL, function, 0, NULL, &result),
           "TypeError: A callback returned a handle whose scope has closed, or one of another env");
}

TEST(a_reference_is_weak_at_zero) {
    napi_value object = made_by(env, napi_create_sendable_array);
    napi_ref ref;
    OK(napi_create_reference(env, object, 1, &ref));
    OK(ark_delete_local(env, object));
    collected(env);
    OK(napi_get_reference_value(env, ref, &object));
    OK(ark_delete_local(env, object));
    OK(napi_reference_unref(env, ref, NULL));
    STATUS(napi_reference_unref(env, ref, NULL), napi_generic_failure);
    collected(env);
    OK(napi_get_reference_value(env, ref, &object));
    CHECK(object == NULL);
    OK(napi_delete_reference(env, ref));
    STALE(napi_delete_reference(env, ref));
}

TEST(a_sendable_reference_outlives_its_env) {
    napi_env maker;
    napi_sendable_ref ref;
    napi_value result;
    CHECK(napi_create_ark_runtime(&maker) == napi_ok);
    OK(napi_create_strong_sendable_reference(maker, new_string(maker, "shared"), &ref));
    OK(napi_destroy_ark_runtime(&maker));
    collected(env);
    OK(napi_get_strong_sendable_reference_value(env, ref, &result));
    CHECK_TEXT(result, "shared");
    OK(napi_delete_strong_sendable_reference(env, ref));
    STALE(napi_get_strong_sendable_reference_value(env, ref, &result));
    STATUS(napi_create_strong_sendable_reference(env, made_by(env, napi_create_object), &ref),
           napi_object_expected);
}

static void count_finalization(napi_env env, void *counter, void *hint) {
    CHECK(hint == NULL);
    CHECK_TEXT(new_string(env, "usable"), "usable");
    atomic_fetch_add((atomic_int *)counter, 1);
}

TEST(a_local_finalizer_runs_once_after_its_object_dies) {
    atomic_int runs = 0;
    void *pointer;
    napi_value object = made_by(env, napi_create_object);
    OK(napi_wrap(env, object, &runs, count_finalization, NULL, NULL));
    OK(napi_add_finalizer(env, object, &runs, count_finalization, NULL, NULL));
    STATUS(napi_wrap(env, object, &runs, NULL, NULL, NULL), napi_invalid_arg);
    OK(napi_set_named_property(env, object, "later", object));
    collected(env);
    OK(napi_unwrap(env, object, &pointer));
    CHECK(pointer == &runs && runs == 0);
    OK(ark_delete_local(env, object));
    collected(env);
    collected(env);
    CHECK(runs == 2);
}

TEST(teardown_finalizes_local_objects_and_spares_shared_ones) {
    atomic_int local_runs = 0, shared_runs = 0;
    napi_env owner;
    napi_value external;
    napi_sendable_ref ref;
    CHECK(napi_create_ark_runtime(&owner) == napi_ok);
    OK(napi_create_external(owner, &local_runs, count_finalization, NULL, &external));
    napi_value array = made_by(owner, napi_create_sendable_array);
    OK(napi_wrap_sendable(owner, array, &shared_runs, count_finalization, NULL));
    OK(napi_create_strong_sendable_reference(owner, array, &ref));
    OK(napi_destroy_ark_runtime(&owner));
    collected(env);
    CHECK(local_runs == 1 && shared_runs == 0);
    OK(napi_delete_strong_sendable_reference(env, ref));
    collected(env);
    CHECK(shared_runs == 1);
}

TEST(rewrapping_finalizes_the_old_pointer_and_removing_cancels) {
    atomic_int first = 0, second = 0;
    void *pointer;
    napi_value array = made_by(env, napi_create_sendable_array);
    OK(napi_wrap_sendable(env, array, &first, count_finalization, NULL));
    OK(napi_wrap_sendable(env, array, &second, count_finalization, NULL));
    OK(napi_remove_wrap_sendable(env, array, &pointer));
    collected(env);
    CHECK(pointer == &second && first == 1 && second == 0);
    OK(napi_unwrap_sendable(env, array, &pointer));
    CHECK(pointer == NULL);
    THROWS(napi_wrap(env, array, &first, NULL, NULL, NULL), "TypeError: Cannot define property");
}

TEST(a_removed_wrap_no_longer_counts_its_size) {
    void *pointer;
    napi_value array = made_by(env, napi_create_sendable_array);
    size_t before = collected(env).native_bytes;
    OK(napi_wrap_sendable_with_size(env, array, env, NULL, NULL, 1 << 30));
    OK(napi_remove_wrap_sendable(env, array, &pointer));
    CHECK(collected(env).native_bytes == before);
}

TEST(type_tags_are_copied_and_compared) {
    napi_type_tag tag = {1, 0}, same = tag, other = {1, 2};
    void *pointer;
    bool matches;
    napi_value array = made_by(env, napi_create_sendable_array),
               object = made_by(env, napi_create_object);
    OK(napi_wrap_sendable_s(env, array, env, NULL, NULL, &tag));
    OK(napi_type_tag_object(env, object, &tag));
    tag = other;
    OK(napi_unwrap_sendable_s(env, array, &same, &pointer));
    STATUS(napi_unwrap_sendable_s(env, array, &other, &pointer), napi_invalid_arg);
    STATUS(napi_type_tag_object(env, object, &other), napi_invalid_arg);
    OK(napi_check_object_type_tag(env, object, &same, &matches));
    CHECK(pointer == env && matches);
    OK(napi_remove_wrap_sendable(env, array, &pointer));
    OK(napi_unwrap_sendable_s(env, array, &same, &pointer));
    CHECK(pointer == NULL);
    OK(napi_wrap_sendable(env, array, env, NULL, NULL));
    STATUS(napi_unwrap_sendable_s(env, array, &same, &pointer), napi_invalid_arg);
}

TEST(native_sizes_bring_collections_on) {
    static atomic_int runs;
    for (int i = 0; i < 100; i++) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        OK(napi_wrap_enhance(env, made_by(env, napi_create_object), &runs, count_finalization,
                             false, NULL, 1 << 20, NULL));
        OK(napi_close_handle_scope(env, scope));
    }
    CHECK(runs > 50);
}

/* It is LeakSanitizer that checks this, at exit. */
TEST(the_data_of_a_live_object_is_no_leak) {
    napi_sendable_ref forever;
    napi_value array = made_by(env, napi_create_sendable_array);
    OK(napi_wrap_sendable(env, array, malloc(100), NULL, NULL));
    OK(napi_create_strong_sendable_reference(env, array, &forever));
}

TEST(native_fields_are_counted_once) {
    uint32_t count;
    void *pointer;
    napi_value array = made_by(env, napi_create_sendable_array);
    OK(ark_set_native_field_count(env, array, 3));
    OK(ark_set_native_field_count(env, array, 9));
    OK(ark_set_native_field(env, array, 2, &count, NULL, NULL, 0));
    OK(ark_set_native_field(env, array, 0, env, NULL, NULL, 0));
    collected(env);
    OK(ark_get_native_field_count(env, array, &count));
    OK(ark_get_native_field(env, array, 2, &pointer));
    CHECK(count == 3 && pointer == &count);
    OK(napi_unwrap_sendable(env, array, &pointer));
    CHECK(pointer == env);
}
