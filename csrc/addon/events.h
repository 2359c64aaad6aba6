/*
 * Events: callbacks that any thread sends to a realm, knowing nothing but one of its envs.
 *
 * - A sender needs no mutator, and the env may be closing or dead.
 * - An accepted event's callback is called exactly once: to run, or else to free its data.
 * - Each event posts one ticket to the loop, and a ticket runs the most urgent event that is left.
 */
#pragma once

#include "napi/ohos/events.h"
#include "object/env.h"

/* For a new env, before any other thread knows it. It is not running. False without memory. */
bool events_open(napi_env env);
/* `id` may be NULL. It is written before the event can run. */
napi_status event_send(napi_env env, ark_event_callback callback, void *data,
                       napi_event_priority priority, uint64_t *id);
napi_status event_cancel(napi_env env, uint64_t id);
