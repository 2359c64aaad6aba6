/**
 * The handle that each Python object has become during one conversion, so that an object which is
 * met twice is converted once. A memo starts as `{0}` and ends with `np_memo_free`.
 *
 * - It owns a reference to each object, so no other object can take that address meanwhile.
 * - It does not own the handles: their scope must outlast it.
 */
#ifndef NAPI_PY_MEMO_H
#define NAPI_PY_MEMO_H

#include "python/runtime/module.h"

typedef struct {
    PyObject *object;
    napi_value value;
} np_memo_entry;

typedef struct {
    /** A hash table by address, at most half full. Its size is a power of two, or 0 at first. */
    np_memo_entry *entries;
    size_t count, size;
    /** The first table, which saves a small conversion an allocation. */
    np_memo_entry few[8];
} np_memo;

/** NULL, with no exception, if the object has not been met. */
napi_value np_memo_get(const np_memo *memo, const PyObject *object);
int np_memo_set(np_memo *memo, PyObject *object, napi_value value);
void np_memo_free(np_memo *memo);

#endif
