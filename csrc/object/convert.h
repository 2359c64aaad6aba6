/*
 * ECMAScript's comparisons and conversions.
 *
 * Comparing and hashing never fail and reach no safepoint. Converting an object runs its methods,
 * so that is a safepoint.
 */
#pragma once

#include "object/object.h"

bool values_equal_slowly(value a, value b) ARK_PRIVATE(values_equal_slowly);
uint64_t value_hash_slowly(value v) ARK_PRIVATE(value_hash_slowly);

/* How keys compare: NaN equals NaN, 0 equals -0, 1 equals 1.0, and a BigInt equals no number. */
INLINE bool same_value_zero(value a, value b) { return a == b || values_equal_slowly(a, b); }
INLINE bool strict_equals(value a, value b) {
    return same_value_zero(a, b) && !(value_is_double(a) && __builtin_isnan(value_double(a)));
}

/*
 * The one of its kind that stands for all that Python takes to be equal: the number for a boolean
 * and for a BigInt that a double holds exactly, and null for undefined. Otherwise `v` itself.
 */
value primitive_as_python_key(value v);

/* Agrees with same_value_zero and with Python's ==. Only the low 31 bits are sure to vary. */
INLINE uint64_t value_hash(value v) {
    if (value_is_small_integer(v)) return hash_pair(v, 0);
    return value_is(v, ark_kind_string) ? string_hash(value_cell(v)) : value_hash_slowly(v);
}

napi_valuetype value_type(value v);
bool value_is_truthy(value v);
/* `v` itself unless it is an object. */
value value_to_primitive(napi_env env, value v, bool prefer_string);
/* An integer or a double. */
value value_to_number(napi_env env, value v);
string *value_to_string(napi_env env, value v);
object *value_to_object(napi_env env, value v);
/* For messages: like value_to_string, but it takes symbols and runs no methods. */
string *value_describe(napi_env env, value v);
