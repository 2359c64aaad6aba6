/*
 * An open container (csrc/containers/access_slots.h). One thread stores into an element and never
 * writes the word, while another closes the container and moves its elements. No store is lost.
 *
 * holds:
 * fails: -DWITHOUT_MEMBARRIER
 * fails: -DWITHOUT_RELEASE_ON_LEAVING
 */
#define THREADS 1
#define WORDS 3
#include "memory.pml"

#define STORER 0
/* The words. */
#define RECORD 0
#define STORING_IN 1
#define ELEMENT 2

#define OPEN 0
#define CLOSED 1

byte stored;

/* slots_try_enter, the store, and slots_leave. Once it is closed, the storer takes a scope. */
active proctype storer() {
    byte record, round;
    for (round : 1 .. 2) {
        store_relaxed(STORER, STORING_IN, true);
        load(STORER, RECORD, record);
        if
        :: record == OPEN -> atomic { store_relaxed(STORER, ELEMENT, round); stored = round }
        :: else
        fi;
#ifdef WITHOUT_RELEASE_ON_LEAVING
        store_relaxed(STORER, STORING_IN, false)
#else
        store_release(STORER, STORING_IN, false)
#endif
    }
}

/* close_slots. Its store is a locked instruction, so it needs no buffer. */
active proctype closer() {
    byte moved;
    memory[RECORD] = CLOSED;
#ifndef WITHOUT_MEMBARRIER
    membarrier(STORER);
#endif
    !memory[STORING_IN];
    moved = memory[ELEMENT];
    assert(moved == stored)
}
