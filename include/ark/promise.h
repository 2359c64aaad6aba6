/** What Node-API lacks for promises: their state, `then`, and settling with no deferred. */
#ifndef ARK_PROMISE_H
#define ARK_PROMISE_H

#include "../js_native_api_types.h"

EXTERN_C_START

typedef enum { ark_promise_pending, ark_promise_fulfilled, ark_promise_rejected } ark_promise_state;

/** A pending promise that is collected like any other local object. */
NAPI_EXTERN napi_status ark_promise_create(napi_env env, napi_value *result);
/** As `napi_resolve_deferred`. Only the first resolution or rejection has any effect. */
NAPI_EXTERN napi_status ark_promise_resolve(napi_env env, napi_value promise, napi_value value);
NAPI_EXTERN napi_status ark_promise_reject(napi_env env, napi_value promise, napi_value reason);
/**
 * `result` may be NULL. It gets the value or the reason, or `undefined` while pending. Reading the
 * reason counts as handling the rejection.
 */
NAPI_EXTERN napi_status ark_promise_get_state(napi_env env, napi_value promise,
                                              ark_promise_state *state, napi_value *result);
/** As `promise.then(on_fulfilled, on_rejected)`. Either function may be NULL; so may `result`. */
NAPI_EXTERN napi_status ark_promise_then(napi_env env, napi_value promise, napi_value on_fulfilled,
                                         napi_value on_rejected, napi_value *result);

EXTERN_C_END

#endif
