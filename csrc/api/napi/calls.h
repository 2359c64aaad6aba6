/* Starting a call whose arguments are handles. */
#pragma once

#include "api/api.h"
#include "object/function.h"

/* Begins a call. A NULL argument is undefined. On failure nothing is left on the stack. */
INLINE napi_status push_call(napi_env env, function *f, value receiver, size_t argc,
                             const napi_value *argv) {
    uint32_t top = env->top;
    if (UNLIKELY(!call_begin(env, f, receiver, argc))) return api_failure(env);
    for (size_t i = 0; i < argc; i++) {
        value argument = handle_value(env, argv[i]);
        if (UNLIKELY(argument == VALUE_EMPTY)) {
            if (argv[i] != NULL) {
                env->top = top;
                return api_bad_handle(env, argv[i], napi_invalid_arg);
            }
            argument = VALUE_UNDEFINED;
        }
        locals_push(env, argument);
    }
    return napi_ok;
}
