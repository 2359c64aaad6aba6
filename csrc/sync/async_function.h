/*
 * Async functions: each call runs its body in a continuation that shares the caller's realm.
 *
 * - A body is resumed only by a job of that realm's loop, or by its closing, which cancels it.
 */
#pragma once

#include "loop/continuation.h"
#include "sync/gate.h"

/* `name` is a string; an empty one is a failure passing through. */
value async_function_new(napi_env env, value name, napi_callback body, void *data);
INLINE bool continuation_is_async(const continuation *k) { return k->entry == NULL; }
/* From a body that is not pinned. A safepoint; the caller roots `awaited`. */
sync_outcome async_await(continuation *k, value awaited, value *result);
