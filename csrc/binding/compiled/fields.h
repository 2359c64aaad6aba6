/*
 * The fields of shared objects, for code that has checked the shape. A store gives false, with
 * nothing changed, wherever the core's own would throw.
 */
#pragma once

#include "binding/compiled/run.h"
#include "heap/solo.h"
#include "object/class.h"

enum { JIT_REMEMBERED_SHAPES = 4 };

typedef struct {
    const property *property;
    uint32_t word;
    /* The ids of shapes that have passed the field's check of classes. */
    _Atomic uint64_t accepted[JIT_REMEMBERED_SHAPES];
} jit_field;

INLINE value jit_field_load(value holder, uint32_t word) {
    return slot_load(object_word(value_cell(holder), word));
}

value jit_admit_slowly(jit_run *run, jit_field *field, value v) ARK_PRIVATE(jit_admit_slowly);

/* What the field would hold for `v`, or VALUE_EMPTY. */
INLINE value jit_admit(jit_run *run, jit_field *field, value v) {
    if (value_is_shared_object(v)) {
        uint64_t id = object_shape(value_cell(v))->id;
        if (LIKELY(LOAD_RELAXED(&field->accepted[id % JIT_REMEMBERED_SHAPES]) == id)) return v;
    } else if (LIKELY(!jit_is_foreign(v) && v >= VALUE_NULL && field_accepts(field->property, v))) {
        return v;
    }
    return jit_admit_slowly(run, field, v);
}

INLINE bool jit_field_store(mutator *m, value holder, uint32_t word, value admitted) {
    object *o = value_cell(holder);
    if (UNLIKELY(cell_has(o, CELL_FROZEN))) return false;
    heap_store(m, o, object_word(o, word), admitted);
    return true;
}

/* The same, if the field still holds the very word `expected`. */
INLINE update_outcome jit_field_update(mutator *m, value holder, uint32_t word, value expected,
                                       value admitted) {
    object *o = value_cell(holder);
    if (UNLIKELY(cell_has(o, CELL_FROZEN))) return UPDATE_FAILED;
    return heap_update(m, o, object_word(o, word), expected, admitted) ? UPDATE_DONE : UPDATE_STALE;
}

/* A field with no default starts unset. */
INLINE value jit_preset(const shape *s, uint32_t word) {
    value preset = class_default(s->class_function, word - 1);
    return preset != VALUE_EMPTY ? preset : VALUE_UNDEFINED;
}

/* For the first value of a field. JIT_END stands for its default. */
INLINE value jit_admit_first(jit_run *run, const shape *s, jit_field *field, value v) {
    return v != JIT_END ? jit_admit(run, field, v) : jit_preset(s, field->word);
}

/* The shape's objects are a header and these fields, which have been admitted. */
INLINE value jit_record_new(mutator *m, const shape *s, const value *fields, size_t count) {
    object *made = heap_allocate(m, (1 + count) * sizeof(slot), WITH_REFERENCES);
    if (UNLIKELY(made == NULL)) return VALUE_EMPTY;
    cell_init(made, ark_kind_object | CELL_OBJECT, cell_value(s));
    for (uint32_t i = 0; i < count; i++) slot_init(object_word(made, 1 + i), fields[i]);
    return cell_value(made);
}
