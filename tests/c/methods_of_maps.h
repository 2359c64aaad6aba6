/* Short ways to call the methods of maps and sets, for their tests. */
#pragma once

#include <ark/maps.h>
#include <ark/sendable.h>

#include "check.h"

#define ARGS(...)                                                                                  \
    sizeof((napi_value[]){__VA_ARGS__}) / sizeof(napi_value), (napi_value[]) { __VA_ARGS__ }
#define NO_ARGS 0, NULL

static inline napi_value global_named(napi_env env, const char *name) {
    return get_named(env, made_by(env, napi_get_global), name);
}

static inline napi_value instance_of(napi_env env, const char *name, size_t argc,
                                     const napi_value *argv) {
    napi_value result;
    OK(napi_new_instance(env, global_named(env, name), argc, argv, &result));
    return result;
}

static inline napi_status try_method(napi_env env, napi_value object, const char *name, size_t argc,
                                     const napi_value *argv) {
    napi_value result;
    return napi_call_function(env, object, get_named(env, object, name), argc, argv, &result);
}

static inline napi_value method(napi_env env, napi_value object, const char *name, size_t argc,
                                const napi_value *argv) {
    napi_value result;
    OK(napi_call_function(env, object, get_named(env, object, name), argc, argv, &result));
    return result;
}

static inline napi_value function_of(napi_env env, napi_callback callback, void *data) {
    napi_value result;
    OK(napi_create_function(env, "f", NAPI_AUTO_LENGTH, callback, data, &result));
    return result;
}

static inline napi_value local_array(napi_env env, size_t count, const napi_value *items) {
    napi_value result = made_by(env, napi_create_array);
    for (size_t i = 0; i < count; i++) OK(ark_array_push(env, result, items[i]));
    return result;
}

static inline napi_value element(napi_env env, napi_value object, uint32_t index) {
    napi_value result;
    OK(napi_get_element(env, object, index, &result));
    return result;
}

static inline napi_value value_at(napi_env env, napi_value map, napi_value key) {
    napi_value result;
    OK(napi_map_get_property(env, map, key, &result));
    return result;
}

static inline int64_t size_of(napi_env env, napi_value map_or_set) {
    return int_of(env, get_named(env, map_or_set, "size"));
}

/* Runs `call` with its first allocation failing, then its second, and so on until it succeeds. */
#define UNTIL_IT_FITS(call, after_each_failure)                                                    \
    for (size_t nth = 1;; nth++) {                                                                 \
        OK(ark_gc_fail_allocation(env, nth));                                                      \
        napi_status outcome = (call);                                                              \
        OK(ark_gc_fail_allocation(env, 0));                                                        \
        if (outcome == napi_ok) break;                                                             \
        CHECK(outcome == napi_generic_failure);                                                    \
        OK(ark_gc_verify(env));                                                                    \
        after_each_failure;                                                                        \
    }
