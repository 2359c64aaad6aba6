#include "loop/rejections.h"

#include "loop/loop.h"
#include "object/function.h"
#include "object/realm.h"

enum { NEWS, PROMISE, REASON, ARGUMENTS };

typedef struct {
    uint64_t callback, check;
} tracker;

static realm_part tracker_part = {.size = sizeof(tracker)};

static const tracker *tracker_of(napi_env env) { return env->realm->parts[tracker_part.place]; }

bool rejections_track(napi_env env, uint64_t callback, uint64_t check) {
    tracker *t = realm_part_state(env, &tracker_part);
    if (t != NULL) *t = (tracker){callback, check};
    return t != NULL;
}

/* NULL if the reference is gone, or holds something else. */
static function *function_in(napi_env env, uint64_t token) {
    const reference *held = reference_find(&env->realm->references, token);
    value v = held != NULL ? reference_value(held) : VALUE_EMPTY;
    return value_is_function(v) ? value_cell(v) : NULL;
}

static void run_check(napi_env env, job *self) {
    (void)self;
    function *check = function_in(env, tracker_of(env)->check);
    if (check != NULL) function_call(env, check, VALUE_UNDEFINED, 0, NULL);
}

/* The check goes last, so that a handler which has come meanwhile is heard of first. */
static void run_callback(napi_env env, job *self) {
    if (self->values[NEWS] == small_integer_value(REJECTION_UNHANDLED)) {
        job *check = job_new(env, run_check);
        if (check == NULL) return;
        job_queue(env, check);
    }
    function *callback = function_in(env, tracker_of(env)->callback);
    if (callback != NULL) function_call(env, callback, VALUE_UNDEFINED, ARGUMENTS, self->values);
}

bool rejections_tell(napi_env env, rejection_news news, value promise, value reason) {
    const tracker *t = tracker_of(env);
    if (t == NULL || env->realm->closing || function_in(env, t->callback) == NULL) return false;
    bool was_out_of_memory = env->out_of_memory;
    job *j = job_new(env, run_callback);
    env->out_of_memory = was_out_of_memory;
    if (j == NULL) return false;
    j->values[NEWS] = small_integer_value(news);
    j->values[PROMISE] = promise;
    j->values[REASON] = reason;
    job_queue(env, j);
    return true;
}

AT_LOAD void register_trackers(void) { realm_add_part(&tracker_part); }
