/** Named values that are made once per process and live until it exits. */
#ifndef ARK_SHARED_MODULE_H
#define ARK_SHARED_MODULE_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Makes the value, which must be sendable. To fail, it throws. */
typedef napi_value (*ark_module_init)(napi_env env, void *data);

/**
 * Gives the value called `name`, running `init` if nobody has made it yet. Other callers wait
 * meanwhile; if `init` fails, the next one tries. A wait that could never end, because values need
 * each other, gives `napi_would_deadlock`. With a NULL `init`, a missing value gives NULL.
 */
NAPI_EXTERN napi_status ark_shared_module(napi_env env, const char *name, size_t length,
                                          ark_module_init init, void *data, napi_value *result);

/**
 * The first half of `ark_shared_module`, for callers that must bound their wait. If `*result` is
 * NULL and `*claimed` is true, this thread must make the value and settle it. If both are empty,
 * another thread was still at work after `timeout_ms`.
 */
NAPI_EXTERN napi_status ark_shared_module_claim(napi_env env, const char *name, size_t length,
                                                uint32_t timeout_ms, bool *claimed,
                                                napi_value *result);
/** Ends this thread's claim, whatever the status. A NULL `value` lets the next caller try. */
NAPI_EXTERN napi_status ark_shared_module_settle(napi_env env, const char *name, size_t length,
                                                 napi_value value);

EXTERN_C_END

#endif
