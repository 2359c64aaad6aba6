/*
 * Thread-safe functions: a queue that any thread fills and the realm's loop empties.
 *
 * - A call that was accepted reaches `call_js` exactly once: with no env if it is dropped.
 * - The child of a fork drops the calls that were queued: the parent is making them.
 * - The loop takes all waiting calls at once, so it meets the callers' lock once per batch.
 * - The finalizer runs once, on the loop, after the last call.
 * - Modules use one after its finalizer has run, so its memory stays a while longer, and for good
 *   if a thread still holds it.
 */
#pragma once

#include "addon/cleanup.h"

typedef struct napi_threadsafe_function__ threadsafe;

typedef struct {
    size_t limit; /* 0 for none */
    size_t holders;
    napi_threadsafe_function_call_js call_js;
    native_data finalizer; /* its hint is the context */
} threadsafe_options;

/* `callee` is a function or empty. As in Node.js, it keeps `resource` alive if that is an object.
 */
threadsafe *threadsafe_new(napi_env env, value callee, value resource, threadsafe_options options);
/* For the realm's thread. */
void threadsafe_keep_loop_alive(threadsafe *f, bool keeps);

/* For any thread that is not running. */
void *threadsafe_context(const threadsafe *f);
napi_status threadsafe_call(threadsafe *f, void *data, bool may_block);
napi_status threadsafe_post(threadsafe *f, void *data, napi_task_priority priority, bool to_front);
napi_status threadsafe_acquire(threadsafe *f);
napi_status threadsafe_release(threadsafe *f, bool abort);
