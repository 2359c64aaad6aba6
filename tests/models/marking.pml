/*
 * Concurrent marking, as in csrc/heap: the barrier, the release of roots, weak references, and the
 * pause that ends marking. Two mutators race with a marker. When marking ends, all that they can
 * reach is marked, and they never come to hold a dead cell. safepoint.pml shows that a pause orders
 * memory; between pauses each load and store is a step of its own.
 *
 * holds:
 * fails: -DWITHOUT_BARRIER
 * fails: -DWITHOUT_FLUSHING_LOGS
 * fails: -DWITHOUT_AWAITING_MARKER
 * fails: -DWITHOUT_MARKING_NEW_CELLS
 * fails: -DWITHOUT_KEEPING_RELEASED_ROOTS
 * fails: -DWITHOUT_REVIVING
 * fails: -DWITHOUT_HIDING_THE_DEAD
 */
#define NONE 0
#define CELLS 6 /* 1 -> 2 -> 3 hang on the root, 4 on the weak reference, and 5 is free */
#define RELEASED 8
#define IDLE 0
#define MARKING 1
#define CLEARING 2
#define BIT(c) (1 << (c))

byte field[CELLS], root = 1, weak = 4, phase;
byte marked, queued, logged[2]; /* sets of cells */
byte handle[2];
bool running[3], is_root_traced, is_allocated;

#define is_marked(c) (c == NONE || (marked & BIT(c)))
#define all_have_left (!running[0] && !running[1])

inline shade(c) {
    if
    :: !is_marked(c) -> marked = marked | BIT(c); queued = queued | BIT(c)
    :: else
    fi
}

inline store(holder, new) {
    old = field[holder];
    field[holder] = new;
#ifndef WITHOUT_BARRIER
    atomic { logged[me] = logged[me] | (phase == MARKING -> BIT(old) : 0); old = NONE }
#endif
}

proctype mutator(byte me; byte calls) {
    byte old;
    do
    :: atomic { calls > 0 -> calls--; running[me] = true };
        if
        :: atomic { me == 0 && root != NONE && root < RELEASED -> handle[me] = root }
        :: handle[me] != NONE -> store(handle[me], NONE)
        :: atomic { handle[me] != NONE -> handle[me] = field[handle[me]] }
        :: atomic { handle[me] != NONE -> handle[1 - me] = field[handle[me]] } /* sends it */
        :: handle[me] != NONE -> store(handle[me], handle[1 - me])
        :: atomic {
            !is_allocated -> is_allocated = true; field[5] = handle[me]; handle[me] = 5;
#ifndef WITHOUT_MARKING_NEW_CELLS
            marked = marked | (phase != IDLE -> BIT(5) : 0)
#endif
        }
        :: me == 1 -> old = weak;
            if
#ifndef WITHOUT_REVIVING
            :: phase == MARKING -> shade(old)
#endif
#ifndef WITHOUT_HIDING_THE_DEAD
            :: phase == CLEARING && !is_marked(old) -> old = NONE
#endif
            :: else
            fi;
            handle[me] = old
        :: atomic { me == 0 && root != NONE && root < RELEASED -> running[me] = false };
            /* A release is made outside the runtime, so a pause may fall inside it. */
#ifndef WITHOUT_KEEPING_RELEASED_ROOTS
            old = (phase == MARKING && !is_root_traced -> root + RELEASED : NONE);
#endif
            root = old
        :: skip
        fi;
        atomic {
            assert(phase != CLEARING || is_marked(handle[me]));
            old = NONE;
            running[me] = false
        }
    :: calls == 0 -> break
    od
}

inline take_job(c) {
    c = 1;
    do
    :: queued & BIT(c) -> break
    :: else -> c++
    od;
    queued = queued & ~BIT(c)
}

proctype marker() {
    byte c;
end_of_work:
    do
    :: atomic { phase == MARKING && !is_root_traced -> running[2] = true; c = root % RELEASED };
        shade(c);
        atomic { is_root_traced = true; c = NONE; running[2] = false }
    :: atomic { phase == MARKING && queued != 0 -> running[2] = true; take_job(c) };
        c = field[c];
        shade(c);
        atomic { c = NONE; running[2] = false }
    od
}

inline check_chain(head) {
    c = head;
    for (i : 1 .. CELLS) {
        assert(is_marked(c));
        c = field[c]
    }
}

init {
    byte c, i;
    atomic { field[1] = 2; field[2] = 3; run mutator(0, 3); run mutator(1, 1); run marker() }
    atomic { all_have_left -> phase = MARKING; shade(handle[0]); shade(handle[1]) }
    do
    :: atomic {
#ifndef WITHOUT_AWAITING_MARKER
        !running[2] &&
#endif
        all_have_left && queued == 0 && is_root_traced ->
#ifndef WITHOUT_FLUSHING_LOGS
        for (c : 1 .. CELLS - 1) {
            if
            :: (logged[0] | logged[1]) & BIT(c) -> shade(c)
            :: else
            fi
        }
        logged[0] = 0;
        logged[1] = 0;
#endif
        if
        :: queued == 0 ->
            phase = CLEARING;
            check_chain(handle[0]);
            check_chain(handle[1]);
            check_chain(root * (root < RELEASED));
            break
        :: else
        fi
    }
    od;
    if
    :: !is_marked(weak) -> weak = NONE
    :: else
    fi
}
