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

#include "heap/os.h"

/** What a host's thread goes by, as Python last told it. */
typedef struct {
    atomic_bool is_observed;
    atomic_int recursion_limit;
    /** NULL while there are no entries, or they are being dropped. */
    _Atomic(np_state *) main_state;
} np_jit_facts;

extern np_jit_facts np_jit_known;

/** Leaves behind what an earlier Python could not drop, because a run was active at its end. */
void np_jit_abandon_entries(void);
/** With no GIL, it may be called only during a run. NULL if there is none. */
np_program *np_jit_program_of(const PyObject *function);

/** Compiled code may use the upper half of a stack. UINTPTR_MAX if that is used up or unknown. */
NP_INLINE uintptr_t np_jit_stack_floor(napi_env env) {
    enum { LARGEST_STACK = 1 << 30 };
    static NP_THREAD_LOCAL uintptr_t floor, top;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!NP_LIKELY(top != 0)) {
        os_stack_bounds(&floor, &top);
        floor = top - Py_MIN(top - floor, LARGEST_STACK) / 2;
    }
    if (NP_LIKELY(here - floor < top - floor)) return floor;
    uintptr_t half = env->stack_span / 2;
    return env->has_own_stack && here - env->stack_floor - half < half ? env->stack_floor + half
                                                                       : UINTPTR_MAX;
}

#endif
