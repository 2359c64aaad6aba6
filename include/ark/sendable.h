/** Shared objects and classes with declared field types, and a look inside them. */
#ifndef ARK_SENDABLE_H
#define ARK_SENDABLE_H

#include "values.h"

EXTERN_C_START

/** Upstream's `SharedFieldType`. A field takes what any of its bits takes, and always `undefined`.
 */
typedef enum {
    /** Any sendable value. */
    ark_field_none = 0,
    ark_field_number = 1,
    /** A string or null. */
    ark_field_string = 2,
    ark_field_boolean = 4,
    /** A shared object, a string, a BigInt or null. */
    ark_field_sendable = 8,
    ark_field_big_int = 16,
    /** Any sendable value. */
    ark_field_generic = 32,
    ark_field_null = 64,
    ark_field_undefined = 128,
} ark_field_mask;

/** What a field may demand beyond its mask. */
typedef enum {
    /** Numbers must be integers. An integral double is stored as an integer. */
    ark_refine_integer = 1,
    /** Numbers are stored as doubles. */
    ark_refine_float = 2,
    /** Each bit takes only its own type: null, undefined, strings and BigInts need their own bits.
     */
    ark_refine_exact = 4,
} ark_field_refinement;

typedef struct {
    /** `ark_field_mask` bits. */
    uint32_t mask;
    /** `ark_field_refinement` bits. */
    uint32_t refinements;
    /**
     * What a stored object must be an instance of: a Sendable class, the brand of one (so that it
     * need not exist yet), or an array of those. NULL takes any shared object.
     */
    napi_value classes;
} ark_field_type;

/** Upstream's `SendableType`: how a field's type follows from its first value. */
typedef enum { ark_sendable_none, ark_sendable_object, ark_sendable_generic } ark_sendable_type;

typedef struct {
    napi_value key;
    /** The first value, or a pair from `ark_create_accessor`. NULL is `undefined`. */
    napi_value value;
    napi_property_attributes attributes;
    ark_sendable_type sendable_type;
    /** The declared type. If NULL, it is inferred from `sendable_type` and `value`. */
    const ark_field_type *type;
} ark_property;

typedef struct {
    size_t count;
    const ark_property *items;
} ark_property_list;

/** The body of a function and the native data that it owns. */
typedef struct {
    napi_callback callback;
    void *data;
    /** If not NULL, gets `data` and `hint` once the function has been collected. */
    napi_finalize finalize;
    void *hint;
    size_t native_size;
} ark_native_body;

typedef struct {
    /** A string. */
    napi_value name;
    /** A string that field types can name in place of the class, or NULL. */
    napi_value brand;
    /** A Sendable class or container, or NULL. */
    napi_value parent;
    ark_native_body constructor;
    ark_property_list instance;
    ark_property_list statics;
    ark_property_list prototype;
} ark_class_definition;

/** The mask that upstream infers. Throws a TypeError if that takes a value that is not sendable. */
NAPI_EXTERN napi_status ark_infer_field_mask(napi_env env, ark_sendable_type sendable_type,
                                             napi_value value, uint32_t *result);
/** A local or shared function. `name` is a string or NULL. A shared one gets its caller's env. */
NAPI_EXTERN napi_status ark_create_function(napi_env env, napi_value name,
                                            const ark_native_body *body, bool sendable,
                                            napi_value *result);
/** The value of an accessor property. Each half is a function or NULL. */
NAPI_EXTERN napi_status ark_create_accessor(napi_env env, napi_value getter, napi_value setter,
                                            napi_value *result);
/** `ObjectRef::NewSWithProperties`: a shared object with no class. */
NAPI_EXTERN napi_status ark_new_s_with_properties(napi_env env, size_t count,
                                                  const ark_property *properties,
                                                  napi_value *result);
/**
 * `FunctionRef::NewSendableClassFunction`. Instance fields come before those of the parent and
 * start as `undefined`: their values only pick their types.
 */
NAPI_EXTERN napi_status ark_new_sendable_class_function(napi_env env,
                                                        const ark_class_definition *definition,
                                                        napi_value *result);
/**
 * A Sendable class laid out as in ArkTS and Python: the parent's fields come first. An instance
 * field's value is its default, and NULL makes it required. With no constructor callback,
 * `napi_new_instance` acts like `ark_new_record`.
 */
NAPI_EXTERN napi_status ark_define_record_class(napi_env env,
                                                const ark_class_definition *definition,
                                                napi_value *result);
/** An instance made without its constructor, from field values in order. NULL takes the default. */
NAPI_EXTERN napi_status ark_new_record(napi_env env, napi_value sendable_class, size_t count,
                                       const napi_value *values, napi_value *result);
/** An instance made without its constructor, its fields unset. They read as `undefined`. */
NAPI_EXTERN napi_status ark_new_blank_instance(napi_env env, napi_value sendable_class,
                                               napi_value *result);
/** Makes a local class extend another. Throws if either is Sendable. */
NAPI_EXTERN napi_status ark_inherit(napi_env env, napi_value child, napi_value parent);
/** Throws if either side is shared, or if the chain would become a cycle. */
NAPI_EXTERN napi_status ark_set_prototype(napi_env env, napi_value object, napi_value prototype);

typedef struct {
    /** Unique in the process, never reused and never 0. */
    uint64_t id;
    napi_value name;
    /** NULL if it has none; likewise `parent`. */
    napi_value brand;
    napi_value parent;
    napi_value prototype;
    ark_kind instance_kind;
    uint32_t field_count;
    /** The `data` of its callback. */
    void *data;
} ark_class_info;

typedef struct {
    /** NULL if there is no such property. */
    napi_value key;
    /** NULL for an accessor, and for a class's field that has no default. */
    napi_value value;
    /** NULL if there is none; likewise `setter`. */
    napi_value getter;
    napi_value setter;
    napi_property_attributes attributes;
    ark_field_type type;
} ark_property_info;

/** The class of an object, or NULL if it has none. */
NAPI_EXTERN napi_status ark_get_class(napi_env env, napi_value object, napi_value *result);
/** Describes a class. For a function that is no class, `prototype` is NULL. */
NAPI_EXTERN napi_status ark_get_class_info(napi_env env, napi_value function,
                                           ark_class_info *result);
/** Describes an instance field, counted in the order of `ark_new_record`. */
NAPI_EXTERN napi_status ark_get_class_field(napi_env env, napi_value sendable_class, uint32_t index,
                                            ark_property_info *result);
/** Describes an own named property without running its getter. */
NAPI_EXTERN napi_status ark_get_own_property(napi_env env, napi_value object, napi_value key,
                                             ark_property_info *result);
/** The own enumerable names as strings, in a local array, in the order of their definition. */
NAPI_EXTERN napi_status ark_get_keys(napi_env env, napi_value object, napi_value *result);
NAPI_EXTERN napi_status ark_is_frozen(napi_env env, napi_value object, bool *result);
/** Appends to a local array or a SendableArray, as one write. */
NAPI_EXTERN napi_status ark_array_push(napi_env env, napi_value array, napi_value item);

/** A local or shared value that holds nothing but a native pointer. */
NAPI_EXTERN napi_status ark_create_external(napi_env env, void *data, napi_finalize finalize,
                                            void *hint, size_t native_size, bool sendable,
                                            napi_value *result);
/** Gives an object its native fields; only the first count takes effect. Wrapping uses field 0. */
NAPI_EXTERN napi_status ark_set_native_field_count(napi_env env, napi_value object, uint32_t count);
NAPI_EXTERN napi_status ark_get_native_field_count(napi_env env, napi_value object,
                                                   uint32_t *result);
/** An index past the count is ignored. A NULL pointer empties the field. */
NAPI_EXTERN napi_status ark_set_native_field(napi_env env, napi_value object, uint32_t index,
                                             void *pointer, napi_finalize finalize, void *hint,
                                             size_t native_size);
NAPI_EXTERN napi_status ark_get_native_field(napi_env env, napi_value object, uint32_t index,
                                             void **result);

EXTERN_C_END

#endif
