/*
 * The harness of the C and C++ tests. Each TEST gets a fresh `env`, and must leave no exception
 * pending, no scope open and a heap that verifies. An argument selects tests by a part of their
 * name.
 */
#pragma once

#include <ark/gc.h>
#include <ark/values.h>
#include <napi/native_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_failed(const char *file, int line, const char *what) {
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    abort();
}

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline napi_extended_error_info last_error(napi_env env) {
    const napi_extended_error_info *info;
    CHECK(napi_get_last_error_info(env, &info) == napi_ok);
    return *info;
}

/* The text of any value, good until this thread's next call. */
static inline const char *text_of(napi_env env, napi_value value) {
    static __thread char text[512];
    CHECK(napi_coerce_to_string(env, value, &value) == napi_ok);
    CHECK(napi_get_value_string_utf8(env, value, text, sizeof text, NULL) == napi_ok);
    return text;
}

/* Clears the pending exception and gives it as "Name: message", or "" if there is none. */
static inline const char *take_exception(napi_env env) {
    napi_value thrown;
    CHECK(ark_peek_exception(env, &thrown) == napi_ok);
    if (thrown == NULL) return "";
    CHECK(napi_get_and_clear_last_exception(env, &thrown) == napi_ok);
    return text_of(env, thrown);
}

static inline void check_status(napi_env env, napi_status actual, napi_status expected,
                                const char *file, int line, const char *what) {
    if (actual == expected) return;
    const char *message = last_error(env).error_message;
    (void)fprintf(stderr, "status %d (%s) instead of %d %s\n", actual, message ? message : "ok",
                  expected, take_exception(env));
    check_failed(file, line, what);
}

static inline void check_text(const char *actual, const char *expected, const char *file,
                              int line) {
    if (strcmp(actual, expected) == 0) return;
    (void)fprintf(stderr, "got \"%s\"\n", actual);
    check_failed(file, line, expected);
}

/* These use the `env` in scope. */
#define STATUS(call, expected) check_status(env, call, expected, __FILE__, __LINE__, #call)
#define OK(call) STATUS(call, napi_ok)
#define CHECK_TEXT(value, expected) check_text(text_of(env, value), expected, __FILE__, __LINE__)
#define CHECK_THROWN(expected) check_text(take_exception(env), expected, __FILE__, __LINE__)
#define THROWS(call, expected) (STATUS(call, napi_pending_exception), CHECK_THROWN(expected))
#define FAILS(call, expected, cause)                                                               \
    (STATUS(call, expected), CHECK(last_error(env).engine_error_code == (cause)))

static inline napi_value new_int(napi_env env, int64_t integer) {
    napi_value result;
    OK(napi_create_int64(env, integer, &result));
    return result;
}

static inline napi_value new_double(napi_env env, double number) {
    napi_value result;
    OK(napi_create_double(env, number, &result));
    return result;
}

static inline napi_value new_string(napi_env env, const char *text) {
    napi_value result;
    OK(napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &result));
    return result;
}

/* For the creators that take nothing, as in `made_by(env, napi_create_object)`. */
static inline napi_value made_by(napi_env env, napi_status (*create)(napi_env, napi_value *)) {
    napi_value result;
    OK(create(env, &result));
    return result;
}

static inline napi_value get_named(napi_env env, napi_value object, const char *name) {
    napi_value result;
    OK(napi_get_named_property(env, object, name, &result));
    return result;
}

static inline int64_t int_of(napi_env env, napi_value value) {
    int64_t result;
    OK(napi_get_value_int64(env, value, &result));
    return result;
}

static inline bool are_same(napi_env env, napi_value a, napi_value b) {
    bool result;
    OK(napi_strict_equals(env, a, b, &result));
    return result;
}

static inline ark_gc_stats collected(napi_env env) {
    ark_gc_stats stats;
    OK(ark_gc_collect(env));
    OK(ark_gc_get_stats(env, &stats));
    return stats;
}

/* A count for a loop: `usual`, or far fewer when every allocation collects. */
static inline int scaled(int usual) {
    return getenv("ARK_GC_STRESS") != NULL && usual > 200 ? 200 : usual;
}

typedef struct test_case {
    const char *name;
    void (*run)(napi_env env);
    struct test_case *next;
} test_case;

static test_case *first_test, **last_test_link __attribute__((unused)) = &first_test;

#define TEST(name)                                                                                 \
    static void name(napi_env env);                                                                \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static test_case entry = {#name, name, NULL};                                              \
        *last_test_link = &entry;                                                                  \
        last_test_link = &entry.next;                                                              \
    }                                                                                              \
    static void name(__attribute__((unused)) napi_env env)

int main(int argc, char **argv) {
    int passed = 0;
    for (const test_case *test = first_test; test != NULL; test = test->next) {
        if (argc > 1 && strstr(test->name, argv[1]) == NULL) continue;
        (void)fprintf(stderr, "%s\n", test->name);
        napi_env env;
        CHECK(napi_create_ark_runtime(&env) == napi_ok);
        test->run(env);
        ark_env_stats stats;
        OK(ark_get_env_stats(env, &stats));
        CHECK(stats.open_scopes == 0);
        CHECK_THROWN("");
        OK(ark_gc_verify(env));
        CHECK(napi_destroy_ark_runtime(&env) == napi_ok);
        passed++;
    }
    return passed == 0;
}
