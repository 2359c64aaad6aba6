/*
 * The two halves of an augmented assignment, for any place in a shared object: a read that also
 * tells which word it saw, and a store that is made only if the place still holds that word.
 */
#pragma once

#include "ark/field.h"
#include "binding/datum.h"

typedef enum { PLACE_FIELD, PLACE_NAMED, PLACE_ITEM, PLACE_ELEMENT, PLACE_ENTRY } place_sort;

typedef struct {
    place_sort sort;
    ark_root holder;
    union {
        ark_field field;
        ark_text name;
        int64_t index; /* of an array's item, or of an element of a typed array or bit vector */
        const ark_datum *key;
    };
} ark_place;

typedef struct {
    uint64_t word; /* a value, or an element's bits */
    ark_root root; /* holds the word if it is a cell, so that no other cell gets its address */
} ark_seen;

/* The result is absent if the place does not exist, or is an accessor or a method. Drop
 * `seen->root`. */
napi_status ark_place_read(napi_env env, const ark_place *place, ark_seen *seen, ark_datum *result)
    ARK_PRIVATE(ark_place_read);
napi_status ark_place_update(napi_env env, const ark_place *place, uint64_t expected,
                             const ark_datum *datum, bool *updated) ARK_PRIVATE(ark_place_update);
