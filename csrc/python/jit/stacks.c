/**
 * Samples the stacks of the main interpreter's threads, for finding hot functions.
 *
 * - A frame is read only while its thread stands still, and none leaves this file.
 * - Nothing is sampled while there is a sub-interpreter. `sys._current_frames` would make objects
 *   for its frames in the wrong heap, and its threads unlink thread states without our GIL.
 */
#include "python/runtime/module.h"

#ifdef Py_GIL_DISABLED
// CPython has no public way to stop the threads. It exports these from 3.14 on.
extern void _PyEval_StopTheWorld(PyInterpreterState *) __attribute__((weak, visibility("default")));
extern void _PyEval_StartTheWorld(PyInterpreterState *)
    __attribute__((weak, visibility("default")));

static PyObject *top_frames(void) {
    PyObject *tops = PyList_New(0);
    PyThreadState *thread = PyInterpreterState_ThreadHead(PyInterpreterState_Main());
    for (; tops != NULL && thread != NULL; thread = PyThreadState_Next(thread)) {
        PyObject *top = (PyObject *)PyThreadState_GetFrame(thread);
        if (top != NULL && PyList_Append(tops, top) < 0) Py_CLEAR(tops);
        Py_XDECREF(top);
    }
    return tops;
}
#else
/** Only CPython can lock its list of threads, to which a thread without the GIL may be adding. */
static PyObject *top_frames(void) {
    PyObject *current_frames = PySys_GetObject("_current_frames");
    if (current_frames == NULL) return PyList_New(0);
    PyObject *by_thread = PyObject_CallNoArgs(current_frames);
    PyObject *tops = by_thread == NULL ? NULL : PyMapping_Values(by_thread);
    Py_XDECREF(by_thread);
    return tops;
}
#endif

static PyObject *describe_stack(PyObject *top, Py_ssize_t depth) {
    PyObject *stack = PyList_New(0);
    PyFrameObject *frame = PyFrame_Check(top) ? (PyFrameObject *)Py_NewRef(top) : NULL;
    while (stack != NULL && frame != NULL && PyList_GET_SIZE(stack) < depth) {
        PyObject *row = Py_BuildValue("NN", PyFrame_GetCode(frame), PyFrame_GetGlobals(frame));
        if (row != NULL && PyList_Append(stack, row) == 0) Py_SETREF(frame, PyFrame_GetBack(frame));
        if (PyErr_Occurred()) Py_CLEAR(stack);
        Py_XDECREF(row);
    }
    Py_XDECREF(frame);
    return stack;
}

static PyObject *describe_stacks(Py_ssize_t depth) {
    if (PyInterpreterState_Head() != PyInterpreterState_Main()) return PyList_New(0);
    // Python 3.11 may collect with its list of threads locked, and a finalizer can then deadlock.
    bool was_collecting = PyGC_Disable();
    PyObject *stacks = top_frames();
    for (Py_ssize_t at = 0; stacks != NULL && at < PyList_GET_SIZE(stacks); at++) {
        PyObject *stack = describe_stack(PyList_GET_ITEM(stacks, at), depth);
        if (stack == NULL || PyList_SetItem(stacks, at, stack) < 0) Py_CLEAR(stacks);
    }
    if (was_collecting) PyGC_Enable();
    return stacks;
}

static PyObject *sample_stacks(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_ssize_t depth;
    if (!PyArg_ParseTuple(args, "n:jit_sample_stacks", &depth)) return NULL;
#ifdef Py_GIL_DISABLED
    if (_PyEval_StopTheWorld == NULL) return PyList_New(0);
    _PyEval_StopTheWorld(PyInterpreterState_Get());
    PyObject *stacks = describe_stacks(depth);
    _PyEval_StartTheWorld(PyInterpreterState_Get());
    return stacks;
#else
    return describe_stacks(depth);
#endif
}

static PyMethodDef functions[] = {
    {"jit_sample_stacks", sample_stacks, METH_VARARGS,
     "For each thread, the code and the globals of so many frames, from the top."},
    {0},
};

NP_PART(stacks_part, .functions = functions);
