/** The env of one thread in one interpreter. */
#ifndef NAPI_PY_CONTEXT_H
#define NAPI_PY_CONTEXT_H

#include "python/runtime/module.h"

#include "binding/places.h"

enum { NP_SHELL_BUCKETS = 16, NP_SHELLS_PER_BUCKET = 4 };

/** The reference behind a proxy of a local object. */
typedef struct np_local {
    np_context *owner;
    napi_ref ref;
    uint64_t identity;
    struct np_local *next_dropped;
} np_local;

/** The read of an augmented assignment whose store is yet to come; see objects/update.h. */
typedef struct {
    /** Only compared. `holder` is NULL if there is no note. */
    PyObject *holder, *key;
    ark_seen seen;
    PyObject *old;
} np_noted;

/** An extension's use of the env with no scope; see embed/unscoped.h. */
typedef struct {
    /** Only compared. `frame` is NULL if there is no use, and the context if it had no frame. */
    const void *frame, *caller, *stack;
    int instruction;
    uint32_t first_serial, recent_serial, turns;
    /** Another user's handles may be among its own. */
    bool is_shared;
} np_unscoped;

struct np_context {
    /** NULL once the env has been destroyed; likewise `state`. */
    _Atomic(PyInterpreterState *) interpreter;
    _Atomic(np_state *) state;
    napi_env env;
    np_noted noted;
    /** The thread state, and its count of switches, when the env last heard which stack runs. */
    uint64_t noted_thread, noted_switches;
    /** Whether Python started the thread, so that the context ends with it. */
    bool is_guarded;
    /** While the env is being destroyed: the thread state that its finalizers may attach. */
    PyThreadState *closer;
    /** A dict from a name to the `Function` that a local object last inherited under it. */
    PyObject *methods;
    /** What pass_callable.c and host_calls.c remember. Each is made on first use. */
    PyObject *callables, *targets;
    np_unscoped unscoped;
    /** Whether a host has asked for the env outside any call from Python. */
    bool is_lent_to_host;
    /** Dead proxies for reuse, by type; see proxy.c. */
    PyObject *shells[NP_SHELL_BUCKETS][NP_SHELLS_PER_BUCKET];
    /** Python buffers over its local objects, whose bytes a finalizer of the env may free. */
    atomic_size_t buffer_exports;
    /* The rest is private to context.c. */
    atomic_size_t holders;
    _Atomic(np_local *) dropped;
    uintptr_t serial;
    pthread_t thread;
    bool thread_ended, closing;
    np_context *next_of_thread, *next_open;
};

#ifdef __GLIBC__
#define NP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define NP_THREAD_LOCAL _Thread_local
#endif
/** The context that this thread used last. Never NULL. */
extern NP_THREAD_LOCAL np_context *np_recent;
np_context *np_find_context(void);

/** Whether the env knows which greenlet is running. Each switch adds to `context_ver`. */
static inline bool np_stack_is_noted(const np_context *cx, const PyThreadState *thread) {
    return cx->noted_switches == thread->context_ver && cx->noted_thread == thread->id;
}
/** Names the running greenlet, for object/strands.h. It needs no GIL. */
stack_name np_find_stack(void);
/** Tells the env. It may run Python code. */
int np_note_stack(np_context *cx);
/** Likewise at the start of a native callback, which another library may have called. No GIL. */
void np_note_callback(napi_env env);

/** The calling thread's context, made on first use. It stays good across a switch of greenlets. */
static inline np_context *np_here(void) {
    np_context *cx = np_recent;
    const PyThreadState *thread = PyThreadState_Get();
    PyInterpreterState *known = atomic_load_explicit(&cx->interpreter, memory_order_relaxed);
    return NP_LIKELY(known == thread->interp && np_stack_is_noted(cx, thread)) ? cx
                                                                               : np_find_context();
}

/**
 * As `np_here`, but with no call, for an object that remembers its state. It does not notice a new
 * greenlet, so open a scope before passing the core a callback.
 */
static inline np_context *np_here_in(np_state *state) {
    np_context *cx = np_recent;
    np_state *known = atomic_load_explicit(&cx->state, memory_order_relaxed);
    return NP_LIKELY(known == state) ? cx : np_find_context();
}

/** Frees what other threads have left: dropped references, and ended threads' envs and states. */
void np_tidy(np_context *cx);
/** The last of those, which only the main interpreter has; see embed/visitors.h. */
void np_free_departed_states(void);
/** Frees the handles of an extension's function, if that is known to have returned. */
void np_free_unscoped(np_context *cx);
/** As `np_here`, for a caller whose interpreter may not have imported the extension yet. */
np_context *np_import_here(void);
/** Destroys the envs of an interpreter that is ending. */
void np_close_contexts(np_state *state);
np_local *np_local_new(np_context *cx, napi_value value);
/** From any thread. */
void np_local_drop(np_local *local);

#endif
