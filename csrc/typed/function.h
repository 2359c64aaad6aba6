/*
 * Typed functions: shared functions whose data is an `ark_typed_function`.
 *
 * - Node-API calls them through one callback, which unboxes the arguments. The extension calls the
 *   description's own callback, with no frame.
 */
#pragma once

#include "ark/typed_function.h"
#include "heap/base.h"

/* NULL unless the handle is a typed function. The description lasts as long as that does. */
napi_status ark_get_typed_function(napi_env env, napi_value function,
                                   const ark_typed_function **result)
    ARK_PRIVATE(ark_get_typed_function);

typedef napi_status (*wait_wrapper)(napi_env env, ark_root awaitable, ark_awaited awaited,
                                    ark_wait_callback wait, void *data, int64_t timeout_ns);
/* Gives `ark_wait_without_gil` the code that knows Python. It must never be unloaded. */
void set_wait_wrapper(wait_wrapper wrapper) ARK_PRIVATE(set_wait_wrapper);
