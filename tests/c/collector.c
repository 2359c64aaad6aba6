/* The collector and the heap's limit, with one thread and with several. */
#include <ark/sendable.h>
#include <ark/shared_module.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static napi_status new_node(napi_env env, napi_value next, napi_value *result) {
    napi_value label;
    napi_status status = napi_create_string_utf8(env, "a node's label", NAPI_AUTO_LENGTH, &label);
    napi_property_descriptor fields[] = {
        {.utf8name = "next", .value = next, .attributes = napi_writable},
        {.utf8name = "label", .value = status == napi_ok ? label : NULL}};
    return status != napi_ok ? status
                             : napi_create_sendable_object_with_properties(env, 2, fields, result);
}

/* Puts nodes in front of holder[0] until `count` are made or one fails. Gives how many it made. */
static int extend_list(napi_env env, napi_value holder, int count) {
    int made = 0;
    for (napi_status status = napi_ok; made < count && status == napi_ok;
         made += status == napi_ok) {
        napi_handle_scope scope;
        napi_value head;
        OK(napi_open_handle_scope(env, &scope));
        OK(napi_get_element(env, holder, 0, &head));
        status = new_node(env, head, &head);
        CHECK(status == napi_ok || last_error(env).engine_error_code == ark_cause_out_of_memory);
        if (status == napi_ok) OK(napi_set_element(env, holder, 0, head));
        OK(napi_close_handle_scope(env, scope));
    }
    return made;
}

static napi_value new_holder(napi_env env) {
    napi_value holder;
    OK(napi_create_sendable_array_with_length(env, 1, &holder));
    return holder;
}

TEST(a_deep_list_survives_then_dies_and_its_memory_goes_back) {
    napi_value holder = new_holder(env);
    size_t before = collected(env).live_objects;
    int count = scaled(500000);
    CHECK(extend_list(env, holder, count) == count);
    CHECK(collected(env).live_objects >= before + 2 * (size_t)count);
    OK(napi_set_element(env, holder, 0, holder));
    ark_gc_stats after = collected(env);
    CHECK(after.live_objects <= before + 50 && after.committed_bytes < 16 << 20);
}

TEST(a_wide_array_is_marked_whole_by_several_threads) {
    napi_value all = made_by(env, napi_create_sendable_array);
    int count = scaled(150000);
    for (int i = 0; i < count; i++) {
        napi_value node;
        OK(new_node(env, NULL, &node));
        OK(ark_array_push(env, all, node));
        OK(ark_delete_local(env, node));
    }
    size_t first = collected(env).live_objects;
    for (int round = 0; round < 5; round++) CHECK(collected(env).live_objects == first);
    CHECK(first > 2 * (size_t)count);
}

TEST(cycles_die) {
    napi_value a = new_holder(env), b = new_holder(env);
    napi_ref weak;
    OK(napi_set_element(env, a, 0, b));
    OK(napi_set_element(env, b, 0, a));
    OK(napi_create_reference(env, a, 0, &weak));
    OK(ark_delete_local(env, a));
    OK(ark_delete_local(env, b));
    collected(env);
    OK(napi_get_reference_value(env, weak, &a));
    CHECK(a == NULL);
}

TEST(the_limit_refuses_live_data_but_never_garbage) {
    napi_value holder = new_holder(env), big;
    size_t room = getenv("ARK_GC_STRESS") != NULL ? 256 << 10 : 4 << 20;
    extend_list(env, holder, 1);
    OK(ark_gc_set_limit(env, collected(env).live_bytes + room));
    for (int round = 0; round < 3; round++) {
        CHECK(extend_list(env, holder, 1000000) < 1000000);
        FAILS(napi_create_sendable_array_with_length(env, room / 16, &big), napi_generic_failure,
              ark_cause_out_of_memory);
        OK(napi_set_element(env, holder, 0, holder));
        OK(napi_create_sendable_array_with_length(env, room / 16, &big));
        OK(ark_delete_local(env, big));
    }
    OK(ark_gc_set_limit(env, 0));
}

static napi_value nothing(napi_env env, napi_callback_info info) {
    (void)env, (void)info;
    return NULL;
}

TEST(defining_a_class_survives_each_failed_allocation) {
    napi_property_descriptor members[] = {{.utf8name = "only here", .attributes = NATIVE_INSTANCE},
                                          {.utf8name = "size", .getter = nothing}};
    napi_value defined;
    size_t nth = 0;
    for (napi_status status = napi_generic_failure; status != napi_ok;) {
        OK(ark_gc_fail_allocation(env, ++nth));
        status = napi_define_sendable_class(env, "C", 1, nothing, NULL, 2, members, NULL, &defined);
        CHECK(status == napi_ok || last_error(env).engine_error_code == ark_cause_out_of_memory);
        OK(ark_gc_fail_allocation(env, 0));
        OK(ark_gc_verify(env));
    }
    CHECK(nth > 10);
}

enum { THREADS = 4 };

typedef struct {
    void (*work)(napi_env env, napi_value shared);
    napi_sendable_ref shared;
    pthread_t threads[THREADS];
} team;

static void *run_member(void *argument) {
    const team *crew = argument;
    napi_env env;
    napi_value shared;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(napi_get_strong_sendable_reference_value(env, crew->shared, &shared));
    crew->work(env, shared);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

static void start(napi_env env, team *crew, void (*work)(napi_env, napi_value), napi_value shared) {
    crew->work = work;
    OK(napi_create_strong_sendable_reference(env, shared, &crew->shared));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&crew->threads[i], NULL, run_member, crew) == 0);
}

static void join(napi_env env, team *crew) {
    for (int i = 0; i < THREADS; i++) pthread_join(crew->threads[i], NULL);
    OK(napi_delete_strong_sendable_reference(env, crew->shared));
}

static void replace_and_read(napi_env env, napi_value root) {
    for (int i = 0; i < scaled(20000); i++) {
        napi_handle_scope scope;
        napi_value node;
        char key[16];
        OK(napi_open_handle_scope(env, &scope));
        (void)snprintf(key, sizeof key, "key%d", i % 500);
        napi_property_descriptor fields[] = {
            {.utf8name = "label", .value = new_string(env, "fresh")}, {.utf8name = key}};
        OK(napi_create_sendable_object_with_properties(env, 2, fields, &node));
        OK(napi_set_named_property(env, root, "next", node));
        node = get_named(env, root, "next");
        OK(napi_wrap_sendable(env, node, key, NULL, NULL));
        CHECK_TEXT(get_named(env, node, "label"), "fresh");
        if (i % 2000 == 0) collected(env);
        OK(napi_close_handle_scope(env, scope));
    }
}

TEST(threads_share_objects_shapes_and_collections) {
    team crew;
    napi_value root;
    OK(new_node(env, NULL, &root));
    start(env, &crew, replace_and_read, root);
    join(env, &crew);
    CHECK_TEXT(get_named(env, get_named(env, root, "next"), "label"), "fresh");
}

static void push_with_retries(napi_env env, napi_value array) {
    for (int pushed = 0; pushed < scaled(5000);) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        if (ark_array_push(env, array, new_int(env, 1)) == napi_ok) {
            pushed++;
        } else {
            CHECK_THROWN("BusinessError: Concurrent modification exception");
        }
        OK(napi_close_handle_scope(env, scope));
    }
}

TEST(racing_pushes_fail_fast_and_lose_nothing) {
    team crew;
    napi_value array = made_by(env, napi_create_sendable_array);
    start(env, &crew, push_with_retries, array);
    join(env, &crew);
    CHECK(int_of(env, get_named(env, array, "length")) == (int64_t)THREADS * scaled(5000));
}

static atomic_int inits;

static napi_value slow_init(napi_env env, void *data) {
    usleep(20000);
    if (inits++ > 0) return new_string(env, data);
    OK(napi_throw_error(env, NULL, "first try"));
    return NULL;
}

static void load_module(napi_env env, napi_value expected) {
    napi_value module;
    while (ark_shared_module(env, "config", NAPI_AUTO_LENGTH, slow_init, "made", &module) !=
           napi_ok)
        CHECK_THROWN("Error: first try");
    CHECK(are_same(env, module, expected));
}

TEST(a_shared_module_is_made_once_and_retried_after_a_failure) {
    team crew;
    start(env, &crew, load_module, new_string(env, "made"));
    join(env, &crew);
    CHECK(inits == 2);
}

static napi_value init_needing_itself(napi_env env, void *data) {
    napi_value inner;
    FAILS(ark_shared_module(env, "loop", 4, init_needing_itself, data, &inner), napi_would_deadlock,
          ark_cause_deadlock);
    return made_by(env, napi_create_object);
}

TEST(a_shared_module_must_be_sendable_and_not_need_itself) {
    napi_value module;
    THROWS(ark_shared_module(env, "loop", 4, init_needing_itself, NULL, &module),
           "TypeError: The value of a shared module must be sendable");
    OK(ark_shared_module(env, "loop", 4, NULL, NULL, &module));
    CHECK(module == NULL);
}

TEST(a_forked_child_has_a_working_heap) {
    team crew;
    napi_value root;
    OK(new_node(env, NULL, &root));
    start(env, &crew, replace_and_read, root);
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(napi_set_named_property(env, root, "next", new_string(env, "child")) != napi_ok ||
                  ark_gc_verify(env) != napi_ok);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    join(env, &crew);
}

TEST(a_large_buffer_is_clear_in_the_memory_of_a_dead_one) {
    enum { BYTES = 1 << 20 };
    size_t committed = collected(env).committed_bytes;
    for (int i = 0; i < 40; i++) {
        napi_value buffer;
        unsigned char *bytes;
        size_t length = BYTES - (size_t)i % 3 * 1000;
        OK(napi_create_sendable_arraybuffer(env, length, (void **)&bytes, &buffer));
        CHECK(bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0);
        memset(bytes, 0xFF, length);
        OK(ark_delete_local(env, buffer));
    }
    CHECK(collected(env).committed_bytes < committed + BYTES);
}

/* Keeps buffers of one size until the limit refuses one. Gives how many it kept. */
static int buffers_that_fit(napi_env env, size_t length) {
    napi_handle_scope scope;
    napi_value buffer;
    void *bytes;
    int count = 0;
    OK(napi_open_handle_scope(env, &scope));
    while (napi_create_sendable_arraybuffer(env, length, &bytes, &buffer) == napi_ok) count++;
    CHECK(last_error(env).engine_error_code == ark_cause_out_of_memory);
    OK(napi_close_handle_scope(env, scope));
    return count;
}

TEST(as_much_fits_under_the_limit_after_larger_garbage) {
    enum { BYTES = 1 << 20 };
    OK(ark_gc_set_limit(env, collected(env).live_bytes + 12 * BYTES + BYTES / 2));
    CHECK(buffers_that_fit(env, BYTES) == 12);
    collected(env);
    for (int i = 0; i < 7; i++) { /* enough to make a collection due */
        napi_value buffer;
        void *bytes;
        OK(napi_create_sendable_arraybuffer(env, BYTES + BYTES / 5, &bytes, &buffer));
        OK(ark_delete_local(env, buffer));
    }
    CHECK(buffers_that_fit(env, BYTES) == 12);
    OK(ark_gc_set_limit(env, 0));
}
