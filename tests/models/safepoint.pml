/*
 * The safepoint handshake of csrc/heap/mutator.h and mutator.c, for one mutator. While the world is
 * stopped, the mutator is not in the heap, and the collector sees all that it wrote there.
 *
 * holds:
 * holds: -DSELF_FENCED
 * fails: -DWITHOUT_MEMBARRIER
 * fails: -DWITHOUT_RELEASE_ON_LEAVING
 * fails: -DSELF_FENCED -DWITHOUT_FENCE_ON_ATTENDING
 */
#define THREADS 1
#define WORDS 3
#include "memory.pml"

#define MUTATOR 0
/* The words. */
#define STATE 0
#define ATTENTION 1
#define CELL 2

#define OUTSIDE 0
#define RUNNING 1
#define ATTENTION_STOP 1
#define ATTENTION_FENCE 4

bool in_heap, stopped;
byte written;

inline mutator_leave() {
    in_heap = false;
#ifdef WITHOUT_RELEASE_ON_LEAVING
    store_relaxed(MUTATOR, STATE, OUTSIDE)
#else
    store_release(MUTATOR, STATE, OUTSIDE)
#endif
}

/* mutator_poll, and the second half of mutator_enter. */
inline attend_if_wanted() {
    load(MUTATOR, ATTENTION, attention);
    do
    :: attention == 0 -> break
    :: else ->
        store_release(MUTATOR, STATE, RUNNING);
#ifndef WITHOUT_FENCE_ON_ATTENDING
        full_fence(MUTATOR);
#endif
        load(MUTATOR, ATTENTION, attention);
        if
        :: attention & ATTENTION_STOP -> mutator_leave(); !(memory[ATTENTION] & ATTENTION_STOP)
        :: else -> break
        fi
    od;
    in_heap = true
}

inline write_a_cell() {
    atomic { store_relaxed(MUTATOR, CELL, written + 1); written++; assert(!stopped) }
}

active proctype mutator() {
    byte attention, call;
#ifdef SELF_FENCED
    locked(MUTATOR, memory[ATTENTION] = memory[ATTENTION] | ATTENTION_FENCE);
#endif
    for (call : 1 .. 2) {
        store_relaxed(MUTATOR, STATE, RUNNING);
        attend_if_wanted();
        write_a_cell();
        attend_if_wanted();
        write_a_cell();
        mutator_leave()
    }
}

/* All of its stores are locked instructions, so it needs no buffer. */
active proctype collector() {
    byte pause;
    for (pause : 1 .. 2) {
        memory[ATTENTION] = memory[ATTENTION] | ATTENTION_STOP;
#if !defined(SELF_FENCED) && !defined(WITHOUT_MEMBARRIER)
        membarrier(MUTATOR);
#endif
        memory[STATE] == OUTSIDE;
        stopped = true;
        assert(!in_heap && memory[CELL] == written);
        stopped = false;
        memory[ATTENTION] = memory[ATTENTION] & ~ATTENTION_STOP
    }
}
