/**
 * Node-API, less the parts that belong to a Node.js process.
 *
 * Every function returns a status and writes its results only on `napi_ok`. A `napi_value` result
 * belongs to the innermost open scope. Any call may collect garbage; handles keep their values
 * alive and nothing moves. Functions that can run a callback say so, and return
 * `napi_pending_exception` at once while an exception is pending.
 */
#ifndef SRC_JS_NATIVE_API_H_
#define SRC_JS_NATIVE_API_H_

#include "js_native_api_types.h"
#include "node_api/buffers.h"
#include "node_api/errors.h"
#include "node_api/functions.h"
#include "node_api/objects.h"
#include "node_api/promises.h"
#include "node_api/references.h"
#include "node_api/runtime.h"
#include "node_api/values.h"

#endif
