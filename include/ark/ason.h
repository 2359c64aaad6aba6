/** ASON: JSON straight into and out of the heap. Every call here may collect. */
#ifndef ARK_ASON_H
#define ARK_ASON_H

#include "root.h"

EXTERN_C_START

/** Arrays and objects nested deeper than this are refused, in both directions. */
#define ARK_ASON_MAX_DEPTH 4096
/** A longer integer is refused where it would become a BigInt, since that takes quadratic time. */
#define ARK_ASON_MAX_INTEGER_DIGITS 4300

/** Upstream's `BigIntMode`, and one more. */
typedef enum {
    /** Integers beyond 2^53 - 1 in magnitude become the nearest double. */
    ark_ason_big_int_default,
    /** They become BigInts. */
    ark_ason_parse_as_bigint,
    /** So does every number whose value is a safe integer, except -0. */
    ark_ason_always_parse_as_bigint,
    /** As `ark_ason_parse_as_bigint`, but `-0` is the integer 0, as in Python. */
    ark_ason_exact_integers,
} ark_ason_big_int_mode;

/** Upstream's `ParseReturnType`, and one more. */
typedef enum {
    /** Shared objects and SendableArrays. */
    ark_ason_return_object,
    /** SendableMaps and SendableArrays. */
    ark_ason_return_map,
    /** Local objects and arrays, as from `JSON.parse`. */
    ark_ason_return_local,
} ark_ason_return_type;

/** Zeroed, or NULL in its place, it gives upstream's defaults. */
typedef struct {
    ark_ason_big_int_mode big_int_mode;
    ark_ason_return_type return_type;
} ark_ason_parse_options;

/**
 * Parses UTF-8 text, which may start with a byte order mark and must not change meanwhile. `length`
 * may be `NAPI_AUTO_LENGTH`. Anything but RFC 8259 throws a SyntaxError with the properties
 * `reason`, `line` and `column` (from 1) and `position` (from 0), which count code points.
 */
NAPI_EXTERN napi_status ark_ason_parse(napi_env env, const char *text, size_t length,
                                       const ark_ason_parse_options *options, napi_value *result);
/** As `ark_ason_parse`, for a string. */
NAPI_EXTERN napi_status ark_ason_parse_string(napi_env env, napi_value text,
                                              const ark_ason_parse_options *options,
                                              napi_value *result);

typedef enum {
    /** As `ASON.stringify`: like JSON, but it also writes BigInts, maps and sets. */
    ark_ason_dialect_sendable,
    /** As `JSON.stringify`. */
    ark_ason_dialect_json,
    /**
     * Loses nothing silently: NaN, infinities and all else with no JSON form throw. Keys stay in
     * the order of their definition, a double keeps its point, and no `toJSON` is called.
     */
    ark_ason_dialect_strict,
} ark_ason_dialect;

/** Zeroed, or NULL in its place, it gives upstream's defaults. */
typedef struct {
    ark_ason_dialect dialect;
    /** Sorts the keys of objects and maps by code point. */
    bool sort_keys;
    /** One level of indentation, in UTF-8. With NULL, there is no space at all. */
    const char *indent;
    /** A function or an array of keys, as in JSON; or NULL. The strict dialect takes none. */
    napi_value replacer;
    /** If not NULL, it is called once the text proves long. It must not use the env. */
    void (*on_long_text)(void *data);
    void *data;
} ark_ason_stringify_options;

/**
 * Gives a string, or `undefined` for a value that the dialect leaves out. The error for a cycle or
 * a value with no JSON form has the properties `reason` and `path`.
 */
NAPI_EXTERN napi_status ark_ason_stringify(napi_env env, napi_value value,
                                           const ark_ason_stringify_options *options,
                                           napi_value *result);

/** UTF-8 outside the heap. It is NUL-terminated, and empty for a value that is left out. */
typedef struct {
    char *bytes;
    size_t length;
    bool is_ascii;
    size_t capacity;
} ark_ason_text;

/** As `ark_ason_stringify`, with no string in between. The caller releases the text. */
NAPI_EXTERN napi_status ark_ason_write(napi_env env, napi_value value,
                                       const ark_ason_stringify_options *options,
                                       ark_ason_text *result);
/** Empties the text. `env` may keep the memory for its next call; with NULL, it is freed. */
NAPI_EXTERN void ark_ason_release_text(napi_env env, ark_ason_text *text);

EXTERN_C_END

#endif
