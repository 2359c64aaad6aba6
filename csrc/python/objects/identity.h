/**
 * One live object has one proxy in an interpreter, so `is` works; and `id` gives the object's own
 * address, so it lasts as long as the object does, whichever proxy stands for it.
 *
 * - The table holds no reference. A proxy leaves it as it dies, so unused objects cost nothing.
 * - A proxy that shows its object in a special way, such as a function as a method, stays out of
 * the table. It is then a Python object of its own, with its own `id`.
 * - A proxy may outlive its module. The last one then frees its part of the table.
 */
#ifndef NAPI_PY_IDENTITY_H
#define NAPI_PY_IDENTITY_H

#include "python/objects/proxy.h"

int np_open_identities(np_state *state);
void np_close_identities(np_state *state);

/** A new reference to the proxy of a shared object; or NULL, with no exception, if it has none. */
PyObject *np_find_proxy(np_state *state, ark_root root);
/** Steals a finished proxy, or NULL. Gives the one proxy of its object: this, or an earlier one. */
PyObject *np_intern_proxy(np_state *state, PyObject *proxy);
/** For a proxy that is in the table, before it lets go of its object. */
void np_forget_proxy(np_proxy *proxy);

#endif
