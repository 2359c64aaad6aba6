/* Helpers for the tests of channels, locks, promises and continuations. */
#pragma once

#include <ark/promise.h>
#include <ark/root.h>
#include <ark/sync.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { MILLISECOND = 1000000 };

#define TIMES_OUT(call) FAILS(call, napi_cancelled, ark_cause_timeout)

static inline napi_value new_channel(napi_env env, size_t capacity) {
    napi_value channel;
    OK(ark_channel_create(env, &(ark_channel_options){.capacity = capacity}, &channel));
    return channel;
}

static inline napi_value new_lock(napi_env env, const char *name) {
    napi_value lock;
    OK(ark_lock_create(env, name != NULL ? new_string(env, name) : NULL, &lock));
    return lock;
}

static inline napi_value new_function(napi_env env, napi_callback body, void *data) {
    napi_value function;
    OK(napi_create_function(env, "f", NAPI_AUTO_LENGTH, body, data, &function));
    return function;
}

static inline napi_value first_argument(napi_env env, napi_callback_info info, void **data) {
    napi_value argument;
    OK(napi_get_cb_info(env, info, &(size_t){1}, &argument, NULL, data));
    return argument;
}

static inline void send_int(napi_env env, napi_value channel, int64_t item) {
    OK(ark_channel_send(env, channel, new_int(env, item), ark_priority_medium, ark_forever));
}

static inline int64_t recv_int(napi_env env, napi_value channel) {
    napi_value item;
    OK(ark_channel_recv(env, channel, ark_forever, &item));
    return int_of(env, item);
}

static inline ark_lock_info lock_info(napi_env env, napi_value lock) {
    ark_lock_info info;
    OK(ark_lock_get_info(env, lock, &info));
    return info;
}

static inline void run_ready(napi_env env) { OK(napi_run_event_loop(env, napi_event_mode_nowait)); }
static inline void run_all(napi_env env) { OK(napi_run_event_loop(env, napi_event_mode_default)); }

/* The promise must be in that state. */
static inline napi_value outcome(napi_env env, napi_value promise, ark_promise_state expected) {
    ark_promise_state state;
    napi_value result;
    OK(ark_promise_get_state(env, promise, &state, &result));
    CHECK(state == expected);
    return result;
}

static inline ark_cause rejection_cause(napi_env env, napi_value promise) {
    ark_cause cause;
    OK(ark_get_error_cause(env, outcome(env, promise, ark_promise_rejected), &cause));
    return cause;
}

/* A thread with an env of its own, which is given one sendable value. */
typedef struct {
    pthread_t thread;
    void (*body)(napi_env env, napi_value shared);
    ark_root shared;
} worker;

static inline void *run_worker(void *argument) {
    worker *self = argument;
    napi_env env;
    napi_value shared;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(ark_root_get_value(env, self->shared, &shared));
    self->body(env, shared);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return NULL;
}

static inline void start(napi_env env, worker *w, void (*body)(napi_env, napi_value),
                         napi_value shared) {
    w->body = body;
    OK(ark_root_create(env, shared, &w->shared));
    CHECK(pthread_create(&w->thread, NULL, run_worker, w) == 0);
}

static inline void join(worker *w) {
    CHECK(pthread_join(w->thread, NULL) == 0);
    ark_root_release(w->shared);
}

static inline void expect_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}
