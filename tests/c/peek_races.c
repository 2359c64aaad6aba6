/* A thread peeks at a handle of an env that it has passed on, while the new user works in it. */
#include <ark/facade.h>
#include <pthread.h>
#include <stdatomic.h>

#include "check.h"

/* A double this large needs a local, but no cell. */
static const double HUGE_NUMBER = 1e300;
static atomic_bool destroyed;

/* Only memory that is unmapped makes a stale read crash, but a sanitizer sees any. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { LOCALS = 5000 };
#else
enum { LOCALS = 100000 };
#endif

static void *grow_and_destroy(void *passed_on) {
    napi_env env = passed_on;
    napi_value handle;
    for (int i = 0; i < LOCALS; i++) OK(napi_create_double(env, HUGE_NUMBER, &handle));
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    destroyed = true;
    return NULL;
}

TEST(a_peek_survives_the_growth_and_the_end_of_an_env_on_another_thread) {
    for (int round = 0; round < 100; round++) {
        napi_env passed_on;
        napi_value handle;
        OK(napi_create_ark_runtime(&passed_on));
        OK(napi_create_double(passed_on, HUGE_NUMBER, &handle));
        ark_note_env(passed_on);
        destroyed = false;
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, grow_and_destroy, passed_on) == 0);
        double number;
        while (!destroyed) CHECK(!ark_peek_number(handle, &number) || number == HUGE_NUMBER);
        CHECK(pthread_join(thread, NULL) == 0);
        CHECK(!ark_peek_number(handle, &number));
    }
}
