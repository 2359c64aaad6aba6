/* The manual's C snippets, each from its name in brackets to the next end mark. */
#include "check.h"

#include <ark/ason.h>
#include <ark/continuation.h>
#include <ark/elements.h>
#include <ark/field.h>
#include <ark/leaks.h>
#include <ark/maps.h>
#include <ark/sendable.h>
#include <ark/sync.h>

static napi_value parsed(napi_env env, const char *json, bool local) {
    napi_value value;
    ark_ason_parse_options options = {.return_type = local ? ark_ason_return_local : 0};
    OK(ark_ason_parse(env, json, NAPI_AUTO_LENGTH, &options, &value));
    return value;
}

TEST(a_field_moves_a_body) {
    napi_value body = parsed(env, "{\"x\": 1}", false);
    double step = 0.5;
    // [field]
    ark_field x;
    ark_field_create(env, "x", NAPI_AUTO_LENGTH, &x);

    double position;
    ark_field_get_double(env, body, x, &position);
    ark_field_set_double(env, body, x, position + step);

    ark_field_delete(x);
    // [end]
    OK(ark_ason_stringify(env, body, NULL, &body));
    CHECK_TEXT(body, "{\"x\":1.5}");
}

TEST(a_scope_in_a_loop_leaves_no_handles) {
    napi_value array = parsed(env, "[\"a\", \"b\"]", false);
    uint32_t length = 2;
    ark_env_stats before, after;
    OK(ark_get_env_stats(env, &before));
    // [scopes]
    for (uint32_t i = 0; i < length; i++) {
        napi_handle_scope scope;
        napi_open_handle_scope(env, &scope);
        napi_value item;
        napi_get_element(env, array, i, &item);
        /* ... */
        napi_close_handle_scope(env, scope);
    }
    // [end]
    OK(ark_get_env_stats(env, &after));
    CHECK(after.local_handles == before.local_handles);
}

static napi_value new_session(napi_env env) {
    // [class]
    napi_value name, key, user, session_class, session;
    napi_create_string_utf8(env, "Session", NAPI_AUTO_LENGTH, &name);
    napi_create_string_utf8(env, "user", NAPI_AUTO_LENGTH, &key);
    ark_field_type text = {.mask = ark_field_string, .refinements = ark_refine_exact};
    ark_property field = {.key = key, .attributes = napi_writable | napi_enumerable, .type = &text};
    ark_class_definition definition = {.name = name, .instance = {1, &field}};
    ark_define_record_class(env, &definition, &session_class);

    napi_create_string_utf8(env, "ada", NAPI_AUTO_LENGTH, &user);
    napi_new_instance(env, session_class, 1, &user, &session);
    // [end]
    return session;
}

TEST(a_record_class_keeps_its_types) {
    napi_value session = new_session(env), null, text;
    OK(napi_get_null(env, &null));
    FAILS(napi_set_named_property(env, session, "user", null), napi_pending_exception,
          ark_cause_field_type);
    CHECK(*take_exception(env));
    OK(ark_ason_stringify(env, session, NULL, &text));
    CHECK_TEXT(text, "{\"user\":\"ada\"}");
}

TEST(a_path_is_printed) {
    new_session(env);
    // [path]
    ark_path *path;
    if (ark_find_class_path(env, "Session", &path) == napi_ok && path != NULL) {
        printf("%s\n", path->root_kind);
        for (size_t i = 0; i < path->step_count; i++)
            printf("  %s -> %s\n", path->steps[i].edge, path->steps[i].name);
        ark_free_path(path);
    }
    // [end]
}

// [entry]
static void count(napi_env env, void *data) {
    (void)data;
    napi_value number;
    for (int i = 0;; i++) {
        napi_create_int32(env, i, &number);
        if (ark_continuation_yield(env, number, NULL) != napi_ok) return; /* cancelled */
    }
}
// [end]

TEST(a_continuation_counts) {
    // [continuation]
    ark_continuation counter;
    napi_value out;
    bool done;
    ark_continuation_create(env, count, NULL, &counter);
    ark_continuation_run(env, counter, NULL, &out, &done); /* 0 */
    ark_continuation_run(env, counter, NULL, &out, &done); /* 1 */
    ark_continuation_destroy(env, counter);
    // [end]
    CHECK(int_of(env, out) == 1 && !done);
}

static bool smooth(double *samples, size_t length) {
    samples[0] += 1;
    return length > 1;
}

static void smooth_samples(napi_env env, napi_value samples) {
    // [borrow]
    ark_elements borrowed;
    if (ark_borrow_elements(env, samples, 0, ARK_TO_END, ark_borrow_copy, &borrowed) != napi_ok)
        return;
    bool good = smooth(borrowed.data, borrowed.count);
    if (!good || ark_release_elements(env, &borrowed, ark_release_commit) != napi_ok)
        ark_release_elements(env, &borrowed, ark_release_abort);
    // [end]
}

TEST(only_a_good_copy_is_committed) {
    for (size_t length = 1; length <= 2; length++) {
        napi_value buffer, samples;
        void *data;
        OK(napi_create_sendable_arraybuffer(env, length * sizeof(double), &data, &buffer));
        OK(ark_create_sendable_typedarray(env, napi_float64_array, length, buffer, 0, &samples));
        smooth_samples(env, samples);
        CHECK_TEXT(samples, length == 1 ? "0" : "1,0");
    }
}

static int64_t total;

static void visit(napi_env env, napi_value key, napi_value value) {
    total += int_of(env, key) * int_of(env, value);
}

TEST(a_cursor_visits_each_entry) {
    napi_value map;
    OK(napi_create_sendable_map(env, &map));
    for (int i = 1; i <= 3; i++)
        OK(napi_map_set_property(env, map, new_int(env, i), new_int(env, 10)));
    total = 0;
    // [cursor]
    ark_map_cursor cursor = {0};
    napi_value key, value;
    while (ark_map_next(env, map, &cursor, &key, &value) == napi_ok && key != NULL)
        visit(env, key, value);
    // [end]
    CHECK(total == 60);
}

TEST(a_message_reaches_another_env) {
    napi_env sender = env, receiver;
    napi_value message = parsed(env, "[1, 2]", true), transfer_list = parsed(env, "[]", true);
    napi_value undefined;
    OK(napi_get_undefined(env, &undefined));
    OK(napi_create_ark_runtime(&receiver));
    // [serialize]
    void *data;
    napi_serialize(sender, message, transfer_list, undefined, &data);
    /* ... on the other thread: */
    napi_deserialize(receiver, data, &message);
    napi_delete_serialization_data(receiver, data);
    // [end]
    CHECK(strcmp(text_of(receiver, message), "1,2") == 0);
    OK(napi_destroy_ark_runtime(&receiver));
}

TEST(json_makes_a_round_trip) {
    // [ason]
    napi_value document, text = NULL;
    ark_ason_parse_options options = {.big_int_mode = ark_ason_parse_as_bigint};
    napi_status status = ark_ason_parse(env, "{\"id\": 7}", NAPI_AUTO_LENGTH, &options, &document);
    if (status == napi_ok) status = ark_ason_stringify(env, document, NULL, &text);
    // [end]
    OK(status);
    CHECK_TEXT(text, "{\"id\":7}");
}

static void carry_out(napi_env env, napi_value job) { total += int_of(env, job); }

TEST(a_worker_drains_a_channel) {
    napi_value jobs, lock;
    OK(ark_channel_create(env, NULL, &jobs));
    OK(ark_lock_create(env, NULL, &lock));
    for (int i = 1; i <= 3; i++)
        OK(ark_channel_send(env, jobs, new_int(env, i), ark_priority_medium, 0));
    OK(ark_channel_close(env, jobs));
    total = 0;
    // [worker]
    napi_value job;
    while (ark_channel_recv(env, jobs, ark_forever, &job) == napi_ok) {
        ark_lock_acquire(env, lock, ark_lock_exclusive, ark_forever);
        carry_out(env, job);
        ark_lock_release(env, lock, ark_lock_exclusive);
        ark_delete_local(env, job);
    }
    // [end]
    CHECK(total == 6);
}
