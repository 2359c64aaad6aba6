/*
 * Plans: the keys of a shared shape, already written out as JSON.
 *
 * - A plan is found by its shape's id, which is never reused. So it needs no invalidation, and its
 *   bare keys are alive whenever it is found.
 * - A shape gets one when it is seen twice running in its place, so one-offs cost next to nothing.
 * - Plans never move or go while a write is using them. A write takes the whole cache for itself.
 */
#pragma once

#include "object/shape.h"

enum { PLAN_TEXT_BYTES = 48, PLAN_PLACES = 512, MAX_PLANNED_KEYS = 2048, WIDEST_PLAN = 256 };

typedef struct {
    char text[PLAN_TEXT_BYTES]; /* the key in quotes, and a colon */
    value key;
    uint32_t word;
    uint32_t length; /* 0 if the key is too long, or not plain ASCII */
} planned_key;

typedef struct {
    size_t used;
    bool overflowed;
    struct plan_place {
        uint64_t shape_id;
        const planned_key *keys;
    } places[PLAN_PLACES];
    planned_key keys[MAX_PLANNED_KEYS];
} plan_cache;

/* For new memory, and between writes once it has overflowed. */
void plans_clear(plan_cache *cache);
const planned_key *plan_make(plan_cache *cache, struct plan_place *place, const shape *s);

/* One entry for each property, all of them enumerable data with names; or NULL. */
INLINE const planned_key *plan_for(plan_cache *cache, const shape *s) {
    struct plan_place *place =
        &cache->places[(s->id * UINT64_C(0x9E3779B97F4A7C15) >> 40) % PLAN_PLACES];
    if (LIKELY(place->shape_id == s->id))
        return LIKELY(place->keys != NULL) ? place->keys : plan_make(cache, place, s);
    *place = (struct plan_place){s->id, NULL};
    return NULL;
}
