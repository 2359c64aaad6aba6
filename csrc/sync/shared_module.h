/*
 * Named values that are made once per process.
 *
 * - A module is never freed, and its value never changes once it is set.
 * - At most one thread has claimed a module. Others wait outside the runtime, unless following the
 *   chain of claims and waits leads back to themselves.
 */
#pragma once

#include "object/env.h"

typedef struct shared_module shared_module;

typedef enum { MODULE_READY, MODULE_CLAIMED, MODULE_MISSING, MODULE_DEADLOCK } module_claim;

/* Makes the entry on first use. NULL if there is no memory. */
shared_module *shared_module_named(napi_env env, const char *name, size_t length);
/* Empty until the module has been settled. */
value shared_module_value(const shared_module *module);
/* A safepoint. MODULE_MISSING if the deadline passed, or if nobody is making it and `take` is
 * false. */
module_claim shared_module_claim(napi_env env, shared_module *module, uint64_t deadline_ns,
                                 bool take);
/* An empty or local value gives the claim up. False if this thread has none. */
bool shared_module_settle(shared_module *module, value made);
/* Ends the calling thread's claims, with no value. */
void shared_modules_abandon(void);
