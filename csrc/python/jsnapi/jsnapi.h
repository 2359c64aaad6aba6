/**
 * The parts of `napi_py.jsnapi` that every callback goes through, where cffi costs too much.
 *
 * - They are used only in the main interpreter, and only once `jsnapi_start` has been called.
 * - A VM's env is used only by the VM's thread, and between `np_enter_vm` and `np_leave_vm`, while
 *   the VM refuses to close.
 * - Whatever is wrong with a VM, its own Python methods word the error.
 */
#ifndef NAPI_PY_JSNAPI_H
#define NAPI_PY_JSNAPI_H

#include "python/sync/sync.h"

typedef struct {
    PyTypeObject *vm_type, *local_type, *info_type;
    /** A dict from a result of `classify` to its class. */
    PyObject *classes;
    /** cffi's `cast`, and the two types that handles are cast to. */
    PyObject *cast, *handle_type, *address_type;
    /** The dicts of _kept.py and _vm.py, and `VM._of_callback`. */
    PyObject *kept, *open_vms, *vm_of_callback;
    int (*classify)(napi_env env, napi_value value);
} np_jsnapi;

np_jsnapi *np_jsnapi_of(np_state *state);

typedef struct {
    PyObject ob_base;
    np_jsnapi *jsnapi;
    napi_env env;
    /** 0 while it is closed. */
    atomic_ulong thread;
    Py_ssize_t uses;
} np_vm;

/** The env, or NULL and an exception. */
napi_env np_enter_vm(np_vm *vm);
static inline void np_leave_vm(np_vm *vm) { vm->uses--; }

/* These two are for a VM that has been entered. */

/** The most specific `Local`, or None for NULL. */
PyObject *np_new_local(np_vm *vm, napi_value value);
/** The handle of a `Local`, which is NULL for the hole, or a new one for a sendable value. */
int np_handle_for(np_vm *vm, PyObject *object, napi_value *result);

/** Tells the env which greenlet is about to use it for `napi_py.jsnapi`. */
void np_use_env(napi_env env);

extern PyType_Spec np_call_info_spec;
/** Lets callbacks run, and gives the address of the `napi_callback` that runs them. */
PyObject *np_start_callbacks(void);

#endif
