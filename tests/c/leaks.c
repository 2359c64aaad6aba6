#include "check.h"

#include <ark/leaks.h>
#include <ark/sendable.h>
#include <pthread.h>
#include <stdatomic.h>

static ark_class_count counted(napi_env env, const char *name, bool is_local) {
    ark_census *census;
    ark_class_count found = {0};
    OK(ark_take_census(env, &census));
    for (size_t i = 0; i < census->class_count; i++) {
        ark_class_count row = census->classes[i];
        CHECK(i == 0 || row.bytes <= census->classes[i - 1].bytes);
        if (strcmp(row.name, name) == 0 && row.is_local == is_local) found = row;
    }
    ark_free_census(census);
    return found;
}

/* The root's kind and the edges, or "none". */
static const char *path_to(napi_env env, napi_value value, napi_env root_env) {
    static char text[256];
    ark_path *path;
    OK(ark_find_path(env, value, NULL, &path));
    if (path == NULL) return "none";
    CHECK(path->root_env == root_env);
    char *end = stpcpy(text, path->root_kind);
    for (size_t i = 0; i < path->step_count; i++) end = stpcpy(end, path->steps[i].edge);
    ark_free_path(path);
    return text;
}
#define CHECK_PATH(value, root_env, expected)                                                      \
    check_text(path_to(env, value, root_env), expected, __FILE__, __LINE__)

TEST(the_census_tells_local_from_shared_and_adds_native_sizes) {
    static int native;
    size_t shared = counted(env, "SendableArray", false).count;
    made_by(env, napi_create_sendable_array);
    napi_value wrapper = made_by(env, napi_create_array);
    OK(ark_set_native_field_count(env, wrapper, 1));
    OK(ark_set_native_field(env, wrapper, 0, &native, NULL, NULL, 5000));
    CHECK(counted(env, "SendableArray", false).count == shared + 1);
    CHECK(counted(env, "Array", false).count == 0);
    CHECK(counted(env, "Array", true).native_bytes == 5000);
}

TEST(the_census_gives_the_handles_of_other_envs) {
    napi_env other;
    napi_ref strong, weak;
    ark_census *census;
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    OK(napi_create_reference(other, made_by(other, napi_create_object), 1, &strong));
    OK(napi_create_reference(other, made_by(other, napi_create_object), 0, &weak));
    OK(ark_take_census(env, &census));
    ark_env_count last = census->envs[census->env_count - 1];
    CHECK(last.env == other && last.stats.local_handles == 2);
    CHECK(last.stats.strong_references == 1 && last.stats.weak_references == 1);
    ark_free_census(census);
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
}

TEST(a_path_names_each_kind_of_root) {
    napi_value target = made_by(env, napi_create_sendable_array), seen;
    napi_ref reference;
    napi_sendable_ref sendable;
    napi_env other;
    OK(napi_create_reference(env, target, 0, &reference));
    CHECK_PATH(target, NULL, "none");
    CHECK_PATH(new_int(env, 1), NULL, "none");
    OK(napi_reference_ref(env, reference, NULL));
    CHECK_PATH(target, env, "reference");
    OK(napi_delete_reference(env, reference));
    OK(napi_create_strong_sendable_reference(env, target, &sendable));
    CHECK_PATH(target, NULL, "sendable reference");
    CHECK(napi_create_ark_runtime(&other) == napi_ok);
    OK(napi_get_strong_sendable_reference_value(other, sendable, &seen));
    OK(napi_delete_strong_sendable_reference(env, sendable));
    CHECK_PATH(target, other, "local handle");
    OK(napi_throw_jsvalue(other, seen));
    OK(ark_delete_local(other, seen));
    CHECK_PATH(target, other, "pending exception");
    CHECK(napi_destroy_ark_runtime(&other) == napi_ok);
}

TEST(a_path_names_the_properties_of_wide_local_objects_and_sparse_arrays) {
    napi_value target = made_by(env, napi_create_object), wide = made_by(env, napi_create_object);
    napi_value sparse, key = new_string(env, "p1");
    char name[16];
    for (int i = 0; i < 150; i++) {
        (void)snprintf(name, sizeof name, "p%d", i);
        OK(napi_set_named_property(env, wide, name, i == 140 ? target : key));
    }
    OK(napi_delete_property(env, wide, key, NULL));
    OK(napi_create_array_with_length(env, 1000000000, &sparse));
    OK(napi_set_element(env, sparse, 3, wide));
    OK(ark_delete_local(env, wide));
    CHECK_PATH(target, env, "local handle[3].p140");

    ark_census *census;
    ark_gc_stats stats;
    size_t bytes = 0;
    OK(ark_take_census(env, &census));
    OK(ark_gc_get_stats(env, &stats));
    for (size_t i = 0; i < census->class_count; i++) bytes += census->classes[i].bytes;
    CHECK(bytes == stats.live_bytes);
    ark_free_census(census);
}

TEST(bad_arguments_are_statuses) {
    ark_path *path;
    FAILS(ark_take_census(env, NULL), napi_invalid_arg, ark_cause_null_argument);
    FAILS(ark_find_path(env, NULL, NULL, &path), napi_invalid_arg, ark_cause_null_argument);
    FAILS(ark_find_class_path(env, NULL, &path), napi_invalid_arg, ark_cause_null_argument);
    FAILS(ark_write_heap_snapshot(env, NULL), napi_invalid_arg, ark_cause_null_argument);
    FAILS(ark_write_heap_snapshot(env, "/"), napi_generic_failure, ark_cause_none);
    OK(ark_find_class_path(env, "Absent", &path));
    CHECK(path == NULL);
}

static void *churn(void *stop) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    while (!atomic_load((atomic_bool *)stop)) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        napi_value array = made_by(env, napi_create_sendable_array);
        for (int i = 0; i < 50; i++) OK(ark_array_push(env, array, new_string(env, "item")));
        OK(napi_close_handle_scope(env, scope));
    }
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

TEST(surveys_run_beside_a_thread_that_allocates) {
    atomic_bool stop = false;
    pthread_t thread;
    napi_value target = made_by(env, napi_create_object), holder = made_by(env, napi_create_array);
    OK(napi_set_element(env, holder, 0, target));
    CHECK(pthread_create(&thread, NULL, churn, &stop) == 0);
    for (int round = 0; round < 10; round++) {
        CHECK(counted(env, "Array", true).count == 1);
        CHECK_PATH(target, env, "local handle[0]");
        OK(ark_write_heap_snapshot(env, "/dev/null"));
    }
    atomic_store(&stop, true);
    pthread_join(thread, NULL);
}
