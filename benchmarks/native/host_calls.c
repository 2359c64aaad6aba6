/* A host's threads call one small function: written in C, as a @sendable, and as a plug-in. */
#include <napi_py.h>

#include <ark/field.h>
#include <napi/native_api.h>
#include <pthread.h>

#include "clock.h"

#define OK(call) ((call) == napi_ok ? (void)0 : abort())

enum { NATIVE, SENDABLE, PLUG_IN, WAYS, BATCH = 50, PAUSE_NS = 200000, SAMPLES = 200 };

typedef struct {
    napi_py_interpreter *python;
    PyObject *reading, *function;
    double seconds;
    /* The least for a call in a batch, and the 99th percentile of calls that come now and then. */
    double ns[WAYS], slow_ns[WAYS];
} job;

typedef struct {
    const job *job;
    napi_env env;
    napi_value functions[PLUG_IN], arguments[2], nothing;
} caller;

static napi_value calibrate(napi_env env, napi_callback_info info) {
    size_t count = 2;
    napi_value arguments[2], result;
    void *field;
    double level, gain;
    OK(napi_get_cb_info(env, info, &count, arguments, NULL, &field));
    OK(ark_field_get_double(env, arguments[0], field, &level));
    OK(napi_get_value_double(env, arguments[1], &gain));
    OK(napi_create_double(env, level * gain + 1, &result));
    return result;
}

static double time_calls(const caller *c, int way, int count) {
    napi_handle_scope scope;
    napi_value result;
    double answer;
    OK(napi_open_handle_scope(c->env, &scope));
    double start = now_ns();
    for (int i = 0; i < count; i++) {
        if (way == PLUG_IN)
            OK(napi_py_call(c->job->python, c->env, "__main__:plug_in", 2, c->arguments, &result));
        else
            OK(napi_call_function(c->env, c->nothing, c->functions[way], 2, c->arguments, &result));
    }
    double elapsed = now_ns() - start;
    OK(napi_get_value_double(c->env, result, &answer));
    if (answer != 7) abort();
    OK(napi_close_handle_scope(c->env, scope));
    return elapsed / count;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(job *j, const caller *c, int way) {
    double samples[SAMPLES];
    j->ns[way] = INFINITY;
    for (double end = now_ns() + j->seconds * 1e9; now_ns() < end;)
        j->ns[way] = fmin(j->ns[way], time_calls(c, way, BATCH));
    for (int i = 0; i < SAMPLES; i++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        samples[i] = time_calls(c, way, 1);
    }
    qsort(samples, SAMPLES, sizeof *samples, ascending);
    j->slow_ns[way] = samples[SAMPLES * 99 / 100 - 1];
}

static void *run(void *data) {
    job *j = data;
    caller c = {.job = j};
    ark_field level;
    napi_py_attachment attachment;
    OK(napi_create_ark_runtime(&c.env));
    OK(ark_field_create(c.env, "level", NAPI_AUTO_LENGTH, &level));
    OK(napi_create_function(c.env, NULL, 0, calibrate, level, &c.functions[NATIVE]));
    OK(napi_create_double(c.env, 2, &c.arguments[1]));
    OK(napi_get_undefined(c.env, &c.nothing));
    if (napi_py_attach(j->python, &attachment) == NULL) abort();
    c.arguments[0] = napi_py_to_value(c.env, j->reading);
    c.functions[SENDABLE] = napi_py_to_value(c.env, j->function);
    napi_py_detach(&attachment);
    for (int way = 0; way < WAYS; way++) measure(j, &c, way);
    ark_field_delete(level);
    OK(napi_destroy_ark_runtime(&c.env));
    return NULL;
}

/* Called with the GIL. */
void call_from_threads(job *jobs, size_t count) {
    pthread_t threads[count];
    napi_py_interpreter *python = napi_py_this_interpreter();
    PyThreadState *state = PyEval_SaveThread();
    for (size_t i = 0; i < count; i++) {
        jobs[i].python = python;
        if (pthread_create(&threads[i], NULL, run, &jobs[i]) != 0) abort();
    }
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
    PyEval_RestoreThread(state);
    napi_py_release_interpreter(python);
}
