/**
 * The start and end of a run, and its dealings with the GIL.
 *
 * - A run that Python started has the GIL at first. It lets it go only in a pool's task, once it
 * has run for a while without needing it. A run on a host's thread takes it only when it must.
 * - With no GIL in the build, "has the GIL" means that the thread is attached.
 * - Nobody waits for the GIL while its mutator runs.
 */
#ifndef NAPI_PY_JIT_RUNS_H
#define NAPI_PY_JIT_RUNS_H

#include "python/jit/convert.h"
#include "python/jit/notice.h"

#include "binding/compiled/native.h"

/** Turns of a loop between two safepoints. */
enum { NP_JIT_FUEL = 256 };

extern const jit_services np_jit_services;
/** Set when the interpreter begins to end. From then on, no run is without the GIL for long. */
extern atomic_bool np_jit_is_ending;
/** The classes whose traits are known, by the address of their shapes. */
extern _Atomic(jit_class *) np_jit_classes[JIT_CLASS_TABLE_SIZE];
/** The main interpreter, for threads that have no state there. */
extern _Atomic(napi_py_interpreter *) np_jit_interpreter;

/** With the GIL, before the first run. */
int np_jit_prepare_runtime(np_context *cx);
/** NULL, with nothing raised, if there is no memory. The mutator is not running yet. */
np_run *np_jit_begin(np_state *state, napi_env env, PyThreadState *thread, bool has_gil);
/** The mutator is running, and stops. The GIL is then as it was at the start. */
void np_jit_end(np_run *run);
bool np_jit_is_any_active(void);

/** As `jit_services` has them. */
bool np_jit_refuel(jit_run *core, value *top);
bool np_jit_may_block(jit_run *core);

/** How many more calls of Python functions the thread may make. */
NP_INLINE int *np_jit_calls_left(PyThreadState *thread) {
#if PY_VERSION_HEX >= 0x030C0000
    return &thread->py_recursion_remaining;
#else
    return &thread->recursion_remaining;
#endif
}

bool np_jit_wait_for_gil(np_run *run);
void np_jit_release_gil(np_run *run);
/** A busy interpreter takes milliseconds to give way, so a long wait for the GIL earns a long turn.
 */
void np_jit_earn_turn(np_run *run, uint64_t asked_ns);

/**
 * Stops the mutator and takes the GIL. False only on a host's thread, if Python is ending; the
 * run's exception is then None, which nothing catches.
 */
NP_INLINE bool np_jit_enter_python(np_run *run) {
    mutator_leave(run->core.mutator);
    run->needed_gil = true;
    return NP_LIKELY(run->has_gil) || np_jit_wait_for_gil(run);
}

NP_INLINE void np_jit_leave_python(np_run *run) { env_resume(run->core.env); }

/** Calls a native function whose arguments are the topmost roots. It may take the GIL to
 * learn about a class, and so may fail with `run->exception` set, as by Ctrl-C. */
value np_jit_call_native(np_run *run, const jit_native *native, value *args, size_t count);
/** It changes with any attribute of the class or its bases. 0 if CPython has run out of them. */
uint32_t np_jit_version_of(PyTypeObject *type);
/** While no run is active. With no state, they are of a Python that has ended, and are left. */
void np_jit_forget_classes(np_state *state);

#endif
