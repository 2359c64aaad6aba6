/**
 * Sendable values with no handle and no scope, and the fields and elements of rooted objects. The
 * typed C++ layer stands on these. Like all calls on roots, they trust their pointers.
 */
#ifndef ARK_ANY_H
#define ARK_ANY_H

#include "root.h"

EXTERN_C_START

typedef enum {
    ark_any_undefined,
    ark_any_null,
    ark_any_boolean,
    /** A number or a BigInt. One beyond 2^53 - 1 in magnitude is stored as a BigInt. */
    ark_any_integer,
    /** Likewise. Only a value above `INT64_MAX` is read as this. */
    ark_any_unsigned,
    ark_any_double,
    /** UTF-8, in which a malformed sequence becomes U+FFFD. A string is read as a root instead. */
    ark_any_text,
    /** A string, a shared object, or a BigInt that needs more than 64 bits. */
    ark_any_root,
    /** No value: an index out of range, or in a new record the field's default. */
    ark_any_absent,
} ark_any_type;

typedef struct {
    const char *bytes;
    size_t length;
} ark_any_bytes;

/** A sendable value. An argument lends its root or text; a result's root is the caller's own. */
typedef struct {
    ark_any_type type;
    union {
        bool boolean;
        int64_t integer;
        uint64_t large;
        double number;
        ark_any_bytes text;
        ark_root root;
    } content;
} ark_any;

/**
 * As `napi_create_ark_runtime`, for an env that a library keeps to itself. Strict mode does not
 * count it against a device's limits, which are one env for each thread and 64 in all.
 */
NAPI_EXTERN napi_status ark_create_helper_runtime(napi_env *result);

/** A value that is not sendable gives `napi_object_expected`. */
NAPI_EXTERN napi_status ark_any_from_value(napi_env env, napi_value value, ark_any *result);
NAPI_EXTERN napi_status ark_any_to_value(napi_env env, const ark_any *any, napi_value *result);
/** Makes what was lent the caller's own. */
NAPI_EXTERN napi_status ark_any_copy(napi_env env, const ark_any *any, ark_any *result);

/* These six need no env, and never collect. */

NAPI_EXTERN ark_kind ark_root_peek_kind(ark_root root);
/** A word that is equal for two roots exactly when they hold the same cell. */
NAPI_EXTERN uint64_t ark_root_peek_identity(ark_root root);
/** As `ark_get_string_bytes`, and good while the root lasts. `bytes` is NULL if it is no string. */
NAPI_EXTERN ark_any_bytes ark_root_peek_text(ark_root root);
/** Whether the object's class is `sendable_class` or extends it. False if either is NULL. */
NAPI_EXTERN bool ark_root_peek_instance(ark_root object, ark_root sendable_class);
/**
 * Reads most numbers, booleans and nulls. It gives false for any other value, if either argument is
 * NULL, and until the field has been used on such an object. Then call `ark_root_read_field`.
 */
NAPI_EXTERN bool ark_root_peek_field(ark_root object, ark_field field, ark_any *result);
/** Likewise for a double, but it gives NaN instead of false. */
NAPI_EXTERN double ark_root_peek_double(ark_root object, ark_field field);

/**
 * Writes a double if that needs no lookup, conversion or work for the collector. Otherwise, or if
 * an argument is NULL, it changes nothing and gives false. Then call `ark_root_write_field`.
 */
NAPI_EXTERN bool ark_root_poke_double(napi_env env, ark_root object, ark_field field, double value);
/** Likewise for an integer. */
NAPI_EXTERN bool ark_root_poke_integer(napi_env env, ark_root object, ark_field field,
                                       int64_t value);

/** As `ark_field_get`. */
NAPI_EXTERN napi_status ark_root_read_field(napi_env env, ark_root object, ark_field field,
                                            ark_any *result);
/** As `ark_field_set`, but an integer field refuses a double even if it is whole. */
NAPI_EXTERN napi_status ark_root_write_field(napi_env env, ark_root object, ark_field field,
                                             const ark_any *value);
/** As `ark_new_record`. */
NAPI_EXTERN napi_status ark_root_make_record(napi_env env, ark_root sendable_class, size_t count,
                                             const ark_any *values, ark_root *result);

/*
 * One element of a SendableArray. Each call is one step, which conflicts with no other of these and
 * with none of Python's on one element. A negative index counts from the end.
 */

NAPI_EXTERN napi_status ark_root_count_elements(napi_env env, ark_root array, size_t *result);
NAPI_EXTERN napi_status ark_root_read_element(napi_env env, ark_root array, int64_t index,
                                              ark_any *result);
/** An index out of range throws. */
NAPI_EXTERN napi_status ark_root_write_element(napi_env env, ark_root array, int64_t index,
                                               const ark_any *value);
NAPI_EXTERN napi_status ark_root_append_element(napi_env env, ark_root array, const ark_any *value);
/** Removes an element and gives it. */
NAPI_EXTERN napi_status ark_root_take_element(napi_env env, ark_root array, int64_t index,
                                              ark_any *result);

EXTERN_C_END

#endif
