/*
 * Plans: the keys of a shape, in the order of writing and already written out as JSON.
 *
 * - A plan is found by its shape's id, which is never reused. So it needs no invalidation, and its
 *   bare keys are alive as long as the shape is.
 * - A shape gets one when it misses twice running in its place, so one-offs cost next to nothing.
 * - Plans never move or go while a write is using them. A write takes the whole cache for itself.
 */
#pragma once

#include "object/shape.h"

enum { PLAN_TEXT_BYTES = 32, PLACE_BITS = 10, MAX_PLANNED_KEYS = 4096, WIDEST_PLAN = 256 };

typedef enum { KEYS_AS_DEFINED, KEYS_INDICES_FIRST, KEYS_SORTED, KEY_ORDERS } key_order;

typedef struct {
    slot key;
    uint32_t word;
    uint32_t length;            /* 0 if the key is too long, or not plain ASCII */
    char text[PLAN_TEXT_BYTES]; /* the key in quotes, and a colon */
} planned_key;

typedef struct {
    uint64_t shape_id;
    const planned_key *keys;
} plan_place;

/* Its plans are all in one order. */
typedef struct {
    size_t used;
    key_order order;
    size_t turned_away; /* keys that found no room */
    plan_place places[1 << PLACE_BITS];
    uint32_t last_missed[1 << PLACE_BITS]; /* the low half of an id */
    planned_key keys[MAX_PLANNED_KEYS];
} plan_cache;

/* Enumerable, with no getter, and no symbol for a key. */
INLINE bool property_is_named_data(const property *p) {
    return (p->flags & (PROPERTY_ENUMERABLE | PROPERTY_ACCESSOR)) == PROPERTY_ENUMERABLE &&
           (p->key >= FIRST_INTEGER_WORD || cell_kind(value_cell(p->key)) == ark_kind_string);
}

/* For new memory, and between writes. */
void plans_clear(plan_cache *cache, key_order order);
/* A full cache is kept for a while, or making plans could cost more than they save. */
INLINE bool plans_are_stale(const plan_cache *cache) {
    return cache->turned_away > 32 * MAX_PLANNED_KEYS;
}
const planned_key *plan_make(plan_cache *cache, size_t place, const shape *s);
/* For qsort, of items that start with a string. */
int compare_names(const void *a, const void *b);

/* One entry for each property, all of them enumerable data with names; or NULL. */
INLINE const planned_key *plan_for(plan_cache *cache, const shape *s) {
    size_t place = s->id * GOLDEN_RATIO >> (64 - PLACE_BITS);
    return LIKELY(cache->places[place].shape_id == s->id) ? cache->places[place].keys
                                                          : plan_make(cache, place, s);
}
