/**
 * One env per thread and interpreter.
 *
 * An env is destroyed only while its interpreter lives, since its finalizers may release Python
 * objects. That happens when a Python thread ends, or when the interpreter does. A native thread
 * keeps its env from one visit to the next; once it has ended, another thread destroys the env.
 * Another thread also destroys an env that outlives its own because a Python buffer shows its
 * bytes, and one that a `__del__` opens while its thread is ending.
 * So it does one whose thread leaves a greenlet in mid-call, since the thread may yet kill that.
 * The env of a thread that may be in mid-call (a daemon at exit, any other after a fork) is left.
 *
 * A context's memory lasts while its thread, the list of open contexts or a local proxy holds it.
 */
#include "python/runtime/internal.h"

#include "binding/sync.h"
#include "object/origins.h"

#define GUARD "napi_py._native.thread"

static np_context nowhere;
NP_THREAD_LOCAL np_context *np_recent = &nowhere;

/** Guards the two below, and the flags of each context. Nothing blocks under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static np_context *open_contexts;
static uintptr_t last_serial;
/** Holds each thread's list of contexts. */
static pthread_key_t thread_key;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

static void release(np_context *cx) {
    if (atomic_fetch_sub(&cx->holders, 1) != 1) return;
    for (np_local *local = cx->dropped, *next; local != NULL; local = next) {
        next = local->next_dropped;
        free(local);
    }
    free(cx);
}

static void end_of_native_thread(void *list) {
    np_recent = &nowhere;
    for (np_context *cx = list, *next; cx != NULL; cx = next) {
        next = cx->next_of_thread;
        take_lock();
        cx->thread_ended = true;
        drop_lock();
        release(cx);
    }
}

static void after_fork_in_child(void) {
    for (np_context *cx = open_contexts; cx != NULL; cx = cx->next_open)
        if (!cx->thread_ended && !pthread_equal(cx->thread, pthread_self())) cx->closing = true;
    drop_lock();
}

__attribute__((constructor)) static void set_up_process(void) {
    if (pthread_key_create(&thread_key, end_of_native_thread) != 0 ||
        pthread_atfork(take_lock, drop_lock, after_fork_in_child) != 0)
        Py_FatalError("napi_py cannot register its thread handlers");
}

typedef enum {
    ENDED_THREADS = 1,
    THIS_THREAD = 2,
    ALL_THREADS = 4,
    EVEN_WITH_BUFFERS = 8
} selection;

static bool is_selected(const np_context *cx, unsigned which) {
    if (cx->buffer_exports != 0 && !(which & EVEN_WITH_BUFFERS)) return false;
    if (which & ALL_THREADS) return true;
    if (cx->thread_ended) return which & ENDED_THREADS;
    return (which & THIS_THREAD) && pthread_equal(cx->thread, pthread_self());
}

/** Takes one selected context off the open list, or gives NULL. */
static np_context *take_open(np_state *state, unsigned which) {
    take_lock();
    np_context **link = &open_contexts, *cx;
    while ((cx = *link) != NULL && (cx->state != state || cx->closing || !is_selected(cx, which)))
        link = &cx->next_open;
    if (cx != NULL) {
        *link = cx->next_open;
        cx->closing = true;
    }
    drop_lock();
    return cx;
}

/** For a context of the calling thread. */
static bool has_suspended_greenlets(const np_context *cx) {
    strands_note_user(cx->env, np_find_stack);
    return strands_count(cx->env).unfinished != 0;
}

static void close_selected(np_state *state, unsigned which) {
    for (np_context *cx; (cx = take_open(state, which)) != NULL;) {
        PyObject *error = np_take_exception();
        napi_env env = cx->env;
        // First, so that the proxies that finalizers drop leave the env alone.
        cx->interpreter = NULL;
        cx->state = NULL;
        np_forget_read(cx);
        np_free_shells(cx);
        Py_CLEAR(cx->methods);
        Py_CLEAR(cx->callables);
        Py_CLEAR(cx->targets);
        if (cx->thread_ended ||
            (pthread_equal(cx->thread, pthread_self()) && has_suspended_greenlets(cx)))
            ark_abandon_calls(env);
        // A module's cleanup may wait for its threads, and those may be logging through Python.
        cx->closer = PyEval_SaveThread();
        napi_destroy_ark_runtime(&env);
        PyEval_RestoreThread(cx->closer);
        np_restore_exception(error);
        release(cx);
    }
}

void np_close_contexts(np_state *state) {
    bool may_have_daemons = PyInterpreterState_Get() == PyInterpreterState_Main();
    close_selected(state, EVEN_WITH_BUFFERS |
                              (may_have_daemons ? ENDED_THREADS | THIS_THREAD : ALL_THREADS));
    // A later interpreter may get the same addresses.
    take_lock();
    for (np_context *cx = open_contexts; cx != NULL; cx = cx->next_open) {
        if (cx->state != state) continue;
        cx->interpreter = NULL;
        cx->state = NULL;
    }
    drop_lock();
}

/**
 * Also runs on another thread: one that clears this one's state at exit or after a fork, or that
 * has taken the state over and replaces the guard. That thread may have the id of an ended one.
 */
static void end_of_python_thread(PyObject *guard) {
    uintptr_t serial = (uintptr_t)PyCapsule_GetPointer(guard, GUARD);
    np_context *cx = pthread_getspecific(thread_key);
    while (cx != NULL && cx->serial != serial) cx = cx->next_of_thread;
    np_state *state = cx != NULL ? cx->state : NULL;
    if (state == NULL) return;
    if (has_suspended_greenlets(cx)) {
        ark_abandon_holds(cx->env);
    } else {
        close_selected(state, THIS_THREAD);
    }
}

/**
 * Whether the thread ends with its thread state. A visitor may outlive its state; and once
 * a state is being cleared, nothing that is put in it is dropped.
 */
static bool can_be_guarded(void) {
    PyThreadState *thread = PyThreadState_Get();
#if PY_VERSION_HEX >= 0x030C0000
    if (thread->_status.finalizing) return false;
#endif
#if PY_VERSION_HEX >= 0x030D0000
    // Only CPython's own build sees these names. The second is new in 3.15.
    enum { WHENCE_THREADING = 3, WHENCE_THREADING_DAEMON = 6 };
    return thread->_whence == WHENCE_THREADING || thread->_whence == WHENCE_THREADING_DAEMON;
#else
    return thread->on_delete != NULL;
#endif
}

/** The guard does not hold the context, since on Python 3.11 it may come too late to be dropped. */
static int guard_thread(np_context *cx) {
    PyObject *dict = PyThreadState_GetDict();
    if (dict == NULL) return PyErr_NoMemory(), -1;
    PyObject *guard = PyCapsule_New((void *)cx->serial, GUARD, NULL);
    if (guard == NULL) return -1;
    int status = PyDict_SetItemString(dict, GUARD, guard);
    if (status == 0) PyCapsule_SetDestructor(guard, end_of_python_thread);
    cx->is_guarded = status == 0;
    Py_DECREF(guard);
    return status;
}

static np_context *open_context(np_state *state) {
    np_context *cx = calloc(1, sizeof *cx);
    if (cx == NULL) return (np_context *)PyErr_NoMemory();
    cx->next_of_thread = pthread_getspecific(thread_key);
    if (napi_create_ark_runtime(&cx->env) != napi_ok || pthread_setspecific(thread_key, cx) != 0) {
        if (cx->env != NULL) napi_destroy_ark_runtime(&cx->env);
        free(cx);
        return (np_context *)PyErr_NoMemory();
    }
    cx->env->role = ENV_OF_SCRIPT_THREAD;
    cx->interpreter = PyInterpreterState_Get();
    cx->state = state;
    cx->thread = pthread_self();
    cx->holders = 2;
    take_lock();
    cx->serial = ++last_serial;
    cx->next_open = open_contexts;
    open_contexts = cx;
    drop_lock();
    np_recent = cx;
    if (can_be_guarded() && guard_thread(cx) < 0) return NULL;
    close_selected(state, ENDED_THREADS);
    return cx;
}

/** Searches this thread's contexts, and lets go of those that have been closed. */
static np_context *search_thread(PyInterpreterState *interpreter) {
    np_context *first = pthread_getspecific(thread_key), *found = NULL;
    np_recent = &nowhere;
    for (np_context **link = &first, *cx; (cx = *link) != NULL;) {
        if (cx->interpreter == NULL) {
            *link = cx->next_of_thread;
            release(cx);
            continue;
        }
        if (cx->interpreter == interpreter) np_recent = found = cx;
        link = &cx->next_of_thread;
    }
    pthread_setspecific(thread_key, first);
    return found;
}

np_context *np_find_context(void) {
    np_context *cx = search_thread(PyInterpreterState_Get());
    if (cx == NULL) {
        np_state *state = np_find_state();
        if (state == NULL || (cx = open_context(state)) == NULL) return NULL;
    }
    return np_note_stack(cx) < 0 ? NULL : cx;
}

static void delete_dropped(np_context *cx) {
    if (atomic_load_explicit(&cx->dropped, memory_order_relaxed) == NULL) return;
    for (np_local *local = atomic_exchange(&cx->dropped, NULL), *next; local; local = next) {
        next = local->next_dropped;
        napi_delete_reference(cx->env, local->ref);
        free(local);
    }
}

void np_tidy(np_context *cx) {
    np_forget_read(cx);
    np_free_departed_states();
    np_free_unscoped(cx);
    delete_dropped(cx);
    close_selected(cx->state, ENDED_THREADS);
}

np_local *np_local_new(np_context *cx, napi_value value) {
    delete_dropped(cx);
    np_local *local = malloc(sizeof *local);
    if (local == NULL) return (np_local *)PyErr_NoMemory();
    if (NP_FAILS(cx->env, ark_get_identity, value, &local->identity) ||
        NP_FAILS(cx->env, napi_create_reference, value, 1, &local->ref)) {
        free(local);
        return NULL;
    }
    local->owner = cx;
    cx->holders++;
    if (LOAD_RELAXED(&origins_wanted)) np_record_reference_origin(cx->env, local->ref);
    return local;
}

void np_local_drop(np_local *local) {
    np_context *cx = local->owner;
    if (cx == np_recent && cx->state != NULL) {
        napi_delete_reference(cx->env, local->ref);
        free(local);
    } else {
        local->next_dropped = cx->dropped;
        while (!atomic_compare_exchange_weak(&cx->dropped, &local->next_dropped, local)) continue;
    }
    release(cx);
}
