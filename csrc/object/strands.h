/*
 * One env on several C stacks of a thread, which take turns inside callbacks, as greenlets do.
 *
 * - A strand is all that an env unwinds by depth: its locals, scopes, frames and pending exception.
 *   The env's own fields hold that of the stack which used it last. The others are parked.
 * - Nobody reports a switch. A host notes which stack it is on before it uses the env, and once two
 *   have been noted the env asks at every entry. Until then it pays nothing.
 * - A parked strand's frames may be swapped out, so nothing looks inside them. It is a sleeper,
 *   and its handles stay good. Strands change places only while the mutator runs.
 * - A strand with no frame, scope or exception belongs to no stack, and serves whichever needs one.
 */
#pragma once

#include "object/env.h"

/* Names the caller's stack. It runs no other code and takes no lock. */
typedef stack_name (*stack_finder)(void);

/* For these, the mutator is not running. The second is for a callback: its frame is open by now. */
void strands_note_user(napi_env env, stack_finder find) ARK_PRIVATE(strands_note_user);
void strands_note_callback(napi_env env, stack_finder find) ARK_PRIVATE(strands_note_callback);

/* For code that reads the frames or the exception without entering. */
INLINE void strands_catch_up(napi_env env) {
    if (UNLIKELY(env->strands != NULL) && env_enter(env)) mutator_leave(env_mutator(env));
}

typedef struct {
    size_t unfinished, in_calls; /* strands */
    size_t locals, scopes;
} parked_counts;

parked_counts strands_count(napi_env env) ARK_PRIVATE(strands_count);
/* VALUE_EMPTY unless a parked strand has the handle. */
value strands_find_local(napi_env env, uint64_t token);
/* False unless it is the innermost scope of a parked strand, and outside any callback. */
bool strands_close_scope(napi_env env, uint64_t token);
/* Forgets the parked strands, whose stacks will never run again. */
void strands_drop(napi_env env);
