/**
 * Entries: how a call of a Python function comes to run its program instead.
 *
 * - The function's `vectorcall` leads here. Python 3.11 calls one Python function from another
 * without it, so there the front end also puts a call of the entry at the start of the function's
 * code.
 * - Only the main interpreter has entries.
 */
#ifndef NAPI_PY_JIT_ENTRY_H
#define NAPI_PY_JIT_ENTRY_H

#include "python/jit/program.h"

/**
 * For a host's thread, with or without the GIL. False, with nothing done, unless the function has
 * native code and the arguments suit it. Otherwise `*result` is a handle, or NULL after a throw.
 * With `drops_extra`, arguments that have no parameter are ignored. `result` may be NULL.
 */
bool np_jit_call_from_host(PyObject *function, napi_env env, size_t argc, const napi_value *argv,
                           bool drops_extra, napi_value *result);

#endif
