/* One env on stacks that take turns. Here a variable says which is running, and none is real. */
#include <pthread.h>
#include <stdatomic.h>

#include "binding/sync.h"
#include "calls.h"
#include "object/strands.h"

enum { STACKS = 200, TURNS = 20000 };

static char stacks[STACKS];
static size_t running;

static stack_name find_running(void) { return (stack_name){1, &stacks[running]}; }

static napi_env env_on_two_stacks(void) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    for (running = 2; running-- > 0;) strands_note_user(env, find_running);
    running = 0;
    return env;
}

static ark_env_stats stats_of(napi_env env) {
    ark_env_stats stats;
    OK(ark_get_env_stats(env, &stats));
    return stats;
}

static atomic_bool finished;

static void *collect_until_finished(void *unused) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    while (!finished) OK(ark_gc_collect(env));
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
    return unused;
}

TEST(scopes_close_in_any_order_while_another_thread_collects) {
    napi_handle_scope scopes[STACKS] = {0};
    napi_value texts[STACKS];
    pthread_t collector;
    env = env_on_two_stacks();
    CHECK(pthread_create(&collector, NULL, collect_until_finished, NULL) == 0);
    for (uint32_t turn = 0, seed = 1, turns = (uint32_t)scaled(TURNS); turn < turns + STACKS;
         turn++) {
        seed = seed * 1664525 + 1013904223;
        running = turn < turns ? (seed >> 16) % STACKS : turn - turns;
        char own[32];
        (void)snprintf(own, sizeof own, "stack %zu", running);
        if (scopes[running] != NULL) {
            CHECK_TEXT(texts[running], own);
            OK(napi_close_handle_scope(env, scopes[running]));
            scopes[running] = NULL;
        } else if (turn < turns) {
            OK(napi_open_handle_scope(env, &scopes[running]));
            texts[running] = S(own);
        }
    }
    finished = true;
    CHECK(pthread_join(collector, NULL) == 0);
    CHECK(stats_of(env).local_handles == 0 && stats_of(env).open_scopes == 0);
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
}

/* It leaves another stack with a scope and an exception, and returns while that one is current. */
static napi_value switch_away(napi_env env, napi_callback_info info) {
    napi_value own = S("first");
    napi_handle_scope scope;
    running = 1;
    FAILS(napi_get_cb_info(env, info, NULL, NULL, NULL, NULL), napi_invalid_arg,
          ark_cause_stale_handle);
    CHECK(napi_destroy_ark_runtime(&(napi_env){env}) == napi_generic_failure);
    OK(napi_open_handle_scope(env, &scope));
    OK(napi_throw_error(env, NULL, "second"));
    running = 0;
    return own;
}

TEST(a_callback_returns_to_its_own_frame) {
    env = env_on_two_stacks();
    napi_value callee = function_of(env, switch_away, NULL), result;
    OK(napi_call_function(env, callee, callee, 0, NULL, &result));
    collected(env);
    CHECK_TEXT(result, "first");
    CHECK(stats_of(env).open_scopes == 1 && stats_of(env).abandoned_scopes == 0);
    running = 1;
    CHECK_THROWN("Error: second");
    running = 0;
    CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
}
