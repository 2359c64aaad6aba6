/* Typed arrays and bit vectors. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "containers/array/sequence.h"
#include "containers/buffer/bit_vector.h"

INLINE value value_of_element(jit_run *run, element_type type, uint64_t bits) {
    if (type_is_float(type)) return double_value(element_double(type, bits));
    return type == napi_biguint64_array ? jit_long_int(run->env, bits)
                                        : jit_int(run->env, element_integer(type, bits));
}

INLINE bool element_for(jit_run *run, element_type type, value v, uint64_t *bits) {
    if (value_is_double(v) && type_is_float(type))
        return *bits = element_of_double(type, value_double(v)), true;
    if (value_is_small_integer(v) && element_fits_integer(type, value_integer(v)))
        return *bits = element_of_integer(type, value_integer(v)), true;
    return (value_is_double(v) || (v = jit_plain_int(v)) != VALUE_EMPTY) &&
           element_of_exact(run->env, type, v, bits);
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
    uint64_t bits = 0;
    if (at >= items.length || !element_for(run, view_type(view), v, &bits) ||
        !view_admit(run->env, view))
        return false;
    element_store(items.bytes, at, element_shift(view_type(view)), bits);
    return true;
}

value jit_typed_update(jit_run *run, buffer_view *view, int64_t index, value expected, value v) {
    span items = view_span(view);
    element_type type = view_type(view);
    size_t at = from_either_end(index, items.length);
    uint64_t bits = 0;
    if (at >= items.length || !element_for(run, type, v, &bits) || !view_admit(run->env, view))
        return VALUE_EMPTY;
    uint64_t seen = element_load(items.bytes, at, element_shift(type));
    value found = value_of_element(run, type, seen);
    if (found == VALUE_EMPTY) return VALUE_EMPTY;
    return boolean_value(
        jit_is_still(found, expected) &&
        element_update(run->mutator, items.bytes, at, element_shift(type), seen, bits));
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

static bool scan(jit_run *run, buffer_view *view, value item, scan_goal goal, int64_t *result) {
    if (!run->may_poll || item < FIRST_INTEGER_WORD || item == JIT_NAN ||
        type_is_bigint(view_type(view)))
        return false;
    READ_SCOPE(run->env, view);
    return sequence_prepare(run->env, view) &&
           typed_array_scan(run->env, view, (index_range){0, SIZE_MAX}, item, goal, result);
}

value jit_typed_contains(jit_run *run, buffer_view *view, value item) {
    int64_t at;
    return scan(run, view, item, SCAN_FIRST, &at) ? boolean_value(at >= 0) : VALUE_EMPTY;
}

#define SELF ((buffer_view *)value_cell(args[0]))

JIT_NATIVE(typed_copy, 1, 1) {
    return jit_typed_getslice(run, SELF, (value[]){VALUE_NULL, VALUE_NULL, VALUE_NULL});
}

JIT_NATIVE(typed_tolist, 1, 1) { return cell_value(jit_list_of(run, args[0])); }

JIT_NATIVE(typed_count, 2, 2) {
    int64_t found;
    return scan(run, SELF, args[1], SCAN_COUNT, &found) ? small_integer_value(found) : VALUE_EMPTY;
}

JIT_NATIVE(typed_index, 2, 2) {
    int64_t at;
    return scan(run, SELF, args[1], SCAN_FIRST, &at) && at >= 0 ? small_integer_value(at)
                                                                : VALUE_EMPTY;
}

JIT_NATIVE(typed_fill, 2, 4) {
    int64_t start = 0, stop = INT64_MAX;
    uint64_t bits = 0;
    if (!run->may_poll || (count > 2 && !jit_as_index(args[2], &start)) ||
        (count > 3 && !jit_as_index(args[3], &stop)) ||
        !element_for(run, view_type(SELF), args[1], &bits))
        return VALUE_EMPTY;
    WRITE_SCOPE(run->env, SELF);
    size_t length = view_span(SELF).length;
    index_range range = {position_within(start, length), position_within(stop, length)};
    return sequence_prepare(run->env, SELF) && typed_array_fill(run->env, SELF, range, bits)
               ? args[0]
               : VALUE_EMPTY;
}

JIT_NATIVE(typed_sort, 1, 1) {
    if (!run->may_poll) return VALUE_EMPTY;
    WRITE_SCOPE(run->env, SELF);
    return jit_none_if(sequence_prepare(run->env, SELF) && typed_array_sort(run->env, SELF, false));
}

/* `source` is a length, or a list or tuple of numbers. */
static value construct(jit_run *run, element_type type, value source) {
    int64_t length;
    jit_items numbers = {0};
    if (!jit_as_int(source, &length)) {
        if (!(value_is(source, KIND_JIT_LIST) || value_is(source, KIND_JIT_TUPLE)) ||
            !jit_all_items(run, source, &numbers))
            return VALUE_EMPTY;
        length = (int64_t)numbers.count;
    }
    if (length < 0 || length > INT32_MAX || !jit_may_work(run, numbers.count + (size_t)length / 16))
        return VALUE_EMPTY;
    buffer_view *made = typed_array_allocate(run->env, type, (size_t)length, false);
    jit_keep(run, cell_value(made));
    for (size_t i = 0; made != NULL && i < numbers.count; i++, jit_breathe(run))
        if (!jit_typed_set(run, made, (int64_t)i, jit_item(numbers, i))) return VALUE_EMPTY;
    return cell_value(made);
}

#define CONSTRUCTOR(name, type)                                                                    \
    JIT_NATIVE(napi_py_##name##Array, 0, 1) {                                                      \
        return construct(run, napi_##type##_array, count != 0 ? args[0] : ZERO_WORD);              \
    }

CONSTRUCTOR(Int8, int8)
CONSTRUCTOR(Uint8, uint8)
CONSTRUCTOR(Uint8Clamped, uint8_clamped)
CONSTRUCTOR(Int16, int16)
CONSTRUCTOR(Uint16, uint16)
CONSTRUCTOR(Int32, int32)
CONSTRUCTOR(Uint32, uint32)
CONSTRUCTOR(Float32, float32)
CONSTRUCTOR(Float64, float64)
CONSTRUCTOR(BigInt64, bigint64)
CONSTRUCTOR(BigUint64, biguint64)

/* ---- Bit vectors ---- */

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

value jit_bits_update(jit_run *run, value c, int64_t index, value expected, value v) {
    bit_vector *bits = value_cell(c);
    int64_t old, bit;
    if (!jit_as_index(expected, &old) || !jit_as_index(v, &bit)) return VALUE_EMPTY;
    index = (int64_t)from_either_end(index, bit_vector_length(bits));
    return jit_was_updated(bit_vector_update(run->env, bits, index, old != 0, bit != 0));
}

JIT_NATIVE(napi_py_BitVector, 0, 1) {
    int64_t length = 0;
    if ((count != 0 && !jit_as_int(args[0], &length)) || length < 0 ||
        length > MAX_BIT_VECTOR_LENGTH)
        return VALUE_EMPTY;
    return cell_value(bit_vector_new(run->env, (size_t)length));
}

JIT_NATIVE(bits_append, 2, 2) {
    int64_t bit;
    return jit_none_if(jit_as_index(args[1], &bit) &&
                       bit_vector_push(run->env, value_cell(args[0]), bit != 0));
}

JIT_NATIVE(bits_count, 2, 2) {
    bit_vector *bits = value_cell(args[0]);
    int64_t bit, found;
    if (!jit_as_index(args[1], &bit) || (bit != 0 && bit != 1) ||
        !jit_may_work(run, bit_vector_length(bits) / 64))
        return VALUE_EMPTY;
    return bit_vector_scan(run->env, bits, (bit_range){0, BITS_END}, bit, SCAN_COUNT, &found)
               ? small_integer_value(found)
               : VALUE_EMPTY;
}
