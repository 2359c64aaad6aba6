/** The usual instances of dataclasses, for `share`. napi_py/_classes/twins.py takes all the rest.
 */
#ifndef NAPI_PY_TWINS_H
#define NAPI_PY_TWINS_H

#include "python/runtime/internal.h"

/** Remembers the Sendable class that stands for an instance's dataclass, and gives its layout. */
const np_layout *np_note_twin(np_state *state, PyObject *instance, PyObject *twin);
/**
 * A list of an instance's fields, and its twin's layout. NULL with no exception unless its class
 * has been noted and it has no other attribute.
 */
PyObject *np_take_dataclass_apart(np_state *state, PyObject *instance, const np_layout **layout);

#endif
