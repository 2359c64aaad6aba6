/*
 * For strict mode: the calling thread's critical scope. A device aborts if a call needs the VM
 * while one is open, or if a callback returns with one.
 */
#pragma once

#include "heap/base.h"

/* Notes the call in progress. Without memory it does nothing. */
COLD void critical_note_open(void);
void critical_note_closed(void);
/* Whether the call in progress may go on. If not, it has been reported. */
bool critical_admits(void);
