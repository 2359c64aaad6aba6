/**
 * What the files of the extension `napi_py._native` share.
 *
 * Invariants:
 * - No Python object lives in a C global. It goes in `np_state`, or in a part's slice of it.
 * - A call leaves no handle, scope or pending exception behind in the thread's env.
 * - A function that gives `int` or a pointer fails with -1 or NULL and a Python exception set.
 *
 * A feature is a new file that edits no other:
 *
 *     typedef struct { PyTypeObject *map_type; } map_state;
 *     NP_PART(map_part, .functions = functions, .exec = map_exec,
 *             .state_size = sizeof(map_state), .object_count = 1);
 *
 * Its `exec` makes types with `np_add_type`, says what stands for its kinds of heap object with
 * `np_register_kind` or `np_register_unboxer`, and teaches boxing more Python types with
 * `np_register_boxer`. Python modules do that by `_native.register_boxer`.
 * array.c is a small model of all this.
 */
#ifndef NAPI_PY_INTERNAL_H
#define NAPI_PY_INTERNAL_H

#include "python/convert/box.h"
#include "python/convert/unbox.h"
#include "python/objects/class.h"
#include "python/objects/identity.h"
#include "python/objects/proxy.h"
#include "python/objects/update.h"
#include "python/runtime/context.h"
#include "python/runtime/errors.h"
#include "python/runtime/module.h"

#endif
