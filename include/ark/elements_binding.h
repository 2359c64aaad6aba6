/** For language bindings: typed arrays and bit vectors, by their roots. A negative index counts
 * from the end, and a range is cut to the elements. */
#ifndef ARK_ELEMENTS_BINDING_H
#define ARK_ELEMENTS_BINDING_H

#include "binding.h"

EXTERN_C_START

/** The number of elements of a typed array, bits of a bit vector or bytes of a buffer. */
NAPI_EXTERN napi_status ark_root_element_count(napi_env env, ark_root object, size_t *result);
/** Of a typed array or bit vector. An integer may use all 64 bits. Out of range, it is absent. */
NAPI_EXTERN napi_status ark_root_element_get(napi_env env, ark_root object, int64_t index,
                                             ark_datum *result);
/**
 * Takes booleans, numbers and BigInts alike, but no double for a type of BigInts. Out of range, it
 * throws.
 */
NAPI_EXTERN napi_status ark_root_element_set(napi_env env, ark_root object, int64_t index,
                                             const ark_datum *datum);

/** A copy of a range, in a buffer of its own. */
NAPI_EXTERN napi_status ark_root_typedarray_slice(napi_env env, ark_root typedarray, int64_t start,
                                                  int64_t stop, ark_datum *result);
/** Converts the datum as `ark_root_element_set` does. */
NAPI_EXTERN napi_status ark_root_typedarray_fill(napi_env env, ark_root typedarray,
                                                 const ark_datum *datum, int64_t start,
                                                 int64_t stop);
/** By value, with NaN last; or the reverse of that. */
NAPI_EXTERN napi_status ark_root_typedarray_sort(napi_env env, ark_root typedarray,
                                                 bool descending);
/** Whether both hold the same numbers, whatever their types. NaN equals nothing. It takes no scope.
 */
NAPI_EXTERN napi_status ark_root_typedarray_equals(napi_env env, ark_root typedarray,
                                                   ark_root other, bool *result);

EXTERN_C_END

#endif
