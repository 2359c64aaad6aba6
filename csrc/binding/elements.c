#include "binding/elements.h"

#include "containers/array/list.h"
#include "containers/buffer/bit_vector.h"

napi_status ark_root_element_count(napi_env env, ark_root root, size_t *result) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    value v = root_value(root);
    if (value_is(v, ark_kind_typed_array)) API_RETURN(result, view_span(value_cell(v)).length);
    if (value_is(v, ark_kind_bit_vector)) API_RETURN(result, bit_vector_length(value_cell(v)));
    API_ROOT_CELL(array_buffer, b, root, ark_kind_array_buffer, napi_invalid_arg);
    API_RETURN(result, buffer_span(b).length);
}

INLINE napi_status get_element(napi_env env, ark_root root, int64_t index, uint64_t *seen,
                               ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    if (value_is(root_value(root), ark_kind_bit_vector)) {
        const bit_vector *bits = value_cell(root_value(root));
        int bit = bit_vector_get(bits, from_either_end(index, bit_vector_length(bits)));
        *seen = bit > 0;
        API_RETURN_DATUM(result, bit >= 0 ? small_integer_value(bit) : VALUE_REMOVED);
    }
    API_ROOT_CELL(buffer_view, v, root, ark_kind_typed_array, napi_invalid_arg);
    span items = view_span(v);
    element_type type = view_type(v);
    size_t at = from_either_end(index, items.length);
    if (UNLIKELY(at >= items.length)) API_RETURN_DATUM(result, VALUE_REMOVED);
    uint64_t bits = *seen = element_load(items.bytes, at, element_shift(type));
    if (type_is_float(type)) {
        result->type = ark_datum_double;
        result->as.number = element_double(type, bits);
    } else if (LIKELY(type != napi_biguint64_array || bits <= INT64_MAX)) {
        result->type = ark_datum_integer;
        result->as.integer = element_integer(type, bits);
    } else {
        API_RETURN_DATUM(result, element_value(env, type, bits));
    }
    return api_ok(env);
}

napi_status ark_root_element_get(napi_env env, ark_root root, int64_t index, ark_datum *result) {
    return get_element(env, root, index, &(uint64_t){0}, result);
}

napi_status root_element_read(napi_env env, ark_root root, int64_t index, uint64_t *seen,
                              ark_datum *result) {
    return get_element(env, root, index, seen, result);
}

INLINE bool element_of_datum(napi_env env, element_type type, const ark_datum *datum,
                             uint64_t *bits) {
    if (datum->type == ark_datum_integer && LIKELY(element_fits_integer(type, datum->as.integer))) {
        *bits = element_of_integer(type, datum->as.integer);
        return true;
    }
    if (datum->type == ark_datum_double && !type_wraps(type)) {
        *bits = element_of_double(type, datum->as.number);
        return true;
    }
    value v = datum_value(env, datum);
    return v != VALUE_EMPTY && element_of_exact(env, type, v, bits);
}

/* With `updated`, only if the element's bits are `expected`. */
INLINE napi_status set_element(napi_env env, ark_root root, int64_t index, uint64_t expected,
                               const ark_datum *datum, bool *updated) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && datum);
    uint64_t bits = 0;
    if (value_is(root_value(root), ark_kind_bit_vector)) {
        bit_vector *v = value_cell(root_value(root));
        API_TRY(element_of_datum(env, napi_float64_array, datum, &bits));
        int64_t at = (int64_t)from_either_end(index, bit_vector_length(v));
        bool bit = element_double(napi_float64_array, bits) != 0;
        if (updated != NULL) {
            update_outcome outcome = bit_vector_update(env, v, at, expected != 0, bit);
            API_TRY(outcome != UPDATE_FAILED);
            API_RETURN(updated, outcome == UPDATE_DONE);
        }
        API_TRY(bit_vector_set(env, v, at, bit));
        return api_ok(env);
    }
    API_ROOT_CELL(buffer_view, v, root, ark_kind_typed_array, napi_invalid_arg);
    span items = view_span(v);
    size_t at = from_either_end(index, items.length);
    API_TRY(element_of_datum(env, view_type(v), datum, &bits) && view_admit(env, v) &&
            (at < items.length || (sequence_prepare(env, v) && throw_bad_index(env))));
    unsigned shift = element_shift(view_type(v));
    if (updated != NULL)
        API_RETURN(updated,
                   element_update(env_mutator(env), items.bytes, at, shift, expected, bits));
    element_store(items.bytes, at, shift, bits);
    return api_ok(env);
}

napi_status ark_root_element_set(napi_env env, ark_root root, int64_t index,
                                 const ark_datum *datum) {
    return set_element(env, root, index, 0, datum, NULL);
}

napi_status root_element_update(napi_env env, ark_root root, int64_t index, uint64_t expected,
                                const ark_datum *datum, bool *updated) {
    return set_element(env, root, index, expected, datum, updated);
}

#define API_TYPED_ARRAY(name, root)                                                                \
    API_ENTER_GUARDED(env);                                                                        \
    API_NOT_NULL(root);                                                                            \
    API_ROOT_CELL(buffer_view, name, root, ark_kind_typed_array, napi_invalid_arg)

static index_range range_of(const buffer_view *v, int64_t start, int64_t stop) {
    size_t length = view_span(v).length;
    return (index_range){position_within(start, length), position_within(stop, length)};
}

static buffer_view *slice(napi_env env, buffer_view *v, int64_t start, int64_t stop) {
    READ_SCOPE(env, v);
    return sequence_prepare(env, v) ? typed_array_slice(env, v, range_of(v, start, stop)) : NULL;
}

napi_status ark_root_typedarray_slice(napi_env env, ark_root root, int64_t start, int64_t stop,
                                      ark_datum *result) {
    API_TYPED_ARRAY(v, root);
    API_NOT_NULL(result);
    API_RETURN_DATUM(result, cell_value(slice(env, v, start, stop)));
}

static bool fill(napi_env env, buffer_view *v, const ark_datum *datum, int64_t start,
                 int64_t stop) {
    WRITE_SCOPE(env, v);
    uint64_t bits;
    return sequence_prepare(env, v) && element_of_datum(env, view_type(v), datum, &bits) &&
           typed_array_fill(env, v, range_of(v, start, stop), bits);
}

napi_status ark_root_typedarray_fill(napi_env env, ark_root root, const ark_datum *datum,
                                     int64_t start, int64_t stop) {
    API_TYPED_ARRAY(v, root);
    API_NOT_NULL(datum);
    API_TRY(fill(env, v, datum, start, stop));
    return api_ok(env);
}

static bool sort(napi_env env, buffer_view *v, bool descending) {
    WRITE_SCOPE(env, v);
    return sequence_prepare(env, v) && typed_array_sort(env, v, descending);
}

napi_status ark_root_typedarray_sort(napi_env env, ark_root root, bool descending) {
    API_TYPED_ARRAY(v, root);
    API_TRY(sort(env, v, descending));
    return api_ok(env);
}

napi_status ark_root_typedarray_equals(napi_env env, ark_root root, ark_root other, bool *result) {
    API_TYPED_ARRAY(v, root);
    API_NOT_NULL(other && result);
    API_ROOT_CELL(buffer_view, w, other, ark_kind_typed_array, napi_invalid_arg);
    API_TRY(typed_array_equals(env, v, w, result));
    return api_ok(env);
}
