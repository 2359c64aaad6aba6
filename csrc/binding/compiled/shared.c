#include "binding/compiled/shared_kinds.h"

#include "binding/compiled/compare.h"
#include "binding/compiled/local.h"
#include "binding/compiled/native.h"
#include "binding/compiled/text.h"
#include "binding/objects.h"
#include "containers/buffer/bit_vector.h"
#include "containers/immutable.h"

enum { DEEPEST_TUPLE = 32 };

/* `budget` counts items, since a small tuple can hold another many times over. */
static value shareable(jit_run *run, value v, int depth, size_t *budget) {
    if (!value_is(v, KIND_JIT_TUPLE)) return jit_shareable(run, v);
    const jit_tuple *own = value_cell(v);
    size_t length = cell_payload(own);
    if (depth == DEEPEST_TUPLE || length > *budget) return VALUE_EMPTY;
    *budget -= length;
    tuple *made = tuple_start(run->env, jit_shapes.tuple->class_function, length);
    if (made == NULL) return VALUE_EMPTY;
    for (size_t i = 0; i < length; i++) {
        value item = shareable(run, slot_load(&own->items[i]), depth + 1, budget);
        if (item == VALUE_EMPTY) return VALUE_EMPTY;
        slot_init(&made->items[i], item);
    }
    return tuple_finish(run->env, made);
}

value jit_shareable_slowly(jit_run *run, value v) {
    int64_t integer;
    if (!value_is_cell(v)) return VALUE_EMPTY;
    switch (cell_kind(value_cell(v))) {
    case ark_kind_integer: return v;
    case ark_kind_bigint:
        return jit_as_int(v, &integer) && integer_is_safe(integer) ? jit_int(run->env, integer) : v;
    case KIND_JIT_BUILDER: return jit_flattened(run, v);
    case KIND_JIT_TUPLE: return shareable(run, v, 0, &(size_t){JIT_SHORT_WORK});
    default: return VALUE_EMPTY;
    }
}

INLINE bool is_shared_tuple(jit_run *run, value v) {
    return jit_has_shape(v, jit_shapes.tuple) ||
           (value_is(v, ark_kind_tuple) && jit_has_trait(run, v, JIT_IS_PLAIN_TUPLE));
}

bool jit_tuple_items(jit_run *run, value v, jit_items *result) {
    const jit_tuple *own = value_cell(v);
    const tuple *shared = value_cell(v);
    if (value_is(v, KIND_JIT_TUPLE))
        return *result = (jit_items){own->items, cell_payload(own)}, true;
    return is_shared_tuple(run, v) && (*result = (jit_items){shared->items, shared->length}, true);
}

bool jit_is_shared_sequence(jit_run *run, value c) {
    return jit_is_array(c) || jit_is_typed(c) || jit_is_bits(c) || value_is(c, ark_kind_bytes) ||
           is_shared_tuple(run, c);
}

static value count_properties(jit_run *run, value o) {
    const shape *s = object_shape(value_cell(o));
    size_t count = 0;
    if (!jit_may_work(run, s->count)) return VALUE_EMPTY;
    for (uint32_t i = 0; i < s->count; i++) count += property_is_item(&s->table->entries[i]);
    return jit_size(count);
}

value jit_shared_length(jit_run *run, value c) {
    const void *own = value_cell(c);
    size_t length;
    if (jit_is_array(c))
        return array_get_length(run->env, own, &length) ? jit_size(length) : VALUE_EMPTY;
    if (jit_is_keyed(c)) return map_size(run->env, own, &length) ? jit_size(length) : VALUE_EMPTY;
    if (jit_is_typed(c)) return jit_size(view_span(own).length);
    if (jit_is_bits(c)) return jit_size(bit_vector_length(own));
    if (value_is(c, ark_kind_bytes)) return jit_size(((const bytes *)own)->length);
    if (is_shared_tuple(run, c)) return jit_size(((const tuple *)own)->length);
    return jit_is_plain_object(c) ? count_properties(run, c) : VALUE_EMPTY;
}

/* VALUE_REMOVED out of range. */
INLINE value sequence_item(jit_run *run, value c, int64_t index) {
    if (LIKELY(jit_is_array(c))) return array_item_get(run->env, value_cell(c), index);
    if (jit_is_typed(c)) return jit_typed_get(run, value_cell(c), index);
    if (jit_is_bits(c)) return jit_bits_get(c, index);
    if (value_is(c, ark_kind_bytes)) {
        const bytes *b = value_cell(c);
        size_t at = from_either_end(index, b->length);
        return at < b->length ? jit_size((uint8_t)b->data[at]) : VALUE_REMOVED;
    }
    if (!is_shared_tuple(run, c)) return VALUE_EMPTY;
    const tuple *t = value_cell(c);
    size_t at = from_either_end(index, t->length);
    return at < t->length ? tuple_at(t, at) : VALUE_REMOVED;
}

value jit_shared_item(jit_run *run, value c, size_t position) {
    return jit_defined(sequence_item(run, c, (int64_t)position));
}

value jit_shared_getitem(jit_run *run, value c, value key) {
    int64_t index;
    if (jit_is_map(c)) return jit_present(jit_map_get(run, value_cell(c), key));
    if (jit_as_index(key, &index)) return jit_present(sequence_item(run, c, index));
    return jit_is_plain_object(c) ? jit_present(jit_plain_get(run, c, key)) : VALUE_EMPTY;
}

value jit_shared_setitem(jit_run *run, value c, value key, value v) {
    int64_t index;
    void *own = value_cell(c);
    if (!value_is_shared_object(c) || (v = jit_shareable(run, v)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    if (jit_is_map(c)) return jit_none_if(jit_map_change(run, own, key, v));
    if (!jit_as_index(key, &index))
        return jit_none_if(jit_is_plain_object(c) && jit_plain_set(run, c, key, v));
    if (jit_is_array(c)) return jit_none_if(array_item_set(run->env, own, index, v));
    if (jit_is_typed(c)) return jit_none_if(jit_typed_set(run, own, index, v));
    return jit_none_if(jit_is_bits(c) && jit_bits_set(run, c, index, v));
}

value jit_shared_update(jit_run *run, value c, value key, value expected, value v) {
    int64_t index;
    void *own = value_cell(c);
    if (!value_is_shared_object(c) || (v = jit_shareable(run, v)) == VALUE_EMPTY)
        return VALUE_EMPTY;
    if (jit_is_map(c)) return jit_map_update(run, own, key, expected, v);
    if (!jit_as_index(key, &index))
        return jit_is_plain_object(c) ? jit_plain_update(run, c, key, expected, v) : VALUE_EMPTY;
    if (jit_is_array(c)) return jit_array_update(run, own, index, expected, v);
    if (jit_is_typed(c)) return jit_typed_update(run, own, index, expected, v);
    return jit_is_bits(c) ? jit_bits_update(run, c, index, expected, v) : VALUE_EMPTY;
}

value jit_shared_delitem(jit_run *run, value c, value key) {
    int64_t index;
    if (jit_is_map(c))
        return jit_none_if(jit_present(jit_map_change(run, value_cell(c), key, VALUE_REMOVED)));
    return jit_none_if(jit_is_array(c) && jit_as_index(key, &index) &&
                       jit_present(array_item_take(run->env, value_cell(c), index)));
}

static value tuple_contains(jit_run *run, const tuple *t, value item) {
    jit_answer found = jit_may_work(run, t->length) ? JIT_NO : JIT_UNDECIDED;
    for (size_t i = 0; i < t->length && found == JIT_NO; i++, jit_breathe(run))
        found = jit_item_equal(run, jit_defined(tuple_at(t, i)), item);
    return jit_answer_value(found);
}

value jit_shared_contains(jit_run *run, value c, value item) {
    if (is_shared_tuple(run, c)) return tuple_contains(run, value_cell(c), item);
    if (jit_is_array(c)) return jit_array_contains(run, value_cell(c), item);
    if (jit_is_typed(c)) return jit_typed_contains(run, value_cell(c), item);
    value found = jit_is_keyed(c)          ? jit_map_get(run, value_cell(c), item)
                  : jit_is_plain_object(c) ? jit_plain_get(run, c, item)
                                           : VALUE_EMPTY;
    return found != VALUE_EMPTY ? boolean_value(found != VALUE_REMOVED) : VALUE_EMPTY;
}

static value slice_of_tuple(jit_run *run, const tuple *t, const value bounds[3]) {
    jit_slice slice;
    if (!jit_slice_of(bounds, t->length, &slice) || !jit_may_work(run, slice.count))
        return VALUE_EMPTY;
    jit_tuple *made =
        env_allocate(run->env, sizeof *made + slice.count * sizeof(slot), WITH_REFERENCES);
    if (made == NULL) return VALUE_EMPTY;
    cell_init(made, KIND_JIT_TUPLE | CELL_LOCAL, slice.count);
    for (size_t i = 0; i < slice.count; i++, slice.start += slice.step)
        slot_init(&made->items[i], jit_defined(tuple_at(t, (size_t)slice.start)));
    return cell_value(made);
}

static value slice_of_bytes(jit_run *run, const bytes *b, const value bounds[3]) {
    jit_slice slice;
    if (!jit_slice_of(bounds, b->length, &slice) || slice.step != 1 ||
        !jit_may_scan(run, slice.count))
        return VALUE_EMPTY;
    return cell_value(bytes_new(run->env, b->data + slice.start, slice.count));
}

value jit_shared_getslice(jit_run *run, value c, const value bounds[3]) {
    if (jit_is_array(c)) return jit_array_getslice(run, value_cell(c), bounds);
    if (jit_is_typed(c)) return jit_typed_getslice(run, value_cell(c), bounds);
    if (value_is(c, ark_kind_bytes)) return slice_of_bytes(run, value_cell(c), bounds);
    return is_shared_tuple(run, c) ? slice_of_tuple(run, value_cell(c), bounds) : VALUE_EMPTY;
}

value jit_shared_setslice(jit_run *run, value c, const value bounds[3], value items) {
    return jit_is_array(c) ? jit_array_setslice(run, value_cell(c), bounds, items) : VALUE_EMPTY;
}

JIT_NATIVE(napi_py_same, 2, 2) {
    bool are_proxies = value_is_shared_object(args[0]) && !kind_is_immutable(value_kind(args[0])) &&
                       value_is_shared_object(args[1]) && !kind_is_immutable(value_kind(args[1]));
    return are_proxies ? boolean_value(args[0] == args[1]) : VALUE_EMPTY;
}
