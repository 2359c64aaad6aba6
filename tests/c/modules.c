/* What native modules use besides values: async work, thread-safe functions, hooks and HiLog. */
#define ARK_NODE_DIALECT
#include <ark/loop.h>
#include <ark/module.h>
#include <hilog/log.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "check.h"

/* What has happened, a letter at a time. */
static char events[256];
static _Atomic size_t event_count;

static void note(void *letter) { events[event_count++] = (char)(intptr_t)letter; }
#define LETTER(letter) ((void *)(intptr_t)(letter))
#define CHECK_EVENTS(expected)                                                                     \
    (events[atomic_exchange(&event_count, 0)] = '\0',                                              \
     check_text(events, expected, __FILE__, __LINE__))

static void note_finalized(napi_env env, void *letter, void *hint) {
    (void)env, (void)hint, note(letter);
}
static void note_executed(napi_env env, void *letter) { (void)env, note(letter); }
static void note_completed(napi_env env, napi_status status, void *letter) {
    (void)env, note(status == napi_ok ? letter : LETTER('-'));
}
static void note_called(napi_env env, napi_value callback, void *context, void *letter) {
    (void)callback, (void)context, note(env != NULL ? letter : LETTER('-'));
}
static void do_nothing(napi_env env, void *data) { (void)env, (void)data; }

static void run(napi_env env) { OK(napi_run_event_loop(env, napi_event_mode_default)); }

static napi_async_work new_work(napi_env env, napi_async_execute_callback execute,
                                napi_async_complete_callback complete, void *data) {
    napi_async_work work;
    OK(napi_create_async_work(env, NULL, NULL, execute, complete, data, &work));
    return work;
}

static sem_t started, may_end;

static void block(napi_env env, void *data) {
    (void)env, (void)data;
    sem_post(&started);
    sem_wait(&may_end);
}

__attribute__((constructor)) static void make_semaphores(void) {
    sem_init(&started, 0, 0);
    sem_init(&may_end, 0, 0);
}

TEST(work_in_one_queue_runs_in_order_and_can_be_cancelled_while_it_waits) {
    napi_async_work works[] = {new_work(env, block, note_completed, LETTER('a')),
                               new_work(env, do_nothing, note_completed, LETTER('b')),
                               new_work(env, do_nothing, note_completed, LETTER('c')),
                               new_work(env, do_nothing, note_completed, LETTER('d'))};
    STATUS(napi_queue_async_work_with_queue(env, works[0], napi_qos_default, 0), napi_invalid_arg);
    STATUS(napi_cancel_async_work(env, works[0]), napi_generic_failure);
    for (int i = 0; i < 4; i++)
        OK(napi_queue_async_work_with_queue(env, works[i], (napi_qos_t)i, 7));
    sem_wait(&started);
    STATUS(napi_cancel_async_work(env, works[0]), napi_generic_failure);
    STATUS(napi_queue_async_work(env, works[1]), napi_generic_failure);
    OK(napi_cancel_async_work(env, works[2]));
    OK(napi_delete_async_work(env, works[3]));
    sem_post(&may_end);
    run(env);
    CHECK_EVENTS("-abd");
    OK(napi_queue_async_work(env, works[2]));
    run(env);
    CHECK_EVENTS("c");
    for (int i = 0; i < 3; i++) OK(napi_delete_async_work(env, works[i]));
    ark_module_stats stats;
    OK(ark_get_module_stats(env, &stats));
    CHECK(stats.async_works == 0);
}

static void queue_once(napi_env env, napi_async_work work, napi_qos_t qos) {
    OK(napi_queue_async_work_with_qos(env, work, qos));
    OK(napi_delete_async_work(env, work));
}

TEST(four_works_run_at_once_however_idle_the_workers_were) {
    for (unsigned round = 0; round < 60; round++) {
        for (int i = 0; i < 4; i++)
            queue_once(env, new_work(env, block, NULL, NULL), napi_qos_default);
        for (int i = 0; i < 4; i++) sem_wait(&started);
        for (int i = 0; i < 4; i++) sem_post(&may_end);
        run(env);
        if (round % 2 == 1) usleep(round * 10);
    }
}

static void note_and_post(napi_env env, void *letter) {
    (void)env, note(letter);
    sem_post(&started);
}

TEST(waiting_work_starts_by_its_qos) {
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    int workers = CPU_COUNT(&cpus) > 4 ? CPU_COUNT(&cpus) : 4;
    for (int i = 0; i < workers; i++)
        queue_once(env, new_work(env, block, NULL, NULL), napi_qos_default);
    for (int i = 0; i < workers; i++) sem_wait(&started);
    queue_once(env, new_work(env, note_and_post, NULL, LETTER('b')), napi_qos_background);
    queue_once(env, new_work(env, note_executed, NULL, LETTER('d')), napi_qos_default);
    queue_once(env, new_work(env, note_executed, NULL, LETTER('i')), napi_qos_user_initiated);
    sem_post(&may_end);
    sem_wait(&started);
    CHECK_EVENTS("idb");
    for (int i = 1; i < workers; i++) sem_post(&may_end);
    run(env);
}

static napi_threadsafe_function new_function(napi_env env, size_t limit, size_t holders) {
    napi_threadsafe_function f;
    OK(napi_create_threadsafe_function(env, NULL, NULL, NULL, limit, holders, LETTER('F'),
                                       note_finalized, NULL, note_called, &f));
    return f;
}

TEST(queued_calls_run_before_the_finalizer) {
    napi_threadsafe_function f = new_function(env, 2, 1);
    OK(napi_call_threadsafe_function(f, LETTER('a'), napi_tsfn_nonblocking));
    OK(napi_call_threadsafe_function(f, LETTER('b'), napi_tsfn_blocking));
    STATUS(napi_call_threadsafe_function(f, NULL, napi_tsfn_nonblocking), napi_queue_full);
    STATUS(napi_call_threadsafe_function(f, NULL, napi_tsfn_blocking), napi_would_deadlock);
    OK(napi_release_threadsafe_function(f, napi_tsfn_release));
    run(env);
    CHECK_EVENTS("abF");
    STATUS(napi_acquire_threadsafe_function(f), napi_closing);
    STATUS(napi_release_threadsafe_function(f, napi_tsfn_release), napi_invalid_arg);
}

TEST(calls_with_a_priority_pass_the_queue_and_its_limit) {
    napi_threadsafe_function f = new_function(env, 1, 1);
    OK(napi_call_threadsafe_function_with_priority(f, LETTER('i'), napi_priority_idle, true));
    OK(napi_call_threadsafe_function_with_priority(f, LETTER('l'), napi_priority_low, true));
    OK(napi_call_threadsafe_function_with_priority(f, LETTER('k'), napi_priority_low, false));
    OK(napi_call_threadsafe_function(f, LETTER('q'), napi_tsfn_blocking));
    OK(napi_call_threadsafe_function_with_priority(f, LETTER('!'), napi_priority_immediate, true));
    STATUS(napi_call_threadsafe_function_with_priority(f, NULL, 4, true), napi_invalid_arg);
    OK(napi_release_threadsafe_function(f, napi_tsfn_release));
    run(env);
    CHECK_EVENTS("!qkliF");
}

static void *call_until_refused(void *f) {
    napi_status status;
    while ((status = napi_call_threadsafe_function(f, LETTER('a'), napi_tsfn_blocking)) == napi_ok)
        sem_post(&started);
    return (void *)(intptr_t)status;
}

TEST(an_abort_drops_the_calls_and_frees_blocked_callers) {
    napi_threadsafe_function f = new_function(env, 1, 2);
    pthread_t thread;
    void *status;
    CHECK(pthread_create(&thread, NULL, call_until_refused, f) == 0);
    sem_wait(&started);
    OK(napi_release_threadsafe_function(f, napi_tsfn_abort));
    CHECK(pthread_join(thread, &status) == 0 && (intptr_t)status == napi_closing);
    run(env);
    CHECK_EVENTS("-F");
}

TEST(an_unreferenced_function_lets_the_loop_end) {
    napi_threadsafe_function f = new_function(env, 0, 1);
    bool alive;
    OK(napi_unref_threadsafe_function(env, f));
    OK(napi_unref_threadsafe_function(env, f));
    run(env);
    OK(napi_ref_threadsafe_function(env, f));
    OK(ark_loop_run_once(env, 0, &alive));
    CHECK(alive);
    OK(napi_release_threadsafe_function(f, napi_tsfn_release));
    run(env);
    CHECK_EVENTS("F");
}

enum { SENDERS = 4 };
static intptr_t last_heard[SENDERS];
static _Atomic intptr_t next_sender;

static void check_order(napi_env env, napi_value callback, void *context, void *data) {
    (void)callback, (void)context;
    CHECK(env != NULL && ++last_heard[(intptr_t)data % SENDERS] == (intptr_t)data / SENDERS);
}

static void *send_many(void *f) {
    intptr_t sender = next_sender++ % SENDERS;
    for (intptr_t i = 1; i <= scaled(5000); i++)
        CHECK(napi_call_threadsafe_function(f, (void *)(i * SENDERS + sender),
                                            napi_tsfn_blocking) == napi_ok);
    CHECK(napi_release_threadsafe_function(f, napi_tsfn_release) == napi_ok);
    return NULL;
}

TEST(each_thread_is_heard_in_full_and_in_order) {
    for (size_t limit = 0; limit <= 16; limit = 2 * limit * limit + 1) {
        napi_threadsafe_function f;
        pthread_t threads[SENDERS];
        memset(last_heard, 0, sizeof last_heard);
        OK(napi_create_threadsafe_function(env, NULL, NULL, NULL, limit, SENDERS, NULL, NULL, NULL,
                                           check_order, &f));
        for (int i = 0; i < SENDERS; i++)
            CHECK(pthread_create(&threads[i], NULL, send_many, f) == 0);
        run(env);
        for (int i = 0; i < SENDERS; i++)
            CHECK(pthread_join(threads[i], NULL) == 0 && last_heard[i] == scaled(5000));
    }
}

static napi_env closing_env;

static void end_cleanup(napi_env env, napi_status status, void *hook) {
    CHECK(status == napi_ok);
    note(LETTER('A'));
    OK(napi_remove_async_cleanup_hook(hook));
}

static void begin_cleanup(napi_async_cleanup_hook_handle hook, void *letter) {
    note(letter);
    queue_once(closing_env, new_work(closing_env, do_nothing, end_cleanup, hook), napi_qos_default);
}

TEST(teardown_takes_work_then_hooks_then_finalizers_then_instance_data) {
    OK(napi_create_ark_runtime(&closing_env));
    env = closing_env;
    napi_async_cleanup_hook_handle removed;
    napi_value kept;
    OK(napi_set_instance_data(env, LETTER('x'), note_finalized, NULL));
    OK(napi_set_instance_data(env, LETTER('I'), note_finalized, NULL));
    OK(napi_create_external(env, LETTER('e'), note_finalized, NULL, &kept));
    OK(napi_add_env_cleanup_hook(env, note, LETTER('1')));
    OK(napi_add_async_cleanup_hook(env, begin_cleanup, LETTER('2'), NULL));
    OK(napi_add_env_cleanup_hook(env, note, LETTER('3')));
    STATUS(napi_add_env_cleanup_hook(env, note, LETTER('3')), napi_invalid_arg);
    OK(napi_add_env_cleanup_hook(env, note, LETTER('x')));
    OK(napi_remove_env_cleanup_hook(env, note, LETTER('x')));
    OK(napi_add_async_cleanup_hook(env, begin_cleanup, LETTER('x'), &removed));
    OK(napi_remove_async_cleanup_hook(removed));
    queue_once(env, new_work(env, do_nothing, note_completed, LETTER('w')), napi_qos_default);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    CHECK_EVENTS("w321AeI");
}

TEST(teardown_drops_pending_calls_and_refuses_later_ones) {
    OK(napi_create_ark_runtime(&env));
    napi_threadsafe_function f = new_function(env, 0, 1);
    OK(napi_call_threadsafe_function(f, LETTER('a'), napi_tsfn_blocking));
    OK(napi_call_threadsafe_function_with_priority(f, LETTER('b'), napi_priority_idle, true));
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    CHECK_EVENTS("--F");
    CHECK(napi_call_threadsafe_function(f, NULL, napi_tsfn_blocking) == napi_closing);
}

static napi_value note_callback(napi_env env, napi_callback_info info) {
    void *letter;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, &letter));
    note(letter);
    return NULL;
}

static napi_value noting(napi_env env, char letter) {
    napi_value function;
    OK(napi_create_function(env, NULL, 0, note_callback, LETTER(letter), &function));
    return function;
}

TEST(the_outermost_callback_scope_runs_promise_callbacks) {
    napi_value promise, reaction = noting(env, 'p'), none = made_by(env, napi_get_undefined);
    napi_deferred deferred;
    napi_callback_scope scope;
    OK(napi_create_promise(env, &deferred, &promise));
    OK(napi_call_function(env, promise, get_named(env, promise, "then"), 1, &reaction, NULL));
    OK(napi_resolve_deferred(env, deferred, none));
    OK(napi_open_callback_scope(env, NULL, NULL, &scope));
    OK(napi_make_callback(env, NULL, none, noting(env, 'c'), 0, NULL, NULL));
    CHECK_EVENTS("c");
    OK(napi_close_callback_scope(env, scope));
    CHECK_EVENTS("p");
    STATUS(napi_close_callback_scope(env, scope), napi_callback_scope_mismatch);
    OK(node_api_post_finalizer(env, note_finalized, LETTER('f'), NULL));
    CHECK_EVENTS("");
    run(env);
    CHECK_EVENTS("f");
}

static void note_hint(void *text, void *letter) { (void)text, note(letter); }

TEST(external_memory_is_finalized_once_its_value_has_died) {
    static char bytes[] = "abc";
    napi_handle_scope scope;
    napi_value buffer, text;
    void *data;
    size_t length;
    bool copied = true;
    OK(node_api_create_external_string_latin1(env, bytes, 3, NULL, NULL, &text, &copied));
    CHECK(!copied);
    OK(napi_open_handle_scope(env, &scope));
    OK(napi_create_external_buffer(env, 3, bytes, NULL, NULL, &buffer));
    OK(napi_get_buffer_info(env, buffer, &data, &length));
    CHECK(data == bytes && length == 3);
    CHECK_TEXT(buffer, "abc");
    THROWS(node_api_create_buffer_from_arraybuffer(env, get_named(env, buffer, "buffer"), 2, 2,
                                                   &buffer),
           "RangeError: The newByteLength is out of range.");
    OK(napi_create_external_string_ascii(env, bytes, 2, note_hint, LETTER('s'), &text));
    collected(env);
    CHECK_TEXT(text, "ab");
    CHECK_EVENTS("");
    OK(napi_close_handle_scope(env, scope));
    collected(env);
    CHECK_EVENTS("s");
}

TEST(a_critical_scope_lends_wide_text) {
    napi_critical_scope scope;
    const char16_t *units;
    size_t length;
    napi_value wide = new_string(env, "aé");
    STATUS(napi_get_buffer_string_utf16_in_critical_scope(env, wide, &units, &length),
           napi_generic_failure);
    OK(napi_open_critical_scope(env, &scope));
    OK(napi_get_buffer_string_utf16_in_critical_scope(env, wide, &units, &length));
    collected(env);
    CHECK(length == 2 && units[0] == 'a' && units[1] == 0xE9);
    STATUS(
        napi_get_buffer_string_utf16_in_critical_scope(env, new_string(env, "a"), &units, &length),
        napi_invalid_arg);
    OK(napi_close_critical_scope(env, scope));
    STATUS(napi_close_critical_scope(env, scope), napi_invalid_arg);
}

TEST(a_call_site_hits_from_the_second_access_on) {
    napi_value object = made_by(env, napi_create_object), key = new_string(env, "x"), read;
    napi_callsite_info site;
    bool hit;
    OK(napi_create_callsite_info(env, &site));
    OK(napi_set_property_with_callsite_info(env, object, key, new_int(env, 3), site, &hit));
    CHECK(!hit);
    OK(napi_get_property_with_callsite_info(env, object, key, site, &read, &hit));
    CHECK(hit && int_of(env, read) == 3);
    OK(napi_delete_callsite_info(env, site));
}

TEST(what_needs_an_engine_or_libuv_says_so) {
    napi_value result;
    FAILS(napi_get_uv_event_loop(env, NULL), napi_generic_failure, ark_cause_unsupported);
    FAILS(napi_create_ark_context(env, &env), napi_generic_failure, ark_cause_unsupported);
    THROWS(napi_run_script_path(env, "a.abc", &result),
           "Error: napi_run_script_path is not supported: there is no script engine");
}

static char logged[4096];

static bool keep_message(int level, unsigned domain, const char *tag, const char *message) {
    (void)level, (void)domain, (void)tag;
    return strcpy(logged, message) != NULL;
}

static void log_list(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    OH_LOG_VPrint(LOG_APP, LOG_INFO, 0, "tag", format, arguments);
    va_end(arguments);
}

#define CHECK_LOGGED(expected, ...)                                                                \
    (log_list(__VA_ARGS__), check_text(logged, expected, __FILE__, __LINE__))

TEST(the_log_shows_only_public_arguments) {
    ark_log_set_handler(keep_message);
    CHECK_LOGGED("<private> 2.50 <private> -3 é",
                 "%s %{public}.2f %{private}*Lf %{public}lld %{public}s", "a", 2.5, 3, 1.0L, -3LL,
                 "é");
    CHECK_LOGGED("100% %n %{public} 007%", "100%% %n %{public} %{public}0*zu%", 3, (size_t)7);
    CHECK(OH_LOG_Print(LOG_APP, LOG_INFO, 0, NULL, "%{public}9000d and more", 1) == 4095);
    OH_LOG_SetMinLogLevel(LOG_WARN);
    CHECK(!OH_LOG_IsLoggable(0, "tag", LOG_INFO) && OH_LOG_Print(LOG_APP, LOG_INFO, 0, "", "") < 0);
}
