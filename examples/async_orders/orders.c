/*
 * A thousand clerks serve orders on one thread. Each is a plain C loop that awaits a channel and a
 * lock, while another thread places the orders.
 *
 *     cc orders.c $(napi-py config --cflags --libs) -o orders && ./orders
 */
#include <ark/continuation.h>
#include <ark/promise.h>
#include <ark/sync.h>
#include <napi/native_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CLERKS = 1000, ORDERS = 5000 };

static void check(napi_status status) {
    if (status == napi_ok) return;
    (void)fprintf(stderr, "a call failed with status %d\n", status);
    exit(1);
}

/* serve(orders, till): takes orders until the channel closes, and gives how many it took. */
static napi_value serve(napi_env env, napi_callback_info info) {
    napi_value argv[2], order, result;
    int64_t *takings, amount, served = 0;
    check(napi_get_cb_info(env, info, &(size_t){2}, argv, NULL, (void **)&takings));
    napi_value orders = argv[0], till = argv[1];

    while (ark_await(env, orders, &order) == napi_ok) {
        check(napi_get_value_int64(env, order, &amount));
        if (ark_await(env, till, NULL) != napi_ok) break;
        *takings += amount;
        check(ark_lock_release(env, till, ark_lock_exclusive));
        served++;
    }
    check(napi_get_and_clear_last_exception(env, &result)); /* "The channel is closed" */
    check(napi_create_int64(env, served, &result));
    return result;
}

static void *place_orders(void *reference) {
    napi_env env;
    napi_value orders, amount;
    check(napi_create_ark_runtime(&env));
    check(napi_get_strong_sendable_reference_value(env, reference, &orders));
    for (int i = 1; i <= ORDERS; i++) {
        check(napi_create_int32(env, i, &amount));
        check(ark_channel_send(env, orders, amount, ark_priority_medium, ark_forever));
    }
    check(ark_channel_close(env, orders));
    check(napi_destroy_ark_runtime(&env));
    return NULL;
}

int main(void) {
    napi_env env;
    napi_value clerk, argv[2], promises[CLERKS];
    napi_sendable_ref orders;
    int64_t takings = 0, served = 0;
    check(napi_create_ark_runtime(&env));
    check(ark_channel_create(env, &(ark_channel_options){.capacity = 64}, &argv[0]));
    check(ark_lock_create(env, NULL, &argv[1]));
    check(napi_create_strong_sendable_reference(env, argv[0], &orders));
    check(ark_create_async_function(env, "serve", NAPI_AUTO_LENGTH, serve, &takings, &clerk));
    for (int i = 0; i < CLERKS; i++)
        check(napi_call_function(env, NULL, clerk, 2, argv, &promises[i]));

    pthread_t customer;
    if (pthread_create(&customer, NULL, place_orders, orders) != 0) return 1;
    check(napi_run_event_loop(env, napi_event_mode_default));
    pthread_join(customer, NULL);

    for (int i = 0; i < CLERKS; i++) {
        ark_promise_state state;
        napi_value result;
        int64_t count;
        check(ark_promise_get_state(env, promises[i], &state, &result));
        check(napi_get_value_int64(env, result, &count));
        served += count;
    }
    printf("%d clerks served %lld orders and took %lld\n", CLERKS, (long long)served,
           (long long)takings);
    check(napi_delete_strong_sendable_reference(env, orders));
    check(napi_destroy_ark_runtime(&env));
    return 0;
}
