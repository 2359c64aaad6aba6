/* Calls the function in the shared module "rule" from a thread that Python has never seen. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "ark/promise.h"
#include "ark/shared_module.h"
#include "napi/native_api.h"

#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))
#define OK(call) CHECK((call) == napi_ok)

typedef struct {
    double numbers[3];
    char text[200];
} job;

static void *run(void *data) {
    job *j = data;
    napi_env env;
    napi_value rule, function, args[3], result;
    bool is_promise, threw;
    OK(napi_create_ark_runtime(&env));
    OK(ark_shared_module(env, "pool.rule", NAPI_AUTO_LENGTH, NULL, NULL, &rule));
    OK(napi_get_named_property(env, rule, "apply", &function));
    for (int i = 0; i < 3; i++) OK(napi_create_double(env, j->numbers[i], &args[i]));
    napi_call_function(env, rule, function, 3, args, &result);
    OK(napi_is_exception_pending(env, &threw));
    if (threw) OK(napi_get_and_clear_last_exception(env, &result));
    OK(napi_is_promise(env, result, &is_promise));
    const char *how = threw ? "threw" : "returned";
    if (is_promise) {
        ark_promise_state state;
        OK(napi_run_event_loop(env, napi_event_mode_default));
        OK(ark_promise_get_state(env, result, &state, &result));
        how = (const char *[]){"pending", "fulfilled", "rejected"}[state];
    }
    int length = snprintf(j->text, sizeof j->text, "%s ", how);
    OK(napi_coerce_to_string(env, result, &result));
    OK(napi_get_value_string_utf8(env, result, j->text + length, sizeof j->text - length, NULL));
    OK(napi_destroy_ark_runtime(&env));
    return NULL;
}

__attribute__((visibility("default"))) const char *call_on_new_thread(double a, double b) {
    static job j;
    pthread_t thread;
    j = (job){.numbers = {a, b, 99}};
    CHECK(pthread_create(&thread, NULL, run, &j) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    return j.text;
}
