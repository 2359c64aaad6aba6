/*
 * The keeper: the collector's own thread. With its helpers, it does a cycle's work on the cores
 * that the mutators leave free. It also collects a heap that has gone quiet, to give memory back.
 *
 * - The collector never depends on it: without it, mutators do all the work.
 * - It exists only while the heap is large, and a cycle is under way or a mutator has run since the
 *   last one began. So it never wakes in a process that has nothing to do.
 * - It is gone before a fork, and comes back when a mutator next runs.
 */
#pragma once

#include "heap/base.h"

/* A mutator has run, or a root was released. Any thread may call it, in any state. */
void keeper_note_activity(void);
void keeper_note_resumption(void);
/* In the pause that begins a cycle. */
void keeper_note_beginning(void);

/* Whether it took a part in the latest cycle, and so is likely to in the next. */
bool keeper_would_mark(void);
bool keeper_is_marking(void);

/* Around a fork. The first waits until its threads have left the process. */
void keeper_dismiss(void);
void keeper_allow(bool in_child);
