/*
 * The pacer: when a cycle begins, and how much of it a thread that allocates must do.
 *
 * - A cycle should end before the heap has grown by its allowance, or the heap and native memory
 *   together have by theirs. So a large native size does not let the heap's garbage pile up.
 * - It begins a runway earlier. Marking is on schedule if it has done as much of the last cycle's
 *   work as allocation has used of the runway.
 * - A thread that finds it behind helps for a slice of time. The slices lengthen past the goal, and
 *   with nothing to help with the thread waits instead, so memory stays bounded.
 */
#pragma once

#include "heap/collector.h"

/* For mutator_attend. `m` is not running, and had these bits of attention. */
void pacer_attend(mutator *m, unsigned attention);
/* Under the world's lock. */
void pacer_forget(mutator *m);

/* For the cycle, in this order. The first three are called in pauses. */
void pacer_note_beginning(bool is_thorough);
void pacer_note_marked(void);
void pacer_note_cleared(size_t native_bytes, size_t root_bytes);
/* Gives the spare bytes that are worth keeping. */
size_t pacer_note_swept(survivors found, bool is_thorough);
void pacer_note_end(void);

/* What the heap holds beyond what the last cycle found alive. */
size_t pacer_fresh_bytes(void);
/* All bytes ever counted, native ones too. */
uint64_t pacer_spent_bytes(void);
size_t pacer_allowance(void);
/* The empty pages that a growing heap should have ready, so that they last through a marking. */
size_t pacer_spare_wanted(size_t spare_bytes);
/* How many threads allocated much before this cycle began. */
unsigned pacer_busy_threads(void);
/* What the last marking took, as in marking_work_done. */
size_t pacer_expected_work(void);
bool pacer_is_suspended(void);
