/* Prints millions of element reads a second: a case, then one reader's rate, then that of two. */
#include <ark/bit_vector.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { READS = 2000000, ROUNDS = 25 };

typedef struct {
    napi_sendable_ref container;
    uint32_t length;
} job;

static void check(napi_status status) {
    if (status != napi_ok) abort();
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *read_elements(void *argument) {
    const job j = *(const job *)argument;
    napi_env env;
    napi_value container, element;
    check(napi_create_ark_runtime(&env));
    check(napi_get_strong_sendable_reference_value(env, j.container, &container));
    for (uint32_t i = 0, index = 0; i < READS; i++, index = index + 1 < j.length ? index + 1 : 0)
        check(napi_get_element(env, container, index, &element));
    check(napi_destroy_ark_runtime(&env));
    return NULL;
}

static double rate(job *j, int readers) {
    pthread_t threads[2];
    double started = seconds();
    for (int i = 0; i < readers; i++)
        if (pthread_create(&threads[i], NULL, read_elements, j) != 0) abort();
    for (int i = 0; i < readers; i++) pthread_join(threads[i], NULL);
    return readers * (READS / 1e6) / (seconds() - started);
}

static void measure(napi_env env, const char *name, napi_value container, uint32_t length) {
    job j = {.length = length};
    double best[2] = {0};
    check(napi_create_strong_sendable_reference(env, container, &j.container));
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double sample = rate(&j, 1 + round % 2);
        if (sample > best[round % 2]) best[round % 2] = sample;
    }
    check(napi_delete_strong_sendable_reference(env, j.container));
    printf("%s, %u\t%f\t%f\n", name, length, best[0], best[1]);
}

int main(void) {
    napi_env env;
    napi_value container, buffer;
    void *data;
    check(napi_create_ark_runtime(&env));
    for (uint32_t length = 10; length <= 1000000; length *= 100000) {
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
