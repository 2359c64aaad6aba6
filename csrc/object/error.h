/*
 * Error objects and the pending exception.
 *
 * - Errors are local objects. One that the runtime throws remembers its ark_cause.
 * - Throwing reaches no safepoint, keeps an exception that is already pending, and gives false, so
 *   that `return throw_...(...)` fails a function that returns a bool or a value.
 */
#pragma once

#include "object/env.h"

typedef enum {
    ERROR_PLAIN,
    ERROR_TYPE,
    ERROR_RANGE,
    ERROR_SYNTAX,
    ERROR_REFERENCE,
    ERROR_EVAL,
    ERROR_URI,
    ERROR_AGGREGATE,
    ERROR_TYPES
} error_type;

/* BusinessError codes. */
enum {
    BUSINESS_BAD_PARAMETER = 401,
    BUSINESS_OUT_OF_RANGE = 10200001,
    BUSINESS_BAD_RECEIVER = 10200011,
    BUSINESS_NEEDS_NEW = 10200012,
    BUSINESS_CONCURRENT_MODIFICATION = 10200201
};

/* `message` is a string; an empty one is a failure passing through. `code` may be empty. */
value error_new(napi_env env, error_type type, ark_cause cause, value code, value message);
ark_cause error_cause(value v);
/* ERROR_TYPES unless `name` is the string that names a type. */
error_type error_type_named(value name);

/* An empty value is a failure passing through. */
INLINE bool throw_value(napi_env env, value v) {
    if (env->exception == VALUE_EMPTY) env->exception = v;
    return false;
}

__attribute__((cold, format(printf, 4, 5))) void raise_error(napi_env env, error_type type,
                                                             ark_cause cause, const char *format,
                                                             ...) ARK_PRIVATE(raise_error);
__attribute__((cold, format(printf, 4, 5))) void
raise_business_error(napi_env env, int code, ark_cause cause, const char *format, ...)
    ARK_PRIVATE(raise_business_error);

/* The compiler sees the false, so it knows that what follows a throw is not reached. */
INLINE bool thrown_failure(void) { return false; }
#define throw_error(...) (raise_error(__VA_ARGS__), thrown_failure())
#define throw_business_error(...) (raise_business_error(__VA_ARGS__), thrown_failure())
#define throw_type_error(env, cause, ...) throw_error(env, ERROR_TYPE, cause, __VA_ARGS__)

/* A TypeError with a `key` property, if there is a key: upstream's messages rarely name it. */
COLD bool throw_about_key(napi_env env, ark_cause cause, value key, const char *message)
    ARK_PRIVATE(throw_about_key);
INLINE bool throw_read_only(napi_env env, ark_cause cause, value key) {
    return throw_about_key(env, cause, key, "Cannot assign to read only property");
}
