/*
 * The keys that a Sendable class's fields have in JSON, where they differ from their names.
 *
 * - They are strings, by position in the instance shape, and follow the class's defaults in the
 *   same vector. So a class that has none pays nothing.
 * - They are set before the class has an instance and never change, so plans and steps stay true.
 */
#pragma once

#include "containers/immutable.h"
#include "object/class.h"

/* NULL unless objects of this shape have aliases. */
INLINE const slot *aliases_of(const shape *s) {
    const function *its_class = s->class_function;
    const vector *defaults = its_class != NULL ? value_cell(slot_load(&its_class->defaults)) : NULL;
    return defaults != NULL && s->count > 0 && vector_length(defaults) == 2 * (size_t)s->count
               ? &defaults->items[s->count]
               : NULL;
}

INLINE value json_key(const shape *s, uint32_t position) {
    const slot *aliases = aliases_of(s);
    return aliases != NULL ? slot_load(&aliases[position]) : s->table->entries[position].key;
}

/* `keys` has a string for each field. A class that has its aliases already keeps them. */
bool aliases_set(napi_env env, function *sendable_class, const tuple *keys);
