/* Prints what continuations cost, and what one thread per task does: a name and a figure a line. */
#include <ark/continuation.h>
#include <ark/sync.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"

/* TASKS is not scaled: the kernel's usual limit on mappings allows 28,000 stacks. */
#ifndef SCALE
#define SCALE 1
#endif
enum { TASKS = 10000, ROUNDS = 40, HAND_OFFS = 200 };
enum { SWITCHES = 20000 * SCALE, STARTS = 200 * SCALE };

#define MUST(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))

static napi_env host;

static double resident_bytes(void) {
    char text[128];
    FILE *file = fopen("/proc/self/statm", "r");
    MUST(file == NULL || fgets(text, sizeof text, file) == NULL || fclose(file));
    char *second;
    (void)strtol(text, &second, 10);
    return strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE);
}

/* A step may count as several events. */
static void report_best(const char *name, void (*step)(void), int steps, int events) {
    double best = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (int i = 0; i < steps; i++) step();
        double each = (now_ns() - start) / steps / events;
        if (each < best) best = each;
    }
    printf("%s %f\n", name, best);
}

static ark_continuation echo;

static void echo_values(napi_env env, void *data) {
    (void)data;
    for (napi_value value = NULL; ark_continuation_yield(env, value, &value) == napi_ok;) continue;
}

static void switch_there_and_back(void) {
    napi_value value;
    napi_create_int32(host, 1, &value);
    MUST(ark_continuation_run(host, echo, value, &value, NULL));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static enum { OURS, THEIRS, OVER } turn;

static void *hand_back(void *unused) {
    pthread_mutex_lock(&mutex);
    while (turn != OVER) {
        if (turn == THEIRS) {
            turn = OURS;
            pthread_cond_signal(&changed);
        }
        pthread_cond_wait(&changed, &mutex);
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void hand_there_and_back(void) {
    pthread_mutex_lock(&mutex);
    turn = THEIRS;
    pthread_cond_signal(&changed);
    while (turn != OURS) pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void end_threads(pthread_t *threads, int count) {
    pthread_mutex_lock(&mutex);
    turn = OVER;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    turn = OURS;
}

static napi_value await_argument(napi_env env, napi_callback_info info) {
    napi_value argument, result = NULL;
    napi_get_cb_info(env, info, &(size_t){1}, &argument, NULL, NULL);
    ark_await(env, argument, &result);
    return result;
}

static napi_value receiver, channel;

static void send_one(void) {
    MUST(ark_channel_send(host, channel, channel, ark_priority_medium, 0));
}

static void run_a_task(void) {
    MUST(napi_call_function(host, NULL, receiver, 1, &channel, NULL));
    send_one();
    MUST(napi_run_event_loop(host, napi_event_mode_default));
}

static void *do_nothing(void *unused) { return unused; }

static void run_a_thread(void) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL));
}

static void measure_waiting_tasks(void) {
    double before = resident_bytes();
    for (int i = 0; i < TASKS; i++)
        MUST(napi_call_function(host, NULL, receiver, 1, &channel, NULL));
    printf("async_bytes %f\n", (resident_bytes() - before) / TASKS);

    static ark_continuation all[TASKS];
    before = resident_bytes();
    for (int i = 0; i < TASKS; i++) {
        MUST(ark_continuation_create(host, echo_values, NULL, &all[i]));
        MUST(ark_continuation_run(host, all[i], NULL, NULL, NULL));
    }
    printf("continuation_bytes %f\n", (resident_bytes() - before) / TASKS);

    for (int i = 0; i < TASKS; i++) MUST(ark_continuation_destroy(host, all[i]));
    for (int i = 0; i < TASKS; i++) send_one();
    MUST(napi_run_event_loop(host, napi_event_mode_default));
}

/* A system may not allow as many threads as tasks. */
static void measure_waiting_threads(void) {
    static pthread_t threads[TASKS / 10];
    int count = 0;
    double before = resident_bytes();
    while (count < TASKS / 10 && pthread_create(&threads[count], NULL, hand_back, NULL) == 0)
        count++;
    usleep(100000);
    printf("thread_bytes %f\n", (resident_bytes() - before) / count);
    end_threads(threads, count);
}

int main(void) {
    MUST(napi_create_ark_runtime(&host));
    MUST(ark_channel_create(host, NULL, &channel));
    MUST(ark_create_async_function(host, "receive", NAPI_AUTO_LENGTH, await_argument, NULL,
                                   &receiver));
    measure_waiting_threads();
    measure_waiting_tasks();

    pthread_t partner;
    MUST(ark_continuation_create(host, echo_values, NULL, &echo));
    MUST(pthread_create(&partner, NULL, hand_back, NULL));
    report_best("switch_ns", switch_there_and_back, SWITCHES, 2);
    report_best("hand_off_ns", hand_there_and_back, HAND_OFFS, 2);
    end_threads(&partner, 1);
    MUST(ark_continuation_destroy(host, echo));

    report_best("task_ns", run_a_task, STARTS, 1);
    report_best("thread_ns", run_a_thread, STARTS, 1);
    return napi_destroy_ark_runtime(&host);
}
