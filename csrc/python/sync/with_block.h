/**
 * Makes `with` release a lock even where CPython skips `__exit__`. Some versions, 3.14 among them,
 * run signal handlers after `__enter__` has returned and before the block is protected.
 *
 * A `with` statement looks up `__exit__` just before it calls `__enter__`, and keeps the result on
 * its stack. If an exception drops that result uncalled, and the lock was taken, the drop calls it.
 *
 * `async with` does the same with `__aexit__`. Its `__aenter__` is Python and may wait, but no
 * other task runs between the step that takes the lock and the block.
 */
#ifndef NAPI_PY_WITH_BLOCK_H
#define NAPI_PY_WITH_BLOCK_H

#include "python/runtime/internal.h"

/** As `np_add_base_type`. The type's `__exit__` is `METH_FASTCALL` and ignores its arguments. */
int np_add_lock_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base);
/** The body of such a type's `__enter__`. `enter` takes the lock, or gives NULL. */
PyObject *np_enter_block(PyObject *self, PyObject *(*enter)(PyObject *self));
/** The body of `__aexit__`. It releases the lock when it is called, not when it is awaited. */
PyObject *np_exit_awaited_block(PyObject *self, PyObject *(*exit)(PyObject *self));

#endif
