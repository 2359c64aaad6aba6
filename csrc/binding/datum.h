/*
 * Datums: unboxed values on their way into or out of the heap, which need no handle and no scope.
 *
 * This folder is the private interface. It serves the extension and compiled code, which demand
 * this exact build (build_id.h). Its calls trust their roots and pointers, and promise nothing.
 */
#pragma once

#include "api/ark/roots.h"
#include "object/function.h"
#include "object/number.h"

typedef enum {
    ark_datum_undefined,
    ark_datum_null,
    ark_datum_boolean,
    /* Within 2^53 - 1 in magnitude when read; a larger one is written as a BigInt. */
    ark_datum_integer,
    /* Never narrowed when written: an integer field refuses it. */
    ark_datum_double,
    /* Text that is all ASCII. Text that was read is good until the env's next read of a datum. */
    ark_datum_ascii,
    /* Well-formed UTF-8, in which a lone surrogate is encoded like any other code point. */
    ark_datum_utf8,
    /* A shared object. A root that was read is new and the reader's to release. */
    ark_datum_root,
    /* Any value when written; a BigInt or a local value when read, in the innermost scope. */
    ark_datum_handle,
    /* No value: a missing key or index when read, the field's default in a new record. */
    ark_datum_absent,
} ark_datum_type;

typedef struct {
    const char *bytes;
    size_t length;
} ark_text;

typedef struct {
    ark_root root;
    /* Set when read: the `id` of the object's class, or 0 if it has none. */
    uint64_t class_id;
} ark_rooted;

/* A value on its way into or out of the heap. */
typedef struct {
    ark_datum_type type;
    /* Set when a root or a handle is read. */
    ark_kind kind;
    union {
        bool boolean;
        int64_t integer;
        double number;
        ark_text text;
        ark_rooted object;
        napi_value handle;
    } as;
} ark_datum;

/* Each declares `name` for the object that a root holds, or returns a status. */
#define API_ROOT_OBJECT(name, root)                                                                \
    object *name = value_cell(root_value(root));                                                   \
    API_REQUIRE(value_is_object(cell_value(name)), napi_object_expected)
#define API_ROOT_CELL(type, name, root, kind, wrong_type)                                          \
    type *name = value_cell(root_value(root));                                                     \
    API_REQUIRE(value_is(cell_value(name), kind), wrong_type)

value datum_other_value(napi_env env, const ark_datum *datum) ARK_PRIVATE(datum_other_value);

/* VALUE_REMOVED if it is absent. A stale handle throws. It reaches no safepoint. */
INLINE value datum_value(napi_env env, const ark_datum *datum) {
    ark_datum_type type = datum->type;
    if (type == ark_datum_integer && LIKELY(integer_is_small(datum->as.integer)))
        return small_integer_value(datum->as.integer);
    if (type == ark_datum_double) return double_value(datum->as.number);
    if (type == ark_datum_ascii)
        return cell_value(
            string_new(env, datum->as.text.bytes, datum->as.text.length, STRING_ASCII));
    if (type == ark_datum_root) return root_value(datum->as.object.root);
    return datum_other_value(env, datum);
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

INLINE bool datum_set_root(napi_env env, value shared_object, ark_datum *result) {
    const function *its_class = object_shape(value_cell(shared_object))->class_function;
    result->type = ark_datum_root;
    result->as.object.class_id = its_class != NULL ? its_class->class_id : 0;
    result->as.object.root = root_for(env, shared_object);
    return result->as.object.root != NULL;
}

/* For a wide integer, and for what needs a handle. `result` has its kind. */
bool datum_set_other(napi_env env, value v, ark_datum *result) ARK_PRIVATE(datum_set_other);

/* VALUE_REMOVED is absent, and VALUE_EMPTY a failure passing through. */
INLINE bool datum_set(napi_env env, value v, ark_datum *result) {
    if (UNLIKELY(v == VALUE_EMPTY)) return false;
    if (datum_set_immediate(v, result)) return true;
    const string *text = value_cell(v);
    result->kind = cell_kind(text);
    if (result->kind != ark_kind_string)
        return LIKELY(value_is_shared_object(v)) ? datum_set_root(env, v, result)
                                                 : datum_set_other(env, v, result);
    env->held_text = v;
    result->type = cell_has(text, STRING_ASCII) ? ark_datum_ascii : ark_datum_utf8;
    result->as.text = (ark_text){text->bytes, string_length(text)};
    return true;
}

#define API_RETURN_DATUM(result, step)                                                             \
    do {                                                                                           \
        API_TRY(datum_set(env, step, result));                                                     \
        return api_ok(env);                                                                        \
    } while (0)

napi_status ark_datum_from_value(napi_env env, napi_value handle, ark_datum *result)
    ARK_PRIVATE(ark_datum_from_value);
napi_status ark_datum_to_value(napi_env env, const ark_datum *datum, napi_value *result)
    ARK_PRIVATE(ark_datum_to_value);
