#include "loop/continuation.h"

#include <pthread.h>
#include <stdlib.h>

#include "containers/access.h"
#include "object/error.h"
#include "object/native.h"
#include "object/property.h"
#include "object/unicode.h"

enum {
    STATE_BITS = 8,
    STATE_MASK = (1 << STATE_BITS) - 1,
    ADDRESS_BITS = 48,
    QUARANTINE = 256,          /* a record is not reused until so many more have been freed */
    STACK_RESERVE = 256 << 10, /* for the last callback, and for throwing */
};

_Atomic(const ark_stack_observer *) stack_observer;
const char continuation_no_stack[] =
    "No stack for another continuation: the system's limit on mappings (vm.max_map_count) or on "
    "memory has been reached";

static struct {
    pthread_mutex_t lock; /* taken only while running */
    continuation *oldest, **newest_link;
    size_t count;
} retired = {.lock = PTHREAD_MUTEX_INITIALIZER, .newest_link = &retired.oldest};

/* A function that reads this must not be suspended afterwards, or it could be on another thread. */
static _Thread_local continuation *innermost;

static continuation *take_record(void) {
    pthread_mutex_lock(&retired.lock);
    continuation *k = retired.count > QUARANTINE ? retired.oldest : NULL;
    if (k != NULL) {
        retired.oldest = k->next;
        retired.count--;
    }
    pthread_mutex_unlock(&retired.lock);
    return k != NULL ? k : calloc(1, sizeof *k);
}

static void retire_record(continuation *k) {
    uint16_t serial = (uint16_t)((LOAD_RELAXED(&k->stamp) >> STATE_BITS) + 1);
    STORE_RELAXED(&k->stamp, (uint32_t)serial << STATE_BITS | CONTINUATION_STALE);
    memset(&k->started, 0, sizeof *k - offsetof(continuation, started));
    pthread_mutex_lock(&retired.lock);
    *retired.newest_link = k;
    retired.newest_link = &k->next;
    retired.count++;
    pthread_mutex_unlock(&retired.lock);
}

static void set_state(continuation *k, continuation_state state) {
    STORE_RELEASE(&k->stamp, (LOAD_RELAXED(&k->stamp) & ~(uint32_t)STATE_MASK) | state);
}

static void run_body(void *argument) {
    continuation *k = argument;
    k->started = true;
    k->body(k);
    k->crossing = VALUE_UNDEFINED;
    k->returned = true;
}

continuation *continuation_new(napi_env host, bool own_realm, void (*body)(continuation *self),
                               bool *no_stack) {
    *no_stack = false;
    continuation *k = take_record();
    if (k == NULL) {
        env_out_of_memory(host);
        return NULL;
    }
    k->fiber = fiber_new(run_body, k);
    *no_stack = k->fiber == NULL;
    if (k->fiber == NULL || (k->env = env_new_guest(host, own_realm)) == NULL) {
        if (k->fiber != NULL) fiber_free(k->fiber);
        retire_record(k);
        return NULL;
    }
    k->body = body;
    k->next = NULL;
    env_set_runner(k->env, (runner *)&dead_mutator);
    k->env->has_own_stack = true;
    k->env->stack_floor = (uintptr_t)fiber_stack_low(k->fiber) + STACK_RESERVE;
    k->env->stack_span = FIBER_STACK_BYTES - STACK_RESERVE;
    if (own_realm) env_let_sleep(k->env);
    set_state(k, CONTINUATION_SUSPENDED);
    return k;
}

void continuation_call_entry(continuation *self) {
    call frame;
    host_code_begin(self->env, &frame);
    self->entry(self->env, self->data);
    host_code_end(self->env, &frame);
}

uint64_t continuation_token(const continuation *k) {
    return (uint64_t)(LOAD_RELAXED(&k->stamp) >> STATE_BITS) << ADDRESS_BITS | (uintptr_t)k;
}

continuation_state continuation_claim(uint64_t token, bool even_finished, continuation **result) {
    continuation *k = *result = (continuation *)(token & ((UINT64_C(1) << ADDRESS_BITS) - 1));
    for (uint32_t seen = LOAD_RELAXED(&k->stamp);;) {
        if (seen >> STATE_BITS != token >> ADDRESS_BITS) return CONTINUATION_STALE;
        continuation_state state = seen & STATE_MASK;
        bool is_free =
            state == CONTINUATION_SUSPENDED || (even_finished && state == CONTINUATION_FINISHED);
        if (!is_free ||
            atomic_compare_exchange_weak(&k->stamp, &seen, seen - state + CONTINUATION_MOUNTED))
            return state;
    }
}

static void report_stack(const ark_stack_observer *observer, const continuation *k) {
    observer->on_stack_change(k != NULL ? fiber_stack_low(k->fiber) : NULL, FIBER_STACK_BYTES);
}

NOINLINE void continuation_resume(napi_env host, continuation *k) {
    const ark_stack_observer *observer = LOAD_ACQUIRE(&stack_observer);
    continuation *parent = innermost;
    call frame;
    frame_open(host, &frame);
    k->host = host;
    k->host_frame = &frame;
    env_wake(k->env);
    env_set_runner(k->env, host->runner);
    k->foreign_frame = observer != NULL ? observer->innermost_frame() : NULL;
    if (observer != NULL) report_stack(observer, k);
    innermost = k;
    fiber_enter(k->fiber);
    innermost = parent;
    if (observer != NULL) report_stack(observer, parent);
    k->host_frame = NULL;
    if (k->returned) {
        /* What is left to do in the env, such as its finalizers, happens on the host's stack. */
        k->env->has_own_stack = host->has_own_stack;
        k->env->stack_floor = host->stack_floor;
        k->env->stack_span = host->stack_span;
    }
    frame_close(host, &frame);
    mutator_commit(env_mutator(host));
}

NOINLINE continuation *continuation_of(napi_env env) {
    return innermost != NULL && innermost->env == env ? innermost : NULL;
}

const char *continuation_pinned(const continuation *k) {
    const ark_stack_observer *observer = LOAD_ACQUIRE(&stack_observer);
    const void *foreign_frame = observer != NULL ? observer->innermost_frame() : NULL;
    if (foreign_frame != NULL && foreign_frame != k->foreign_frame)
        return "The continuation is pinned: a Python frame is on its stack";
    if (access_is_open(k->env))
        return "The continuation is pinned: a container's scope is open on its stack";
    if (k->host->call != k->host_frame)
        return "The continuation is pinned: a call on its parent's env is on its stack";
    return NULL;
}

bool continuation_suspend(continuation *k) {
    if (!k->cancelled) fiber_leave(k->fiber);
    return !k->cancelled;
}

bool continuation_yield(continuation *k, value out) {
    /* The entry's frame is always open, so closing a scope never gets to do this. */
    if (UNLIKELY(k->env->realm->due_natives != NULL) && k->env->call->depth == 0)
        natives_finalize_due(k->env);
    k->crossing = out;
    return continuation_suspend(k);
}

/* Kept by the env. Empty unless it is a string or a number. */
static value error_detail(napi_env env, value error, const char *name) {
    value detail = object_get_named(env, value_cell(error), name);
    env->exception = VALUE_EMPTY;
    bool is_plain = value_is(detail, ark_kind_string) || value_is_number(detail);
    return is_plain && env_keep(env, detail) ? detail : VALUE_EMPTY;
}

static error_type type_named(value name) {
    error_type type = error_type_named(name);
    return type != ERROR_TYPES ? type : ERROR_PLAIN;
}

/* Throws in the host what the body has left, as a copy if it is local. A safepoint. */
static bool pass_exception(napi_env host, continuation *k) {
    napi_env env = k->env;
    value thrown = env->exception;
    if (thrown == VALUE_EMPTY) return true;
    if (process_accepts(thrown)) return throw_value(host, thrown);
    if (!value_is(thrown, ark_kind_error))
        return throw_type_error(host, ark_cause_not_sendable,
                                "The continuation threw a value that is not sendable");
    if (!env_keep(env, thrown)) return env_out_of_memory(host);
    env->exception = VALUE_EMPTY;
    value name = error_detail(env, thrown, "name"), code = error_detail(env, thrown, "code"),
          message = error_detail(env, thrown, "message");
    value copy = error_new(host, type_named(name), error_cause(thrown), code,
                           message != VALUE_EMPTY ? message : cell_value(string_from_c(host, "")));
    if (copy != VALUE_EMPTY && name != VALUE_EMPTY &&
        !object_define_named(host, value_cell(copy), "name", name, napi_default_method))
        return false;
    return throw_value(host, copy);
}

static void end_env_and_stack(napi_env host, continuation *k) {
    napi_env env = k->env;
    if (env == NULL) return;
    fiber_free(k->fiber);
    env_wake(env);
    env_set_runner(env, host->runner);
    call frame;
    host_code_begin(host, &frame);
    env_destroy(env);
    host_code_end(host, &frame);
    k->env = NULL;
}

void continuation_unmount(napi_env host, continuation *k) {
    if (k->returned) {
        end_env_and_stack(host, k);
    } else {
        env_set_runner(k->env, (runner *)&dead_mutator);
        env_let_sleep(k->env);
    }
    set_state(k, k->returned ? CONTINUATION_FINISHED : CONTINUATION_SUSPENDED);
}

bool continuation_run(napi_env host, continuation *k, value in, napi_value *out, bool *done) {
    k->crossing = in;
    continuation_resume(host, k);
    napi_value yielded = out != NULL ? handle_new(host, k->crossing) : NULL;
    bool fine = !k->returned || pass_exception(host, k);
    if (done != NULL) *done = k->returned;
    continuation_unmount(host, k);
    if (fine && out != NULL) *out = yielded;
    return fine;
}

void continuation_destroy(napi_env host, continuation *k) {
    k->cancelled = true;
    if (k->started && !k->returned) continuation_resume(host, k);
    end_env_and_stack(host, k);
    retire_record(k);
}
