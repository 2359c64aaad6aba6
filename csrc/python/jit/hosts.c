#include "python/jit/hosts.h"

#include "binding/compiled/shared.h"
#include "object/annex.h"
#include "python/jit/entry.h"
#include "python/pool/pool.h"
#include "python/sync/sync.h"

enum { BUCKETS = 256, MOST_CALLEES = 4096 };

typedef struct callee {
    struct callee *next;
    /** The sendable function's root, the object's shape, or 0. */
    uintptr_t key;
    /** The front end's tuple, which keeps both links. Either may be NULL. */
    PyObject *kept;
    np_link *function, *module;
    value expected_module;
    char name[];
} callee;

static _Atomic(callee *) buckets[BUCKETS];
static atomic_size_t callee_count;

/** The mutator is running. */
NP_INLINE uintptr_t key_of(const np_host_call *call) {
    if (call->object == NULL) return (uintptr_t)call->sendable;
    value object = handle_value(call->env, call->object);
    if (!value_is_shared_object(object)) return 1;
    // An annex dies with its object, and one of another class may then get its address.
    const annex *extra = object_annex(value_cell(object));
    return extra != NULL ? (uintptr_t)extra->original : cell_payload(value_cell(object));
}

NP_INLINE _Atomic(callee *) *bucket_of(uintptr_t key, const char *name) {
    size_t length = strlen(name);
    return &buckets[(key / 16 + length + (uint8_t)name[length - (length != 0)] * 8) % BUCKETS];
}

/** The latest. */
NP_INLINE const callee *find_callee(uintptr_t key, const char *name) {
    const callee *found = LOAD_ACQUIRE(bucket_of(key, name));
    while (found != NULL && (found->key != key || strcmp(found->name, name) != 0))
        found = found->next;
    return found;
}

NP_INLINE np_program *find_program(np_run *run, const np_host_call *call) {
    const callee *found = find_callee(key_of(call), call->name);
    if (found == NULL || found->function == NULL ||
        (found->module != NULL && np_link_content(run, found->module) != found->expected_module))
        return NULL;
    value function = run->exception == NULL ? np_link_content(run, found->function) : VALUE_EMPTY;
    np_program *program =
        jit_is_foreign(function) ? np_jit_program_of(jit_untagged(function)) : NULL;
    return program != NULL && np_program_is_current(program) ? program : NULL;
}

NP_INLINE bool take_arguments(np_run *run, const np_program *program, const np_host_call *call) {
    size_t first = call->object != NULL, count = program->parameter_count;
    if ((call->sendable != NULL ? call->argc < count : first + call->argc != count) ||
        ((PyCodeObject *)program->code)->co_kwonlyargcount != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        napi_value handle = i < first ? call->object : call->argv[i - first];
        value v = handle != NULL ? handle_value(call->env, handle) : VALUE_EMPTY;
        if (v == VALUE_EMPTY || !value_is_sendable(v)) return false;
        *run->core.top++ = jit_defined(v);
    }
    return true;
}

/** What only Python can convert goes the way that it would from the interpreter. */
NP_NOINLINE napi_value give_through_python(np_run *run, value result, bool is_wanted) {
    napi_env env = run->core.env;
    napi_value handle = NULL;
    env_forget_failure(env);
    if (!np_jit_enter_python(run)) {
        napi_throw_error(env, NULL, "A Python function was called, but Python is not running");
    } else {
        PyObject *object = result != VALUE_EMPTY ? np_jit_to_python(run, result) : NULL;
        if (run->exception != NULL) np_restore_exception(run->exception);
        if (object != NULL && !is_wanted && !PyCoro_CheckExact(object))
            Py_SETREF(object, Py_NewRef(Py_None));
        if ((handle = np_result_for_native(env, object)) == NULL) np_throw(env);
    }
    run->exception = NULL;
    np_jit_leave_python(run);
    return handle;
}

NP_INLINE bool run_call(np_run *run, const np_host_call *call, bool is_wanted, napi_value *result) {
    // Either this sees that the entries are being dropped, or whoever drops them sees this run.
    atomic_thread_fence(memory_order_seq_cst);
    np_program *program = np_jit_known.main_state != NULL ? find_program(run, call) : NULL;
    value *frame = run->core.roots, outcome = VALUE_EMPTY;
    if (run->exception == NULL) {
        if (program == NULL || !take_arguments(run, program, call))
            return env_forget_failure(call->env), false;
        outcome = np_jit_run(run, program, frame, run->first_depth - 1);
    }
    *frame = outcome;
    run->core.top = frame + 1;
    value given = outcome == VALUE_EMPTY                 ? VALUE_EMPTY
                  : is_wanted || jit_is_foreign(outcome) ? jit_shareable(&run->core, outcome)
                                                         : VALUE_NULL;
    *result = given != VALUE_EMPTY ? handle_new(call->env, given) : NULL;
    if (!NP_LIKELY(*result != NULL)) *result = give_through_python(run, outcome, is_wanted);
    return true;
}

static bool may_run_on(PyThreadState *thread) {
    return thread->interp == PyInterpreterState_Main() && thread->c_tracefunc == NULL &&
           thread->c_profilefunc == NULL && *np_jit_calls_left(thread) > 1;
}

bool np_jit_call_from_host(const np_host_call *call, bool is_wanted, napi_value *result) {
    np_state *state = LOAD_RELAXED(&np_jit_known.main_state);
    if (state == NULL || LOAD_RELAXED(&callee_count) == 0) return false;
    PyThreadState *thread = np_latest_thread_state();
    bool has_gil = thread != NULL && np_attached_thread_state() == thread;
    uintptr_t floor = np_jit_stack_floor(call->env);
    if (floor == UINTPTR_MAX || LOAD_RELAXED(&np_jit_known.is_observed) ||
        (thread != NULL && !may_run_on(thread)) || (has_gil && PyErr_Occurred()))
        return false;
    np_run *run = np_jit_begin(state, call->env, thread, has_gil);
    if (run == NULL) return false;
    run->core.stack_floor = floor;
    run->first_depth =
        thread != NULL ? *np_jit_calls_left(thread) : LOAD_RELAXED(&np_jit_known.recursion_limit);
    np_jit_leave_python(run);
    bool has_run = run_call(run, call, is_wanted, result);
    np_jit_end(run);
    return has_run;
}

static int add_callee(uintptr_t key, const char *name, PyObject *callable) {
    PyObject *kept = np_call_python(py_links_for_host, "(Os)", callable, name);
    callee *added = kept == NULL ? NULL : malloc(sizeof *added + strlen(name) + 1);
    if (added == NULL) {
        if (kept != NULL) PyErr_NoMemory();
        Py_XDECREF(kept);
        return -1;
    }
    *added = (callee){.key = key, .kept = kept};
    memcpy(added->name, name, strlen(name) + 1);
    added->function = np_handle_if(PyTuple_GET_ITEM(kept, 0), &np_link_kind);
    added->module = np_handle_if(PyTuple_GET_ITEM(kept, 1), &np_link_kind);
    if (added->module != NULL) added->expected_module = added->module->content;
    _Atomic(callee *) *bucket = bucket_of(key, name);
    while (!atomic_compare_exchange_weak(bucket, &added->next, added)) continue;
    callee_count++;
    return 0;
}

int np_jit_notice_host_call(const np_host_call *call, PyObject *callable) {
    if (np_jit_notice_entry(callable) < 0) return -1;
    PyObject *function = PyMethod_Check(callable) ? PyMethod_GET_FUNCTION(callable) : callable;
    if (callee_count >= MOST_CALLEES || np_jit_program_of(function) == NULL) return 0;
    env_resume(call->env);
    uintptr_t key = key_of(call);
    env_forget_failure(call->env);
    mutator_leave(env_mutator(call->env));
    const callee *known = find_callee(key, call->name);
    bool is_known = known && (!known->module || known->module->content == known->expected_module);
    return is_known ? 0 : add_callee(key, call->name, callable);
}

void np_jit_forget_host_calls(bool frees) {
    for (size_t i = 0; callee_count != 0 && i < BUCKETS; i++)
        for (callee *each = atomic_exchange(&buckets[i], NULL), *next; each != NULL; each = next) {
            next = each->next;
            callee_count--;
            if (!frees) continue;
            Py_DECREF(each->kept);
            free(each);
        }
}
