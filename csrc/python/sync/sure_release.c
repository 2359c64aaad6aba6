/** `SureRelease`, which gives Python's own locks the `with` of with_block.h. */
#include "python/sync/with_block.h"

#include "heap/os.h"

/*
 * Without a GIL, a thread that finds one of CPython's locks held yields its core 40 times before it
 * looks again. Beside other work that takes 0.1 s, so this one naps while the lock may soon be
 * free.
 */
static PyObject *call_acquire(PyObject *self) {
#ifdef Py_GIL_DISABLED
    enum { MOST_NAPS = 200 };
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        PyObject *outcome = PyObject_CallMethod(self, "acquire", "O", Py_False);
        if (outcome != Py_False) return outcome;
        Py_DECREF(outcome);
        PyThreadState *thread = PyEval_SaveThread();
        os_nap();
        PyEval_RestoreThread(thread);
    }
#endif
    return PyObject_CallMethod(self, "acquire", NULL);
}

static PyObject *mixin_enter(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return np_enter_block(self, call_acquire);
}

static PyObject *mixin_exit(PyObject *self, PyObject *const *Py_UNUSED(args),
                            Py_ssize_t Py_UNUSED(count)) {
    return PyObject_CallMethod(self, "release", NULL);
}

static PyMethodDef mixin_methods[] = {
    {"__enter__", mixin_enter, METH_NOARGS, NULL},
    {"__exit__", NP_FUNCTION(mixin_exit), METH_FASTCALL, NULL},
    {0},
};

static PyType_Spec mixin_spec = {
    .name = "napi_py._native.SureRelease",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_doc, "Gives a lock of Python's the `with` that ours have."},
                             {Py_tp_methods, mixin_methods},
                             {0}},
};

static int sure_release_exec(PyObject *module, np_state *Py_UNUSED(state)) {
    return np_add_lock_type(module, &mixin_spec, NULL);
}

NP_PART(sure_release_part, .exec = sure_release_exec);
