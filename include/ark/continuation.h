/**
 * Continuations: C code that can stop and go on later, and the async functions built on them.
 *
 * A continuation has a stack of 8 MiB and an env of its own. The env works only while it runs.
 */
#ifndef ARK_CONTINUATION_H
#define ARK_CONTINUATION_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Belongs to no env or thread. Using one that has been destroyed gives `napi_invalid_arg`. */
typedef struct ark_continuation__ *ark_continuation;

/**
 * Makes a continuation that has not started; the caller destroys it. If the system cannot map
 * another stack, it gives `napi_generic_failure` with `ark_cause_out_of_memory`.
 */
NAPI_EXTERN napi_status ark_continuation_create(napi_env env, void (*entry)(napi_env, void *data),
                                                void *data, ark_continuation *continuation);
/**
 * Runs it on this thread until it yields or its entry returns. `in` becomes the result of the yield
 * at which it stopped, so the first run's is not delivered. `out` gets what it yields next, or
 * `undefined` at the end. Any of the last three may be NULL. Only sendable values cross: an error
 * that the entry leaves pending is thrown here as a copy, and `done` is set all the same.
 *
 * One that is running or has finished gives `napi_invalid_arg`.
 */
NAPI_EXTERN napi_status ark_continuation_run(napi_env env, ark_continuation continuation,
                                             napi_value in, napi_value *out, bool *done);
/**
 * Returns to whoever ran the continuation that owns `env`. `out` and `in` may be NULL. It gives
 * `napi_cancelled`, now and from then on, if the continuation is being destroyed.
 *
 * Outside that continuation it gives `napi_invalid_arg`. With a Python frame, a container's scope
 * or a call on the parent's env on its stack, the continuation is pinned: it goes on running, and
 * this gives `napi_generic_failure` with `ark_cause_unsupported`.
 */
NAPI_EXTERN napi_status ark_continuation_yield(napi_env env, napi_value out, napi_value *in);
/** A suspended one is first run to its end, with its yield cancelled. A running one is refused. */
NAPI_EXTERN napi_status ark_continuation_destroy(napi_env env, ark_continuation continuation);

/**
 * Makes a sendable function that runs `body` in a continuation, and returns a promise of what that
 * returns or throws. The body starts at once and is resumed by the event loop of the caller's env.
 * Its own env shares the caller's local objects and references, and ends when it returns.
 */
NAPI_EXTERN napi_status ark_create_async_function(napi_env env, const char *utf8name, size_t length,
                                                  napi_callback body, void *data,
                                                  napi_value *result);
/**
 * In the body of an async function: waits for a promise's value, a channel's next item, or an
 * exclusive hold on a lock. Any other value is treated as by `await`. `result` may be NULL.
 *
 * A rejection, or a closed channel, is thrown. If the caller's env is closing it gives
 * `napi_cancelled`. It is refused where a yield would be.
 */
NAPI_EXTERN napi_status ark_await(napi_env env, napi_value awaited, napi_value *result);

EXTERN_C_END

#endif
