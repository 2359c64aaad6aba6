/*
 * What an OpenHarmony device refuses and Node.js allows. Strict mode refuses and reports all of it.
 * Otherwise only OpenHarmony's variants refuse, and only a bad argument: nothing has a device's
 * caps.
 */
#pragma once

#include "api/napi/dialect.h"
#include "object/strict.h"

enum {
    DEVICE_MOST_BUFFER_BYTES = 2 << 20,
    DEVICE_MOST_THREADS_OF_A_FUNCTION = 128,
    DEVICE_MOST_RUNTIMES = 64,
    DEVICE_MOST_SENDABLE_REFERENCES = 51200,
};

/* Whether the call in progress is to be refused. The condition is computed only in strict mode. */
#define DEVICE_REFUSES(condition, text)                                                            \
    (strict_is_on() && (condition) && strict_device_refuses(text))

/* For after the env has been checked. */
#define API_DEVICE_NEEDS(condition, status, text)                                                  \
    if (DEVICE_REFUSES(!(condition), "A device needs " text))                                      \
    return api_fail(env, status, ark_cause_bad_argument, "A device needs " text)

/* The same for an argument. */
#define API_DEVICE_ARGUMENT(as, condition, text)                                                   \
    if (UNLIKELY(!(condition)) && device_refuses_argument(as, "A device needs " text))             \
    return api_fail(env, napi_invalid_arg, ark_cause_bad_argument, "A device needs " text)

INLINE bool device_refuses_argument(dialect as, const char *text) {
    return DEVICE_REFUSES(true, text) || as == AS_OPENHARMONY;
}

/* The same for the top of a function that leaves the env to another. */
#define API_DEVICE_ARGUMENT_FIRST(as, condition, text)                                             \
    if (((as) == AS_OPENHARMONY || strict_is_on()) && UNLIKELY(!(condition))) {                    \
        API_CHECK_ENV(env);                                                                        \
        API_DEVICE_ARGUMENT(as, false, text);                                                      \
    }                                                                                              \
    (void)0

#define API_DEVICE_BUFFER_SIZE(length)                                                             \
    API_DEVICE_ARGUMENT_FIRST(AS_NODE, (length) > 0 && (length) <= DEVICE_MOST_BUFFER_BYTES,       \
                              "a Buffer to have from 1 byte to 2 MiB: use an ArrayBuffer")

/* Node.js takes NULL for an empty text. This looks at the mode last, since its callers are hot. */
INLINE bool api_has_text(const void *text, size_t length, dialect as) {
    return LIKELY(text != NULL) ||
           (length == 0 &&
            !device_refuses_argument(as, "A device needs a text, even an empty one"));
}
