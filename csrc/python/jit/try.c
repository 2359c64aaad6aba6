/** Runs native functions with no front end, so that tests can compare each with CPython. */
#include "python/jit/runs.h"

enum { MOST_OPERANDS = 256, MOST_STEPS = 100000 };

/** Two more steps: one calls a Python function with a tuple, and one unbinds an earlier result. */
static const jit_native python_call = {"python", NULL, 2, 2, NULL},
                        unbinding = {"del", NULL, 1, 1, NULL};

static const jit_native *find_step(const char *name) {
    if (strcmp(name, python_call.name) == 0) return &python_call;
    return strcmp(name, unbinding.name) == 0 ? &unbinding : jit_find_native(name);
}

static value call_python(np_run *run, const value *args) {
    np_jit_enter_python(run);
    np_jit_release_unused(run);
    PyObject *function = np_jit_to_python(run, args[0]);
    PyObject *arguments = function != NULL ? np_jit_to_python(run, args[1]) : NULL;
    PyObject *result = arguments != NULL ? PyObject_CallObject(function, arguments) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    np_jit_leave_python(run);
    value v = result != NULL ? np_jit_from_python(run, result, np_jit_wholly) : VALUE_EMPTY;
    np_jit_enter_python(run);
    Py_XDECREF(result);
    run->exception = np_take_exception();
    np_jit_leave_python(run);
    return v;
}

static value unbind(np_run *run, value result) {
    for (value *root = run->core.roots; root < run->core.top; root++)
        if (*root == result) *root = VALUE_NULL;
    return VALUE_NULL;
}

/** The methods of local containers trust their receiver. */
static bool suits(const jit_native *native, value receiver) {
    static const char *const prefixes[] = {"tuple_", "list_", "dict_", "set_", "deque_"};
    for (unsigned i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(native->name, prefixes[i], strlen(prefixes[i])) == 0)
            return value_is(receiver, KIND_JIT_TUPLE + i) ||
                   (i == 0 && value_is(receiver, ark_kind_tuple));
    return true;
}

static const jit_native *native_for(PyObject *step) {
    bool is_step = PyTuple_Check(step) && PyTuple_GET_SIZE(step) > 0 &&
                   PyTuple_GET_SIZE(step) <= MOST_OPERANDS;
    const char *name = is_step ? PyUnicode_AsUTF8(PyTuple_GET_ITEM(step, 0)) : NULL;
    const jit_native *native = name != NULL ? find_step(name) : NULL;
    size_t count = is_step ? (size_t)PyTuple_GET_SIZE(step) - 1 : 0;
    if (native != NULL && count >= native->fewest && count <= native->most) return native;
    PyErr_Format(PyExc_ValueError, "no native function can do %R", step);
    return NULL;
}

/** The index of the earlier step that the operand stands for, or else -1. */
static Py_ssize_t step_named_by(PyObject *operand, Py_ssize_t steps_done) {
    int32_t index;
    return PyList_CheckExact(operand) && PyList_GET_SIZE(operand) == 1 &&
                   np_is_int32(PyList_GET_ITEM(operand, 0), &index) && index < steps_done
               ? index
               : -1;
}

static value result_of(np_run *run, const jit_native *native, value *args, size_t count) {
    if (native == &python_call) return call_python(run, args);
    if (native == &unbinding) return unbind(run, *args);
    if (!suits(native, *args)) return VALUE_EMPTY;
    // Native code first makes a call that may not poll, and the stepper does not. Take turns.
    static atomic_uint calls;
    value result = calls++ % 2 ? VALUE_EMPTY : native->function(&run->core, args, count);
    if (result == VALUE_EMPTY) result = np_jit_call_native(run, native, args, count);
    return result;
}

static bool take_step(np_run *run, const jit_native *native, PyObject *step, Py_ssize_t done) {
    value *args = run->core.roots + done;
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(step); i++) {
        PyObject *operand = PyTuple_GET_ITEM(step, i);
        Py_ssize_t earlier = step_named_by(operand, done);
        if (earlier >= 0) {
            *run->core.top++ = run->core.roots[earlier];
        } else if (np_jit_from_python(run, operand, np_jit_wholly) == VALUE_EMPTY) {
            return false;
        }
    }
    value result = result_of(run, native, args, (size_t)(run->core.top - args));
    *args = result != VALUE_EMPTY ? result : np_jit_foreign(Py_NotImplemented);
    run->core.top = args + 1;
    return run->exception == NULL;
}

static PyObject *run_steps(PyObject *steps) {
    np_context *cx = np_here();
    if (cx == NULL || np_jit_prepare_runtime(cx) < 0) return NULL;
    np_run *run = np_jit_begin(cx->state, cx->env, PyThreadState_Get(), true);
    if (run == NULL) return PyErr_NoMemory();
    Py_ssize_t count = Py_MIN(PyTuple_GET_SIZE(steps), MOST_STEPS);
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        const jit_native *native = native_for(PyTuple_GET_ITEM(steps, i));
        np_jit_leave_python(run);
        ok = native != NULL && take_step(run, native, PyTuple_GET_ITEM(steps, i), i);
        np_jit_enter_python(run); // a wait has let the GIL go
        if (run->exception != NULL) np_restore_exception(run->exception);
        run->exception = NULL;
    }
    PyObject *results = ok ? PyList_New(0) : NULL;
    for (Py_ssize_t i = 0; results != NULL && i < count; i++) {
        PyObject *result = np_jit_to_python(run, run->core.roots[i]);
        if (result == NULL || PyList_Append(results, result) < 0) Py_CLEAR(results);
        Py_XDECREF(result);
    }
    np_jit_leave_python(run);
    np_jit_end(run);
    return results;
}

static PyObject *jit_script(PyObject *Py_UNUSED(module), PyObject *iterable) {
    PyObject *steps = PySequence_Tuple(iterable);
    if (steps != NULL) Py_SETREF(steps, run_steps(steps));
    return steps;
}

static PyObject *jit_try(PyObject *Py_UNUSED(module), PyObject *step) {
    PyObject *result = PyTuple_Pack(1, step);
    if (result != NULL) Py_SETREF(result, run_steps(result));
    if (result != NULL) Py_SETREF(result, PySequence_GetItem(result, 0));
    return result;
}

static PyObject *jit_try_in_task(PyObject *module, PyObject *step) {
    bool was_in_task = np_jit_in_task;
    np_jit_in_task = true;
    PyObject *result = jit_try(module, step);
    np_jit_in_task = was_in_task;
    return result;
}

static PyMethodDef functions[] = {
    {"jit_try_in_task", jit_try_in_task, METH_VARARGS, "As `jit_try`, but the function may wait."},
    {"jit_try", jit_try, METH_VARARGS, "Calls a native function. NotImplemented if it declines."},
    {"jit_script", jit_script, METH_O,
     "Calls several in one run. The operand `[i]` stands for the result of step `i`."},
    {0},
};

NP_PART(try_part, .functions = functions);
