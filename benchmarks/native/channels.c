/*
 * Channels and locks from C, a queue made of a mutex and condition variables, and the bare
 * hand-offs that no queue can beat. Each exported function takes one sample, in nanoseconds.
 */
#define _GNU_SOURCE
#include <ark/root.h>
#include <ark/sync.h>
#include <linux/futex.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"

#define MUST(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))

/* ---- Two threads ---- */

typedef struct {
    napi_env env;
    napi_value objects[2];
    int index, count, core;
} side;

static struct {
    void (*work)(const side *self);
    ark_root objects[2];
    atomic_int arrived;
    double start, end[2];
} job;

static void *run_side(void *data) {
    side *self = data;
    cpu_set_t cores = {0};
    CPU_SET(self->core, &cores);
    MUST(sched_setaffinity(0, sizeof cores, &cores) || napi_create_ark_runtime(&self->env));
    for (int i = 0; i < 2; i++)
        if (job.objects[i]) MUST(ark_root_get_value(self->env, job.objects[i], &self->objects[i]));
    if (++job.arrived == 2) job.start = now_ns();
    while (job.arrived < 2) sched_yield();
    job.work(self);
    job.end[self->index] = now_ns();
    MUST(napi_destroy_ark_runtime(&self->env));
    return NULL;
}

static double on_two_threads(void (*work)(const side *self), int count, int first, int second) {
    side sides[] = {{.index = 0, .count = count, .core = first},
                    {.index = 1, .count = count, .core = second}};
    pthread_t threads[2];
    job.work = work;
    job.arrived = 0;
    for (int i = 0; i < 2; i++) MUST(pthread_create(&threads[i], NULL, run_side, &sides[i]));
    for (int i = 0; i < 2; i++) MUST(pthread_join(threads[i], NULL));
    for (int i = 0; i < 2; i++) {
        ark_root_release(job.objects[i]);
        job.objects[i] = NULL;
    }
    return (job.end[job.end[1] > job.end[0]] - job.start) / count;
}

/* ---- Floors: one word says whose turn it is ---- */

static _Alignas(128) atomic_int turn;

static void spin_for_turns(const side *self) {
    for (int i = 0; i < self->count; i++, turn = !self->index)
        while (turn != self->index) continue;
}

static void yield_for_turns(const side *self) {
    for (int i = 0; i < self->count; i++, turn = !self->index)
        while (turn != self->index) sched_yield();
}

static void sleep_for_turns(const side *self) {
    for (int i = 0; i < self->count; i++) {
        while (turn != self->index)
            syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !self->index, NULL);
        turn = !self->index;
        syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
    }
}

double bare_round_trip(int count, int first, int second) {
    return on_two_threads(first == second ? yield_for_turns : spin_for_turns, count, first, second);
}

double futex_round_trip(int count, int first, int second) {
    return on_two_threads(sleep_for_turns, count, first, second);
}

/* ---- The peer ---- */

enum { LARGEST_QUEUE = 1 << 22 };

static struct plain_queue {
    _Alignas(128) pthread_mutex_t mutex;
    pthread_cond_t filled, drained;
    size_t head, tail, capacity;
    int items[LARGEST_QUEUE];
} queues[2];

static void plain_send(const side *self, int which, int item) {
    (void)self;
    struct plain_queue *queue = &queues[which];
    pthread_mutex_lock(&queue->mutex);
    while (queue->tail - queue->head == queue->capacity)
        pthread_cond_wait(&queue->drained, &queue->mutex);
    queue->items[queue->tail++ % LARGEST_QUEUE] = item;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->filled);
}

static int plain_recv(const side *self, int which) {
    (void)self;
    struct plain_queue *queue = &queues[which];
    pthread_mutex_lock(&queue->mutex);
    while (queue->tail == queue->head) pthread_cond_wait(&queue->filled, &queue->mutex);
    int item = queue->items[queue->head++ % LARGEST_QUEUE];
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->drained);
    return item;
}

static void plain_prepare(size_t capacity) {
    for (int i = 0; i < 2; i++) {
        queues[i].head = queues[i].tail = 0;
        queues[i].capacity = capacity != 0 ? capacity : LARGEST_QUEUE;
    }
}

static void plain_lock(const side *self) {
    (void)self;
    pthread_mutex_lock(&queues[0].mutex);
}

static void plain_unlock(const side *self) {
    (void)self;
    pthread_mutex_unlock(&queues[0].mutex);
}

/* ---- Ours ---- */

static void our_send(const side *self, int which, int item) {
    napi_value value;
    napi_create_int32(self->env, item, &value);
    MUST(
        ark_channel_send(self->env, self->objects[which], value, ark_priority_medium, ark_forever));
}

static int our_recv(const side *self, int which) {
    napi_value value;
    int item;
    MUST(ark_channel_recv(self->env, self->objects[which], ark_forever, &value));
    napi_get_value_int32(self->env, value, &item);
    return item;
}

static void our_lock(const side *self) {
    MUST(ark_lock_acquire(self->env, self->objects[0], ark_lock_exclusive, ark_forever));
}

static void our_unlock(const side *self) {
    MUST(ark_lock_release(self->env, self->objects[0], ark_lock_exclusive));
}

static void share_objects(const ark_channel_options *channels) {
    napi_env env;
    napi_value object;
    MUST(napi_create_ark_runtime(&env));
    for (int i = 0; i < 2; i++) {
        MUST(channels != NULL ? ark_channel_create(env, channels, &object)
                              : ark_lock_create(env, NULL, &object));
        MUST(ark_root_create(env, object, &job.objects[i]));
    }
    MUST(napi_destroy_ark_runtime(&env));
}

static void our_prepare(size_t capacity) {
    share_objects(&(ark_channel_options){.capacity = capacity});
}

/* ---- The cases, each for both ---- */

#define CASE(kind, name, prepare, step)                                                            \
    static void kind##_##name##_side(const side *self) {                                           \
        for (int i = 0; i < self->count; i++) step;                                                \
    }                                                                                              \
    double kind##_##name(int count, int first, int second) {                                       \
        prepare;                                                                                   \
        return on_two_threads(kind##_##name##_side, count, first, second);                         \
    }

#define STREAM(kind) self->index ? MUST(kind##_recv(self, 0) != i) : kind##_send(self, 0, i)
#define ALONE(steps) self->index ? (void)(i = self->count) : (steps)

#define CASES(kind)                                                                                \
    CASE(kind, round_trip, kind##_prepare(0),                                                      \
         self->index ? kind##_send(self, 1, kind##_recv(self, 0))                                  \
                     : (kind##_send(self, 0, i), MUST(kind##_recv(self, 1) != i)))                 \
    CASE(kind, stream, kind##_prepare(0), STREAM(kind))                                            \
    CASE(kind, bounded_stream, kind##_prepare(64), STREAM(kind))                                   \
    CASE(kind, send_and_recv, kind##_prepare(0),                                                   \
         ALONE((kind##_send(self, 0, i), MUST(kind##_recv(self, 0) != i))))                        \
    CASE(kind, free_lock, share_objects(NULL), ALONE((kind##_lock(self), kind##_unlock(self))))    \
    CASE(kind, busy_lock, share_objects(NULL), (kind##_lock(self), kind##_unlock(self)))

CASES(our)
CASES(plain)
