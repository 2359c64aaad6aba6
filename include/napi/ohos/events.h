/** Tasks that any thread sends to an env's thread. In C++, `napi_send_event` and its kin wrap
 * these. */
#ifndef ARK_NAPI_OHOS_EVENTS_H
#define ARK_NAPI_OHOS_EVENTS_H

#include "../../js_native_api_types.h"

EXTERN_C_START

typedef enum {
    napi_eprio_vip,
    napi_eprio_immediate,
    napi_eprio_high,
    napi_eprio_low,
    napi_eprio_idle,
} napi_event_priority;

/** For a display's frames, so it has no effect here. */
typedef enum { napi_barrier_none, napi_barrier_need, napi_barrier_force } napi_event_barrier_option;

/** `runs` is false if the event was cancelled or its env has closed: then it only frees `data`. */
typedef void (*ark_event_callback)(void *data, bool runs);

/**
 * From any thread: has the env's event loop call `callback`, in a handle scope. Events run by
 * priority, and then in the order of sending. On success the callback is called exactly once.
 * A destroyed env gives `napi_closing`. `id` may be NULL.
 */
NAPI_EXTERN napi_status ark_send_event(napi_env env, ark_event_callback callback, void *data,
                                       napi_event_priority priority, uint64_t *id);
/** From any thread. It gives `napi_generic_failure` if the event has begun. `name` is ignored. */
NAPI_EXTERN napi_status napi_cancel_event(napi_env env, uint64_t id, const char *name);

EXTERN_C_END

#endif
