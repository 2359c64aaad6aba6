/** Seeing what a value is, from a program or a debugger. */
#ifndef ARK_DEBUG_H
#define ARK_DEBUG_H

#include "../js_native_api_types.h"

EXTERN_C_START

/**
 * Writes a line such as `Order {id: 7, fills: SendableArray(2) [1.5, 2]}`, cut to fit and ending
 * with a NUL. It shows 3 levels, 16 items of each and 200 bytes of a string. A NULL or stale handle
 * is described as such. It runs no getter, and leaves the pending exception and the last error as
 * they are. It fails only for a bad env or no room at all.
 */
NAPI_EXTERN napi_status ark_describe_value(napi_env env, napi_value value, char *text, size_t size);

/** Prints that line on standard error. */
NAPI_EXTERN void ark_print_value(napi_env env, napi_value value);

EXTERN_C_END

#endif
