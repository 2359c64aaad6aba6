/* Calling the methods and constructors of containers from the C tests. */
#pragma once

#include "check.h"

/* A list of handles that ends with NULL. */
#define ARGS(...) ((const napi_value[]){__VA_ARGS__, NULL})
#define NO_ARGS ARGS(NULL)
#define N(integer) new_int(env, integer)
#define S(text) new_string(env, text)

static inline size_t count_of(const napi_value *argv) {
    size_t argc = 0;
    while (argv[argc] != NULL) argc++;
    return argc;
}

static inline napi_status try_call(napi_env env, napi_value self, const char *name,
                                   const napi_value *argv, napi_value *result) {
    return napi_call_function(env, self, get_named(env, self, name), count_of(argv), argv, result);
}

static inline napi_value called(napi_env env, napi_value self, const char *name,
                                const napi_value *argv) {
    napi_value result;
    OK(try_call(env, self, name, argv, &result));
    return result;
}

static inline napi_value global_named(napi_env env, const char *name) {
    return get_named(env, made_by(env, napi_get_global), name);
}

static inline napi_status try_new(napi_env env, const char *name, const napi_value *argv) {
    napi_value result;
    return napi_new_instance(env, global_named(env, name), count_of(argv), argv, &result);
}

static inline napi_value constructed(napi_env env, const char *name, const napi_value *argv) {
    napi_value result;
    OK(napi_new_instance(env, global_named(env, name), count_of(argv), argv, &result));
    return result;
}

static inline napi_value function_of(napi_env env, napi_callback body, void *data) {
    napi_value result;
    OK(napi_create_function(env, "callback", NAPI_AUTO_LENGTH, body, data, &result));
    return result;
}

static inline napi_value element_at(napi_env env, napi_value object, uint32_t index) {
    napi_value result;
    OK(napi_get_element(env, object, index, &result));
    return result;
}

#define CALL(self, name, ...) called(env, self, name, ARGS(__VA_ARGS__))
#define NEW(name, ...) constructed(env, name, ARGS(__VA_ARGS__))
#define CALL_THROWS(self, name, argv, expected)                                                    \
    THROWS(try_call(env, self, name, argv, &(napi_value){NULL}), expected)
