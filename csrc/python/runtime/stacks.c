/** Reports Python's frames, which keep a continuation on its thread, and its stack to Python. */
#include "python/sync/sync.h"

static _Thread_local struct {
    void *low;
    size_t size;
} stack;

void np_protect_stack(PyThreadState *thread) { np_set_stack_limits(thread, stack.low, stack.size); }

static void on_stack_change(void *low, size_t size) {
    stack.low = low;
    stack.size = size;
    PyThreadState *thread = np_latest_thread_state();
    if (thread != NULL) np_protect_stack(thread);
}

/** Taking or dropping the GIL counts as a frame, since it too must be undone first. */
static const void *innermost_frame(void) {
    const PyThreadState *thread = np_latest_thread_state();
    if (thread == NULL) return NULL;
#if PY_VERSION_HEX >= 0x030D0000
    const void *frame = thread->current_frame;
#else
    const void *frame = thread->cframe->current_frame;
#endif
    return (const char *)(frame != NULL ? frame : thread) + (np_attached_thread_state() != NULL);
}

__attribute__((constructor)) static void observe_stacks(void) {
    static const ark_stack_observer observer = {innermost_frame, on_stack_change};
    ark_set_stack_observer(&observer);
}
