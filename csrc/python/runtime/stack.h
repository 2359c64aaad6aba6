/** A growing array, for the walks that must not recurse. It starts as `{0}`; free its `items`. */
#ifndef NAPI_PY_STACK_H
#define NAPI_PY_STACK_H

#include "python/runtime/internal.h"

typedef struct {
    char *items;
    size_t count, capacity;
} np_stack;

#define NP_ITEMS(stack, type) ((type *)(stack).items)
#define NP_TOP(stack, type) (NP_ITEMS(stack, type) + (stack).count - 1)

/** Makes room for `more` items of `size` bytes. */
static inline int np_reserve(np_stack *s, size_t more, size_t size) {
    if (NP_LIKELY(more <= s->capacity - s->count)) return 0;
    size_t capacity = Py_MAX(2 * s->capacity + 12, s->count + more);
    char *items = PyMem_Realloc(s->items, capacity * size);
    if (items == NULL) return PyErr_NoMemory(), -1;
    *s = (np_stack){items, s->count, capacity};
    return 0;
}

/** Gives the place of the new item. */
static inline void *np_push(np_stack *s, size_t size) {
    return np_reserve(s, 1, size) < 0 ? NULL : s->items + size * s->count++;
}

#endif
