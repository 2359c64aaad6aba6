/** Promises. They are local objects, and their callbacks run on the env's event loop. */
#ifndef ARK_NODE_API_PROMISES_H
#define ARK_NODE_API_PROMISES_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** `deferred` keeps the promise alive until it is used, once, to resolve or reject it. */
NAPI_EXTERN napi_status napi_create_promise(napi_env env, napi_deferred *deferred,
                                            napi_value *promise);
/** If `resolution` has a `then` method, the promise follows it. */
NAPI_EXTERN napi_status napi_resolve_deferred(napi_env env, napi_deferred deferred,
                                              napi_value resolution);
NAPI_EXTERN napi_status napi_reject_deferred(napi_env env, napi_deferred deferred,
                                             napi_value rejection);
NAPI_EXTERN napi_status napi_is_promise(napi_env env, napi_value value, bool *is_promise);

EXTERN_C_END

#endif
