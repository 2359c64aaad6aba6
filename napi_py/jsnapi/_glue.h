/*
 * The shim's own C: what must hold where Python cannot run.
 *
 * - A native function or pointer carries a key, never a PyObject. Keys are never reused.
 * - Finalizers only queue their key, so the collector's threads never take the GIL.
 */
#pragma once

#include <js_native_api_types.h>

typedef struct glue_released {
    struct glue_released *next;
    uintptr_t key;
} glue_released;

/* What `glue_classify` adds to an `ark_kind`. An iterator is as sendable as its source. */
enum { glue_sendable = 0x100, glue_over_map = 0x200, glue_element_shift = 10 };

/* Takes the address of a Python object, which then outlasts Python. */
void glue_keep_for_good(uintptr_t object);
uintptr_t glue_new_key(void);
/* The napi_finalize of all that Python keeps for the heap. Its hint is a key. */
void glue_release(napi_env env, void *data, void *hint);
/* The same, where the key is the data. */
void glue_release_data(napi_env env, void *data, void *hint);
/* The keys that were queued since the last call. The caller frees each node. */
glue_released *glue_take_released(void);
void glue_free(glue_released *node);
/* All that decides a value's Python class, in one call. -1 for a bad handle. */
int glue_classify(napi_env env, napi_value value);
