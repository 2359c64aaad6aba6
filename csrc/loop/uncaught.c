#include "loop/uncaught.h"

#include <stdio.h>

#include "loop/log.h"
#include "loop/loop.h"
#include "object/convert.h"
#include "object/error.h"
#include "object/native.h"
#include "object/realm.h"

void log_thrown(napi_env env, const char *tag, const char *preface, value thrown) {
    const string *text = value_to_string(env, thrown);
    char message[LOG_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "%s: %s", preface, text != NULL ? text->bytes : "");
    env_forget_failure(env);
    call frame;
    host_code_begin(env, &frame);
    log_message(LOG_ERROR, 0, tag, message);
    host_code_end(env, &frame);
}

static void log_uncaught(napi_env env, value thrown) {
    log_thrown(env, "finalizer", "Uncaught in a finalizer", thrown);
}

/* Its state is the job that waits to throw, which the loop's queue keeps alive. */
static realm_part waiting_part;

static void throw_waiting(napi_env env, job *self) {
    *(job **)env->realm->parts[waiting_part.place] = NULL;
    throw_value(env, self->values[0]);
}

static void report(napi_env env, value thrown, bool has_user) {
    job **waiting = has_user ? (job **)realm_part_state(env, &waiting_part) : NULL;
    if (waiting == NULL || *waiting != NULL || (*waiting = job_new(env, throw_waiting)) == NULL) {
        log_uncaught(env, thrown);
        return;
    }
    (*waiting)->values[0] = thrown;
    job_queue(env, *waiting);
}

static void do_nothing(napi_env env, job *self) { (void)env, (void)self; }

static void log_waiting(napi_env env, void *state) {
    job *waiting = *(job **)state;
    if (waiting == NULL) return;
    mutator_enter(env_mutator(env));
    waiting->run = do_nothing; /* cleanup hooks may yet run the loop */
    log_uncaught(env, waiting->values[0]);
    mutator_leave(env_mutator(env));
}

static realm_part waiting_part = {.size = sizeof(job *), .order = -1, .close = log_waiting};

AT_LOAD void register_uncaught_errors(void) {
    realm_add_part(&waiting_part);
    native_uncaught_handler = report;
}
