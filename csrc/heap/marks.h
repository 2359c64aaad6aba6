/*
 * The collector's phases, and the mark byte that each cell has.
 *
 * - Cycles take turns with two colours. A cell is marked if it has the latest cycle's colour.
 * - Sweeping wipes the older colour. Until then it tells allocators that the cell is taken.
 * - While marking and clearing, new cells are marked at birth and are never traced. Only a pause
 *   enters or leaves those two phases.
 */
#pragma once

#include "heap/cell.h"

typedef _Atomic uint8_t mark;

enum {
    MARK_COLOURS = 3,
    /* How many granules to fetch before tracing the cell, and 0 for a leaf. */
    MARK_SPAN_SHIFT = 2,
    MARK_SPAN = 15 << MARK_SPAN_SHIFT,
    MARK_CHECKED = 128, /* the colour with which stress mode checks a finished marking */
};

typedef enum {
    PHASE_IDLE,
    PHASE_MARKING,
    PHASE_CLEARING, /* marks are final, and weak holders forget the dead, who are still intact */
    PHASE_SWEEPING,
    PHASE_RELEASING, /* spare memory goes back to the system */
    PHASES,
} collector_phase;

typedef struct {
    _Atomic uint64_t position; /* PHASES times the number of cycles begun, plus the phase */
    _Atomic uint8_t phase;
    uint8_t colour;
} collector_clock;

extern collector_clock heap_clock ARK_PRIVATE(heap_clock);

INLINE collector_phase heap_phase(void) { return LOAD_ACQUIRE(&heap_clock.phase); }
INLINE bool heap_is_marking(void) { return UNLIKELY(heap_phase() == PHASE_MARKING); }
INLINE bool heap_marks_new_cells(void) {
    return UNLIKELY((unsigned)heap_phase() - PHASE_MARKING <= PHASE_CLEARING - PHASE_MARKING);
}

/* Changes as each cycle begins, so a cache of bare values can tell that it is out of date. */
INLINE uint64_t heap_epoch(void) { return LOAD_ACQUIRE(&heap_clock.position) / PHASES; }

/* Two threads may race to set the same colour. Nothing else changes a live cell's mark meanwhile.
 */
INLINE void mark_add(mark *place, uint8_t colour) {
    STORE_RELAXED(place, LOAD_RELAXED(place) | colour);
}

typedef struct {
    size_t objects, bytes;
} survivors;

INLINE void survivors_add(survivors *sum, survivors more) {
    sum->objects += more.objects;
    sum->bytes += more.bytes;
}
