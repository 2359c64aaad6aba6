#include "python/embed/visitors.h"

NP_THREAD_LOCAL np_visitor *np_this_visitor;
np_visitor *np_visitors;
pthread_mutex_t np_visitors_lock = PTHREAD_MUTEX_INITIALIZER;

/** Those whose threads have ended, and whose states are yet to be freed. */
static _Atomic(np_visitor *) departed;
static pthread_key_t visitor_key;

static void take_lock(void) { pthread_mutex_lock(&np_visitors_lock); }
static void drop_lock(void) { pthread_mutex_unlock(&np_visitors_lock); }

np_visitor *np_become_visitor(void) {
    enum { CACHE_LINE = 64 }; // each visit writes it
    _Static_assert(sizeof(np_visitor) <= CACHE_LINE, "a visitor fits in a cache line");
    np_visitor *self = aligned_alloc(CACHE_LINE, CACHE_LINE);
    if (self == NULL || pthread_setspecific(visitor_key, self) != 0) return free(self), NULL;
    take_lock();
    *self = (np_visitor){.thread_id = PyThread_get_thread_native_id(), .next = np_visitors};
    np_visitors = self;
    drop_lock();
    return np_this_visitor = self;
}

bool np_others_have_pins(void) {
    take_lock();
    const np_visitor *each = np_visitors;
    while (each != NULL && (each == np_this_visitor || each->pins == 0)) each = each->next;
    drop_lock();
    return each != NULL;
}

void np_keep_state(np_visitor *self, np_interpreter *home, PyThreadState *state) {
    home->holders++;
    self->home = home;
    self->state = state;
    self->pins = 1;
}

void np_forget_state(np_visitor *self) {
    if (self->home != NULL) napi_py_release_interpreter(&self->home->api);
    self->home = NULL;
    self->state = NULL;
    self->pins = 0;
}

PyThreadState *np_gilstate_in_use(void) {
    PyThreadState *state = PyGILState_GetThisThreadState();
    np_visitor *self = np_this_visitor;
    if (self == NULL || state == NULL || state != self->state || LOAD_RELAXED(&self->pins) != 0 ||
        state == PyThreadState_GetUnchecked())
        return state;
    if (np_pin_state(self)) {
        bool is_ensured = state->gilstate_counter > 1;
        np_unpin_state(self);
        return is_ensured ? state : NULL;
    }
    if (self->home == np_main_interpreter || !Py_IsInitialized()) return NULL;
    // Python has been restarted, so this is a new state at the address of the old.
    np_forget_state(self);
    return PyGILState_GetThisThreadState();
}

/**
 * Says that `PyGILState` no longer knows the state, which is so once its thread is ending.
 * Otherwise attaching it would not make it known, and deleting it would forget the deleter's own.
 */
static void mark_unbound(PyThreadState *state) {
#if PY_VERSION_HEX >= 0x030C0000
    state->_status.bound_gilstate = 0;
#else
    (void)state;
#endif
}

static void free_visitor(np_visitor *self) {
    np_forget_state(self);
    free(self);
}

void np_free_departed_states(void) {
    if (NP_LIKELY(LOAD_RELAXED(&departed) == NULL) ||
        PyInterpreterState_Get() != PyInterpreterState_Main())
        return;
    PyObject *error = np_take_exception();
    for (np_visitor *each = atomic_exchange(&departed, NULL), *next; each != NULL; each = next) {
        next = each->next;
        if (!each->home->ending) {
            mark_unbound(each->state);
            PyThreadState_Clear(each->state);
            PyThreadState_Delete(each->state);
        }
        free_visitor(each);
    }
    np_restore_exception(error);
}

static void end_of_thread(void *record) {
    np_visitor *self = record;
    // A thread that exits in mid-call leaves its state as it is.
    bool has_state = self->state != NULL && self->pins == 0 && np_pin_state(self);
    bool is_idle = has_state && self->state->gilstate_counter == 1;
    if (is_idle && !self->needs_gil) {
        // With no GIL a state owns its thread's part of the allocator, which no other should free.
        mark_unbound(self->state);
        np_attach_watched(self, self->state);
        PyThreadState_Clear(self->state);
        PyThreadState_DeleteCurrent();
    }
    np_this_visitor = NULL;
    take_lock();
    np_visitor **link = &np_visitors;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    np_unlock_after_leaving();
    if (is_idle && self->needs_gil) {
        self->next = departed;
        while (!atomic_compare_exchange_weak(&departed, &self->next, self)) continue;
    } else {
        free_visitor(self);
    }
}

/** There CPython frees every state but the one that is attached when it hears of the fork. */
static void keep_only_this_thread_in_child(void) {
    np_visitor *self = np_visitors = np_this_visitor;
    departed = NULL;
    np_forget_watcher_in_child();
    drop_lock();
    if (self == NULL) return;
    self->next = NULL;
    self->is_main = true;
    self->thread_id = PyThread_get_thread_native_id();
    if (self->pins == 0 && self->state != PyGILState_GetThisThreadState()) np_forget_state(self);
}

__attribute__((constructor)) static void prepare_visitors(void) {
    if (pthread_key_create(&visitor_key, end_of_thread) != 0 ||
        pthread_atfork(take_lock, drop_lock, keep_only_this_thread_in_child) != 0)
        Py_FatalError("napi_py cannot register its thread handlers");
}
