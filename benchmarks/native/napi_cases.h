/*
 * What the Node-API benchmarks share. With -DPROGRAM a source is a program on our runtime; without,
 * an addon for Node.js and Bun. With -DSENDABLE it works on Sendable objects. Each line of input
 * names a case, and gets its nanoseconds per call in reply.
 */
#pragma once

#ifdef SENDABLE
#include <napi/native_api.h>
#define create_array napi_create_sendable_array_with_length
#else
#include <node_api.h>
#define create_array napi_create_array_with_length
#endif
#ifdef PROGRAM
#define ARK_NODE_DIALECT
#include <napi/native_api.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (__builtin_expect((call) != napi_ok, 0)) fail(#call);                                   \
    } while (0)

static _Noreturn void fail(const char *what) {
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

/* In `measure`. The statement sees `i`, which counts within a scope, and `batch`. */
#define TIMED(title, scopes, calls_per_scope, statement)                                           \
    if (strcmp(name, title) == 0) {                                                                \
        double start = now_ns();                                                                   \
        for (uint32_t batch = 0; batch < (scopes); batch++) {                                      \
            napi_handle_scope scope;                                                               \
            CHECK(napi_open_handle_scope(env, &scope));                                            \
            for (uint32_t i = 0; i < (calls_per_scope); i++) statement;                            \
            CHECK(napi_close_handle_scope(env, scope));                                            \
        }                                                                                          \
        return (now_ns() - start) / ((double)(scopes) * (calls_per_scope));                        \
    }

static double measure(napi_env env, const char *name);

static void reply(napi_env env, const char *name) {
    napi_handle_scope scope;
    CHECK(napi_open_handle_scope(env, &scope));
    double nanoseconds = measure(env, name);
    CHECK(napi_close_handle_scope(env, scope));
    /* Some calls report a refusal only by throwing. */
    bool thrown;
    CHECK(napi_is_exception_pending(env, &thrown));
    if (thrown) fail(name);
    printf("%f\n", nanoseconds);
    fflush(stdout);
}

#ifdef PROGRAM
int main(void) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env));
    char name[64];
    while (scanf(" %63[^\n]", name) == 1) reply(env, name);
    CHECK(napi_destroy_ark_runtime(&env));
    return 0;
}
#else
static napi_value on_line(napi_env env, napi_callback_info info) {
    char name[64];
    size_t count = 1;
    napi_value line;
    CHECK(napi_get_cb_info(env, info, &count, &line, NULL, NULL));
    CHECK(napi_get_value_string_utf8(env, line, name, sizeof name, NULL));
    reply(env, name);
    return NULL;
}

NAPI_EXTERN napi_value napi_register_module_v1(napi_env env, napi_value exports) {
    napi_property_descriptor method = {.utf8name = "onLine", .method = on_line};
    CHECK(napi_define_properties(env, exports, 1, &method));
    return exports;
}
#endif
