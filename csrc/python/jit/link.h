/**
 * Links: what a global, a free variable or an attribute of a class now means, readable with no GIL.
 *
 * - A link watches the words in CPython's objects that change when its meaning might. While they
 * are as it last saw them, its content is right.
 * - The content is empty if only Python can give the value, as for a list.
 * - A link keeps for good every Python object that its content has ever pointed to.
 */
#ifndef NAPI_PY_JIT_LINK_H
#define NAPI_PY_JIT_LINK_H

#include "python/jit/handle.h"

enum { NP_MOST_WATCHES = 2 };

/** A pointer or counter of 8 bytes, or a version of 4. */
typedef struct {
    const void *address;
    bool is_wide;
    _Atomic uint64_t seen;
} np_watch;

NP_INLINE uint64_t np_watched_word(const np_watch *watch) {
    return watch->is_wide ? __atomic_load_n((const uint64_t *)watch->address, __ATOMIC_RELAXED)
                          : __atomic_load_n((const uint32_t *)watch->address, __ATOMIC_RELAXED);
}

NP_INLINE bool np_watches_hold(const np_watch *watches, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!NP_LIKELY(np_watched_word(&watches[i]) == LOAD_ACQUIRE(&watches[i].seen)))
            return false;
    return true;
}

typedef struct {
    np_handle handle;
    _Atomic value content;
    np_watch watches[NP_MOST_WATCHES];
    size_t watch_count;
    /** A dict, a cell or a class; NULL for a constant. */
    PyObject *holder;
    /** For a dict, the key and the built-ins. For a class, the function that gives the meaning. */
    PyObject *name, *builtins;
    ark_root root;
    unsigned changes;
    /** Counts the objects that it has let go, whose addresses a cell may come to hold again. */
    _Atomic uint64_t generation;
} np_link;

extern const np_handle_kind np_link_kind;

/** With the GIL. Gives 0, or -1 with an exception. */
int np_link_refresh(np_link *link);
/** With the GIL: a new reference to a variable's value, or NULL with nothing raised. */
PyObject *np_link_look_up(const np_link *link);

value np_link_content_slowly(np_run *run, np_link *link);

/** The mutator is running, and this may be a safepoint. An interrupt sets `run->exception`. */
NP_INLINE value np_link_content(np_run *run, np_link *link) {
    return NP_LIKELY(np_watches_hold(link->watches, link->watch_count))
               ? LOAD_ACQUIRE(&link->content)
               : np_link_content_slowly(run, link);
}

/** Keeps an interrupt for the run to raise, and drops any other failure of the front end. */
void np_jit_note_failure(np_run *run);

#endif
