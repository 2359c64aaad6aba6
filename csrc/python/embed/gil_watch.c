/**
 * Says why a native thread hangs. A wait for the GIL has no time limit, so another thread looks at
 * the visitors now and then. It exists only while they make calls.
 *
 * With no GIL the same host hangs later, once Python has to stop its threads, as for a collection.
 */
#include "python/embed/visitors.h"

#include "heap/os.h"

enum { TICKS = 5, USUAL_SECONDS = 5, MOST_SECONDS = 1000000, NS_PER_SECOND = 1000000000 };

static struct {
    /** Also set if there is to be no watcher. */
    atomic_bool is_running;
    bool is_joinable;
    pthread_t thread;
    /** Changes to dismiss the thread. */
    _Atomic uint32_t term;
    double seconds;
} watcher;

#define ADVICE                                                                                     \
    "neither can go on: put that wait between Py_BEGIN_ALLOW_THREADS and Py_END_ALLOW_THREADS."

static void explain(const np_visitor *stuck) {
    (void)fprintf(stderr,
                  "napi_py: thread %lu has waited %g s for the GIL, to call Python. If the thread "
                  "that holds the GIL is waiting for this one, " ADVICE " Py_Initialize returns "
                  "with the GIL held.\n",
                  stuck->thread_id, watcher.seconds);
}

#ifdef Py_GIL_DISABLED
/** CPython has it in static memory, so it can be read at any time, as no other state can. */
static _Atomic(PyThreadState *) first_state;

void np_watch_if_main_thread(void) {
    PyThreadState *state = PyThreadState_Get();
    if (state->interp == PyInterpreterState_Main() && PyThreadState_GetID(state) == 1)
        first_state = state;
}

/** Whether Python is waiting for its main thread to stop, or a visitor may yet make it wait. */
static bool look_at_main_thread(void) {
    enum { ATTACHED = 1, PLEASE_STOP = 1 << 5 }; // only CPython's own build sees their names
    static unsigned ticks_waited;
    PyThreadState *state = first_state;
    bool is_awaited = state != NULL &&
                      __atomic_load_n(&state->state, __ATOMIC_RELAXED) == ATTACHED &&
                      (__atomic_load_n(&state->eval_breaker, __ATOMIC_RELAXED) & PLEASE_STOP) != 0;
    ticks_waited = is_awaited ? ticks_waited + 1 : 0;
    if (ticks_waited == TICKS + 1)
        (void)fprintf(stderr,
                      "napi_py: Python has waited %g s for its main thread to stop, as for a "
                      "collection. If that thread is waiting for one that calls Python, " ADVICE
                      " That is needed even with no GIL.\n",
                      watcher.seconds);
    const np_visitor *inside = np_visitors;
    while (inside != NULL && inside->pins == 0) inside = inside->next;
    return is_awaited || inside != NULL;
}
#else
void np_watch_if_main_thread(void) {}
static bool look_at_main_thread(void) { return false; }
#endif

/** Whether any visitor is waiting, or has come since the last look. */
static bool look(void) {
    bool is_busy = look_at_main_thread();
    for (np_visitor *each = np_visitors; each != NULL; each = each->next) {
        unsigned waits = each->waits;
        bool has_moved = waits != each->waits_seen, is_waiting = waits % 2 != 0;
        each->ticks_waited = is_waiting && !has_moved ? each->ticks_waited + 1 : 0;
        each->waits_seen = waits;
        if (each->ticks_waited == TICKS) explain(each);
        is_busy |= has_moved || is_waiting;
    }
    return is_busy;
}

static void *watch(void *argument) {
    uint32_t term = (uint32_t)(uintptr_t)argument;
    for (bool goes_on = true; goes_on;) {
        uint64_t tick = os_now_ns() + (uint64_t)(watcher.seconds / TICKS * NS_PER_SECOND);
        while (watcher.term == term && os_now_ns() < tick) os_wait(&watcher.term, term, tick);
        pthread_mutex_lock(&np_visitors_lock);
        if ((goes_on = watcher.term == term)) {
            // Either the look sees a visitor's wait, or the visitor sees this and takes the lock.
            watcher.is_running = false;
            watcher.is_running = goes_on = look();
        }
        pthread_mutex_unlock(&np_visitors_lock);
    }
    return NULL;
}

void np_start_watcher(void) {
    pthread_mutex_lock(&np_visitors_lock);
    if (!watcher.is_running) {
        if (watcher.is_joinable) pthread_join(watcher.thread, NULL);
        watcher.is_running = true;
        watcher.is_joinable =
            watcher.seconds > 0 &&
            os_start_thread(&watcher.thread, watch, (void *)(uintptr_t)watcher.term);
    }
    pthread_mutex_unlock(&np_visitors_lock);
}

void np_attach_watched(np_visitor *self, PyThreadState *state) {
    unsigned waits = LOAD_RELAXED(&self->waits);
    self->waits = waits + 1;
    if (!watcher.is_running) np_start_watcher();
    PyEval_RestoreThread(state);
    STORE_RELAXED(&self->waits, waits + 2);
}

void np_unlock_after_leaving(void) {
    bool is_dismissed = np_visitors == NULL && watcher.is_joinable;
    pthread_t thread = watcher.thread;
    if (is_dismissed) {
        watcher.is_running = watcher.is_joinable = false;
        watcher.term++;
    }
    pthread_mutex_unlock(&np_visitors_lock);
    if (!is_dismissed) return;
    os_wake(&watcher.term, INT_MAX);
    pthread_join(thread, NULL);
}

void np_forget_watcher_in_child(void) { watcher.is_running = watcher.is_joinable = false; }

__attribute__((constructor)) static void read_patience(void) {
    const char *text = getenv("NAPI_PY_GIL_WARNING");
    char *end = NULL;
    double seconds = text != NULL ? strtod(text, &end) : 0;
    watcher.seconds = end != text ? Py_MIN(seconds, MOST_SECONDS) : USUAL_SECONDS;
}
