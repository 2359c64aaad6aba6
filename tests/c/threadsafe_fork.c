/* Thread-safe functions in the child of a fork. */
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
