/* Freezing, copying and capturing all that a value leads to. Each is a safepoint: root the value.
 */
#pragma once

#include "graph/graph.h"

bool deep_freeze(napi_env env, value v);
/* `copies` may be NULL. */
value deep_copy(napi_env env, value v, bool deep, map *copies);
/* A deep copy that refuses what `ark_capture_state` refuses. */
value deep_copy_state(napi_env env, value v);
graph *deep_capture(napi_env env, value v, ark_capture what);
