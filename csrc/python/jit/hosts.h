/**
 * A host's calls of compiled code, with no GIL: by a name, or through a sendable function.
 *
 * - A call that goes through Python notes its callee here. Later ones find it with no lookup, for
 *   as long as its links say that the lookup would give the same.
 * - A noted callee never changes, and is freed only while no run is active.
 */
#ifndef NAPI_PY_JIT_HOSTS_H
#define NAPI_PY_JIT_HOSTS_H

#include "python/runtime/context.h"

typedef struct {
    napi_env env;
    /** The root of a sendable function, whose extra arguments are dropped; or else NULL. */
    ark_root sendable;
    /** "module:name", or with an object the name of its method. */
    const char *name;
    napi_value object;
    size_t argc;
    const napi_value *argv;
} np_host_call;

/**
 * From any thread, with or without the GIL. False, with nothing done, if it takes Python. Otherwise
 * `*result` is a handle, or NULL after a throw. Unless `is_wanted`, the handle is not the result.
 */
bool np_jit_call_from_host(const np_host_call *call, bool is_wanted, napi_value *result);
/** With the GIL, before Python runs `callable` for that call. Gives 0 or -1. */
int np_jit_notice_host_call(const np_host_call *call, PyObject *callable);
/** Unless `frees`, a thread may still be reading one. */
void np_jit_forget_host_calls(bool frees);

#endif
