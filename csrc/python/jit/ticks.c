/** What a run does every few hundred turns of its loops, in place of the interpreter's own checks.
 */
#include "python/jit/runs.h"

#include "heap/os.h"

enum { REFUELS_PER_TICK = 16, YIELD_INTERVAL_NS = 500000 };

#ifdef Py_GIL_DISABLED
enum { HAS_GIL = 0 };
#else
enum { HAS_GIL = 1 };
#endif

atomic_bool np_jit_is_ending;

/** When a run last kept the GIL only because it had earned a turn. */
static _Atomic uint64_t last_kept_ns;

void np_jit_earn_turn(np_run *run, uint64_t asked_ns) {
    // Neither another run's turn nor a mere wake-up earns one, or runs would take turns for ever.
    uint64_t kept_ns = LOAD_RELAXED(&last_kept_ns), now = os_now_ns();
    uint64_t since_ns = LARGER(asked_ns, kept_ns);
    run->keep_gil_until_ns = now > since_ns + YIELD_INTERVAL_NS ? 2 * now - since_ns : 0;
}

static bool is_interrupted(const np_run *run) {
    return np_jit_is_ending ||
           (run->thread != NULL && __atomic_load_n(&run->thread->async_exc, __ATOMIC_RELAXED));
}

static void drop_first_frame(PyObject *exception) {
    PyTracebackObject *first = (PyTracebackObject *)PyException_GetTraceback(exception);
    if (first == NULL) return;
    PyException_SetTraceback(exception, first->tb_next ? (PyObject *)first->tb_next : Py_None);
    Py_DECREF(first);
}

/** Entering any Python function runs signal handlers, and gives the GIL to whoever waits for it. */
static bool let_python_attend(np_run *run) {
    bool needed_gil = run->needed_gil, is_in = np_jit_enter_python(run);
    PyObject *done = is_in ? np_call_python(py_give_way, "()") : NULL;
    if (done == NULL && is_in) {
        // At the recursion limit it cannot be entered. The next tick may come from less deep.
        if (PyErr_ExceptionMatches(PyExc_RecursionError)) {
            PyErr_Clear();
            done = Py_NewRef(Py_None);
        }
        run->exception = np_take_exception();
        if (run->exception != NULL) drop_first_frame(run->exception);
    }
    Py_XDECREF(done);
    run->needed_gil = needed_gil;
    np_jit_leave_python(run);
    return done != NULL;
}

static bool tick(np_run *run) {
    if (!run->has_gil) return !is_interrupted(run) || let_python_attend(run);
    uint64_t now = os_now_ns();
    bool needed_gil = run->needed_gil;
    run->needed_gil = false;
    if (HAS_GIL && run->may_release_gil && !needed_gil && !is_interrupted(run)) {
        if (now >= run->keep_gil_until_ns) {
            mutator_leave(run->core.mutator);
            np_jit_release_gil(run);
            np_jit_leave_python(run);
            return true;
        }
        STORE_RELAXED(&last_kept_ns, now);
    }
    if (now < run->next_yield_ns) return true;
    run->next_yield_ns = now + YIELD_INTERVAL_NS;
    return let_python_attend(run);
}

bool np_jit_refuel(jit_run *core, value *top) {
    np_run *run = (np_run *)core;
    core->top = top;
    core->fuel = NP_JIT_FUEL;
    mutator_poll(core->mutator);
    bool is_urgent = run->has_gil && (run->needed_gil || (HAS_GIL && run->may_release_gil));
    return !(is_urgent || ++run->refuels % REFUELS_PER_TICK == 0) || tick(run);
}

/** Only a thread that Python never sends a signal may wait where its handlers cannot run. */
bool np_jit_may_block(jit_run *core) {
    np_run *run = (np_run *)core;
    if (!run->may_release_gil || is_interrupted(run)) return false;
    if (run->has_gil) np_jit_release_gil(run);
    return true;
}
