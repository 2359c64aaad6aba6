/* Prints millions of element reads a second: a case, then one reader's rate, then that of two.
 * The argument is the length of the large containers. */
#define _GNU_SOURCE
#include <ark/bit_vector.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

enum { READS = 1000000, ROUNDS = 40 };

typedef struct {
    napi_sendable_ref container;
    uint32_t length;
} job;

static void check(napi_status status) {
    if (status != napi_ok) abort();
}

static void *read_elements(void *argument) {
    const job j = *(const job *)argument;
    napi_env env;
    napi_value container, element;
    check(napi_create_ark_runtime(&env));
    check(j.container != NULL
              ? napi_get_strong_sendable_reference_value(env, j.container, &container)
              : napi_create_sendable_array_with_length(env, j.length, &container));
    for (uint32_t i = 0, index = 0; i < READS; i++, index = index + 1 < j.length ? index + 1 : 0)
        check(napi_get_element(env, container, index, &element));
    check(napi_destroy_ark_runtime(&env));
    return NULL;
}

/* On the nth processor that this process may use: a short thread is otherwise slow to move. */
static pthread_t start_reader(job *j, int nth) {
    cpu_set_t allowed, chosen;
    pthread_attr_t attributes;
    pthread_t thread;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) abort();
    CPU_ZERO(&chosen);
    nth %= CPU_COUNT(&allowed);
    for (int cpu = 0; nth >= 0; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0) CPU_SET(cpu, &chosen);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof chosen, &chosen);
    if (pthread_create(&thread, &attributes, read_elements, j) != 0) abort();
    pthread_attr_destroy(&attributes);
    return thread;
}

static double rate(job *j, int readers) {
    pthread_t threads[2];
    double started = now_ns();
    for (int i = 0; i < readers; i++) threads[i] = start_reader(j, i);
    for (int i = 0; i < readers; i++) pthread_join(threads[i], NULL);
    return readers * (READS * 1e3) / (now_ns() - started);
}

static void measure(napi_env env, const char *name, napi_value container, uint32_t length) {
    job j = {.length = length};
    double best[2] = {0};
    if (container != NULL)
        check(napi_create_strong_sendable_reference(env, container, &j.container));
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double sample = rate(&j, 1 + round % 2);
        if (sample > best[round % 2]) best[round % 2] = sample;
    }
    if (container != NULL) check(napi_delete_strong_sendable_reference(env, j.container));
    printf("%s, %u\t%f\t%f\n", name, length, best[0], best[1]);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    const uint32_t lengths[] = {10, (uint32_t)strtoul(argv[1], NULL, 10)};
    napi_env env;
    napi_value container, buffer;
    void *data;
    check(napi_create_ark_runtime(&env));
    measure(env, "private arrays", NULL, 10);
    for (int i = 0; i < 2; i++) {
        uint32_t length = lengths[i];
        check(napi_create_sendable_array_with_length(env, length, &container));
        measure(env, "SendableArray", container, length);
        check(napi_create_sendable_arraybuffer(env, length * sizeof(int32_t), &data, &buffer));
        check(
            napi_create_sendable_typedarray(env, napi_int32_array, length, buffer, 0, &container));
        measure(env, "Int32Array", container, length);
        check(ark_create_bit_vector(env, length, NULL, &container));
        measure(env, "BitVector", container, length);
    }
    return napi_destroy_ark_runtime(&env);
}
