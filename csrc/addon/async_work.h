/*
 * Asynchronous work: a callback on one of the process's worker threads, then another on the loop.
 *
 * - Work that was queued completes exactly once, and its realm does not close before.
 * - Workers start when they are needed, and never enter the heap.
 * - In the child of a fork, all outstanding work is cancelled: the parent is doing it.
 */
#pragma once

#include "addon/cleanup.h"

typedef struct napi_async_work__ async_work;

/* As in Node.js, it keeps `resource` alive if that is an object. */
async_work *work_new(napi_env env, value resource, napi_async_execute_callback execute,
                     napi_async_complete_callback complete, void *data);
void work_delete(napi_env env, async_work *w);
bool work_belongs_to(const async_work *w, napi_env env);
bool work_is_outstanding(const async_work *w);
/* It is not outstanding. All work with the same `lane_id` runs in turn, unless that is 0. */
bool work_queue(napi_env env, async_work *w, napi_qos_t qos, uintptr_t lane_id);
/* False unless it was waiting. */
bool work_cancel(async_work *w);
