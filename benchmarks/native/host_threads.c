/* Native threads that add to a counter each: a Sendable's field, or a Python object's attribute. */
#include <napi_py.h>

#include <ark/field.h>
#include <napi/native_api.h>
#include <pthread.h>

#include "clock.h"

#define OK(call) ((call) == napi_ok ? (void)0 : abort())

enum { BATCH = 100, PAUSE_NS = 200000 };

typedef struct {
    PyObject *counter;
    bool is_sendable;
    double seconds;
    double *latencies; /* in ns */
    size_t samples, updates;
    double per_second;
} job;

typedef struct {
    napi_env env;
    napi_value counter;
    ark_field field;
    PyObject *object, *name, *one;
    PyThreadState *thread;
} updater;

static void update_sendable(const updater *u) {
    double count;
    OK(ark_field_get_double(u->env, u->counter, u->field, &count));
    OK(ark_field_set_double(u->env, u->counter, u->field, count + 1));
}

/* The least that the GIL allows: the thread state and the attribute's name are kept. */
static void update_python(const updater *u) {
    PyEval_RestoreThread(u->thread);
    PyObject *count = PyObject_GetAttr(u->object, u->name), *next = PyNumber_Add(count, u->one);
    if (PyObject_SetAttr(u->object, u->name, next) < 0) abort();
    Py_DECREF(next);
    Py_DECREF(count);
    PyEval_SaveThread();
}

static void measure(job *j, void (*update)(const updater *), const updater *u) {
    double start = now_ns(), elapsed = 0;
    for (; elapsed < j->seconds * 1e9; elapsed = now_ns() - start, j->updates += BATCH)
        for (int i = 0; i < BATCH; i++) update(u);
    j->per_second = (double)j->updates / elapsed * 1e9;
    /* Latency is timed on updates that come now and then, as events do. In the loop above, a thread
       that has the GIL keeps it for many updates, which hides its waits from the percentiles. */
    for (size_t i = 0; i < j->samples; i++, j->updates++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        double before = now_ns();
        update(u);
        j->latencies[i] = now_ns() - before;
    }
}

static void *run(void *data) {
    job *j = data;
    PyGILState_STATE state = PyGILState_Ensure();
    updater u = {.object = j->counter,
                 .name = PyUnicode_InternFromString("count"),
                 .one = PyFloat_FromDouble(1)};
    OK(napi_create_ark_runtime(&u.env));
    OK(ark_field_create(u.env, "count", NAPI_AUTO_LENGTH, &u.field));
    if (j->is_sendable) u.counter = napi_py_to_value(u.env, j->counter);
    u.thread = PyEval_SaveThread();
    measure(j, j->is_sendable ? update_sendable : update_python, &u);
    ark_field_delete(u.field);
    OK(napi_destroy_ark_runtime(&u.env));
    PyEval_RestoreThread(u.thread);
    Py_DECREF(u.name);
    Py_DECREF(u.one);
    PyGILState_Release(state);
    return NULL;
}

/* Called without the GIL. */
void run_threads(job *jobs, size_t count) {
    pthread_t threads[count];
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run, &jobs[i]) != 0) abort();
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
}
