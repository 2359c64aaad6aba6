/** Tells Python's check for stack overflow, new in 3.14, which stack a thread state is on. */
#include "python/sync/sync.h"

#include "heap/os.h"

#if PY_VERSION_HEX >= 0x030E0000
/* One wheel serves every 3.14, and 3.14.0 lacks these two. */
__attribute__((weak)) PyAPI_FUNC(int)
    PyUnstable_ThreadState_SetStackProtection(PyThreadState *, void *, size_t);
__attribute__((weak)) PyAPI_FUNC(void) PyUnstable_ThreadState_ResetStackProtection(PyThreadState *);

/** What follows the last public member of a thread state in 3.14.0, and in no other release. */
typedef struct {
    _PyRemoteDebuggerSupport last_public_member;
    Py_ssize_t refcount;
    uintptr_t top, soft_limit, hard_limit;
} private_state;

static void set_limits_by_hand(PyThreadState *thread, void *low, size_t size) {
    /* Python's own margin is 16 KiB, or twice that in a debug build. */
    enum { MARGIN = 32 << 10 };
    uintptr_t bottom = (uintptr_t)low, top = bottom + size;
    if (low == NULL) os_stack_bounds(&bottom, &top);
    private_state *state = (private_state *)&thread->remote_debugger_support;
    state->top = top;
    state->hard_limit = bottom + MARGIN;
    state->soft_limit = state->hard_limit + MARGIN;
}

void np_set_stack_limits(PyThreadState *thread, void *low, size_t size) {
    if (PyUnstable_ThreadState_SetStackProtection == NULL) {
        set_limits_by_hand(thread, low, size);
    } else if (low != NULL) {
        PyUnstable_ThreadState_SetStackProtection(thread, low, size);
    } else {
        PyUnstable_ThreadState_ResetStackProtection(thread);
    }
}
#else
void np_set_stack_limits(PyThreadState *Py_UNUSED(thread), void *Py_UNUSED(low),
                         size_t Py_UNUSED(size)) {}
#endif
