/* Continuations and async functions. */
#include <ark/continuation.h>
#include <ark/facade.h>
#include <signal.h>
#include <sys/resource.h>

#include "waiting.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

static ark_continuation create(napi_env env, void (*entry)(napi_env, void *), void *data) {
    ark_continuation k;
    OK(ark_continuation_create(env, entry, data, &k));
    return k;
}

static napi_value run(napi_env env, ark_continuation k, napi_value in, bool ends) {
    napi_value out;
    bool done;
    OK(ark_continuation_run(env, k, in, &out, &done));
    CHECK(done == ends);
    return out;
}

static napi_value call(napi_env env, napi_value function, napi_value argument) {
    napi_value result;
    OK(napi_call_function(env, function, function, 1, &argument, &result));
    return result;
}

/* Yields the running total of what it is given, which it keeps in a local object, until a 0. */
static void add_up(napi_env env, void *cancellations) {
    napi_value state = made_by(env, napi_create_object), in;
    OK(napi_set_named_property(env, state, "total", new_int(env, 0)));
    napi_status status;
    while ((status = ark_continuation_yield(env, get_named(env, state, "total"), &in)) == napi_ok &&
           int_of(env, in) != 0) {
        int64_t total = int_of(env, get_named(env, state, "total")) + int_of(env, in);
        OK(napi_set_named_property(env, state, "total", new_int(env, total)));
    }
    if (status == napi_ok) return;
    CHECK(status == napi_cancelled);
    FAILS(ark_continuation_yield(env, NULL, NULL), napi_cancelled, ark_cause_cancelled);
    ++*(int *)cancellations;
}

static void ask_for_own_env(napi_env env, void *host_handle) {
    ark_kind kind;
    CHECK(ark_peek_kind(made_by(env, napi_create_object), &kind));
    CHECK(ark_peek_kind(host_handle, &kind)); /* so the host is the latest that the thread knows */
    CHECK(ark_thread_env(NULL) == env);
}

static napi_value run_the_asker(napi_env env, napi_callback_info info) {
    (void)info;
    ark_continuation k = create(env, ask_for_own_env, made_by(env, napi_create_object));
    run(env, k, NULL, true);
    OK(ark_continuation_destroy(env, k));
    return NULL;
}

TEST(the_thread_env_of_a_continuation_is_not_its_host) {
    napi_value function;
    OK(napi_create_function(env, "run", NAPI_AUTO_LENGTH, run_the_asker, NULL, &function));
    call(env, function, function);
}

TEST(values_cross_both_ways_and_handles_survive_collections) {
    ark_continuation k = create(env, add_up, NULL);
    run(env, k, NULL, false);
    for (int i = 1; i <= 4; i++) {
        collected(env);
        CHECK(int_of(env, run(env, k, new_int(env, i), false)) == i * (i + 1) / 2);
    }
    THROWS(ark_continuation_run(env, k, made_by(env, napi_create_object), NULL, NULL),
           "TypeError: Only sendable values cross into or out of a continuation");
    CHECK_TEXT(run(env, k, new_int(env, 0), true), "undefined");
    FAILS(ark_continuation_run(env, k, NULL, NULL, NULL), napi_invalid_arg, ark_cause_closed);
    OK(ark_continuation_destroy(env, k));
    FAILS(ark_continuation_destroy(env, k), napi_invalid_arg, ark_cause_stale_handle);
}

static ark_continuation contested;

static void run_when_free(napi_env env, napi_value unused) {
    (void)unused;
    for (int runs = 0; runs < scaled(500);)
        runs += ark_continuation_run(env, contested, new_int(env, 1), NULL, NULL) == napi_ok;
}

static void create_and_start(napi_env env, napi_value unused) {
    (void)unused;
    run(env, contested = create(env, add_up, NULL), NULL, false);
}

TEST(it_outlives_its_creator_and_racing_threads_take_turns) {
    worker workers[3];
    start(env, &workers[0], create_and_start, new_int(env, 0));
    join(&workers[0]);
    for (int i = 0; i < 3; i++) start(env, &workers[i], run_when_free, new_int(env, 0));
    for (int i = 0; i < 3; i++) join(&workers[i]);
    CHECK(int_of(env, run(env, contested, new_int(env, 1), false)) == 3 * scaled(500) + 1);
    run(env, contested, new_int(env, 0), true);
    OK(ark_continuation_destroy(env, contested));
}

TEST(destroying_cancels_only_those_that_have_started) {
    enum { COUNT = 100 };
    int cancellations = 0;
    ark_continuation all[COUNT];
    for (int i = 0; i < COUNT; i++) all[i] = create(env, add_up, &cancellations);
    for (int i = 0; i < COUNT - 10; i++) run(env, all[i], NULL, false);
    for (int i = 0; i < COUNT; i++) OK(ark_continuation_destroy(env, all[i]));
    CHECK(cancellations == COUNT - 10);
}

static void count_finalized(napi_env env, void *count, void *hint) {
    (void)env, (void)hint;
    ++*(int *)count;
}

static void drop_an_external(napi_env env, void *count) {
    napi_value external;
    OK(napi_create_external(env, count, count_finalized, NULL, &external));
    OK(ark_delete_local(env, external));
    while (ark_continuation_yield(env, NULL, NULL) == napi_ok) continue;
}

TEST(its_due_finalizers_run_when_it_yields) {
    int finalized = 0;
    ark_continuation k = create(env, drop_an_external, &finalized);
    run(env, k, NULL, false);
    collected(env);
    run(env, k, NULL, false);
    CHECK(finalized == 1);
    OK(ark_continuation_destroy(env, k));
}

typedef struct {
    ark_continuation parent;
    napi_env parent_env;
} family;

static void be_child(napi_env env, void *data) {
    const family *f = data;
    CHECK(ark_continuation_yield(f->parent_env, NULL, NULL) == napi_invalid_arg);
    FAILS(ark_continuation_run(env, f->parent, NULL, NULL, NULL), napi_invalid_arg,
          ark_cause_concurrent_modification);
    STATUS(ark_continuation_destroy(env, f->parent), napi_invalid_arg);
    OK(ark_continuation_yield(env, new_string(env, "from the child"), NULL));
}

static void be_parent(napi_env env, void *data) {
    ((family *)data)->parent_env = env;
    ark_continuation child = create(env, be_child, data);
    OK(ark_continuation_yield(env, run(env, child, NULL, false), NULL));
    run(env, child, NULL, true);
    OK(ark_continuation_destroy(env, child));
}

TEST(a_yield_goes_to_the_parent) {
    family f;
    f.parent = create(env, be_parent, &f);
    CHECK_TEXT(run(env, f.parent, NULL, false), "from the child");
    napi_value ignored;
    CHECK(napi_create_object(f.parent_env, &ignored) == napi_invalid_arg);
    run(env, f.parent, NULL, true);
    OK(ark_continuation_destroy(env, f.parent));
    STATUS(ark_continuation_yield(env, NULL, NULL), napi_invalid_arg);
    STATUS(ark_await(env, new_int(env, 1), NULL), napi_invalid_arg);
}

static napi_value yield_in_callback(napi_env env, napi_callback_info info) {
    void *own_env;
    first_argument(env, info, &own_env);
    napi_status status = ark_continuation_yield(own_env, NULL, NULL);
    return new_string(env, status == napi_ok ? "yielded" : last_error(own_env).error_message);
}

static napi_value note_yield(napi_env env, napi_callback_info info) {
    CHECK_TEXT(yield_in_callback(env, info),
               "The continuation is pinned: a container's scope is open on its stack");
    return new_int(env, 1);
}

static void yield_under_calls(napi_env env, void *host) {
    napi_value zero = new_int(env, 0), array = made_by(env, napi_create_sendable_array), found;
    CHECK_TEXT(call(env, new_function(env, yield_in_callback, env), zero), "yielded");
    check_text(text_of(host, call(host, new_function(host, yield_in_callback, env), zero)),
               "The continuation is pinned: a call on its parent's env is on its stack", __FILE__,
               __LINE__);
    OK(napi_set_element(env, array, 0, zero));
    napi_value visit = new_function(env, note_yield, env);
    OK(napi_call_function(env, array, get_named(env, array, "findIndex"), 1, &visit, &found));
    CHECK(int_of(env, found) == 0);
}

TEST(a_scope_or_the_parents_call_pins_it_but_its_own_call_does_not) {
    ark_continuation k = create(env, yield_under_calls, env);
    run(env, k, NULL, false);
    run(env, k, NULL, true);
    OK(ark_continuation_destroy(env, k));
}

static napi_value recurse(napi_env env, napi_callback_info info) {
    napi_value self = first_argument(env, info, NULL);
    napi_call_function(env, self, self, 1, &self, NULL);
    return NULL;
}

static void overflow(napi_env env, void *data) {
    napi_value function = new_function(env, recurse, data);
    napi_call_function(env, function, function, 1, &function, NULL);
}

TEST(an_overflow_is_an_error_that_reaches_the_runner) {
    ark_continuation k = create(env, overflow, NULL);
    bool done = false;
    FAILS(ark_continuation_run(env, k, NULL, NULL, &done), napi_pending_exception,
          ark_cause_stack_overflow);
    CHECK_THROWN("RangeError: Maximum call stack size exceeded");
    CHECK(done);
    OK(ark_continuation_destroy(env, k));
}

#if !SANITIZED /* they take over faults, and reserve much address space */
static void write_below_the_stack(napi_env env, void *data) {
    (void)env, (void)data;
    *(volatile char *)((uintptr_t)__builtin_frame_address(0) - (8 << 20)) = 1;
}

TEST(a_guard_lies_below_the_stack) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        run(env, create(env, write_below_the_stack, NULL), NULL, true);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGSEGV);
}

TEST(running_out_of_stacks_is_a_status_and_passes) {
    pid_t child = fork();
    if (child == 0) {
        /* Some systems allow millions of mappings. */
        setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)512 << 30, (rlim_t)512 << 30});
        ark_continuation last = NULL, k;
        while (ark_continuation_create(env, add_up, NULL, &k) == napi_ok) last = k;
        CHECK(strstr(last_error(env).error_message, "vm.max_map_count") != NULL);
        OK(ark_continuation_destroy(env, last));
        run(env, create(env, add_up, NULL), NULL, false);
        _exit(0);
    }
    expect_success(child);
}
#endif

static napi_value new_async(napi_env env, napi_callback body, void *data) {
    napi_value function;
    OK(ark_create_async_function(env, "f", NAPI_AUTO_LENGTH, body, data, &function));
    return function;
}

static napi_value await_argument(napi_env env, napi_callback_info info) {
    void *cancellations;
    napi_value result = NULL;
    STATUS(ark_continuation_yield(env, NULL, NULL), napi_invalid_arg);
    STATUS(napi_run_event_loop(env, napi_event_mode_nowait), napi_generic_failure);
    if (ark_await(env, first_argument(env, info, &cancellations), &result) == napi_cancelled)
        ++*(int *)cancellations;
    return result;
}

TEST(an_async_function_passes_on_local_values_and_rejections) {
    napi_value function = new_async(env, await_argument, NULL);
    napi_value good = made_by(env, ark_promise_create), bad = made_by(env, ark_promise_create);
    napi_value nested = call(env, function, call(env, function, good));
    napi_value failing = call(env, function, bad), object = made_by(env, napi_create_object);
    napi_value plain = call(env, function, object);
    outcome(env, plain, ark_promise_pending);
    collected(env);
    OK(ark_promise_resolve(env, good, object));
    OK(ark_promise_reject(env, bad, object));
    run_all(env);
    CHECK(are_same(env, outcome(env, nested, ark_promise_fulfilled), object));
    CHECK(are_same(env, outcome(env, plain, ark_promise_fulfilled), object));
    CHECK(are_same(env, outcome(env, failing, ark_promise_rejected), object));
}

static void call_elsewhere(napi_env env, napi_value channel) {
    napi_value function;
    OK(ark_channel_recv(env, channel, 0, &function));
    napi_value promise = call(env, function, channel);
    run_all(env);
    CHECK(int_of(env, outcome(env, promise, ark_promise_fulfilled)) == 8);
}

TEST(it_is_sendable_and_awaits_a_channel_on_its_callers_loop) {
    napi_value channel = new_channel(env, 1), function = new_async(env, await_argument, NULL);
    OK(ark_channel_send(env, channel, function, ark_priority_high, 0));
    worker caller;
    start(env, &caller, call_elsewhere, channel);
    send_int(env, channel, 8);
    join(&caller);
    napi_value closed = call(env, function, channel);
    OK(ark_channel_close(env, channel));
    run_all(env);
    CHECK(rejection_cause(env, closed) == ark_cause_closed);
}

static napi_value count_under_lock(napi_env env, napi_callback_info info) {
    void *count;
    napi_value lock = first_argument(env, info, &count);
    OK(ark_await(env, lock, NULL));
    int seen = *(int *)count;
    OK(ark_await(env, new_int(env, 0), NULL));
    *(int *)count = seen + 1;
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
    return NULL;
}

TEST(bodies_take_turns_at_a_lock) {
    int count = 0;
    napi_value function = new_async(env, count_under_lock, &count), lock = new_lock(env, NULL);
    for (int i = 0; i < 100; i++) call(env, function, lock);
    run_all(env);
    CHECK(count == 100);
}

TEST(a_closing_env_cancels_its_bodies_and_their_waits) {
    int cancellations = 0;
    napi_value lock = new_lock(env, "closing");
    OK(ark_lock_acquire(env, lock, ark_lock_exclusive, 0));
    napi_env other;
    OK(napi_create_ark_runtime(&other));
    napi_value function = new_async(other, await_argument, &cancellations);
    call(other, function, new_lock(other, "closing"));
    call(other, function, made_by(other, ark_promise_create));
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
    OK(napi_destroy_ark_runtime(&other));
    CHECK(cancellations == 2 && !lock_info(env, lock).exclusive);
}

TEST(a_failed_allocation_leaves_the_item_or_delivers_it) {
    napi_value function = new_async(env, await_argument, NULL), channel = new_channel(env, 0);
    run_ready(env);
    for (size_t nth = 1; nth < 30; nth++) {
        napi_value promise;
        ark_promise_state state = ark_promise_rejected;
        ark_channel_info info;
        send_int(env, channel, 1);
        OK(ark_gc_fail_allocation(env, nth));
        napi_status status = napi_call_function(env, function, function, 1, &channel, &promise);
        OK(ark_gc_fail_allocation(env, 0));
        if (status == napi_ok) OK(ark_promise_get_state(env, promise, &state, &promise));
        OK(ark_channel_get_info(env, channel, &info));
        if (info.length == 0) {
            CHECK(state == ark_promise_fulfilled && int_of(env, promise) == 1);
        } else {
            recv_int(env, channel);
        }
    }
}
