/* Two threads use one Sendable object: the second finds it through a sendable reference. */
#include <napi/native_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call) ((call) == napi_ok ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))

static void *worker(void *shared) {
    napi_env env; /* each thread has its own */
    napi_value counter, count;
    TRY(napi_create_ark_runtime(&env));
    TRY(napi_get_strong_sendable_reference_value(env, shared, &counter));
    TRY(napi_create_int32(env, 42, &count));
    TRY(napi_set_named_property(env, counter, "count", count));
    TRY(napi_destroy_ark_runtime(&env));
    return NULL;
}

int main(void) {
    napi_env env;
    napi_value counter, count, text, error;
    TRY(napi_create_ark_runtime(&env));

    /* The first value makes `count` a number field. */
    TRY(napi_create_int32(env, 0, &count));
    napi_property_descriptor field = {
        .utf8name = "count", .value = count, .attributes = napi_writable};
    TRY(napi_create_sendable_object_with_properties(env, 1, &field, &counter));

    napi_sendable_ref shared;
    pthread_t thread;
    TRY(napi_create_strong_sendable_reference(env, counter, &shared));
    if (pthread_create(&thread, NULL, worker, shared) != 0) return 1;
    pthread_join(thread, NULL);
    TRY(napi_delete_strong_sendable_reference(env, shared));

    int32_t seen;
    TRY(napi_get_named_property(env, counter, "count", &count));
    TRY(napi_get_value_int32(env, count, &seen));
    printf("count = %d\n", seen);

    /* A string does not fit, so the write throws and the field keeps its value. */
    TRY(napi_create_string_utf8(env, "many", NAPI_AUTO_LENGTH, &text));
    if (napi_set_named_property(env, counter, "count", text) == napi_pending_exception) {
        char message[100];
        TRY(napi_get_and_clear_last_exception(env, &error));
        TRY(napi_coerce_to_string(env, error, &text));
        TRY(napi_get_value_string_utf8(env, text, message, sizeof message, NULL));
        puts(message);
    }
    TRY(napi_destroy_ark_runtime(&env));
    return 0;
}
