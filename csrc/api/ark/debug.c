/* Describing values. */
#include "ark/debug.h"

#include <stdio.h>

#include "api/api.h"
#include "inspect/describe.h"

napi_status ark_describe_value(napi_env env, napi_value handle, char *text, size_t size) {
    API_ENTER(env);
    if (text == NULL || size == 0) return napi_invalid_arg;
    value v = handle_value(env, handle);
    if (v != VALUE_EMPTY) {
        describe_value(v, text, SMALLER(size, INT32_MAX));
    } else {
        (void)snprintf(text, SMALLER(size, INT32_MAX), "<%s handle>", handle ? "stale" : "NULL");
    }
    return napi_ok;
}

void ark_print_value(napi_env env, napi_value handle) {
    char text[4096];
    bool is_described = ark_describe_value(env, handle, text, sizeof text) == napi_ok;
    (void)fprintf(stderr, "%s\n", is_described ? text : "<no env>");
}
