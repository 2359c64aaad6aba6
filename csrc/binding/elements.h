/* Typed arrays and bit vectors, by root. A negative index counts from the end, and a range is cut
 * to the elements. */
#pragma once

#include "binding/datum.h"

/* The number of elements of a typed array, bits of a bit vector or bytes of a buffer. */
napi_status ark_root_element_count(napi_env env, ark_root object, size_t *result)
    ARK_PRIVATE(ark_root_element_count);
/* Of a typed array or bit vector. An integer may use all 64 bits. Out of range, it is absent. */
napi_status ark_root_element_get(napi_env env, ark_root object, int64_t index, ark_datum *result)
    ARK_PRIVATE(ark_root_element_get);
/* Converts as element_of_exact does. An index out of range throws. */
napi_status ark_root_element_set(napi_env env, ark_root object, int64_t index,
                                 const ark_datum *datum) ARK_PRIVATE(ark_root_element_set);

/* A copy of a range, in a buffer of its own. */
napi_status ark_root_typedarray_slice(napi_env env, ark_root typedarray, int64_t start,
                                      int64_t stop, ark_datum *result)
    ARK_PRIVATE(ark_root_typedarray_slice);
/* Converts the datum as `ark_root_element_set` does. */
napi_status ark_root_typedarray_fill(napi_env env, ark_root typedarray, const ark_datum *datum,
                                     int64_t start, int64_t stop)
    ARK_PRIVATE(ark_root_typedarray_fill);
/* By value, with NaN last; or the reverse of that. */
napi_status ark_root_typedarray_sort(napi_env env, ark_root typedarray, bool descending)
    ARK_PRIVATE(ark_root_typedarray_sort);
/* Whether both hold the same numbers, whatever their types. NaN equals nothing. It takes no scope.
 */
napi_status ark_root_typedarray_equals(napi_env env, ark_root typedarray, ark_root other,
                                       bool *result) ARK_PRIVATE(ark_root_typedarray_equals);

/* The two halves of binding/places.h, for a typed array or a bit vector. */
napi_status root_element_read(napi_env env, ark_root root, int64_t index, uint64_t *seen,
                              ark_datum *result);
napi_status root_element_update(napi_env env, ark_root root, int64_t index, uint64_t expected,
                                const ark_datum *datum, bool *updated);
