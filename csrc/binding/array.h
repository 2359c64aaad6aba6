/* The commonest operations on a SendableArray. A negative index counts from the end. */
#pragma once

#include "binding/lists.h"
#include "binding/map_lookup.h"
#include "containers/array/item.h"

static inline napi_status ark_root_array_length(napi_env env, ark_root root, size_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_TRY(array_get_length(env, a, result));
    return api_ok(env);
}

/* Out of range, the result is absent. */
static inline napi_status ark_root_array_get(napi_env env, ark_root root, int64_t index,
                                             ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && result);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_RETURN_DATUM(result, array_item_get(env, a, index));
}

/* The same as a lookup of map_lookup.h, for an iterator. It is absent past the end. */
INLINE lookup_outcome lookup_element(napi_env env, ark_root root, size_t index, ark_datum *result) {
    const array *a = value_cell(root_value(root));
    if (UNLIKELY(!mutator_start(env_mutator(env), MUTATOR_FRESH)))
        return lookup_leave(env, LOOKUP_FAILED);
    uint64_t stamp = access_stamp(&a->base);
    value v = index < array_length(a) ? array_at(a, index) : VALUE_REMOVED;
    return leave_with(env, access_unchanged(&a->base, stamp) ? v : VALUE_EMPTY, result);
}

/* Out of range, it throws. */
static inline napi_status ark_root_array_set(napi_env env, ark_root root, int64_t index,
                                             const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && datum);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_DATUM(v, datum);
    API_TRY(array_item_set(env, a, index, v));
    return api_ok(env);
}

static inline napi_status ark_root_array_push(napi_env env, ark_root root, const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(root && datum);
    API_ROOT_CELL(array, a, root, ark_kind_array, napi_array_expected);
    API_DATUM(v, datum);
    API_TRY(array_item_append(env, a, v));
    return api_ok(env);
}
