/**
 * The heap's value for each member of an enum, so that converting one runs no Python code.
 *
 * - Entries are only added, from any thread, and last as long as the interpreter.
 * - Other cells for the same member exist, since each store from Python makes one.
 */
#ifndef NAPI_PY_JIT_MEMBERS_H
#define NAPI_PY_JIT_MEMBERS_H

#include "python/jit/held.h"

/** VALUE_EMPTY if the object has not been added. */
value np_jit_member_value(np_state *state, const PyObject *object);
/** For a coded value. A borrowed reference, or NULL with no exception. */
PyObject *np_jit_member_of(np_state *state, value coded);
/** Gives 1, 0 or -1. It may run Python code. */
int np_jit_is_member(np_state *state, PyObject *object);
/** The mutator is running. Without memory it does nothing. */
void np_jit_add_member(np_run *run, PyObject *member, value coded);
/** While no run is active. */
void np_jit_forget_members(np_state *state);

#endif
