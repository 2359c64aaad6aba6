/* A container's scope: when a frequent writer takes it with plain stores, and when its holder
 * exits. */
#include <ark/atomic.h>
#include <ark/deep.h>
#include <ark/sendable.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

enum { OFTEN = 10000 };

static napi_value often_written(napi_env env) {
    napi_value a = NEW("SendableArray", N(0), N(0));
    for (int i = 0; i < OFTEN; i++) OK(napi_set_element(env, a, 0, N(0)));
    return a;
}

static napi_value in_env(napi_env env, napi_value shared, napi_env other) {
    napi_sendable_ref reference;
    OK(napi_create_strong_sendable_reference(env, shared, &reference));
    CHECK(napi_get_strong_sendable_reference_value(other, reference, &shared) == napi_ok);
    OK(napi_delete_strong_sendable_reference(env, reference));
    return shared;
}

static bool went_through(napi_env env, napi_status status) {
    if (status != napi_ok) CHECK_THROWN("BusinessError: Concurrent modification exception");
    return status == napi_ok;
}

typedef struct {
    napi_env env;
    napi_value array;
} user;

/* Its data is two users, the second of whom is on another env. */
static napi_value try_to_write(napi_env env, napi_callback_info info) {
    const user *users;
    OK(napi_get_cb_info(env, info, NULL, NULL, NULL, (void **)&users));
    for (int i = 0; i < 2; i++)
        CHECK(!went_through(users[i].env, ark_array_push(users[i].env, users[i].array, N(1))));
    return N(0);
}

TEST(a_frequent_writer_conflicts_like_any_other) {
    const char *const holders[] = {"sort", "forEach"};
    user users[2] = {{env, NULL}, {NULL, NULL}};
    CHECK(napi_create_ark_runtime(&users[1].env) == napi_ok);
    for (int i = 0; i < 2; i++) {
        users[0].array = often_written(env);
        users[1].array = in_env(env, users[0].array, users[1].env);
        CALL(users[0].array, holders[i], function_of(env, try_to_write, users));
        CHECK(ark_array_push(users[1].env, users[1].array, N(1)) == napi_ok);
        CHECK(int_of(env, CALL(users[0].array, "push", N(2))) == 4);
    }
    CHECK(napi_destroy_ark_runtime(&users[1].env) == napi_ok);
}

TEST(a_frequent_writer_obeys_the_rules_of_a_store) {
    napi_value a = often_written(env);
    CHECK(napi_set_element(env, a, 0, made_by(env, napi_create_object)) != napi_ok);
    CHECK(strstr(take_exception(env), "sendable") != NULL);
    OK(napi_set_element(env, a, 2, N(7)));
    OK(ark_freeze_deep(env, a));
    CHECK(napi_set_element(env, a, 0, N(1)) != napi_ok);
    CHECK(strstr(take_exception(env), "TypeError") != NULL);
    CHECK_TEXT(a, "0,0,7");
}

TEST(a_container_outlives_the_env_that_wrote_it_often) {
    napi_env writer;
    CHECK(napi_create_ark_runtime(&writer) == napi_ok);
    napi_value a = in_env(writer, often_written(writer), env);
    CHECK(napi_destroy_ark_runtime(&writer) == napi_ok);
    CHECK(int_of(env, CALL(a, "push", N(1))) == 3);
}

static atomic_int visits_left;
static int64_t visitor_added;

/* It comes seldom, so that it mostly meets a bias. As a reader it adds 1, and as a writer a 1. */
static void *visit(void *argument) {
    const user *u = argument;
    napi_env env = u->env;
    napi_value one = N(1);
    for (; visits_left > 0; visits_left--) {
        usleep(20);
        while (!went_through(env, visits_left % 2 ? ark_array_push(env, u->array, one)
                                                  : ark_atomic_add(env, u->array, N(0), one, NULL)))
            continue;
        visitor_added++;
    }
    return NULL;
}

static int64_t sum_of(napi_env env, napi_value a, uint32_t *length) {
    int64_t sum = 0;
    OK(napi_get_array_length(env, a, length));
    for (uint32_t i = 0; i < *length; i++) sum += int_of(env, element_at(env, a, i));
    return sum;
}

TEST(no_write_is_lost_between_a_frequent_writer_and_a_visitor) {
    enum { LONGEST = 1 << 16 };
    time_t until = time(NULL) + 2; /* sanitizers get fewer rounds */
    for (int round = 0; round < 100 && time(NULL) <= until; round++) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        napi_value a = often_written(env), zero = N(0);
        user visitor;
        pthread_t thread;
        CHECK(napi_create_ark_runtime(&visitor.env) == napi_ok);
        visitor.array = in_env(env, a, visitor.env);
        visits_left = 8;
        visitor_added = 0;
        CHECK(pthread_create(&thread, NULL, visit, &visitor) == 0);
        uint32_t pushed = 0, length;
        while (visits_left > 0 && pushed < LONGEST)
            pushed += went_through(env, ark_array_push(env, a, zero));
        CHECK(pthread_join(thread, NULL) == 0);
        CHECK(sum_of(env, a, &length) == visitor_added && length == 2 + pushed + 4);
        CHECK(napi_destroy_ark_runtime(&visitor.env) == napi_ok);
        OK(napi_close_handle_scope(env, scope));
    }
}

static napi_value end_thread(napi_env env, napi_callback_info info) {
    (void)env, (void)info;
    pthread_exit(NULL);
}

static const char *exiting_method;

static void *exit_in_callback(void *argument) {
    const user *u = argument;
    napi_env env = u->env;
    CALL(u->array, exiting_method, function_of(env, end_thread, NULL));
    abort();
}

TEST(a_thread_that_exits_in_a_callback_gives_its_scope_back) {
    const char *const methods[] = {"forEach", "sort", "retainAll"};
    napi_value a = NEW("SendableArray", N(2), N(1));
    for (int i = 0; i < 3; i++) {
        user doomed;
        pthread_t thread;
        exiting_method = methods[i];
        CHECK(napi_create_ark_runtime(&doomed.env) == napi_ok);
        doomed.array = in_env(env, a, doomed.env);
        CHECK(pthread_create(&thread, NULL, exit_in_callback, &doomed) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
        OK(napi_set_element(env, a, 0, N(2)));
        CHECK(strcmp(text_of(env, a), "2,1") == 0);
        CHECK(ark_abandon_calls(doomed.env) == napi_ok);
        CHECK(napi_destroy_ark_runtime(&doomed.env) == napi_ok);
    }
}
