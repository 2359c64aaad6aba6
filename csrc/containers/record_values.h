/*
 * Instances of value classes (object/frozen_class.h) as keys.
 *
 * - Two are equal if they have one class and their compared fields are equal.
 * - Copies and snapshots make a tuple before they fill the records in it. So a tuple's stored hash
 *   leaves those out, and they are hashed on each use.
 * - Values can form cycles. Hashing looks only at the first few, and what is nested deeper than a
 *   key may be compares by identity.
 */
#pragma once

#include "containers/immutable.h"
#include "object/frozen_class.h"

/* On a tuple that holds a value record, itself or through other tuples. */
enum { TUPLE_HOLDS_RECORD_VALUE = OBJECT_KIND_FLAG << 1 };

INLINE bool leads_to_record_value(value v) {
    return value_is(v, ark_kind_tuple) ? cell_has(value_cell(v), TUPLE_HOLDS_RECORD_VALUE)
                                       : record_compared_words(v) != NULL;
}

/* Both are for what leads_to_record_value; for equality, `a` does. */
uint64_t record_values_hash(value v);
bool record_values_equal(value a, value b, bool as_python);
