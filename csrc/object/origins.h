/*
 * Where references and roots were made, while somebody wants to know.
 *
 * - A record is filed under the address of its slot, and never follows that address. It lasts until
 *   the slot is used again, so it counts only while the slot holds the same value.
 * - The holder of the table's lock reaches no safepoint and calls only malloc.
 * - With no memory, an origin goes unrecorded.
 */
#pragma once

#include "heap/cell.h"

enum { ORIGIN_FRAMES = 12, ORIGIN_TEXT_BYTES = 4096 };

/* A native stack, or with no frames a binding's own words. */
typedef struct {
    int frame_count;
    union {
        void *frames[ORIGIN_FRAMES];
        char words[256];
    };
} origin;

extern _Atomic bool origins_wanted ARK_PRIVATE(origins_wanted);

/* Turning it off drops the records. */
void origins_want(bool wanted);
/* With NULL `words`, it records the caller's stack. */
COLD void origin_record(const slot *place, const char *words) ARK_PRIVATE(origin_record);

INLINE void origin_note(const slot *place) {
    if (UNLIKELY(LOAD_RELAXED(&origins_wanted))) origin_record(place, NULL);
}

bool origin_find(const slot *place, value held, origin *result);
/* Appends a line for each frame outside this library. It takes the loader's lock: not in a pause.
 */
void origin_append(const origin *found, char text[ORIGIN_TEXT_BYTES]);
