/** What the rest of the extension asks of sendable functions and of the interpreters bridge. */
#ifndef NAPI_PY_POOL_H
#define NAPI_PY_POOL_H

#include "python/runtime/internal.h"

/** Gives 1 and this interpreter's copy if `value` is a sendable Python function; else 0, or -1. */
int np_from_sendable_function(np_context *cx, napi_value value, PyObject **result);
/** Lets the standard library pass instances of a proxy type to other interpreters, where it can. */
int np_share_across_interpreters(PyTypeObject *type);
/** Steals what a Python function gave a native caller. A coroutine becomes a promise. */
napi_value np_result_for_native(napi_env env, PyObject *result);

#endif
