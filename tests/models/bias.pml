/*
 * The bias of csrc/containers/access_bias.h. The owner claims the write scope with plain stores
 * while a visitor takes the bias away and claims it too. At most one of them has the scope.
 *
 * holds:
 * fails: -DWITHOUT_MEMBARRIER
 * fails: -DWITHOUT_RELEASE_OF_SEAT
 */
#define THREADS 1
#define WORDS 3
#include "memory.pml"

#define OWNER 0
/* The words. */
#define RECORD 0
#define BUSY 1
#define VISITORS 2

/* The record's low half. It starts with the owner's mark. */
#define MARKED 0
#define MARKED_WRITER 1
#define FREE 2
#define WRITER 3

byte writers;

inline write() { writers++; assert(writers == 1); writers-- }

/* bias_claim. When it fails, the owner goes the visitor's way. */
active proctype owner() {
    byte visitors, record, round;
    for (round : 1 .. 2) {
        store_relaxed(OWNER, BUSY, true);
        load(OWNER, VISITORS, visitors);
        load(OWNER, RECORD, record);
        if
        :: visitors == 0 && record == MARKED -> store_relaxed(OWNER, RECORD, MARKED_WRITER)
        :: else
        fi;
#ifdef WITHOUT_RELEASE_OF_SEAT
        store_relaxed(OWNER, BUSY, false);
#else
        store_release(OWNER, BUSY, false);
#endif
        release_fence(OWNER);
        if
        :: visitors == 0 && record == MARKED -> write(); store_release(OWNER, RECORD, MARKED)
        :: else
        fi
    }
}

/* bias_revoke and access_claim. Its stores are locked instructions, so it needs no buffer. */
active proctype visitor() {
    memory[VISITORS]++;
#ifndef WITHOUT_MEMBARRIER
    membarrier(OWNER);
#endif
    !memory[BUSY];
    memory[RECORD] = (memory[RECORD] == MARKED -> FREE : memory[RECORD]);
    memory[VISITORS]--;
    if
    :: atomic { memory[RECORD] == FREE -> memory[RECORD] = WRITER }; write(); memory[RECORD] = FREE
    :: else /* a conflict */
    fi
}
