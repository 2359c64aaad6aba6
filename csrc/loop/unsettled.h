/*
 * For strict mode: where each of a realm's deferreds was made, to name one that is never used.
 * Those that are left when the realm closes are reported then.
 */
#pragma once

#include "object/env.h"

/* Notes the call in progress. Without memory it does nothing. */
COLD void unsettled_note(napi_env env, uint64_t deferred);
/* Forgets all that were noted, and gives how many of them it reported. The caller is not running.
 */
size_t unsettled_flush(napi_env env, bool reports) ARK_PRIVATE(unsettled_flush);
