/* What shared.c hands on to the file for each kind of container. The receiver is of that kind. */
#pragma once

#include "binding/compiled/local.h"
#include "binding/compiled/shared.h"
#include "containers/array/item.h"
#include "containers/map/entry.h"

INLINE bool jit_is_array(value v) { return jit_has_shape(v, jit_shapes.array); }
INLINE bool jit_is_bits(value v) { return jit_has_shape(v, jit_shapes.bits); }
INLINE bool jit_is_shared_set(value v) { return jit_has_shape(v, jit_shapes.set); }
INLINE bool jit_is_map(value v) {
    return jit_has_shape(v, jit_shapes.map) || jit_has_shape(v, jit_shapes.concurrent_map);
}
INLINE bool jit_is_keyed(value v) { return jit_is_map(v) || jit_is_shared_set(v); }
INLINE bool jit_is_typed(value v) {
    return value_is(v, ark_kind_typed_array) &&
           jit_has_shape(v, jit_shapes.typed[view_type(value_cell(v))]);
}
INLINE bool jit_is_plain_object(value v) {
    return value_is(v, ark_kind_object) && value_is_shared_object(v) &&
           object_shape(value_cell(v))->class_function == NULL;
}

/* For what has been read, where a missing item is an error. */
INLINE value jit_present(value v) { return v != VALUE_REMOVED ? jit_defined(v) : VALUE_EMPTY; }

/* Whether `found` is what was read as `expected`, which may since have been boxed anew. */
INLINE bool jit_is_still(value found, value expected) {
    jit_long a, b;
    return jit_defined(found) == expected ||
           (jit_as_long(found, &a) && jit_as_long(expected, &b) && a == b);
}

INLINE value jit_was_updated(update_outcome outcome) {
    return outcome != UPDATE_FAILED ? boolean_value(outcome == UPDATE_DONE) : VALUE_EMPTY;
}

/* The getters give VALUE_REMOVED for a missing item. */

value jit_array_contains(jit_run *run, array *a, value item);
value jit_array_getslice(jit_run *run, array *a, const value bounds[3]);
value jit_array_setslice(jit_run *run, array *a, const value bounds[3], value items);
value jit_array_update(jit_run *run, array *a, int64_t index, value expected, value v);
value jit_array_add(jit_run *run, bool in_place, array *a, value items);
value jit_array_mul(jit_run *run, bool in_place, array *a, value times);

value jit_map_get(jit_run *run, const map *m, value key) ARK_PRIVATE(jit_map_get);
/* `v` is shareable, or VALUE_REMOVED to delete. Gives what was there. */
value jit_map_change(jit_run *run, map *m, value key, value v);
value jit_map_update(jit_run *run, map *m, value key, value expected, value v);
value jit_map_add(jit_run *run, map *m, value key, value delta);

/* For two sets. `sign` is one of | & - ^. */
value jit_shared_set_combine(jit_run *run, char sign, bool in_place, value a, value b);

value jit_typed_get(jit_run *run, const buffer_view *view, int64_t index);
bool jit_typed_set(jit_run *run, buffer_view *view, int64_t index, value v);
value jit_typed_update(jit_run *run, buffer_view *view, int64_t index, value expected, value v);
value jit_typed_contains(jit_run *run, buffer_view *view, value item);
value jit_typed_getslice(jit_run *run, buffer_view *view, const value bounds[3]);

value jit_bits_get(value c, int64_t index);
bool jit_bits_set(jit_run *run, value c, int64_t index, value v);
value jit_bits_update(jit_run *run, value c, int64_t index, value expected, value v);

/* Finds an own data property of any shared object, or NULL if it has none of that name. */
bool jit_find_property(jit_run *run, value o, value name, const property **result);
value jit_plain_get(jit_run *run, value o, value name);
bool jit_plain_set(jit_run *run, value o, value name, value v);
value jit_plain_update(jit_run *run, value o, value name, value expected, value v);
