/* Listing an object's keys. It runs no callback and reaches no safepoint. */
#pragma once

#include "object/object.h"

typedef struct {
    unsigned filter; /* napi_key_filter bits */
    bool inherited;  /* also those of its prototypes that are not shadowed */
    bool as_defined; /* otherwise in ECMAScript's order: indices, strings, symbols */
    bool indices_as_names;
} key_query;

/* The keys, at the start of a local vector. */
vector *object_keys(napi_env env, object *o, key_query query, size_t *count);
