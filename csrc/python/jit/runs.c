#include "python/jit/runs.h"

#include "heap/os.h"
#include "python/sync/sync.h"

/** A frame and the two above it always fit past the limit. */
enum { ROOTS_IN_RESERVE = 8192 };

_Atomic(jit_class *) np_jit_classes[JIT_CLASS_TABLE_SIZE];
_Atomic(napi_py_interpreter *) np_jit_interpreter;
NP_THREAD_LOCAL bool np_jit_in_task;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static np_run *all_runs, *idle_runs;
/** The thread's first run, which it keeps until it ends. */
static NP_THREAD_LOCAL np_run *own_run;
static pthread_key_t own_run_key;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

static void put_back(np_run *run) {
    take_lock();
    run->next_idle = idle_runs;
    idle_runs = run;
    drop_lock();
}

static void end_of_thread(void *run) {
    own_run = NULL;
    if (!((np_run *)run)->is_active) put_back(run);
}

/** For the child of a fork. They are never reused, since they may hold Python objects. */
static void drop_lost_runs(void) {
    for (np_run *run = all_runs; run != NULL; run = run->next) {
        if (pthread_equal(run->owner, pthread_self())) continue;
        run->core.top = run->core.roots;
        run->is_active = false;
    }
    drop_lock();
}

__attribute__((constructor)) static void prepare_runs(void) {
    if (pthread_key_create(&own_run_key, end_of_thread) != 0 ||
        pthread_atfork(take_lock, drop_lock, drop_lost_runs) != 0)
        Py_FatalError("napi_py cannot register its thread handlers");
}

int np_jit_prepare_runtime(np_context *cx) {
    if (jit_python_minor != 0) return 0;
    jit_foreign = (jit_foreign_table){.int_class = np_jit_foreign((PyObject *)&PyLong_Type),
                                      .float_class = np_jit_foreign((PyObject *)&PyFloat_Type),
                                      .bool_class = np_jit_foreign((PyObject *)&PyBool_Type),
                                      .str_class = np_jit_foreign((PyObject *)&PyUnicode_Type),
                                      .tuple_class = np_jit_foreign((PyObject *)&PyTuple_Type),
                                      .list_class = np_jit_foreign((PyObject *)&PyList_Type),
                                      .set_class = np_jit_foreign((PyObject *)&PySet_Type),
                                      .dict_class = np_jit_foreign((PyObject *)&PyDict_Type),
                                      .range_class = np_jit_foreign((PyObject *)&PyRange_Type),
                                      .type_offset = offsetof(PyObject, ob_type)};
    jit_letters = (jit_letter_table){
        _PyUnicode_IsAlpha,     _PyUnicode_IsDecimalDigit, _PyUnicode_IsDigit,
        _PyUnicode_IsNumeric,   _PyUnicode_IsLowercase,    _PyUnicode_IsUppercase,
        _PyUnicode_IsTitlecase, _PyUnicode_ToLowercase,    _PyUnicode_ToUppercase};
    mutator_resume(env_mutator(cx->env));
    bool found = jit_find_shapes(cx->env);
    env_forget_failure(cx->env);
    mutator_leave(env_mutator(cx->env));
    if (!found) return PyErr_NoMemory(), -1;
    jit_python_minor = PY_MINOR_VERSION;
    return 0;
}

NP_NOINLINE np_run *another_run(void) {
    take_lock();
    np_run *run = idle_runs;
    if (run != NULL) {
        idle_runs = run->next_idle;
    } else if ((run = (np_run *)jit_run_new(sizeof *run)) != NULL) {
        run->core.roots_limit = run->core.roots + JIT_ROOT_STACK_WORDS - ROOTS_IN_RESERVE;
        run->core.classes = np_jit_classes;
        run->core.services = &np_jit_services;
        run->next = all_runs;
        all_runs = run;
    }
    if (run != NULL) run->owner = pthread_self();
    drop_lock();
    if (run != NULL && own_run == NULL && pthread_setspecific(own_run_key, run) == 0) own_run = run;
    return run;
}

np_run *np_jit_begin(np_state *state, napi_env env, PyThreadState *thread, bool has_gil) {
    np_run *run = own_run;
    if (!NP_LIKELY(run != NULL && !LOAD_RELAXED(&run->is_active)) && !(run = another_run()))
        return NULL;
    STORE_RELAXED(&run->is_active, true);
    run->core.env = env;
    run->core.mutator = env_mutator(env);
    run->core.fuel = NP_JIT_FUEL;
    run->state = state;
    run->thread = thread;
    run->has_gil = run->had_gil = has_gil;
    run->may_release_gil = np_jit_in_task || !has_gil;
    return run;
}

bool np_jit_wait_for_gil(np_run *run) {
    uint64_t asked = os_now_ns();
    if (run->thread != NULL) {
        PyEval_RestoreThread(run->thread);
    } else {
        napi_py_interpreter *interpreter = np_jit_interpreter;
        if (interpreter == NULL || np_attach(interpreter, &run->attachment) == NULL)
            return run->exception = Py_None, false;
        run->thread = PyThreadState_Get();
        run->is_attached = true;
    }
    np_jit_earn_turn(run, asked);
    return run->has_gil = true;
}

void np_jit_release_gil(np_run *run) {
    run->has_gil = false;
    PyEval_SaveThread();
}

NP_NOINLINE void settle_with_python(np_run *run) {
    if (run->had_gil || run->is_attached || run->held.count != 0) np_jit_enter_python(run);
    if (run->held.count != 0) {
        PyObject *error = np_take_exception();
        np_jit_release_all(run);
        np_restore_exception(error);
    }
    if (run->is_attached) {
        run->is_attached = false;
        napi_py_detach(&run->attachment);
    } else if (run->has_gil && !run->had_gil) {
        np_jit_release_gil(run);
    }
}

void np_jit_end(np_run *run) {
    run->core.top = run->core.roots;
    mutator_leave(run->core.mutator);
    if (!NP_LIKELY(run->held.count == 0 && run->has_gil == run->had_gil && !run->is_attached))
        settle_with_python(run);
    run->exception = NULL;
    STORE_RELEASE(&run->is_active, false);
    if (!NP_LIKELY(run == own_run)) put_back(run);
}

bool np_jit_is_any_active(void) {
    take_lock();
    const np_run *run = all_runs;
    while (run != NULL && !run->is_active) run = run->next;
    drop_lock();
    return run != NULL;
}
