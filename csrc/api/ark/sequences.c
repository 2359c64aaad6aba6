/* Arrays and typed arrays, and borrowed elements. */
#include "api/api.h"
#include "containers/array/array.h"
#include "containers/buffer/bit_vector.h"
#include "containers/buffer/borrow.h"

napi_status ark_array_push(napi_env env, napi_value handle, napi_value item) {
    API_ENTER_GUARDED(env);
    API_VALUE(v, item);
    API_CELL(array, a, handle, ark_kind_array, napi_array_expected);
    API_TRY(array_push(env, a, v));
    return api_ok(env);
}

napi_status ark_typedarray_count(napi_env env, napi_value handle, napi_value item, size_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_CELL(buffer_view, v, handle, ark_kind_typed_array, napi_invalid_arg);
    API_VALUE(wanted, item);
    int64_t count;
    API_TRY(typed_array_count(env, v, wanted, &count));
    API_RETURN(result, (size_t)count);
}

napi_status ark_get_sequence_class(napi_env env, ark_kind kind, napi_typedarray_type type,
                                   napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    bool is_typed = kind == ark_kind_typed_array && (unsigned)type < TYPED_ARRAY_TYPES;
    builtin_class *described = is_typed                        ? &typed_array_classes[false][type]
                               : kind == ark_kind_array        ? &sendable_array_class
                               : kind == ark_kind_array_buffer ? &array_buffer_classes[false]
                               : kind == ark_kind_bit_vector   ? &bit_vector_class
                                                               : NULL;
    API_REQUIRE(described != NULL, napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(builtin_constructor(env, described)));
}

static bool has_bytes(value v) {
    return value_is(v, ark_kind_array_buffer) || value_is(v, ark_kind_typed_array) ||
           value_is(v, ark_kind_data_view);
}

napi_status ark_borrow_elements(napi_env env, napi_value handle, size_t start, size_t count,
                                ark_borrow_mode mode, ark_elements *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE_IF(has_bytes, v, handle, napi_invalid_arg);
    API_REQUIRE((unsigned)mode <= ark_borrow_copy, napi_invalid_arg);
    API_TRY(elements_borrow(env, value_cell(v), start, count, mode, result));
    return api_ok(env);
}

static napi_status commit(napi_env env, const ark_elements *elements) {
    API_ENTER_GUARDED(env);
    API_TRY(elements_commit(env, elements));
    return api_ok(env);
}

napi_status ark_release_elements(napi_env env, ark_elements *elements, ark_release_mode mode) {
    if (elements == NULL || elements->hold == NULL || (unsigned)mode > ark_release_abort)
        return napi_invalid_arg;
    napi_status status =
        elements->is_copy && mode != ark_release_abort ? commit(env, elements) : napi_ok;
    if (status == napi_ok && mode != ark_release_commit_and_keep) elements_give_back(elements);
    return status;
}
