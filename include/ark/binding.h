/** For language bindings: roots that proxies hold, and calls that pass unboxed values and need no
 * scope. They trust their roots and pointers, so hosts should prefer the checked handles of
 * Node-API. */
#ifndef ARK_BINDING_H
#define ARK_BINDING_H

#include "field.h"
#include "values.h"

EXTERN_C_START

/** Keeps a sendable value alive. It belongs to no env. */
typedef struct ark_root__ *ark_root;

typedef enum {
    ark_datum_undefined,
    ark_datum_null,
    ark_datum_boolean,
    /** Within 2^53 - 1 in magnitude when read; a larger one is written as a BigInt. */
    ark_datum_integer,
    /** Never narrowed when written: an integer field refuses it. */
    ark_datum_double,
    /** Text that is all ASCII. Text that was read is good until the env's next read of a datum. */
    ark_datum_ascii,
    /** Well-formed UTF-8, in which a lone surrogate is encoded like any other code point. */
    ark_datum_utf8,
    /** A shared object. A root that was read is new and the reader's to release. */
    ark_datum_root,
    /** Any value when written; a BigInt or a local value when read, in the innermost scope. */
    ark_datum_handle,
    /** No value: a missing key or index when read, the field's default in a new record. */
    ark_datum_absent,
} ark_datum_type;

typedef struct {
    const char *bytes;
    size_t length;
} ark_text;

typedef struct {
    ark_root root;
    /** Set when read: the `id` of the object's class, or 0 if it has none. */
    uint64_t class_id;
} ark_rooted;

/** A value on its way into or out of the heap. */
typedef struct {
    ark_datum_type type;
    /** Set when a root or a handle is read. */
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

/**
 * For a thread that is exiting from inside a callback, as by `pthread_exit`: forgets the calls in
 * progress, so that the env can be destroyed.
 */
NAPI_EXTERN napi_status ark_abandon_calls(napi_env env);

/** For code that recurses: throws a RangeError, as a call would, if the stack is nearly used up. */
NAPI_EXTERN napi_status ark_check_stack(napi_env env);

NAPI_EXTERN napi_status ark_root_create(napi_env env, napi_value value, ark_root *result);
NAPI_EXTERN napi_status ark_root_get_value(napi_env env, ark_root root, napi_value *result);
/** Once per root, from any thread, at any time. It never blocks. NULL is ignored. */
NAPI_EXTERN void ark_root_release(ark_root root);
/** Equal for two roots exactly when they hold the same object. */
NAPI_EXTERN uint64_t ark_root_identity(ark_root root);

NAPI_EXTERN napi_status ark_datum_from_value(napi_env env, napi_value value, ark_datum *result);
NAPI_EXTERN napi_status ark_datum_to_value(napi_env env, const ark_datum *datum,
                                           napi_value *result);

/** May run a getter. */
NAPI_EXTERN napi_status ark_root_get_field(napi_env env, ark_root object, ark_field field,
                                           ark_datum *result);
/** May run a setter. */
NAPI_EXTERN napi_status ark_root_set_field(napi_env env, ark_root object, ark_field field,
                                           const ark_datum *datum);
/** As `ark_new_record`. The error for a refused value has the field's name as its `key`. */
NAPI_EXTERN napi_status ark_root_new_record(napi_env env, ark_root sendable_class, size_t count,
                                            const ark_datum *values, ark_root *result);

NAPI_EXTERN napi_status ark_root_array_length(napi_env env, ark_root array, size_t *result);
/** A negative index counts from the end. Out of range, the result is absent. */
NAPI_EXTERN napi_status ark_root_array_get(napi_env env, ark_root array, int64_t index,
                                           ark_datum *result);
/** A negative index counts from the end. Out of range, it throws. */
NAPI_EXTERN napi_status ark_root_array_set(napi_env env, ark_root array, int64_t index,
                                           const ark_datum *datum);
NAPI_EXTERN napi_status ark_root_array_push(napi_env env, ark_root array, const ark_datum *datum);

EXTERN_C_END

#endif
