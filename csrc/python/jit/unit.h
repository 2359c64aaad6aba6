/**
 * A unit: the native code of a few programs, loaded from one shared object.
 *
 * - Its code takes links and programs for what they were when it was written. That is checked on
 *   the way in and after each safepoint. Once it fails the unit is dead, and its programs are
 * stepped.
 * - Native code leaves by an exit. It writes the live registers, as they are, at the start of its
 *   frame, and the exit's description says how to make a frame of those.
 */
#ifndef NAPI_PY_JIT_UNIT_H
#define NAPI_PY_JIT_UNIT_H

#include "python/jit/program.h"

#include "binding/compiled/exits.h"

typedef struct np_exit np_exit;

typedef struct {
    np_link *link;
    /** Empty if the code reads the link afresh. */
    value content;
} np_assumption;

typedef struct np_unit {
    np_handle handle;
    atomic_bool is_dead;
    size_t watch_count, assumption_count, program_count, exit_count;
    np_watch *watches;
    np_assumption *assumptions;
    np_program **programs;
    np_native_code *codes;
    np_exit *exits;
    /** How often a frame could not enter at a loop. */
    _Atomic uint64_t refusals;
} np_unit;

bool np_unit_holds_slowly(np_run *run, np_unit *unit, value *top);

/** As `jit_services.holds`. An interrupt sets `run->exception`. */
static inline bool np_unit_holds(jit_run *core, void *handle, value *top) {
    np_unit *unit = handle;
    core->has_raised = false;
    if (!NP_LIKELY(!LOAD_RELAXED(&unit->is_dead))) return false;
    return NP_LIKELY(np_watches_hold(unit->watches, unit->watch_count)) ||
           np_unit_holds_slowly((np_run *)core, unit, top);
}

/** After an exit. Gives the program, and where it goes on. */
np_program *np_jit_restore_frame(np_run *run, value *frame, int *position);
/** As `jit_services.resume`. */
value np_jit_resume(jit_run *core, value *frame, int depth);

#endif
