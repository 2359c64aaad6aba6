/*
 * Errors that no caller is left to catch.
 *
 * - One that a finalizer throws makes the event loop's current or next run fail.
 * - Only one waits for that at a time, since a host may never run the loop. The others are logged,
 *   as is one that still waits when its realm closes. So each is reported exactly once.
 */
#pragma once

#include "object/env.h"

/* Logs "`preface`: the error" under `tag`. Nothing may be pending. A safepoint. */
void log_thrown(napi_env env, const char *tag, const char *preface, value thrown);
