/*
 * The process's named locks and conditions.
 *
 * - The table is weak, so names made from data leak nothing. It keeps a lock that is held, though,
 *   since a later request must find it so.
 */
#pragma once

#include "sync/lock.h"

/* The one of the same kind and name, or else `fresh`. */
named_gate *names_find_or_add(napi_env env, named_gate *fresh);
