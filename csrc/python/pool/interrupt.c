/**
 * Raises `KeyboardInterrupt` in another thread, through its state's `async_exc`.
 *
 * CPython 3.14 may raise that just after `__enter__` has returned, and then skips `__exit__`, which
 * would leave any `threading.Lock` held. So there, the class that is sent leaves such a block while
 * it is being instantiated. Only that version's private frame layout says where `__exit__` is.
 */
#include "python/runtime/internal.h"

#if PY_VERSION_HEX >= 0x030E00F0 && PY_VERSION_HEX < 0x030F0000
#define Py_BUILD_CORE
#include <internal/pycore_interpframe_structs.h>
#undef Py_BUILD_CORE

#include <opcode.h>

enum { UNIT_BYTES = 2, SPECIAL_ENTER = 0 };

static bool has_just_entered(_PyInterpreterFrame *frame) {
    if (frame == NULL || frame->owner >= FRAME_OWNED_BY_INTERPRETER) return false;
    PyObject *code = PyUnstable_InterpreterFrame_GetCode(frame);
    PyObject *bytes = PyCode_GetCode((PyCodeObject *)code);
    int at = PyUnstable_InterpreterFrame_GetLasti(frame);
    bool found = false;
    if (bytes != NULL && at >= UNIT_BYTES) {
        const uint8_t *previous = (const uint8_t *)PyBytes_AS_STRING(bytes) + at - UNIT_BYTES;
        found = previous[0] == LOAD_SPECIAL && previous[1] == SPECIAL_ENTER &&
                previous[UNIT_BYTES] == CALL;
    }
    Py_XDECREF(bytes);
    Py_DECREF(code);
    return found;
}

/** The low bits of an entry are tags. */
static PyObject *stack_entry(const _PyInterpreterFrame *frame, int depth) {
    return (PyObject *)(frame->stackpointer[-depth].bits & ~(uintptr_t)3);
}

/** The stack ends with `__exit__`, its `self` or NULL, and what `__enter__` gave. */
static void leave_block(const _PyInterpreterFrame *frame, PyObject *error) {
    PyObject *exit = stack_entry(frame, 3), *self = stack_entry(frame, 2);
    PyObject *arguments[] = {self, (PyObject *)Py_TYPE(error), error, Py_None};
    size_t first = self == NULL;
    if (exit != NULL)
        Py_XDECREF(
            PyObject_Vectorcall(exit, arguments + first, Py_ARRAY_LENGTH(arguments) - first, NULL));
}

static PyObject *interrupt_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
                               PyObject *Py_UNUSED(keywords)) {
    _PyInterpreterFrame *frame = PyThreadState_Get()->current_frame;
    PyObject *error = PyObject_CallNoArgs(PyExc_KeyboardInterrupt);
    if (error != NULL && has_just_entered(frame)) leave_block(frame, error);
    if (error != NULL && PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
    return error;
}

static PyType_Spec interrupt_spec = {
    .name = "napi_py._native.Interrupt",
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, interrupt_new}, {0}},
};

static PyObject *interrupt_class(void) {
    return PyType_FromSpecWithBases(&interrupt_spec, PyExc_KeyboardInterrupt);
}
#else
static PyObject *interrupt_class(void) { return Py_NewRef(PyExc_KeyboardInterrupt); }
#endif

static PyObject *interrupt_thread(PyObject *Py_UNUSED(module), PyObject *ident) {
    unsigned long thread = PyLong_AsUnsignedLong(ident);
    PyObject *interrupt = PyErr_Occurred() ? NULL : interrupt_class();
    if (interrupt == NULL) return NULL;
    PyThreadState_SetAsyncExc(thread, interrupt);
    Py_DECREF(interrupt);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"interrupt_thread", interrupt_thread, METH_O,
     "Raises KeyboardInterrupt in a thread of this interpreter, when that next runs Python code."},
    {0},
};

NP_PART(interrupt_part, .functions = functions);
