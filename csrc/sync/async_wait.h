/*
 * Waits that settle a promise instead of blocking.
 *
 * - An item is taken or sent on the loop, in the step that settles the promise. So a wait that is
 *   still pending can be cancelled with no effect.
 */
#pragma once

#include "loop/promise.h"
#include "sync/ticket.h"

typedef struct {
    void *target;
    ark_wait_kind kind;
    uint64_t deadline_ns;
    value item; /* to send; likewise the priority */
    ark_priority priority;
} wait_request;

/* On failure nothing has happened. */
promise *async_wait_start(napi_env env, wait_request request);
/* For a promise whose `wait` is set. */
bool async_wait_cancel(napi_env env, promise *p);
/* A ticket that only fulfils its promise when it is ready. The caller ends it. */
ticket *ticket_with_promise(napi_env env);
