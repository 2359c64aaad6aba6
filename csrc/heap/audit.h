/*
 * The audit: stress mode's proof that references change only through heap/barrier.h.
 *
 * - A collection lists the cells that survive it, and sums a hash of each reference in them: its
 *   holder, its slot and its target. There is one sum for each kind of holder.
 * - The barrier keeps the sums up to date, for holders that are marked, which are the listed ones.
 * - The next collection first traces the listed cells again, dead or alive. If a sum differs, a
 *   store went round the barrier.
 */
#pragma once

#include "heap/trace.h"

/* For the collector, in this order, with the world stopped. */

/* Ends the audit, if one is open. Gives what is wrong, or NULL. */
const char *audit_close(void);
/* Hears of each reference that marking finds, as `tracer.on_edge` does. */
void audit_note_edge(const cell *from, const slot *place, const cell *to, bool first);
/* Marking has reported every reference. Without the memory for the list, this does nothing. */
void audit_open(void);

/* For the barrier. */
void audit_note_store(const void *holder, const slot *place, value old, value v);
