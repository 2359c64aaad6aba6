/* Typed arrays and bit vectors. */
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/array/sequence.h"
#include "containers/buffer/bit_vector.h"

INLINE value value_of_element(jit_run *run, element_type type, uint64_t bits) {
    if (type_is_float(type)) return double_value(element_double(type, bits));
    return type == napi_biguint64_array ? jit_long_int(run->env, bits)
                                        : jit_int(run->env, element_integer(type, bits));
}

INLINE bool element_for(element_type type, value v, uint64_t *bits) {
    int64_t integer;
    if (value_is_double(v))
        return type_is_float(type) && (*bits = element_of_double(type, value_double(v)), true);
    return jit_as_index(v, &integer) && (*bits = element_of_integer(type, integer), true);
}

value jit_typed_get(jit_run *run, const buffer_view *view, int64_t index) {
    span items = view_span(view);
    element_type type = view_type(view);
    size_t at = from_either_end(index, items.length);
    if (UNLIKELY(at >= items.length)) return VALUE_REMOVED;
    return value_of_element(run, type, element_load(items.bytes, at, element_shift(type)));
}

bool jit_typed_set(jit_run *run, buffer_view *view, int64_t index, value v) {
    span items = view_span(view);
    size_t at = from_either_end(index, items.length);
    uint64_t bits;
    if (at >= items.length || !element_for(view_type(view), v, &bits) ||
        !view_admit(run->env, view))
        return false;
    element_store(items.bytes, at, element_shift(view_type(view)), bits);
    return true;
}

/* The core's bulk operations may be safepoints, however short they are. */
value jit_typed_getslice(jit_run *run, buffer_view *view, const value bounds[3]) {
    jit_slice slice;
    if (!run->may_poll || !jit_slice_of(bounds, view_span(view).length, &slice) || slice.step != 1)
        return VALUE_EMPTY;
    READ_SCOPE(run->env, view);
    index_range range = {(size_t)slice.start, (size_t)slice.start + slice.count};
    return sequence_prepare(run->env, view) ? cell_value(typed_array_slice(run->env, view, range))
                                            : VALUE_EMPTY;
}

value jit_bits_get(value c, int64_t index) {
    const bit_vector *bits = value_cell(c);
    int bit = bit_vector_get(bits, from_either_end(index, bit_vector_length(bits)));
    return bit >= 0 ? jit_size((size_t)bit) : VALUE_REMOVED;
}

bool jit_bits_set(jit_run *run, value c, int64_t index, value v) {
    bit_vector *bits = value_cell(c);
    int64_t bit;
    return jit_as_index(v, &bit) &&
           bit_vector_set(run->env, bits, (int64_t)from_either_end(index, bit_vector_length(bits)),
                          bit != 0);
}
