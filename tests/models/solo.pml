/*
 * The solo of csrc/heap/solo.h. One mutator seeks to be alone while another enters the heap and
 * leaves it. The other is never in the heap while the first believes that it is alone.
 *
 * holds:
 * fails: -DWITHOUT_MEMBARRIER
 * fails: -DWITHOUT_SECOND_LOOK
 */
#define THREADS 1
#define WORDS 1
#include "memory.pml"

#define OTHER 0
/* The one word that is stored with no locked instruction. */
#define RUNNING 0

bool watched, has_holder, is_alone, world_locked, in_heap;

inline watch_others() {
    is_idle = watched;
    watched = true;
    is_idle = is_idle && !memory[RUNNING]
}

/* solo_seek. Between its rounds it is at a safepoint. */
active proctype seeker() {
    bool is_idle;
    byte round;
    for (round : 1 .. 3) {
        atomic { !world_locked -> world_locked = true };
        if
        :: !is_alone -> watch_others()
        :: else -> is_idle = false
        fi;
        if
        :: is_idle ->
            has_holder = true;
#ifndef WITHOUT_MEMBARRIER
            membarrier(OTHER);
#endif
#ifndef WITHOUT_SECOND_LOOK
            watch_others();
#endif
            is_alone = is_idle;
            has_holder = is_idle
        :: else
        fi;
        world_locked = false;
        assert(!(is_alone && in_heap))
    }
}

/* mutator_enter, with mutator_attend and solo_answer. */
active proctype other() {
    byte call;
    for (call : 1 .. 2) {
        store_relaxed(OTHER, RUNNING, true);
        do
        :: !watched -> break
        :: watched ->
            locked(OTHER, watched = false);
            if
            :: has_holder ->
                store_release(OTHER, RUNNING, false);
                locked(OTHER, skip);
                atomic { !world_locked -> is_alone = false; has_holder = false };
                locked(OTHER, memory[RUNNING] = true)
            :: else
            fi
        od;
        in_heap = true;
        assert(!is_alone);
        in_heap = false;
        store_release(OTHER, RUNNING, false)
    }
}
