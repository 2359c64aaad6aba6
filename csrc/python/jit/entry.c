#include "python/jit/entry.h"

#include <structmember.h>

#include "python/jit/hosts.h"
#include "python/jit/members.h"
#include "python/jit/notice.h"
#include "python/objects/update.h"

enum { ENTRY_TABLE_SIZE = 1 << 14, MOST_ENTRIES = ENTRY_TABLE_SIZE / 2 };

typedef struct {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    PyFunctionObject *function;
    /** A list of the function, the parameters' names, the hook and each program that it has had. */
    PyObject *kept;
    PyObject *names;
    /** Runs before the next call, if it is set. */
    _Atomic(PyObject *) hook;
    _Atomic(np_program *) program;
    /** Whether Python's calls use the program too, as a host's always do. */
    atomic_bool takes_python_calls;
    np_jit_effort effort;
} entry;

static np_part entry_part;
static _Atomic(entry *) entries[ENTRY_TABLE_SIZE];
static atomic_size_t entry_count;
static vectorcallfunc interpret;
np_jit_facts np_jit_known;

static _Atomic(entry *) *place_of(const void *function) {
    for (size_t at = np_hash_address(function);; at++) {
        _Atomic(entry *) *place = &entries[at % ENTRY_TABLE_SIZE];
        const entry *found = LOAD_ACQUIRE(place);
        if (NP_LIKELY(found == NULL || (void *)found->function == function)) return place;
    }
}

#if PY_VERSION_HEX >= 0x030C0000
NP_NOINLINE bool has_monitors(void) {
    PyObject *answer = np_call_python(py_is_monitored, "()");
    if (answer == NULL) PyErr_Clear();
    Py_XDECREF(answer);
    return np_jit_known.is_observed = answer != Py_False;
}
#endif

/** A debugger, a profiler or coverage must see every line, so it gets the interpreter. */
NP_INLINE bool is_traced(const PyThreadState *thread) {
    if (!NP_LIKELY(thread->c_tracefunc == NULL && thread->c_profilefunc == NULL)) return true;
#if PY_VERSION_HEX >= 0x030D0000
    // Above its flags, this word has the version of what `sys.monitoring` watches.
    static _Atomic uintptr_t asked_at;
    uintptr_t version = __atomic_load_n(&thread->eval_breaker, __ATOMIC_RELAXED) >> 8;
    if (NP_LIKELY(version == LOAD_RELAXED(&asked_at)))
        return LOAD_RELAXED(&np_jit_known.is_observed);
    bool is_monitored = has_monitors();
    asked_at = version;
    return is_monitored;
#elif PY_VERSION_HEX >= 0x030C0000
    return has_monitors();
#else
    return false;
#endif
}

/** Deeper calls go on in the interpreter, where Python functions need no C stack. */
NP_NOINLINE void step_aside(entry *self) {
    self->takes_python_calls = false;
    self->function->vectorcall = interpret;
}

/** The entries may have been dropped meanwhile, so it looks for the function's again. */
NP_NOINLINE entry *run_hook(entry *self) {
    const PyFunctionObject *function = self->function;
    PyObject *hook = Py_XNewRef(atomic_exchange(&self->hook, NULL));
    if (hook != NULL) Py_XDECREF(PyObject_CallNoArgs(hook));
    Py_XDECREF(hook);
    // With no stack or memory left, the hook cannot even keep its failure to itself.
    if (PyErr_ExceptionMatches(PyExc_RecursionError) || PyErr_ExceptionMatches(PyExc_MemoryError))
        PyErr_Clear();
    return PyErr_Occurred() ? NULL : LOAD_ACQUIRE(place_of(function));
}

/** The program that a call from Python may run now, or NULL. It may run Python code. */
NP_INLINE np_program *ready_program(const void *function, PyThreadState *thread, np_context **cx,
                                    entry **found) {
    if (is_traced(thread) || (*cx = np_here()) == NULL) return NULL;
    entry *self = LOAD_ACQUIRE(place_of(function));
    if (self != NULL && !NP_LIKELY(LOAD_RELAXED(&self->hook) == NULL)) self = run_hook(self);
    if ((*found = self) == NULL) return NULL;
    np_program *program = LOAD_ACQUIRE(&self->program);
    if (!NP_LIKELY(program != NULL && LOAD_RELAXED(&self->takes_python_calls) &&
                   np_program_is_current(program) && *np_jit_calls_left(thread) > 1))
        return NULL;
    if (NP_LIKELY(np_jit_stack_floor((*cx)->env) != UINTPTR_MAX)) return program;
    step_aside(self);
    return NULL;
}

NP_INLINE PyObject *run_program(const entry *self, np_program *program, np_context *cx,
                                PyThreadState *thread, PyObject *const *arguments, int depth) {
    np_run *run = np_jit_begin(cx->state, cx->env, thread, true);
    if (run == NULL) return PyErr_NoMemory();
    run->core.stack_floor = np_jit_stack_floor(cx->env);
    run->first_depth = *np_jit_calls_left(thread);
    np_jit_leave_python(run);
    value *frame = run->core.roots, result = VALUE_NULL;
    for (size_t i = 0; i < program->parameter_count && result != VALUE_EMPTY; i++)
        result = np_jit_from_python(run, arguments[i], self->effort);
    uint32_t hidden_calls = run->core.hidden_calls;
    if (NP_LIKELY(result != VALUE_EMPTY)) result = np_jit_run(run, program, frame, depth);
    *frame = result;
    run->core.top = frame + 1;
    np_jit_enter_python(run);
    PyObject *object = NP_LIKELY(result != VALUE_EMPTY) ? np_jit_to_python(run, result) : NULL;
    if (!NP_LIKELY(run->exception == NULL)) np_restore_exception(run->exception);
    run->exception = NULL;
    run->needed_gil = false;
    np_jit_leave_python(run);
    bool may_have_stored = program->may_store || hidden_calls != run->core.hidden_calls;
    np_jit_end(run);
    if (!NP_LIKELY(cx->noted.holder == NULL) && may_have_stored) np_forget_read(cx);
    return object;
}

static PyObject *default_of(const entry *self, const np_program *program, size_t index) {
    size_t positional = (size_t)((PyCodeObject *)program->code)->co_argcount;
    if (index >= positional)
        return program->keyword_defaults == NULL
                   ? NULL
                   : PyDict_GetItem(program->keyword_defaults,
                                    PyTuple_GET_ITEM(self->names, index));
    size_t count = program->defaults != NULL ? (size_t)PyTuple_GET_SIZE(program->defaults) : 0;
    return positional - index <= count
               ? PyTuple_GET_ITEM(program->defaults, count - (positional - index))
               : NULL;
}

/** False if the interpreter must bind them, if only to say what is wrong. */
NP_NOINLINE bool bind(const entry *self, const np_program *program, PyObject *const *args,
                      size_t count, PyObject *keywords, PyObject **bound) {
    const PyCodeObject *code = (PyCodeObject *)program->code;
    size_t named = keywords != NULL ? (size_t)PyTuple_GET_SIZE(keywords) : 0, used = 0;
    if (count > (size_t)code->co_argcount) return false;
    for (size_t i = 0; i < program->parameter_count; i++) {
        bound[i] = i < count ? args[i] : NULL;
        for (size_t j = 0; j < named && !bound[i] && i >= (size_t)code->co_posonlyargcount; j++) {
            if (PyTuple_GET_ITEM(keywords, j) != PyTuple_GET_ITEM(self->names, i)) continue;
            bound[i] = args[count + j];
            used++;
        }
        if (bound[i] == NULL && (bound[i] = default_of(self, program, i)) == NULL) return false;
    }
    return used == named;
}

static PyObject *call_function(PyObject *function, PyObject *const *args, size_t flags,
                               PyObject *keywords) {
    entry *self;
    PyThreadState *thread = PyThreadState_Get();
    np_context *cx;
    np_program *program = ready_program(function, thread, &cx, &self);
    if (!NP_LIKELY(program != NULL))
        return PyErr_Occurred() ? NULL : interpret(function, args, flags, keywords);
    PyObject *bound[NP_MOST_PARAMETERS];
    size_t count = (size_t)PyVectorcall_NARGS(flags);
    bool is_bound = keywords == NULL && count == program->parameter_count &&
                    ((PyCodeObject *)program->code)->co_kwonlyargcount == 0;
    if (!NP_LIKELY(is_bound) && !bind(self, program, args, count, keywords, bound))
        return interpret(function, args, flags, keywords);
    int depth = *np_jit_calls_left(thread) - 1;
    return run_program(self, program, cx, thread, is_bound ? args : bound, depth);
}

static PyObject *entry_is_ready(PyObject *self, void *Py_UNUSED(closure)) {
#if PY_VERSION_HEX < 0x030C0000
    // Another function may have been given this code. A frame starts with its function.
    PyFunctionObject **frame = (PyFunctionObject **)PyThreadState_Get()->cframe->current_frame;
    if (frame == NULL || *frame != ((entry *)self)->function) Py_RETURN_FALSE;
#endif
    np_context *cx;
    entry *found;
    bool is_ready = ready_program(((entry *)self)->function, PyThreadState_Get(), &cx, &found) &&
                    found == (entry *)self;
    return !is_ready && PyErr_Occurred() ? NULL : PyBool_FromLong(is_ready);
}

/** For the start of the function's own code, which has bound the arguments and counts as a frame.
 */
static PyObject *entry_call(PyObject *callable, PyObject *const *args, size_t flags,
                            PyObject *keywords) {
    entry *self = (entry *)callable;
    np_program *program = self->program;
    if (program == NULL || keywords ||
        (size_t)PyVectorcall_NARGS(flags) != program->parameter_count)
        return PyErr_Format(PyExc_TypeError, "an entry takes one argument for each parameter");
    PyThreadState *thread = PyThreadState_Get();
    np_context *cx = np_here();
    return cx == NULL ? NULL
                      : run_program(self, program, cx, thread, args, *np_jit_calls_left(thread));
}

static PyObject *entry_drop_frame(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(ignored)) {
    PyObject *exception = PyErr_GetHandledException();
    PyObject *first = exception != NULL ? PyException_GetTraceback(exception) : NULL;
    PyTracebackObject *rest = first != NULL ? ((PyTracebackObject *)first)->tb_next : NULL;
    if (rest != NULL) PyException_SetTraceback(exception, (PyObject *)rest);
    Py_XDECREF(first);
    Py_XDECREF(exception);
    Py_RETURN_NONE;
}

/** Pickled as a constant of the function's code, it becomes 0, whose `real` is false. */
static PyObject *entry_reduce(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(ignored)) {
    return Py_BuildValue("O()", &PyLong_Type);
}

static PyObject *entry_set(PyObject *object, PyObject *args) {
    entry *self = (entry *)object;
    PyObject *handle, *hook;
    int takes_python_calls, has_loop;
    if (!PyArg_ParseTuple(args, "OOpp:set", &handle, &hook, &takes_python_calls, &has_loop) ||
        PyList_Append(self->kept, args) < 0)
        return NULL;
    np_program *program = np_handle_if(handle, &np_program_kind);
    if (program != NULL && program->function != self->function)
        return PyErr_Format(PyExc_ValueError, "the program is of another function");
    // It is never taken away, since the function's code may have just found the entry ready.
    if (program != NULL) self->program = program;
    self->hook = hook != Py_None ? hook : NULL;
    self->effort = has_loop ? np_jit_wholly : np_jit_cheaply;
    self->takes_python_calls = takes_python_calls;
    np_jit_known.recursion_limit = Py_GetRecursionLimit();
    vectorcallfunc wanted = takes_python_calls ? call_function : interpret;
#if PY_VERSION_HEX >= 0x030C0000
    if (self->function->vectorcall != wanted) PyFunction_SetVectorcall(self->function, wanted);
#else
    self->function->vectorcall = wanted;
#endif
    Py_RETURN_NONE;
}

static PyObject *entry_of(PyObject *module, PyObject *args) {
    PyFunctionObject *function;
    PyObject *names;
    if (!PyArg_ParseTuple(args, "O!O!:jit_entry", &PyFunction_Type, &function, &PyTuple_Type,
                          &names))
        return NULL;
    _Atomic(entry *) *place = place_of(function);
    if (*place != NULL) return Py_NewRef((PyObject *)*place);
    if (entry_count >= MOST_ENTRIES || np_jit_is_ending ||
        PyInterpreterState_Get() != PyInterpreterState_Main() ||
        (interpret != NULL && function->vectorcall != interpret))
        Py_RETURN_NONE;
    PyTypeObject *type = *(PyTypeObject **)np_part_state(PyModule_GetState(module), &entry_part);
    entry *self = (entry *)type->tp_alloc(type, 0);
    if (self == NULL || (self->kept = Py_BuildValue("[O]", args)) == NULL) {
        Py_XDECREF(self);
        return NULL;
    }
    interpret = function->vectorcall;
    np_jit_known.main_state = PyModule_GetState(module);
    self->vectorcall = entry_call;
    self->function = function;
    self->names = names;
    entry_count++;
    *place_of(function) = (entry *)Py_NewRef(self);
    return (PyObject *)self;
}

/** A program may keep code that keeps the entry, and Python collects no cycle through code. */
static void drop_programs(entry *self) {
    self->program = NULL;
    self->hook = NULL;
    if (PyList_SetSlice(self->kept, 1, PY_SSIZE_T_MAX, NULL) < 0) PyErr_Clear();
}

/** The hosts' threads look at the table only while they have a run. */
static PyObject *forget_entries(PyObject *module, PyObject *Py_UNUSED(ignored)) {
    np_jit_known.main_state = NULL;
    for (size_t at = 0; entry_count != 0 && at < ENTRY_TABLE_SIZE; at++)
        if (entries[at] != NULL) step_aside(entries[at]);
#ifdef Py_GIL_DISABLED
    // Another thread may be between its look at the table and the start of its run.
    PyThreadState *own = PyThreadState_Get();
    if (np_jit_is_ending && (PyInterpreterState_ThreadHead(PyInterpreterState_Main()) != own ||
                             PyThreadState_Next(own)))
        Py_RETURN_FALSE;
#endif
    if (np_jit_is_any_active()) Py_RETURN_FALSE;
    for (size_t at = 0; entry_count != 0 && at < ENTRY_TABLE_SIZE; at++) {
        entry *forgotten = atomic_exchange(&entries[at], NULL);
        entry_count -= forgotten != NULL;
        if (forgotten != NULL) drop_programs(forgotten);
        Py_XDECREF(forgotten);
    }
    np_jit_forget_host_calls(true);
    np_jit_forget_classes(PyModule_GetState(module));
    np_jit_forget_members(PyModule_GetState(module));
    Py_RETURN_TRUE;
}

void np_jit_abandon_entries(void) {
    if (entry_count == 0) return;
    for (size_t at = 0; at < ENTRY_TABLE_SIZE; at++) entries[at] = NULL;
    entry_count = 0;
    np_jit_forget_host_calls(false);
    np_jit_forget_classes(NULL);
}

np_program *np_jit_program_of(const PyObject *function) {
    const entry *self = LOAD_ACQUIRE(place_of(function));
    return self != NULL ? LOAD_ACQUIRE(&self->program) : NULL;
}

static int entry_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((entry *)self)->kept);
    return 0;
}

static void entry_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((entry *)self)->kept);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Spec entry_spec = {
    .name = "napi_py._native.JitEntry",
    .basicsize = sizeof(entry),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
             Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .slots =
        (PyType_Slot[]){
            {Py_tp_call, PyVectorcall_Call},
            {Py_tp_traverse, entry_traverse},
            {Py_tp_dealloc, entry_dealloc},
            {Py_tp_getset, (PyGetSetDef[]){{"real", entry_is_ready, NULL, NULL, NULL}, {0}}},
            {Py_tp_members, (PyMemberDef[]){{"__vectorcalloffset__", T_PYSSIZET,
                                             offsetof(entry, vectorcall), READONLY, NULL},
                                            {0}}},
            {Py_tp_methods, (PyMethodDef[]){{"set", entry_set, METH_VARARGS, NULL},
                                            {"drop_frame", entry_drop_frame, METH_NOARGS, NULL},
                                            {"__reduce__", entry_reduce, METH_NOARGS, NULL},
                                            {0}}},
            {0}},
};

static PyMethodDef functions[] = {
    {"jit_entry", entry_of, METH_VARARGS, "The entry of a function, or None if it can have none."},
    {"jit_forget_entries", forget_entries, METH_NOARGS,
     "Turns every entry off. Tells whether they have gone too, as they do unless a run is active."},
    {0},
};

static int entry_exec(PyObject *module, np_state *state) {
    PyTypeObject **type = (PyTypeObject **)np_part_state(state, &entry_part);
    return (*type = np_add_type(module, &entry_spec, NULL)) == NULL ? -1 : 0;
}

NP_PART(entry_part, .functions = functions, .exec = entry_exec, .state_size = sizeof(PyObject *),
        .object_count = 1);
