#include "python/jit/notice.h"

#include <semaphore.h>
#include <time.h>

#include "heap/os.h"
#include "python/jit/entry.h"
#include "python/sync/sync.h"

enum {
    /** The first notices come sooner, for code that does little with each shared object. */
    FIRST_USES = 16,
    USES_PER_NOTICE = 4096,
    CALLS_PER_SIGHTING = 251,
    SIGHTED_FRAMES = 4,
    MOST_SIGHTINGS = 256,
    /** A program that ends sooner never loads the compiler. */
    FIRST_NAP_NS = 30000000,
    NAP_NS = 5000000,
    NS_PER_SECOND = 1000000000,
};

typedef enum { MODE_OFF, MODE_AUTO, MODE_EAGER } jit_mode;

typedef struct {
    /** By their addresses, the functions that tasks and hosts have called. */
    PyObject *roots;
    /** For the frames that were using shared objects: code, globals, and how far from the top. */
    PyObject *sightings;
} notes;

NP_THREAD_LOCAL int np_jit_uses_left;

static np_part notice_part;
static _Atomic jit_mode mode;
static atomic_bool has_looked_in_cache;

static struct {
    pthread_mutex_t lock;
    pthread_t thread;
    /** A thread that has ended is joined when the next one starts. */
    bool is_joinable, has_visited;
    atomic_bool is_running, is_wanted, is_paused;
    sem_t stop;
} compiler = {.lock = PTHREAD_MUTEX_INITIALIZER};

/** False if it was cut short. */
static bool nap(long ns) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + ns) / NS_PER_SECOND;
    until.tv_nsec = (until.tv_nsec + ns) % NS_PER_SECOND;
    return sem_timedwait(&compiler.stop, &until) != 0;
}

/** Gives the nanoseconds until the next visit, or 0 for none. */
static long visit(void) {
#if PY_VERSION_HEX < 0x030E0000
    // There CPython may crash if tracemalloc stops while a thread state is being made.
    enum { NOT_TRACING = -2 };
    if (PyTraceMalloc_Untrack(0, 0) != NOT_TRACING) return 0;
#endif
    napi_py_interpreter *interpreter = np_jit_interpreter;
    napi_py_attachment attachment;
    if (interpreter == NULL || np_attach_in_passing(interpreter, &attachment) == NULL) return 0;
    PyObject *naps = np_call_python(py_visit, "()");
    long ns = naps != NULL ? PyLong_AsLong(naps) * NAP_NS : 0;
    Py_XDECREF(naps);
    PyErr_Clear(); // Python has noted the cause, if it had the memory to.
    napi_py_detach(&attachment);
    compiler.has_visited = true;
    return ns;
}

static void *serve(void *unused) {
    // The first visit is only for a program that is still at it after its first nap.
    long ns = compiler.has_visited ? NAP_NS : FIRST_NAP_NS;
    while (nap(ns) && mode != MODE_OFF) {
        bool is_wanted = atomic_exchange(&compiler.is_wanted, false);
        ns = is_wanted || compiler.has_visited ? visit() : 0;
        if (ns <= 0 && !compiler.is_wanted) break;
        ns = Py_MAX(ns, NAP_NS);
    }
    compiler.is_running = false;
    return unused;
}

void np_jit_wake(void) {
    if (mode == MODE_OFF || np_jit_interpreter == NULL) return;
    if (!LOAD_RELAXED(&compiler.is_wanted)) compiler.is_wanted = true;
    if (compiler.is_running || pthread_mutex_trylock(&compiler.lock) != 0) return;
    if (!compiler.is_running && !compiler.is_paused) {
        if (compiler.is_joinable) pthread_join(compiler.thread, NULL);
        sem_init(&compiler.stop, 0, 0);
        compiler.is_running = true;
        compiler.is_joinable = os_start_thread(&compiler.thread, serve, NULL);
        if (!compiler.is_joinable) compiler.is_running = false;
    }
    pthread_mutex_unlock(&compiler.lock);
}

static int look_in_cache(void *Py_UNUSED(unused)) {
    if (mode != MODE_AUTO || PyInterpreterState_Get() != PyInterpreterState_Main() ||
        atomic_exchange(&has_looked_in_cache, true))
        return 0;
    PyObject *done = np_call_python(py_start_from_cache, "()");
    Py_XDECREF(done);
    if (PyErr_ExceptionMatches(PyExc_RecursionError)) PyErr_Clear();
    return PyErr_Occurred() ? -1 : 0;
}

static notes *notes_of(np_state *state) { return np_part_state(state, &notice_part); }
static PyObject *roots_of(np_state *state) { return notes_of(state)->roots; }

/** Steals both objects. */
static void sight(PyObject *sightings, void *code, PyObject *globals, int depth) {
    PyObject *row = Py_BuildValue("NNi", code, globals, depth);
    if (row != NULL && PyList_GET_SIZE(sightings) < MOST_SIGHTINGS) PyList_Append(sightings, row);
    Py_XDECREF(row);
    PyErr_Clear();
}

static void sight_callers(PyObject *sightings) {
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    for (int depth = 0; frame != NULL && depth < SIGHTED_FRAMES; depth++) {
        sight(sightings, PyFrame_GetCode(frame), PyFrame_GetGlobals(frame), depth);
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_XDECREF(frame);
}

void np_jit_notice_uses(void) {
    static NP_THREAD_LOCAL int uses;
    int so_far = uses;
    np_jit_uses_left = uses = Py_MIN(Py_MAX(2 * uses, FIRST_USES), USES_PER_NOTICE);
    if (mode == MODE_OFF || PyErr_Occurred() ||
        PyInterpreterState_Get() != PyInterpreterState_Main())
        return;
    if (!has_looked_in_cache) Py_AddPendingCall(look_in_cache, NULL);
    if (so_far != 0) np_jit_wake();
    np_context *cx = so_far == USES_PER_NOTICE ? np_here() : NULL;
    if (cx != NULL) sight_callers(notes_of(cx->state)->sightings);
    PyErr_Clear();
}

static int prepare(np_context *cx);

int np_jit_notice_entry(PyObject *callable) {
    np_context *cx = np_here();
    if (cx == NULL || prepare(cx) < 0) return -1;
    if (mode == MODE_OFF || cx->interpreter != PyInterpreterState_Main()) return 0;
    PyObject *function = PyMethod_Check(callable) ? PyMethod_GET_FUNCTION(callable) : callable;
    if (!PyFunction_Check(function)) return 0;
    np_jit_wake();
    // A short function is seldom on a stack that is sampled.
    static NP_THREAD_LOCAL unsigned calls;
    if (++calls % CALLS_PER_SIGHTING == 0)
        sight(notes_of(cx->state)->sightings, Py_NewRef(PyFunction_GET_CODE(function)),
              Py_NewRef(PyFunction_GET_GLOBALS(function)), 0);
    PyObject *key = PyLong_FromVoidPtr(function);
    int is_known = key == NULL ? -1 : PyDict_Contains(roots_of(cx->state), key);
    if (is_known == 0) {
        PyObject *done = np_call_python(py_note_root, "(O)", function);
        is_known = done == NULL ? -1 : 0;
        Py_XDECREF(done);
    }
    Py_XDECREF(key);
    return is_known < 0 ? -1 : 0;
}

static PyObject *pause_thread(PyObject *Py_UNUSED(module), PyObject *is_paused) {
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&compiler.lock);
    compiler.is_paused = is_paused == Py_True;
    if (compiler.is_paused && compiler.is_joinable &&
        !pthread_equal(compiler.thread, pthread_self())) {
        sem_post(&compiler.stop);
        pthread_join(compiler.thread, NULL);
        compiler.is_joinable = false;
    }
    pthread_mutex_unlock(&compiler.lock);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

static PyObject *set_mode(PyObject *Py_UNUSED(module), PyObject *args) {
    int wanted = -1, is_ending = 0;
    if (!PyArg_ParseTuple(args, "|ip:jit_mode", &wanted, &is_ending)) return NULL;
    if (wanted >= MODE_OFF && wanted <= MODE_EAGER) mode = (jit_mode)wanted;
    if (is_ending) np_jit_is_ending = true;
    return PyLong_FromLong(PyInterpreterState_Get() == PyInterpreterState_Main() ? mode : MODE_OFF);
}

static int prepare(np_context *cx) {
    static _Atomic(np_state *) prepared;
    if (NP_LIKELY(prepared == cx->state && !np_jit_is_ending) ||
        cx->interpreter != PyInterpreterState_Main() ||
        PyDict_GetItem(roots_of(cx->state), Py_None) != NULL)
        return 0;
    if (PyDict_SetItem(roots_of(cx->state), Py_None, Py_None) < 0) return -1;
    prepared = cx->state;
    np_jit_abandon_entries();
    np_jit_is_ending = has_looked_in_cache = compiler.is_paused = compiler.has_visited = false;
    // A handle from before Python was restarted is left: another thread may be using it.
    np_jit_interpreter = np_this_interpreter();
    PyObject *done = np_jit_interpreter == NULL
                         ? NULL
                         : np_call_python(py_prepare_jit, "(OO)", roots_of(cx->state),
                                          notes_of(cx->state)->sightings);
    Py_XDECREF(done);
    return done == NULL ? -1 : 0;
}

static PyObject *prepare_jit(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_context *cx = np_here();
    return cx == NULL || prepare(cx) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *wake(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    np_jit_wake();
    Py_RETURN_NONE;
}

static void forget_thread_in_child(void) {
    pthread_mutex_init(&compiler.lock, NULL);
    compiler.is_running = compiler.is_joinable = false;
}

__attribute__((constructor)) static void prepare_notices(void) {
    pthread_atfork(NULL, NULL, forget_thread_in_child);
}

static PyMethodDef functions[] = {
    {"jit_prepare", prepare_jit, METH_NOARGS, "Reads NAPI_PY_JIT and starts to notice, once."},
    {"jit_mode", set_mode, METH_VARARGS, "Gives the mode: off, auto or eager. May set it first."},
    {"jit_wake", wake, METH_NOARGS, "Has the compiler's thread visit soon."},
    {"jit_pause", pause_thread, METH_O, "Ends the compiler's thread, or lets it start again."},
    {0},
};

static int notice_exec(PyObject *Py_UNUSED(module), np_state *state) {
    notes *own = notes_of(state);
    return (own->roots = PyDict_New()) && (own->sightings = PyList_New(0)) ? 0 : -1;
}

NP_PART(notice_part, .functions = functions, .exec = notice_exec, .state_size = sizeof(notes),
        .object_count = 2);
