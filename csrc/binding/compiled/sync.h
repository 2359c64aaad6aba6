/* What other native functions need of sync.c. */
#pragma once

#include "binding/compiled/run.h"

/* The next item of a channel, for which it may wait; JIT_END once that is closed and empty. */
value jit_channel_next(jit_run *run, value c);
