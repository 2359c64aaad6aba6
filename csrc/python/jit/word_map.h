/**
 * A hash table and a stack of words, for walks that must neither recurse nor visit anything twice.
 * Each starts zeroed, needs no GIL, and raises nothing.
 */
#ifndef NAPI_PY_JIT_WORD_MAP_H
#define NAPI_PY_JIT_WORD_MAP_H

#include "python/runtime/module.h"

typedef struct {
    /** 0 in a free entry. */
    uint64_t key;
    uint64_t content;
} np_word_entry;

typedef struct {
    /** At most half full. Its size is a power of two, or 0 at first. */
    np_word_entry *entries;
    size_t count, size;
} np_word_map;

/** The entry for `key`, or else the free one where it belongs. The size is not 0. */
static inline np_word_entry *np_word_place(const np_word_map *map, uint64_t key) {
    for (size_t at = key * GOLDEN_RATIO >> 32;; at++) {
        np_word_entry *entry = &map->entries[at & (map->size - 1)];
        if (entry->key == key || entry->key == 0) return entry;
    }
}

static inline np_word_entry *np_word_find(const np_word_map *map, uint64_t key) {
    np_word_entry *entry = map->count != 0 ? np_word_place(map, key) : NULL;
    return entry != NULL && entry->key != 0 ? entry : NULL;
}

/** After this, so many additions cannot fail. */
bool np_word_reserve(np_word_map *map, size_t more);
/** The key is new, and not 0. */
bool np_word_add(np_word_map *map, uint64_t key, uint64_t content);

static inline void np_word_map_free(np_word_map *map) {
    if (map->entries != NULL) PyMem_RawFree(map->entries);
    *map = (np_word_map){0};
}

typedef struct {
    uint64_t *words;
    size_t count, capacity;
} np_word_stack;

bool np_word_push(np_word_stack *stack, uint64_t word);

static inline uint64_t np_word_pop(np_word_stack *stack) { return stack->words[--stack->count]; }

static inline void np_word_stack_free(np_word_stack *stack) {
    if (stack->words != NULL) PyMem_RawFree(stack->words);
}

#endif
