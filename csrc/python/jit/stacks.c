/**
 * Samples the stacks of the main interpreter's threads, for finding hot functions.
 *
 * - A frame is read only while its thread stands still, and none leaves this file.
 * - Nothing is sampled while there is a sub-interpreter. `sys._current_frames` would make objects
 *   for its frames in the wrong heap, and its threads unlink thread states without our GIL.
 * - From 3.14 on, CPython's private frames are read. Without a GIL, a frame object that this thread
 *   made would keep the other's variables alive after the function has returned.
 */
#include "python/runtime/module.h"

#if PY_VERSION_HEX >= 0x030E0000 || !defined(Py_GIL_DISABLED)
/** Steals both objects. Clears `*stack` if it fails. */
static void add_frame(PyObject **stack, void *code, PyObject *globals) {
    PyObject *row = Py_BuildValue("NN", code, globals);
    if (row == NULL || PyList_Append(*stack, row) < 0) Py_CLEAR(*stack);
    Py_XDECREF(row);
}

static bool is_only_interpreter(void) {
    return PyInterpreterState_Head() == PyInterpreterState_Main();
}
#endif

#if PY_VERSION_HEX >= 0x030E0000
#define Py_BUILD_CORE
#include <internal/pycore_interpframe_structs.h>
#undef Py_BUILD_CORE

/** With a GIL, these do nothing. */
PyAPI_FUNC(void) _PyEval_StopTheWorld(PyInterpreterState *);
PyAPI_FUNC(void) _PyEval_StartTheWorld(PyInterpreterState *);

/** The interpreter's own frames have no function, and no globals. The low bits are tags. */
static bool runs_function(const _PyInterpreterFrame *frame) {
    return frame->owner < FRAME_OWNED_BY_INTERPRETER &&
           PyFunction_Check((PyObject *)(frame->f_funcobj.bits & ~(uintptr_t)3));
}

static PyObject *describe_stack(_PyInterpreterFrame *frame, Py_ssize_t depth) {
    PyObject *stack = PyList_New(0);
    for (; stack != NULL && frame != NULL && PyList_GET_SIZE(stack) < depth;
         frame = frame->previous)
        if (runs_function(frame))
            add_frame(&stack, PyUnstable_InterpreterFrame_GetCode(frame),
                      Py_NewRef(frame->f_globals));
    return stack;
}

static PyObject *describe_stacks(Py_ssize_t depth) {
    PyInterpreterState *interpreter = PyInterpreterState_Get();
    PyObject *stacks = PyList_New(0);
    _PyEval_StopTheWorld(interpreter);
    PyThreadState *thread =
        is_only_interpreter() ? PyInterpreterState_ThreadHead(interpreter) : NULL;
    for (; stacks != NULL && thread != NULL; thread = PyThreadState_Next(thread)) {
        PyObject *stack = describe_stack(thread->current_frame, depth);
        if (stack == NULL || PyList_Append(stacks, stack) < 0) Py_CLEAR(stacks);
        Py_XDECREF(stack);
    }
    _PyEval_StartTheWorld(interpreter);
    return stacks;
}
#elif defined(Py_GIL_DISABLED)
/** Python 3.13 has no way for us to stop the other threads. */
static PyObject *describe_stacks(Py_ssize_t Py_UNUSED(depth)) { return PyList_New(0); }
#else
static PyObject *describe_stack(PyObject *top, Py_ssize_t depth) {
    PyObject *stack = PyList_New(0);
    PyFrameObject *frame = PyFrame_Check(top) ? (PyFrameObject *)Py_NewRef(top) : NULL;
    while (stack != NULL && frame != NULL && PyList_GET_SIZE(stack) < depth) {
        add_frame(&stack, PyFrame_GetCode(frame), PyFrame_GetGlobals(frame));
        if (stack != NULL) Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_XDECREF(frame);
    if (PyErr_Occurred()) Py_CLEAR(stack);
    return stack;
}

/** Python 3.11 lists a thread state before filling it in, so only CPython may walk that list. */
static PyObject *describe_stacks(Py_ssize_t depth) {
    PyObject *current_frames = PySys_GetObject("_current_frames");
    if (current_frames == NULL || !is_only_interpreter()) return PyList_New(0);
    // It may also collect with the list locked, and a finalizer can then deadlock.
    bool was_collecting = PyGC_Disable();
    PyObject *tops = PyObject_CallNoArgs(current_frames);
    PyObject *stacks = tops == NULL ? NULL : PyMapping_Values(tops);
    for (Py_ssize_t at = 0; stacks != NULL && at < PyList_GET_SIZE(stacks); at++) {
        PyObject *stack = describe_stack(PyList_GET_ITEM(stacks, at), depth);
        if (stack == NULL || PyList_SetItem(stacks, at, stack) < 0) Py_CLEAR(stacks);
    }
    Py_XDECREF(tops);
    if (was_collecting) PyGC_Enable();
    return stacks;
}
#endif

static PyObject *sample_stacks(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_ssize_t depth;
    return PyArg_ParseTuple(args, "n:jit_sample_stacks", &depth) ? describe_stacks(depth) : NULL;
}

static PyMethodDef functions[] = {
    {"jit_sample_stacks", sample_stacks, METH_VARARGS,
     "For each thread, the code and the globals of so many frames, from the top."},
    {0},
};

NP_PART(stacks_part, .functions = functions);
