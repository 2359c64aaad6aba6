/* Bit vectors. */
#include "api/api.h"
#include "ark/bit_vector.h"
#include "containers/buffer/bit_vector.h"

_Static_assert((int)ark_bits_flip == BITS_FLIP && (int)ark_bits_count == SCAN_COUNT,
               "the public enums are the core's");

#define API_BIT_VECTOR(name, handle)                                                               \
    API_ENTER_GUARDED(env);                                                                        \
    API_CELL(bit_vector, name, handle, ark_kind_bit_vector, napi_invalid_arg)

static int64_t position(size_t index) {
    return index == ARK_TO_END ? BITS_END : (int64_t)SMALLER(index, (size_t)BITS_END - 1);
}

static bit_range range_of(size_t from, size_t to) {
    return (bit_range){position(from), position(to)};
}

napi_status ark_create_bit_vector(napi_env env, size_t length, const uint8_t *bytes,
                                  napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(bytes != NULL ? bit_vector_from_bytes(env, bytes, length)
                                                       : bit_vector_new(env, length)));
}

napi_status ark_bit_vector_length(napi_env env, napi_value handle, size_t *result) {
    API_BIT_VECTOR(v, handle);
    API_NOT_NULL(result);
    API_RETURN(result, bit_vector_length(v));
}

napi_status ark_bit_vector_resize(napi_env env, napi_value handle, size_t length) {
    API_BIT_VECTOR(v, handle);
    API_TRY(bit_vector_resize(env, v, position(length)));
    return api_ok(env);
}

napi_status ark_bit_vector_get(napi_env env, napi_value handle, size_t index, bool *result) {
    API_BIT_VECTOR(v, handle);
    API_NOT_NULL(result);
    int bit = bit_vector_get(v, index);
    API_TRY(bit >= 0 ||
            throw_bit_range(env, "index", (int64_t)bit_vector_length(v) - 1, position(index)));
    API_RETURN(result, bit);
}

napi_status ark_bit_vector_set(napi_env env, napi_value handle, size_t index, bool bit) {
    API_BIT_VECTOR(v, handle);
    API_TRY(bit_vector_set(env, v, position(index), bit));
    return api_ok(env);
}

napi_status ark_bit_vector_push(napi_env env, napi_value handle, bool bit) {
    API_BIT_VECTOR(v, handle);
    API_TRY(bit_vector_push(env, v, bit));
    return api_ok(env);
}

napi_status ark_bit_vector_take(napi_env env, napi_value handle, int64_t index, int *result) {
    API_BIT_VECTOR(v, handle);
    API_NOT_NULL(result);
    API_TRY(bit_vector_take(env, v, index, result));
    return api_ok(env);
}

napi_status ark_bit_vector_change(napi_env env, napi_value handle, size_t from, size_t to,
                                  ark_bits_change change) {
    API_BIT_VECTOR(v, handle);
    API_REQUIRE((unsigned)change <= ark_bits_flip, napi_invalid_arg);
    API_TRY(bit_vector_change(env, v, range_of(from, to), (bit_change)change));
    return api_ok(env);
}

napi_status ark_bit_vector_query(napi_env env, napi_value handle, size_t from, size_t to, bool bit,
                                 ark_bits_query query, int64_t *result) {
    API_BIT_VECTOR(v, handle);
    API_NOT_NULL(result);
    API_REQUIRE((unsigned)query <= ark_bits_count, napi_invalid_arg);
    API_TRY(bit_vector_scan(env, v, range_of(from, to), bit, (scan_goal)query, result));
    return api_ok(env);
}

napi_status ark_bit_vector_slice(napi_env env, napi_value handle, size_t from, size_t to,
                                 napi_value *result) {
    API_BIT_VECTOR(v, handle);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(bit_vector_slice(env, v, range_of(from, to))));
}

napi_status ark_bit_vector_replace(napi_env env, napi_value handle, size_t from, size_t to,
                                   napi_value other) {
    API_BIT_VECTOR(v, handle);
    API_VALUE_OR(bits, other, VALUE_EMPTY);
    API_REQUIRE(other == NULL || value_is(bits, ark_kind_bit_vector), napi_invalid_arg);
    API_TRY(bit_vector_replace(env, v, range_of(from, to), value_cell(bits)));
    return api_ok(env);
}

napi_status ark_bit_vector_get_bytes(napi_env env, napi_value handle, size_t from, size_t to,
                                     uint8_t *bytes) {
    API_BIT_VECTOR(v, handle);
    API_NOT_NULL(bytes);
    API_TRY(bit_vector_to_bytes(env, v, range_of(from, to), bytes));
    return api_ok(env);
}
