/*
 * Vectors: cells that are nothing but slots, for backing stores and the runtime's own lists.
 *
 * - A vector carries its own length, which never changes, so a racing reader stays in bounds.
 * - It is never a user's value. One that holds local values must itself be local.
 */
#pragma once

#include "object/env.h"

typedef struct vector {
    cell cell;
    slot items[];
} vector;

#define MAX_VECTOR_LENGTH UINT32_MAX

INLINE size_t vector_length(const vector *v) { return v != NULL ? cell_payload(v) : 0; }

INLINE void vector_store(napi_env env, vector *v, size_t index, value item) {
    ASSERT_SLOW(index < vector_length(v), "an index is inside its vector");
    env_store(env, v, &v->items[index], item);
}

/* As heap_move and heap_fill, for slots of a cell that is rooted. */
void slots_move_in_steps(napi_env env, const void *holder, slot *to, const slot *from, size_t count)
    ARK_PRIVATE(slots_move_in_steps);
void slots_fill_in_steps(napi_env env, const void *holder, slot *first, size_t count, value v)
    ARK_PRIVATE(slots_fill_in_steps);

INLINE void slots_move(napi_env env, bulk_pace pace, const void *holder, slot *to, const slot *from,
                       size_t count) {
    if (pace == IN_STEPS && count > ITEMS_BETWEEN_POLLS) {
        slots_move_in_steps(env, holder, to, from, count);
    } else {
        heap_move(env_mutator(env), holder, to, from, count);
    }
}

/* All its slots are empty. */
vector *vector_new(napi_env env, size_t length, bool is_local);
/* A new vector that starts with the items of `old`, which may be NULL. */
vector *vector_resized(napi_env env, const vector *old, size_t length, bool is_local);
