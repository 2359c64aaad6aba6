/*
 * A stamped read (csrc/containers/access.h): array_get reads the last element while a writer pops
 * it and pushes another. The reader gets an element, "out of range" or a conflict, and never the
 * cleared slot.
 *
 * holds:
 * fails: -DWITHOUT_FENCE_AFTER_CLAIM
 * fails: -DWITHOUT_RELEASE_AT_END
 * fails: -DWITHOUT_FENCE_BEFORE_SECOND_STAMP
 */
#define THREADS 1
#define WORDS 3
#include "memory.pml"

#define WRITER 0
/* The words. The stamp is odd while a writer has the scope. */
#define STAMP 0
#define LENGTH 1
#define ELEMENT 2

#define CLEARED 0

/*
 * On aarch64 a compare-and-swap may be an acquiring load and a releasing store. Neither keeps a
 * later relaxed store from being seen first.
 */
inline access_write() {
    load(WRITER, STAMP, stamp);
    store_release(WRITER, STAMP, stamp + 1);
#ifndef WITHOUT_FENCE_AFTER_CLAIM
    release_fence(WRITER)
#endif
}

inline access_end() {
#ifdef WITHOUT_RELEASE_AT_END
    store_relaxed(WRITER, STAMP, stamp + 2)
#else
    store_release(WRITER, STAMP, stamp + 2)
#endif
}

inline change(new_length, new_element) {
    access_write();
    store_relaxed(WRITER, ELEMENT, new_element);
    store_relaxed(WRITER, LENGTH, new_length);
    access_end()
}

active proctype writer() {
    byte stamp;
    change(1, 7);
    change(0, CLEARED);
    change(1, 8)
}

/* It stores nothing, so it loads straight from memory. Its relaxed loads come in either order. */
active proctype reader() {
    byte stamp, second_stamp, length, element;
    do
    :: stamp = memory[STAMP];
        if
        :: length = memory[LENGTH]; element = memory[ELEMENT]; second_stamp = memory[STAMP]
        :: element = memory[ELEMENT]; length = memory[LENGTH]; second_stamp = memory[STAMP]
#ifdef WITHOUT_FENCE_BEFORE_SECOND_STAMP
        :: length = memory[LENGTH]; second_stamp = memory[STAMP]; element = memory[ELEMENT]
#endif
        fi;
        if
        :: stamp % 2 == 1 -> break /* a conflict */
        :: stamp % 2 == 0 && second_stamp != stamp /* it reads again */
        :: else -> assert(length == 0 || element != CLEARED); break
        fi
    od
}
