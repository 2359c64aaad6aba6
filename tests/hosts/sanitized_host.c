/* Plain data that our locks, conditions and channels guard. With an argument, some that is not. */
#include <ark/sync.h>
#include <pthread.h>

#define main run_the_harness_tests
#include "check.h"
#undef main

enum { ROUNDS = 500 };

static napi_sendable_ref shared[3];
static int counter, unguarded, turn, parcels[ROUNDS];
static bool has_race;

static void *work(void *is_sender) {
    napi_env env;
    napi_value lock, condition, channel, item;
    char text[64];
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(napi_get_strong_sendable_reference_value(env, shared[0], &lock));
    OK(napi_get_strong_sendable_reference_value(env, shared[1], &condition));
    OK(napi_get_strong_sendable_reference_value(env, shared[2], &channel));
    for (int i = 0; i < ROUNDS; i++) {
        OK(ark_lock_acquire(env, lock, ark_lock_exclusive, ark_forever));
        while (turn != (is_sender != NULL)) OK(ark_condition_wait(env, condition, ark_forever));
        counter++;
        turn = !turn;
        OK(ark_condition_notify(env, condition, 1));
        OK(ark_lock_release(env, lock, ark_lock_exclusive));
    }
    for (int i = 0; i < ROUNDS; i++) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        if (is_sender != NULL) {
            parcels[i] = i;
            item = new_string(env, "a text that is long enough for memcpy");
            OK(ark_channel_send(env, channel, item, ark_priority_medium, ark_forever));
        } else {
            OK(ark_channel_recv(env, channel, ark_forever, &item));
            OK(napi_get_value_string_utf8(env, item, text, sizeof text, NULL));
            CHECK(parcels[i] == i);
        }
        OK(napi_close_handle_scope(env, scope));
        if (i % 100 == 0) OK(ark_gc_collect(env));
    }
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    if (has_race) unguarded++;
    return NULL;
}

int main(int argc, char **argv) {
    (void)argv;
    has_race = argc > 1;
    napi_env env;
    napi_value made[3];
    pthread_t threads[2];
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    OK(ark_lock_create(env, NULL, &made[0]));
    OK(ark_condition_create(env, NULL, made[0], &made[1]));
    OK(ark_channel_create(env, NULL, &made[2]));
    for (int i = 0; i < 3; i++) OK(napi_create_strong_sendable_reference(env, made[i], &shared[i]));
    for (int i = 0; i < 2; i++) CHECK(pthread_create(&threads[i], NULL, work, i ? env : NULL) == 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    printf("%d\n", counter);
    return 0;
}
