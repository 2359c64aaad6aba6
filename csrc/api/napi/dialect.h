/*
 * Where Node.js and OpenHarmony part ways. A function that both have takes a constant `dialect`,
 * and is exported once for each. They differ only once a check has failed, so neither pays for the
 * other.
 */
#pragma once

#include "addon/module.h"
#include "api/api.h"

typedef enum { AS_NODE, AS_OPENHARMONY } dialect;

/* What Node.js refuses and OpenHarmony allows is refused only to an addon of Node.js. */
INLINE bool api_serves_addon(napi_env env) { return module_api_version(running_module(env)) != 0; }

/* For a function that Node.js does not run while an exception is pending. */
#define API_ADDON_GUARD()                                                                          \
    if (UNLIKELY(env->exception != VALUE_EMPTY) && api_serves_addon(env)) return api_failure(env)

/* For what the runtime left behind, where Node.js has a status of its own for an exception. */
COLD napi_status api_failure_as(napi_env env, napi_status if_thrown);

/* Keeps the primitive's box, as the newest local. `if_nullish` goes with a TypeError. */
COLD napi_status api_box(napi_env env, napi_value handle, dialect as, napi_status if_nullish);

/* Declares the object `name`, or returns a status. Node.js boxes a primitive; OpenHarmony refuses.
 */
#define API_TARGET_OR(name, handle, as, if_nullish)                                                \
    value name##_value = handle_value(env, handle);                                                \
    if (UNLIKELY(!value_is_object(name##_value))) {                                                \
        API_TRY_STATUS(api_box(env, handle, as, if_nullish));                                      \
        name##_value = env->locals[env->top - 1].content;                                          \
    }                                                                                              \
    object *name = value_cell(name##_value)
#define API_TARGET(name, handle, as) API_TARGET_OR(name, handle, as, napi_object_expected)

#define API_UNPACK(...) __VA_ARGS__
/* Exports `name`, whose last parameter is the dialect, as napi_`name` and ark_ohos_`name`. */
#define API_IN_BOTH_DIALECTS(name, parameters, arguments)                                          \
    napi_status napi_##name parameters { return name(API_UNPACK arguments, AS_NODE); }             \
    napi_status ark_ohos_##name parameters { return name(API_UNPACK arguments, AS_OPENHARMONY); }
