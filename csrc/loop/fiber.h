/*
 * Stacks, and switching to and from them.
 *
 * - A stack never moves, has a guard below it, and takes memory only as it is touched.
 * - A switch makes no system call, so it leaves the signal mask alone. Only a stack's first use
 *   does; after that it rests in a loop that takes one body after another.
 * - Stacks use at most so many mappings that the rest of the process can still get some.
 */
#pragma once

#include "heap/base.h"

/* As large as a thread's, since that is what the recursion limits of Python before 3.14 assume. */
enum { FIBER_STACK_BYTES = 8 << 20 };

typedef struct fiber fiber;

/* These two are called while running. NULL if there is no stack to be had. */
fiber *fiber_new(void (*body)(void *argument), void *argument);
/* Its body has returned, or never started. */
void fiber_free(fiber *f);

char *fiber_stack_low(const fiber *f);
/* Returns when the fiber leaves or its body returns. */
void fiber_enter(fiber *f);
/* From inside. It returns on whichever thread enters next. */
void fiber_leave(fiber *f);
