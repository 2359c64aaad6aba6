/** Objects, their properties, and arrays. A property access may run an accessor. */
#ifndef ARK_NODE_API_OBJECTS_H
#define ARK_NODE_API_OBJECTS_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** An empty local object. */
NAPI_EXTERN napi_status napi_create_object(napi_env env, napi_value *result);
NAPI_EXTERN napi_status napi_get_prototype(napi_env env, napi_value object, napi_value *result);
NAPI_EXTERN napi_status napi_instanceof(napi_env env, napi_value object, napi_value constructor,
                                        bool *result);

NAPI_EXTERN napi_status napi_get_property(napi_env env, napi_value object, napi_value key,
                                          napi_value *result);
/** A shared object throws a TypeError for a new key, a read-only key or a wrong type. */
NAPI_EXTERN napi_status napi_set_property(napi_env env, napi_value object, napi_value key,
                                          napi_value value);
NAPI_EXTERN napi_status napi_has_property(napi_env env, napi_value object, napi_value key,
                                          bool *result);
NAPI_EXTERN napi_status napi_has_own_property(napi_env env, napi_value object, napi_value key,
                                              bool *result);
NAPI_EXTERN napi_status napi_delete_property(napi_env env, napi_value object, napi_value key,
                                             bool *result);

NAPI_EXTERN napi_status napi_get_named_property(napi_env env, napi_value object,
                                                const char *utf8name, napi_value *result);
NAPI_EXTERN napi_status napi_set_named_property(napi_env env, napi_value object,
                                                const char *utf8name, napi_value value);
NAPI_EXTERN napi_status napi_has_named_property(napi_env env, napi_value object,
                                                const char *utf8name, bool *result);

NAPI_EXTERN napi_status napi_get_element(napi_env env, napi_value object, uint32_t index,
                                         napi_value *result);
/** Past the end, an array grows, a SendableArray included. */
NAPI_EXTERN napi_status napi_set_element(napi_env env, napi_value object, uint32_t index,
                                         napi_value value);
NAPI_EXTERN napi_status napi_has_element(napi_env env, napi_value object, uint32_t index,
                                         bool *result);
NAPI_EXTERN napi_status napi_delete_element(napi_env env, napi_value object, uint32_t index,
                                            bool *result);

/** On a shared object each descriptor is a plain write, and its attributes are ignored. */
NAPI_EXTERN napi_status napi_define_properties(napi_env env, napi_value object,
                                               size_t property_count,
                                               const napi_property_descriptor *properties);
/** The enumerable string keys, inherited ones included, in a local array. */
NAPI_EXTERN napi_status napi_get_property_names(napi_env env, napi_value object,
                                                napi_value *result);
NAPI_EXTERN napi_status napi_get_all_property_names(napi_env env, napi_value object,
                                                    napi_key_collection_mode key_mode,
                                                    napi_key_filter key_filter,
                                                    napi_key_conversion key_conversion,
                                                    napi_value *result);
/** Shallow. Throws for a SendableArray and for Sendables made from OpenHarmony's descriptors. */
NAPI_EXTERN napi_status napi_object_freeze(napi_env env, napi_value object);
NAPI_EXTERN napi_status napi_object_seal(napi_env env, napi_value object);

/** An empty local array. */
NAPI_EXTERN napi_status napi_create_array(napi_env env, napi_value *result);
NAPI_EXTERN napi_status napi_create_array_with_length(napi_env env, size_t length,
                                                      napi_value *result);
/** True for a local array and for a SendableArray. */
NAPI_EXTERN napi_status napi_is_array(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_get_array_length(napi_env env, napi_value value, uint32_t *result);

EXTERN_C_END

#endif
