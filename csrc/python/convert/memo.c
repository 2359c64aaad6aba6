#include "python/convert/memo.h"

/** The entry of `object`, or else the empty one where it belongs. */
static np_memo_entry *find(np_memo_entry *entries, size_t size, const PyObject *object) {
    size_t at = np_hash_address(object);
    while (entries[at &= size - 1].object != NULL && entries[at].object != object) at++;
    return &entries[at];
}

static int grow(np_memo *memo) {
    size_t size = memo->size == 0 ? Py_ARRAY_LENGTH(memo->few) : 2 * memo->size;
    np_memo_entry *larger = memo->size == 0 ? memo->few : PyMem_Calloc(size, sizeof *larger);
    if (larger == NULL) return PyErr_NoMemory(), -1;
    for (size_t i = 0; i < memo->size; i++) {
        np_memo_entry old = memo->entries[i];
        if (old.object != NULL) *find(larger, size, old.object) = old;
    }
    if (memo->entries != memo->few) PyMem_Free(memo->entries);
    memo->entries = larger;
    memo->size = size;
    return 0;
}

napi_value np_memo_get(const np_memo *memo, const PyObject *object) {
    return memo->size == 0 ? NULL : find(memo->entries, memo->size, object)->value;
}

int np_memo_set(np_memo *memo, PyObject *object, napi_value value) {
    if (2 * memo->count == memo->size && grow(memo) < 0) return -1;
    np_memo_entry *entry = find(memo->entries, memo->size, object);
    if (entry->object == NULL) {
        entry->object = Py_NewRef(object);
        memo->count++;
    }
    entry->value = value;
    return 0;
}

void np_memo_free(np_memo *memo) {
    for (size_t i = 0; i < memo->size; i++) Py_XDECREF(memo->entries[i].object);
    if (memo->size > Py_ARRAY_LENGTH(memo->few)) PyMem_Free(memo->entries);
}
