/* Unboxed values for language bindings, to and from the runtime's own. */
#pragma once

#include "api/api.h"
#include "ark/binding.h"
#include "heap/roots.h"
#include "object/function.h"
#include "object/number.h"

INLINE value root_value(ark_root root) { return slot_load((const slot *)root); }

/* Each declares `name` for the object that a root holds, or returns a status. */
#define API_ROOT_OBJECT(name, root)                                                                \
    API_REQUIRE(value_is_object(root_value(root)), napi_object_expected);                          \
    object *name = value_cell(root_value(root))
#define API_ROOT_CELL(type, name, root, kind, wrong_type)                                          \
    API_REQUIRE(value_is(root_value(root), kind), wrong_type);                                     \
    type *name = value_cell(root_value(root))

value datum_handle_value(napi_env env, napi_value handle);

/* VALUE_REMOVED if it is absent. A stale handle throws. It reaches no safepoint. */
INLINE value datum_value(napi_env env, const ark_datum *datum) {
    switch (datum->type) {
    case ark_datum_undefined: return VALUE_UNDEFINED;
    case ark_datum_null: return VALUE_NULL;
    case ark_datum_boolean: return boolean_value(datum->as.boolean);
    case ark_datum_integer:
        return LIKELY(integer_is_safe(datum->as.integer))
                   ? integer_value(env, datum->as.integer)
                   : bigint_from_int64(env, datum->as.integer);
    case ark_datum_double: return double_value(datum->as.number);
    case ark_datum_ascii:
    case ark_datum_utf8:
        return cell_value(string_new(env, datum->as.text.bytes, datum->as.text.length,
                                     datum->type == ark_datum_ascii ? STRING_ASCII : 0));
    case ark_datum_root: return root_value(datum->as.object.root);
    case ark_datum_handle: return datum_handle_value(env, datum->as.handle);
    default: return VALUE_REMOVED;
    }
}

/* Declares `name`, or returns a status: the datum may not be absent. */
#define API_DATUM(name, datum)                                                                     \
    value name = datum_value(env, datum);                                                          \
    API_TRY(name);                                                                                 \
    API_REQUIRE((name) != VALUE_REMOVED, napi_invalid_arg)

/* False for a cell, which takes datum_set. */
INLINE bool datum_set_immediate(value v, ark_datum *result) {
    if (value_is_double(v)) {
        result->type = ark_datum_double;
        result->as.number = value_double(v);
    } else if (value_is_small_integer(v)) {
        result->type = ark_datum_integer;
        result->as.integer = value_integer(v);
    } else if (value_is_cell(v)) {
        return false;
    } else {
        result->type = value_is_boolean(v)    ? ark_datum_boolean
                       : v == VALUE_NULL      ? ark_datum_null
                       : v == VALUE_UNDEFINED ? ark_datum_undefined
                                              : ark_datum_absent;
        result->as.boolean = v == VALUE_TRUE;
    }
    return true;
}

bool datum_set_other(napi_env env, value v, ark_datum *result);

/* VALUE_REMOVED is absent, and VALUE_EMPTY a failure passing through. */
INLINE bool datum_set(napi_env env, value v, ark_datum *result) {
    if (UNLIKELY(v == VALUE_EMPTY)) return false;
    if (datum_set_immediate(v, result)) return true;
    const string *text = value_cell(v);
    if (cell_kind(text) != ark_kind_string) return datum_set_other(env, v, result);
    env->borrowed = v;
    result->type = cell_has(text, STRING_ASCII) ? ark_datum_ascii : ark_datum_utf8;
    result->as.text = (ark_text){text->bytes, string_length(text)};
    return true;
}

#define API_RETURN_DATUM(result, step)                                                             \
    do {                                                                                           \
        API_TRY(datum_set(env, step, result));                                                     \
        return api_ok(env);                                                                        \
    } while (0)
