/** OpenHarmony's control of the event loop. */
#ifndef ARK_NAPI_OHOS_LOOP_H
#define ARK_NAPI_OHOS_LOOP_H

#include "../../js_native_api_types.h"
#include "../common.h"

EXTERN_C_START

/**
 * Runs the env's promise callbacks, completions and due finalizers: those that are ready, or by
 * default until nothing is outstanding. If a callback throws, it stops with that exception pending
 * and can be run again. While the loop is already running it does nothing.
 */
NAPI_EXTERN napi_status napi_run_event_loop(napi_env env, napi_event_mode mode);
/** From one of the loop's callbacks: makes `napi_run_event_loop` return after it. */
NAPI_EXTERN napi_status napi_stop_event_loop(napi_env env);

EXTERN_C_END

#endif
