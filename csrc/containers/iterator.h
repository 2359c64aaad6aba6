/*
 * Iterators, and iterating whatever a caller passes.
 *
 * - Every container's iterator is this one local kind, driven by the container's step function.
 * - A finished iterator stays finished, and lets go of its source.
 */
#pragma once

#include "object/builtin.h"

typedef enum { ITERATE_VALUES, ITERATE_KEYS, ITERATE_ENTRIES } iterator_mode;

typedef struct iterator iterator;

typedef struct {
    const char *tag; /* its Symbol.toStringTag */
    /*
     * Gives the next item, or VALUE_REMOVED at the end. It takes the source's scope itself, reaches
     * no safepoint, and advances only once nothing can fail.
     */
    value (*step)(napi_env env, iterator *it);
} iterator_driver;

struct iterator {
    object base;
    const iterator_driver *driver;
    uint64_t mode;     /* iterator_mode */
    uint64_t position; /* the driver's own, from 0 */
    slot source;       /* empty once it has finished */
    slot state;        /* the driver's own, at first empty */
};

iterator *iterator_new(napi_env env, const iterator_driver *driver, void *source,
                       iterator_mode mode);
/* The next item as a local `{value, done}`. */
value iterator_next(napi_env env, iterator *it);
/* For a step: the key, the content, or a new local pair. An empty one is a failure passing through.
 */
value iterator_item(napi_env env, const iterator *it, value key, value content);

typedef enum { ITERABLE_ONLY, ITERABLE_OR_ARRAY_LIKE } iteration_source;
/* The item is rooted during the call. False stops the iteration, as a failure. */
typedef bool (*item_visitor)(napi_env env, value item, void *context);

/* Visits a string's code points, or the items of an object, which the caller roots. A safepoint. */
bool iterate(napi_env env, value source, iteration_source accepted, item_visitor visit,
             void *context);
