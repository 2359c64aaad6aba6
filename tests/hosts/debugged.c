/* Prints some values and the path to a leaked one, and then stops for a debugger to print them. */
#include <ark/debug.h>
#include <ark/leaks.h>
#include <ark/maps.h>

#define main run_the_harness_tests
#include "check.h"
#undef main

enum { COUNT = 8 };

void stop_here(napi_value *values, napi_ref reference) { (void)values, (void)reference; }

napi_ref leak(napi_env env, napi_value value) {
    napi_ref reference;
    OK(napi_create_reference(env, value, 1, &reference));
    return reference;
}

int main(void) {
    napi_env env;
    CHECK(napi_create_ark_runtime(&env) == napi_ok);
    napi_value values[COUNT] = {new_double(env, 1.5), new_string(env, "caf\xc3\xa9 \"x\"\n"),
                                made_by(env, napi_create_sendable_array),
                                made_by(env, napi_create_sendable_map),
                                made_by(env, napi_create_object)};
    for (uint32_t i = 0; i < 20; i++) OK(napi_set_element(env, values[2], i, new_double(env, i)));
    OK(napi_map_set_property(env, values[3], new_string(env, "key"), values[0]));
    OK(napi_set_named_property(env, values[4], "self", values[4]));
    OK(napi_create_bigint_int64(env, -5, &values[5]));
    napi_handle_scope scope;
    OK(napi_open_handle_scope(env, &scope));
    values[6] = new_string(env, "gone");
    OK(napi_close_handle_scope(env, scope));
    for (int i = 0; i < COUNT; i++) ark_print_value(env, values[i]);

    ark_path *path;
    napi_ref reference = leak(env, values[3]);
    OK(ark_find_path(env, values[3], NULL, &path));
    printf("%s", path->origin != NULL ? path->origin : "");
    stop_here(values, reference);
    return 0;
}
