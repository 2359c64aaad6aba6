/** Driving an env's event loop from a host's own. */
#ifndef ARK_LOOP_H
#define ARK_LOOP_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** As a timeout, which is otherwise in nanoseconds. Any negative one means the same. */
enum { ark_forever = -1 };

/**
 * A descriptor that polls as readable while the loop has something to run. The env owns it: do not
 * read or close it. In the child of a `fork` the same number names a new descriptor.
 */
NAPI_EXTERN napi_status ark_loop_get_fd(napi_env env, int *result);
/**
 * Runs what is ready. If nothing is but work is outstanding, it first waits up to `timeout_ns`; a
 * signal may end the wait early. Unlike `napi_run_event_loop` it works inside the loop's callbacks.
 * `alive`, which may be NULL, says whether anything is still ready or outstanding.
 */
NAPI_EXTERN napi_status ark_loop_run_once(napi_env env, int64_t timeout_ns, bool *alive);
/** As `napi_run_event_loop` with `napi_event_mode_nowait`, but strict mode allows it in any env. */
NAPI_EXTERN napi_status ark_loop_run_ready(napi_env env);

EXTERN_C_END

#endif
