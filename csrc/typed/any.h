/*
 * Values as `ark_any`, for the public functions on roots and for typed functions.
 *
 * - Converting reaches no safepoint.
 * - A root that is lent may be any slot whose value something else keeps alive.
 */
#pragma once

#include "ark/any.h"
#include "binding/datum.h"

value any_other_value(napi_env env, const ark_any *any);

/* VALUE_REMOVED if it is absent. */
INLINE value any_value(napi_env env, const ark_any *any) {
    if (any->type == ark_any_double) return double_value(any->content.number);
    if (any->type == ark_any_integer && LIKELY(integer_is_small(any->content.integer)))
        return small_integer_value(any->content.integer);
    return any->type == ark_any_root ? root_value(any->content.root) : any_other_value(env, any);
}

/* False for a cell. VALUE_REMOVED is absent. */
INLINE bool any_set_immediate(value v, ark_any *result) {
    if (value_is_double(v)) {
        result->type = ark_any_double;
        result->content.number = value_double(v);
    } else if (value_is_small_integer(v)) {
        result->type = ark_any_integer;
        result->content.integer = value_integer(v);
    } else if (value_is_cell(v)) {
        return false;
    } else {
        result->type = value_is_boolean(v)    ? ark_any_boolean
                       : v == VALUE_NULL      ? ark_any_null
                       : v == VALUE_UNDEFINED ? ark_any_undefined
                                              : ark_any_absent;
        result->content.boolean = v == VALUE_TRUE;
    }
    return true;
}

/* False unless the cell is an integer that 64 bits hold. */
bool any_set_wide(value v, ark_any *result);

/* False for what takes a root. */
INLINE bool any_set_rootless(value v, ark_any *result) {
    return any_set_immediate(v, result) ||
           (!value_is_object(v) && UNLIKELY(any_set_wide(v, result)));
}

/* `v` is sendable, or VALUE_EMPTY for a failure passing through. */
INLINE bool any_set(napi_env env, value v, ark_any *result) {
    if (UNLIKELY(v == VALUE_EMPTY)) return false;
    if (any_set_rootless(v, result)) return true;
    ark_root root = root_for(env, v);
    if (UNLIKELY(root == NULL)) return false;
    result->type = ark_any_root;
    result->content.root = root;
    return true;
}

/* Declares `name`, or returns a status: the value may not be absent. */
#define API_ANY(name, any)                                                                         \
    value name = any_value(env, any);                                                              \
    API_TRY(name);                                                                                 \
    API_REQUIRE((name) != VALUE_REMOVED, napi_invalid_arg)

#define API_RETURN_ANY(result, step)                                                               \
    do {                                                                                           \
        API_TRY(any_set(env, step, result));                                                       \
        return api_ok(env);                                                                        \
    } while (0)
