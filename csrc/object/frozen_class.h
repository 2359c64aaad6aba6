/*
 * Frozen classes, whose fields are read-only once they have their first values.
 *
 * - Such a class has no use for its `owned` slot, which therefore marks it. The slot of a value
 *   class is a vector of the words by which its instances compare; any other's is true.
 * - A field that is unset may be stored once, so an instance can be made blank and then filled.
 * - A constructor may open its instance, to store freely, and then settles it.
 * - Hashing a value settles it too, so a key's hash never changes.
 */
#pragma once

#include "object/function.h"

enum { RECORD_OPEN = OBJECT_KIND_FLAG, RECORD_SETTLED = OBJECT_KIND_FLAG << 1 };

INLINE value record_mark(const void *o) {
    const function *its_class =
        cell_kind(o) == ark_kind_object ? object_shape(o)->class_function : NULL;
    return its_class != NULL && its_class->callback == NULL ? slot_load(&its_class->owned)
                                                            : VALUE_EMPTY;
}

INLINE bool record_is_frozen(const void *o) { return record_mark(o) != VALUE_EMPTY; }

/* NULL unless `v` is an instance of a value class. */
INLINE const vector *record_compared_words(value v) {
    value mark = value_is_cell(v) ? record_mark(value_cell(v)) : VALUE_EMPTY;
    return value_is(mark, KIND_VECTOR) ? value_cell(mark) : NULL;
}

INLINE value record_compared_field(const void *o, const vector *words, size_t index) {
    return slot_load(object_word(o, (uint32_t)value_integer(slot_load(&words->items[index]))));
}

INLINE void record_settle(void *o) {
    if (!cell_has(o, RECORD_SETTLED)) cell_set_flags(o, RECORD_SETTLED);
}

/* Whether a read-only field may be stored all the same. */
INLINE bool record_may_initialize(const void *o, const property *field) {
    return record_is_frozen(o) && !cell_has(o, RECORD_SETTLED) &&
           (cell_has(o, RECORD_OPEN) || slot_load(object_word(o, field->word)) == VALUE_UNDEFINED);
}
