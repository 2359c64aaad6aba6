/**
 * Notices that shared objects are in heavy use, and wakes the compiler's thread.
 *
 * - That thread exists only while there is such use or a build. It visits the main interpreter
 * every few milliseconds, to sample the stacks and to move the builds on.
 * - Counting may start Python's collector, as making any object may, but it raises nothing.
 */
#ifndef NAPI_PY_JIT_NOTICE_H
#define NAPI_PY_JIT_NOTICE_H

#include "python/runtime/context.h"

extern NP_THREAD_LOCAL int np_jit_uses_left;
/** Whether the calling thread is inside a pool's task. */
extern NP_THREAD_LOCAL bool np_jit_in_task;

void np_jit_notice_uses(void);
/** From any thread, with or without the GIL. */
void np_jit_wake(void);

/** With the GIL: for so much work on shared objects, counted in reads of a field. */
NP_INLINE void np_jit_count_uses(int uses) {
    if (!NP_LIKELY((np_jit_uses_left -= uses) >= 0)) np_jit_notice_uses();
}

/** With the GIL, before a task or a host's call runs this callable. Gives 0 or -1. */
int np_jit_notice_entry(PyObject *callable);

#endif
