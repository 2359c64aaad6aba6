/* Promises and the event loop. */
#include <poll.h>

#include <hilog/log.h>

#include "waiting.h"

static char trail[16];

static napi_value leave_mark(napi_env env, napi_callback_info info) {
    void *mark;
    napi_value argument = first_argument(env, info, &mark);
    trail[strlen(trail)] = *(const char *)mark;
    return argument;
}

static napi_value throw_argument(napi_env env, napi_callback_info info) {
    OK(napi_throw_jsvalue(env, first_argument(env, info, NULL)));
    return NULL;
}

static napi_value give_data(napi_env env, napi_callback_info info) {
    void *data;
    napi_value result;
    first_argument(env, info, &data);
    OK(ark_root_get_value(env, data, &result));
    return result;
}

static napi_value invoke(napi_env env, napi_value object, const char *name, napi_value argument) {
    napi_value result;
    OK(napi_call_function(env, object, get_named(env, object, name), 1, &argument, &result));
    return result;
}

static napi_value promise_class(napi_env env) {
    return get_named(env, made_by(env, napi_get_global), "Promise");
}

static bool is_readable(int fd, int timeout_ms) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

TEST(callbacks_run_on_the_loop_in_the_order_of_adding) {
    napi_deferred deferred;
    napi_value promise;
    memset(trail, 0, sizeof trail);
    OK(napi_create_promise(env, &deferred, &promise));
    napi_value first = invoke(env, promise, "then", new_function(env, leave_mark, "a"));
    napi_value last = invoke(env, first, "then", new_function(env, leave_mark, "c"));
    invoke(env, promise, "then", new_function(env, leave_mark, "b"));
    invoke(env, promise, "catch", new_function(env, leave_mark, "x"));
    OK(napi_resolve_deferred(env, deferred, new_string(env, "done")));
    FAILS(napi_reject_deferred(env, deferred, promise), napi_invalid_arg, ark_cause_stale_handle);
    CHECK(trail[0] == '\0');
    run_all(env);
    CHECK(strcmp(trail, "abc") == 0);
    CHECK_TEXT(outcome(env, last, ark_promise_fulfilled), "done");
}

TEST(a_throw_rejects_the_chain_until_it_is_caught) {
    memset(trail, 0, sizeof trail);
    napi_value chain = invoke(env, promise_class(env), "resolve", new_int(env, 3));
    chain = invoke(env, chain, "then", new_function(env, throw_argument, NULL));
    chain = invoke(env, chain, "then", new_function(env, leave_mark, "x"));
    napi_value rejected = invoke(env, chain, "finally", new_function(env, leave_mark, "f"));
    napi_value caught = invoke(env, rejected, "catch", new_function(env, leave_mark, "c"));
    run_all(env);
    CHECK(strcmp(trail, "fc") == 0);
    CHECK(int_of(env, outcome(env, rejected, ark_promise_rejected)) == 3);
    CHECK(int_of(env, outcome(env, caught, ark_promise_fulfilled)) == 3);
}

static napi_value resolve_twice(napi_env env, napi_callback_info info) {
    napi_value resolve = first_argument(env, info, NULL);
    for (int i = 1; i <= 2; i++)
        OK(napi_call_function(env, resolve, resolve, 1, &(napi_value){new_int(env, i)}, NULL));
    return NULL;
}

TEST(a_promise_follows_promises_and_thenables_but_not_itself) {
    napi_value inner = made_by(env, ark_promise_create), outer = made_by(env, ark_promise_create);
    napi_value thenable = made_by(env, napi_create_object), own = made_by(env, ark_promise_create);
    OK(napi_set_named_property(env, thenable, "then", new_function(env, resolve_twice, NULL)));
    OK(ark_promise_resolve(env, outer, inner));
    OK(ark_promise_reject(env, outer, inner));
    OK(ark_promise_resolve(env, inner, thenable));
    OK(ark_promise_resolve(env, own, own));
    run_all(env);
    CHECK(int_of(env, outcome(env, outer, ark_promise_fulfilled)) == 1);
    CHECK_TEXT(outcome(env, own, ark_promise_rejected),
               "TypeError: Chaining cycle detected for promise");
}

TEST(the_constructor_runs_its_executor) {
    napi_value executor = new_function(env, resolve_twice, NULL), promise;
    OK(napi_new_instance(env, promise_class(env), 1, &executor, &promise));
    CHECK(int_of(env, outcome(env, promise, ark_promise_fulfilled)) == 1);
    executor = new_function(env, throw_argument, NULL);
    OK(napi_new_instance(env, promise_class(env), 1, &executor, &promise));
    outcome(env, promise, ark_promise_rejected);
    THROWS(napi_new_instance(env, promise_class(env), 0, NULL, &promise),
           "TypeError: Promise resolver is not a function");
}

TEST(promises_combine) {
    napi_value inputs = made_by(env, napi_create_array), slow = made_by(env, ark_promise_create);
    OK(napi_set_element(env, inputs, 0, slow));
    OK(napi_set_element(env, inputs, 1, new_int(env, 2)));
    napi_value all = invoke(env, promise_class(env), "all", inputs), item;
    napi_value race = invoke(env, promise_class(env), "race", inputs);
    napi_value settled = invoke(env, promise_class(env), "allSettled", inputs);
    run_all(env);
    CHECK(int_of(env, outcome(env, race, ark_promise_fulfilled)) == 2);
    OK(ark_promise_reject(env, slow, new_int(env, 1)));
    run_all(env);
    CHECK(int_of(env, outcome(env, all, ark_promise_rejected)) == 1);
    OK(napi_get_element(env, outcome(env, settled, ark_promise_fulfilled), 0, &item));
    CHECK_TEXT(get_named(env, item, "status"), "rejected");
}

TEST(a_long_chain_needs_no_deep_stack) {
    napi_value first = made_by(env, ark_promise_create), last = first;
    ark_root answer;
    OK(ark_root_create(env, new_string(env, "end"), &answer));
    for (int i = 0; i < scaled(100000); i++) OK(ark_promise_then(env, last, NULL, NULL, &last));
    OK(ark_promise_then(env, last, new_function(env, give_data, answer), NULL, &last));
    OK(ark_promise_resolve(env, first, new_int(env, 0)));
    run_ready(env);
    CHECK_TEXT(outcome(env, last, ark_promise_fulfilled), "end");
    ark_root_release(answer);
}

static void send_one(napi_env env, napi_value channel) { send_int(env, channel, 1); }

TEST(the_descriptor_is_readable_while_there_is_work) {
    int fd;
    napi_value channel = new_channel(env, 0), promise;
    OK(ark_loop_get_fd(env, &fd));
    OK(ark_channel_recv_async(env, channel, ark_forever, &promise));
    CHECK(!is_readable(fd, 0));
    worker sender;
    start(env, &sender, send_one, channel);
    CHECK(is_readable(fd, 20000));
    join(&sender);
    run_ready(env);
    outcome(env, promise, ark_promise_fulfilled);
    CHECK(!is_readable(fd, 0));
    OK(ark_channel_recv_async(env, channel, MILLISECOND, &promise));
    CHECK(is_readable(fd, 20000));
    run_ready(env);
    CHECK(rejection_cause(env, promise) == ark_cause_timeout && !is_readable(fd, 0));
}

TEST(a_child_does_not_share_its_parents_descriptor) {
    int fd;
    napi_value channel = new_channel(env, 0), promise;
    OK(ark_loop_get_fd(env, &fd));
    OK(ark_channel_recv_async(env, channel, ark_forever, &promise));
    pid_t child = fork();
    if (child == 0) {
        run_ready(env);
        CHECK(!is_readable(fd, 0));
        send_int(env, channel, 1);
        _exit(!is_readable(fd, 0));
    }
    expect_success(child);
    CHECK(!is_readable(fd, 0));
}

static napi_value stop_loop(napi_env env, napi_callback_info info) {
    (void)info;
    run_all(env); /* already running, so it returns */
    OK(napi_stop_event_loop(env));
    return NULL;
}

TEST(stopping_ends_a_run_that_has_work_outstanding) {
    napi_value promise, ready = invoke(env, promise_class(env), "resolve", new_int(env, 0));
    bool alive;
    OK(ark_channel_recv_async(env, new_channel(env, 0), ark_forever, &promise));
    invoke(env, ready, "then", new_function(env, stop_loop, NULL));
    run_all(env);
    OK(ark_loop_run_once(env, MILLISECOND, &alive));
    CHECK(alive);
    STATUS(napi_run_event_loop(env, 2), napi_invalid_arg);
}

static void note_finalized(napi_env env, void *flag, void *hint) {
    (void)env, (void)hint;
    *(bool *)flag = true;
}

static void collect(napi_env env, napi_value unused) {
    (void)unused;
    collected(env);
}

TEST(a_collection_elsewhere_wakes_the_loop_to_run_finalizers) {
    int fd;
    bool finalized = false;
    napi_value external;
    OK(ark_loop_get_fd(env, &fd));
    OK(napi_create_external(env, &finalized, note_finalized, NULL, &external));
    OK(ark_delete_local(env, external));
    worker collector;
    start(env, &collector, collect, new_int(env, 0));
    join(&collector);
    CHECK(is_readable(fd, 0) && !finalized);
    run_ready(env);
    CHECK(finalized);
}

static char logged[256];

static bool keep_message(int level, unsigned domain, const char *tag, const char *message) {
    (void)domain;
    size_t used = strlen(logged);
    (void)snprintf(logged + used, sizeof logged - used, "%d %s: %s;", level, tag, message);
    return true;
}

static napi_value rejected_with(napi_env env, const char *reason) {
    napi_value promise = made_by(env, ark_promise_create);
    OK(ark_promise_reject(env, promise, new_string(env, reason)));
    return promise;
}

static void leave_a_rejection(napi_env env, napi_value unused) {
    (void)unused;
    rejected_with(env, "at the end");
}

TEST(only_a_rejection_that_nobody_has_seen_is_logged) {
    ark_log_set_handler(keep_message);
    napi_handle_scope scope;
    napi_value wait;
    OK(napi_open_handle_scope(env, &scope));
    OK(ark_promise_then(env, rejected_with(env, "passed on"), NULL, NULL, NULL));
    outcome(env, rejected_with(env, "read"), ark_promise_rejected);
    OK(ark_channel_recv_async(env, new_channel(env, 0), ark_forever, &wait));
    OK(ark_cancel_wait(env, wait, NULL));
    run_ready(env);
    OK(napi_close_handle_scope(env, scope));
    collected(env);
    worker w;
    start(env, &w, leave_a_rejection, new_int(env, 0));
    join(&w);
    ark_log_set_handler(NULL);
    check_text(logged,
               "6 promise: Unhandled rejection: passed on;"
               "6 promise: Unhandled rejection: at the end;",
               __FILE__, __LINE__);
}
