/** Typed JSON: a schema makes the parser validate, and build Sendable classes in the same pass. */
#ifndef ARK_ASON_SCHEMA_H
#define ARK_ASON_SCHEMA_H

#include "ason.h"

EXTERN_C_START

/** What a type takes, and what its members are. */
typedef enum {
    /** Anything, as without a schema. */
    ark_ason_type_any,
    ark_ason_type_null,
    ark_ason_type_boolean,
    /** A number with no point or exponent. It stays exact. */
    ark_ason_type_integer,
    /** Any number, as a double. */
    ark_ason_type_double,
    ark_ason_type_string,
    /** A SendableArray. The one member is the type of its items; likewise for the next two. */
    ark_ason_type_array,
    /** A SendableSet, from an array. */
    ark_ason_type_set,
    /** A tuple of any length, from an array. */
    ark_ason_type_tuple,
    /** A tuple with one item for each member. `value` is its tag, or NULL. */
    ark_ason_type_fixed_tuple,
    /**
     * A SendableMap. The members are the types of its keys and values. A key whose type takes no
     * string is read as the JSON text that it holds.
     */
    ark_ason_type_map,
    /** The same as a ConcurrentMap. */
    ark_ason_type_concurrent_map,
    /** A shared object with no class, from any object. Its members may be anything. */
    ark_ason_type_object,
    /**
     * An instance of the Sendable class `value`, made without its constructor. The members are its
     * fields, in order. Keys that name no field are skipped.
     */
    ark_ason_type_record,
    /** One of the members. None is a union or anything, and no two take the same sort of JSON
       value. */
    ark_ason_type_union,
    /**
     * One of the members, which are records. `value` is the key of the tag that tells which, and
     * `choices` leads from each tag, a string or an integer, to its member's position.
     */
    ark_ason_type_tagged,
} ark_ason_type_kind;

/** For a string type. For a date, a datetime or a UUID, `value` is the coded value's tag. */
typedef enum {
    ark_ason_format_none,
    /** It also takes a number, as its text. */
    ark_ason_format_numeral,
    /** As in RFC 3339. */
    ark_ason_format_date,
    /** As in RFC 3339, but the offset may be left out. Decimals past the sixth are dropped. */
    ark_ason_format_datetime,
    /** In lower case, with hyphens. */
    ark_ason_format_uuid,
    /** Bytes, in RFC 4648's standard alphabet and with padding. */
    ark_ason_format_base64,
} ark_ason_format;

/** What a record's field gets when the text lacks it. */
typedef enum {
    /** The class's default. With none, it is an error. */
    ark_ason_fallback_default,
    ark_ason_fallback_undefined,
    ark_ason_fallback_empty_array,
    ark_ason_fallback_empty_map,
    ark_ason_fallback_empty_set,
    /** What the member's hook makes of `undefined`. */
    ark_ason_fallback_hook,
} ark_ason_fallback;

typedef struct {
    /** An index into the schema's types. */
    uint32_t type;
    ark_ason_fallback fallback;
    uint32_t hook;
} ark_ason_member;

typedef struct {
    ark_ason_type_kind kind;
    /** For errors, such as "expected `name`, got str". NULL names the kind. */
    const char *name;
    size_t member_count;
    const ark_ason_member *members;
    napi_value value;
    /** NULL, or a SendableMap from each value that is allowed to the one that replaces it. */
    napi_value choices;
    /** If not 0, this hook replaces each value that is not among the choices, or in the format. */
    uint32_t hook;
    ark_ason_format format;
} ark_ason_type;

/** It never changes, and any env and thread may use it. */
typedef struct ark_ason_schema__ *ark_ason_schema;

/** The first type is that of the document. The caller deletes the schema; it outlives `env`. */
NAPI_EXTERN napi_status ark_ason_schema_create(napi_env env, size_t count,
                                               const ark_ason_type *types, ark_ason_schema *result);
/** Like `free`: nobody may use the schema afterwards. NULL is ignored. */
NAPI_EXTERN void ark_ason_schema_delete(ark_ason_schema schema);

/** Gives a sendable value. To refuse the one that it was given, it gives NULL, and may throw. */
typedef napi_value (*ark_ason_hook)(napi_env env, uint32_t hook, napi_value value, void *data);

/** A schema, and what runs its hooks. `run_hook` may be NULL if it has none. */
typedef struct {
    ark_ason_schema schema;
    ark_ason_hook run_hook;
    void *data;
} ark_ason_typing;

/**
 * As `ark_ason_parse`. A value of the wrong type throws a TypeError with the cause
 * `ark_cause_field_type`, and the properties `reason` and `path`. The options apply to the parts
 * that may be anything, and cannot ask for local objects.
 */
NAPI_EXTERN napi_status ark_ason_parse_typed(napi_env env, const char *text, size_t length,
                                             const ark_ason_typing *typing,
                                             const ark_ason_parse_options *options,
                                             napi_value *result);
EXTERN_C_END

#endif
