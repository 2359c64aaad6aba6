/**
 * Immutable shared objects that compare by value, and so serve as keys: tuples, bytes and coded
 * values. Tuples and bytes have a `length`, and `napi_get_element` reads them.
 */
#ifndef ARK_IMMUTABLE_H
#define ARK_IMMUTABLE_H

#include "root.h"

EXTERN_C_START

/** The parts of a coded value, such as a date or an enum's member. Each is immutable. */
typedef enum {
    /** Two values with one tag are equal if their keys are. */
    ark_coded_key,
    /** What stands for the value in JSON. With `undefined` it is refused, and called by its key. */
    ark_coded_plain,
    /**
     * Whatever else it takes to restore the value. Python's enum members and decimals have here the
     * number or string that they equal, if any, and a copy of one must keep it.
     */
    ark_coded_detail,
    ark_coded_parts,
} ark_coded_part;

/**
 * The one class in the process for tuples, or for coded values, with this name. The name is its
 * brand, and "a:b" extends "a". Tags last as long as the process.
 */
NAPI_EXTERN napi_status ark_get_tag(napi_env env, ark_kind kind, napi_value name,
                                    napi_value *result);
/**
 * A tuple of sendable items, or a coded value, as the tag says. NULL makes a plain tuple. A tuple
 * equals any other with equal items, whatever their tags.
 */
NAPI_EXTERN napi_status ark_create_tuple(napi_env env, napi_value tag, size_t count,
                                         const napi_value *items, napi_value *result);
/** The number of a tuple's items, or of a coded value's parts. */
NAPI_EXTERN napi_status ark_get_tuple_length(napi_env env, napi_value tuple, size_t *result);
/** An item of a tuple, or a part of a coded value. Past the end, `undefined`. */
NAPI_EXTERN napi_status ark_get_tuple_item(napi_env env, napi_value tuple, size_t index,
                                           napi_value *result);
/** Copies the data. */
NAPI_EXTERN napi_status ark_create_bytes(napi_env env, const void *data, size_t length,
                                         napi_value *result);
/** The data is good while the value is held. */
NAPI_EXTERN napi_status ark_get_bytes(napi_env env, napi_value bytes, const void **data,
                                      size_t *length);

EXTERN_C_END

#endif
