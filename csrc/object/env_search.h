/*
 * Finding the env of a handle.
 *
 * - A token does not name its env, so each thread remembers the envs in which it has found one.
 * - Such an env may since have gone to another thread. Its locals are probed only if the token's
 *   serial is one that it gave out lately, or if its calls run on this stack. Any other search is
 *   made with the world stopped.
 * - A probe holds the env's storage lock, so its new user cannot move or free what is being read.
 * - A handle roots its value and nothing moves, so what a cell never changes can be read without
 *   entering the runtime.
 */
#pragma once

#include "object/handles.h"

/* For a handle that is no immediate. Empty if no env holds it. */
value search_value(napi_value handle);
/* As ark_note_env and ark_thread_env. */
void search_note_env(napi_env env);
napi_env search_thread_env(napi_value handle);
/* The handle's env, if the handle may end before the callback that is running there returns. */
napi_env search_env_to_pin_in(napi_value handle);
