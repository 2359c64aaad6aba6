/*
 * The values of compiled Python code. Each is one word, as in object/value.h, with these additions:
 *
 * - A foreign word holds the address of a Python object. The collector ignores it, and no shared
 *   cell ever holds one. Someone else keeps the object alive: see python/jit/held.h.
 * - A target word says what a method's name has resolved to. No program sees one.
 * - Local cells stand for Python's own tuple, list, dict, set and deque (local.h).
 * - VALUE_EMPTY is an unbound variable, or says that a function has declined. VALUE_REMOVED ends an
 *   iteration. VALUE_UNDEFINED never occurs: whoever reads it from the heap gives VALUE_NULL.
 * - An int is a small integer, a wide one or a BigInt. One from C need not be in its shortest form.
 */
#pragma once

#include "containers/buffer/buffer.h"
#include "object/number.h"

#define JIT_END VALUE_REMOVED

enum { JIT_FOREIGN_TAG = 2, JIT_TARGET_TAG = 3, JIT_TAG_SHIFT = 48 };

enum {
    KIND_JIT_TUPLE = 160,
    KIND_JIT_LIST,
    KIND_JIT_DICT,
    KIND_JIT_SET,
    KIND_JIT_DEQUE,
    KIND_JIT_CURSOR,
    KIND_JIT_FIRST_OTHER, /* this and those after it have the sort JIT_OTHER */
};

/* What a value is, as far as speed goes. `napi_py.jit._sorts` has the same in the same order. */
typedef enum {
    JIT_UNBOUND,
    JIT_ENDED,
    JIT_NONE,
    JIT_BOOL,
    JIT_INT,  /* it fits in 64 bits */
    JIT_LONG, /* it needs up to 128 */
    JIT_FLOAT,
    JIT_STR,
    JIT_TUPLE,
    JIT_LIST,
    JIT_DICT,
    JIT_SET,
    JIT_DEQUE,
    JIT_CURSOR,
    JIT_RECORD, /* a shared object that is nothing but its fields */
    JIT_ARRAY,  /* of the built-in class itself, as are the next two and the typed arrays */
    JIT_MAP,
    JIT_SHARED_SET,
    JIT_SHARED_TUPLE, /* not a named one */
    JIT_CODED,
    JIT_FOREIGN,
    JIT_TARGET,
    JIT_OTHER,
    JIT_TYPED, /* plus the napi_typedarray_type */
} jit_sort;

/* The shapes of the built-in classes. A subclass has another, since it may override anything. */
typedef struct {
    const shape *array, *map, *concurrent_map, *set, *tuple, *bits, *typed[TYPED_ARRAY_TYPES];
} jit_shape_table;

extern jit_shape_table jit_shapes ARK_PRIVATE(jit_shapes);
/* Fills the table, before any compiled code runs. The mutator is running. */
bool jit_find_shapes(napi_env env) ARK_PRIVATE(jit_find_shapes);
jit_sort jit_sort_of(value v) ARK_PRIVATE(jit_sort_of);

INLINE value jit_tagged(uint64_t tag, const void *address) {
    return tag << JIT_TAG_SHIFT | (uintptr_t)address;
}
INLINE void *jit_untagged(value v) { return (void *)(uintptr_t)(v << 16 >> 16); }
INLINE bool jit_is_foreign(value v) { return v >> JIT_TAG_SHIFT == JIT_FOREIGN_TAG; }
INLINE bool jit_is_target(value v) { return v >> JIT_TAG_SHIFT == JIT_TARGET_TAG; }

INLINE bool jit_has_shape(value v, const void *s) {
    return value_is_cell(v) && cell_payload(value_cell(v)) == (uintptr_t)s;
}

/* For what has just been read from a shared container. */
INLINE value jit_defined(value v) { return UNLIKELY(v == VALUE_UNDEFINED) ? VALUE_NULL : v; }

typedef __int128 jit_long;

/* False unless the cell is an int that fits. */
bool jit_cell_as_long(value v, jit_long *result) ARK_PRIVATE(jit_cell_as_long);
/* VALUE_EMPTY if there is no memory. It takes any int that is not small. */
value jit_long_cell(napi_env env, jit_long integer) ARK_PRIVATE(jit_long_cell);

/* These two are false for a bool. */
INLINE bool jit_as_long(value v, jit_long *result) {
    if (LIKELY(value_is_small_integer(v))) return *result = (int64_t)(v - ZERO_WORD), true;
    jit_long wide;
    return value_is_cell(v) && jit_cell_as_long(v, &wide) && (*result = wide, true);
}

INLINE bool jit_as_int(value v, int64_t *result) {
    if (LIKELY(value_is_small_integer(v))) return *result = (int64_t)(v - ZERO_WORD), true;
    jit_long wide;
    return value_is_cell(v) && jit_cell_as_long(v, &wide) && (*result = (int64_t)wide) == wide;
}

INLINE value jit_int(napi_env env, int64_t integer) {
    return LIKELY(integer_is_small(integer)) ? small_integer_value(integer)
                                             : jit_long_cell(env, integer);
}

INLINE value jit_long_int(napi_env env, jit_long integer) {
    return integer == (int64_t)integer ? jit_int(env, (int64_t)integer)
                                       : jit_long_cell(env, integer);
}
