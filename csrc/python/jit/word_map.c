#include "python/jit/word_map.h"

enum { FIRST_SIZE = 8 };

bool np_word_reserve(np_word_map *map, size_t more) {
    if (2 * (map->count + more) <= map->size) return true;
    np_word_map larger = {.count = map->count, .size = Py_MAX(map->size, FIRST_SIZE)};
    while (larger.size < 2 * (map->count + more)) larger.size *= 2;
    if ((larger.entries = PyMem_RawCalloc(larger.size, sizeof *larger.entries)) == NULL)
        return false;
    for (size_t i = 0; i < map->size; i++)
        if (map->entries[i].key != 0)
            *np_word_place(&larger, map->entries[i].key) = map->entries[i];
    np_word_map_free(map);
    *map = larger;
    return true;
}

bool np_word_add(np_word_map *map, uint64_t key, uint64_t content) {
    if (!np_word_reserve(map, 1)) return false;
    *np_word_place(map, key) = (np_word_entry){key, content};
    map->count++;
    return true;
}

bool np_word_push(np_word_stack *stack, uint64_t word) {
    if (stack->count == stack->capacity) {
        size_t capacity = Py_MAX(2 * stack->capacity, FIRST_SIZE);
        uint64_t *words = PyMem_RawRealloc(stack->words, capacity * sizeof *words);
        if (words == NULL) return false;
        *stack = (np_word_stack){words, stack->count, capacity};
    }
    stack->words[stack->count++] = word;
    return true;
}
