/**
 * Threads that come to an interpreter with no thread state of their own there.
 *
 * - A visitor keeps its state in the main interpreter for as long as both live. In another one it
 *   cannot: that must free every state before it ends, and only the thread itself can make
 *   `PyGILState` forget one.
 * - CPython frees kept states when it ends. So a thread pins its own before it reads it, the pin
 *   fails once the interpreter is ending, and the exit waits for the pins that came before.
 * - A thread's end never waits for a GIL, whose holder may be joining it. It leaves its state to
 *   the next visit or `np_tidy`.
 */
#ifndef NAPI_PY_VISITORS_H
#define NAPI_PY_VISITORS_H

#include "python/sync/sync.h"

#if PY_VERSION_HEX < 0x030D0000
#define PyThreadState_GetUnchecked _PyThreadState_UncheckedGet
#endif

/** What a `napi_py_interpreter` points to. */
typedef struct {
    napi_py_interpreter api;
    _Atomic(PyInterpreterState *) interpreter; /* NULL once it has ended */
    /** `visits` counts those whose state is not kept. */
    atomic_size_t holders, visits;
    atomic_bool ending, watched;
} np_interpreter;

/** The only interpreter that survives a fork. */
extern _Atomic(np_interpreter *) np_main_interpreter;

typedef struct np_visitor {
    /** The kept state and a counted handle of its interpreter, or two NULLs. */
    PyThreadState *state;
    np_interpreter *home;
    atomic_uint pins;
    bool needs_gil;
    /** In the child of its own fork, it is Python's main thread. */
    bool is_main;
    /** Odd while it waits to attach. The next two are the watcher's. */
    atomic_uint waits;
    unsigned waits_seen, ticks_waited;
    unsigned long thread_id;
    struct np_visitor *next;
} np_visitor;

/** NULL until the thread's first visit. */
extern NP_THREAD_LOCAL np_visitor *np_this_visitor;
/** The list of the living, and the lock for it and for the watcher. */
extern np_visitor *np_visitors;
extern pthread_mutex_t np_visitors_lock;

/** NULL if there is no memory. */
np_visitor *np_become_visitor(void);

/** False, with no pin, if the state's interpreter is ending. */
static inline bool np_pin_state(np_visitor *self) {
    unsigned pins = LOAD_RELAXED(&self->pins);
    self->pins = pins + 1;
    if (!self->home->ending) return true;
    STORE_RELAXED(&self->pins, pins);
    return false;
}
static inline void np_unpin_state(np_visitor *self) {
    STORE_RELEASE(&self->pins, LOAD_RELAXED(&self->pins) - 1);
}
/** Whether another thread has pinned its state. */
bool np_others_have_pins(void);

/** For a state that the calling thread has just made. */
void np_keep_state(np_visitor *self, np_interpreter *home, PyThreadState *state);
/** Leaves the state to CPython. */
void np_forget_state(np_visitor *self);
/** `PyGILState_GetThisThreadState`, but NULL for a kept state that nothing is using. */
PyThreadState *np_gilstate_in_use(void);

/* gil_watch.c */

/** Attaches the state. If that takes seconds, the watcher says why on standard error. */
void np_attach_watched(np_visitor *self, PyThreadState *state);
/** Unless it is running. With no GIL, making a state may also wait for the other threads. */
void np_start_watcher(void) __attribute__((noinline));
/** With a state attached. */
void np_watch_if_main_thread(void);
/** With the lock held, which it lets go. Ends the watcher if no visitor is left. */
void np_unlock_after_leaving(void);
void np_forget_watcher_in_child(void);

#endif
