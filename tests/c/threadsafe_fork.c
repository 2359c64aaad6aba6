/* Thread-safe functions and asynchronous work in the child of a fork. */
#define ARK_NODE_DIALECT
#include <ark/loop.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { FORKS = 40, CHILD_SECONDS = 10 };

static _Atomic bool is_calling;

static void ignore(napi_env env, napi_value callback, void *context, void *data) {
    (void)env, (void)callback, (void)context, (void)data;
}

static void *call_until_closed(void *f) {
    while (napi_call_threadsafe_function(f, NULL, napi_tsfn_nonblocking) != napi_closing)
        is_calling = true;
    return NULL;
}

TEST(a_child_can_close_a_function_that_another_thread_was_calling) {
    napi_threadsafe_function f;
    pthread_t caller;
    OK(napi_create_threadsafe_function(env, NULL, NULL, NULL, 1, 2, NULL, NULL, NULL, ignore, &f));
    CHECK(pthread_create(&caller, NULL, call_until_closed, f) == 0);
    while (!is_calling) usleep(100);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(CHILD_SECONDS);
            OK(napi_release_threadsafe_function(f, napi_tsfn_abort));
            OK(napi_run_event_loop(env, napi_event_mode_default));
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    OK(napi_release_threadsafe_function(f, napi_tsfn_abort));
    CHECK(pthread_join(caller, NULL) == 0);
    OK(napi_run_event_loop(env, napi_event_mode_default));
}

/* Runs `check` in a child, and then in this process. */
static void in_both_processes(napi_env env, void (*check)(napi_env env, bool is_child)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        check(env, true);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    check(env, false);
}

static napi_threadsafe_function counted;
static uintptr_t delivered, dropped;

static void count(napi_env env, napi_value callback, void *context, void *data) {
    (void)callback, (void)context;
    *(env != NULL ? &delivered : &dropped) += (uintptr_t)data;
}

static void call_again(napi_env env, bool is_child) {
    OK(napi_call_threadsafe_function(counted, (void *)100, napi_tsfn_nonblocking));
    OK(napi_call_threadsafe_function_with_priority(counted, (void *)1000, napi_priority_low, true));
    OK(napi_release_threadsafe_function(counted, napi_tsfn_release));
    OK(napi_run_event_loop(env, napi_event_mode_default));
    CHECK(delivered == (is_child ? 1100 : 1111) && dropped == (is_child ? 11 : 0));
}

TEST(calls_that_were_queued_run_in_the_parent_alone) {
    OK(napi_create_threadsafe_function(env, NULL, NULL, NULL, 0, 1, NULL, NULL, NULL, count,
                                       &counted));
    OK(napi_call_threadsafe_function(counted, (void *)1, napi_tsfn_nonblocking));
    OK(napi_call_threadsafe_function_with_priority(counted, (void *)10, napi_priority_low, true));
    in_both_processes(env, call_again);
}

static napi_async_work work;
static napi_status outcome = napi_generic_failure;

static void execute(napi_env env, void *data) { (void)env, (void)data; }

static void complete(napi_env env, napi_status status, void *data) {
    (void)data;
    outcome = status;
    OK(napi_delete_async_work(env, work));
}

static void await_outcome(napi_env env, bool is_child) {
    OK(napi_run_event_loop(env, napi_event_mode_default));
    CHECK(outcome == (is_child ? napi_cancelled : napi_ok));
}

TEST(work_that_awaited_its_completion_succeeds_in_the_parent_alone) {
    struct pollfd loop = {.events = POLLIN};
    OK(ark_loop_get_fd(env, &loop.fd));
    OK(napi_create_async_work(env, NULL, NULL, execute, complete, NULL, &work));
    OK(napi_queue_async_work(env, work));
    CHECK(poll(&loop, 1, -1) == 1);
    in_both_processes(env, await_outcome);
}
