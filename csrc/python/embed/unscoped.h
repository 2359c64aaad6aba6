/**
 * Frees the handles that an extension makes in `napi_py_env()` with no scope open.
 *
 * Nothing reports that its function has returned. So the outermost such use is noted with the
 * Python instruction that it serves, and its handles go once that instruction is seen to be over.
 * A loop comes back to the same instruction; there the handles of much earlier turns go.
 *
 * - Handles are told apart by age alone, so nothing is freed once another user may have made some:
 *   a host that has been given the env, or `napi_py.jsnapi`.
 * - Nothing is freed inside a scope or a callback, which see to their own.
 */
#ifndef NAPI_PY_UNSCOPED_H
#define NAPI_PY_UNSCOPED_H

#include "python/runtime/context.h"

/** How many of the thread's attachments have given a host the env. */
extern NP_THREAD_LOCAL unsigned np_host_attachments;

/** For `napi_py_env`, with the address that it was called from. */
void np_note_unscoped_use(np_context *cx, const void *caller);

void np_settle_unscoped_slowly(np_context *cx);
/** Before another user makes handles with no scope. */
static inline void np_settle_unscoped(np_context *cx) {
    if (!NP_LIKELY(cx->unscoped.frame == NULL)) np_settle_unscoped_slowly(cx);
}

/** When the use is known to be over. */
void np_end_unscoped(np_context *cx);

#endif
