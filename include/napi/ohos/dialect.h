/** OpenHarmony's variants of the functions that Node.js defines otherwise. Macros bind the standard
 * names to them, unless `ARK_NODE_DIALECT` is defined. */
#ifndef ARK_NAPI_OHOS_DIALECT_H
#define ARK_NAPI_OHOS_DIALECT_H

#include "../../js_native_api.h"

EXTERN_C_START

/** Refuses a primitive, which Node.js boxes. */
NAPI_EXTERN napi_status ark_ohos_get_property(napi_env env, napi_value object, napi_value key,
                                              napi_value *result);
NAPI_EXTERN napi_status ark_ohos_get_named_property(napi_env env, napi_value object,
                                                    const char *utf8name, napi_value *result);
/** Throws for a read-only property of a local object, where Node.js ignores the write. */
NAPI_EXTERN napi_status ark_ohos_set_property(napi_env env, napi_value object, napi_value key,
                                              napi_value value);
NAPI_EXTERN napi_status ark_ohos_set_named_property(napi_env env, napi_value object,
                                                    const char *utf8name, napi_value value);
NAPI_EXTERN napi_status ark_ohos_set_element(napi_env env, napi_value object, uint32_t index,
                                             napi_value value);
/** All own keys, symbols and non-enumerable ones included. */
NAPI_EXTERN napi_status ark_ohos_get_property_names(napi_env env, napi_value object,
                                                    napi_value *result);
/** Ignores `length`; a NULL name is `defaultName`. */
NAPI_EXTERN napi_status ark_ohos_create_function(napi_env env, const char *utf8name, size_t length,
                                                 napi_callback cb, void *data, napi_value *result);
/** Throws a TypeError in a plain call. */
NAPI_EXTERN napi_status ark_ohos_get_new_target(napi_env env, napi_callback_info cbinfo,
                                                napi_value *result);
/** Stands for all three error creators: always a plain Error. Wrong types give `napi_invalid_arg`.
 */
NAPI_EXTERN napi_status ark_ohos_create_error(napi_env env, napi_value code, napi_value msg,
                                              napi_value *result);
/** Leaves `*result` unwritten if nothing is pending. */
NAPI_EXTERN napi_status ark_ohos_get_and_clear_last_exception(napi_env env, napi_value *result);
/** May wrap again, and its reference starts strong. */
NAPI_EXTERN napi_status ark_ohos_wrap(napi_env env, napi_value js_object, void *native_object,
                                      napi_finalize finalize_cb, void *finalize_hint,
                                      napi_ref *result);
/** Gives NULL if the object is not wrapped. */
NAPI_EXTERN napi_status ark_ohos_unwrap(napi_env env, napi_value js_object, void **result);
/** Runs the finalizer. */
NAPI_EXTERN napi_status ark_ohos_remove_wrap(napi_env env, napi_value js_object, void **result);
/** Ignores a second tag. */
NAPI_EXTERN napi_status ark_ohos_type_tag_object(napi_env env, napi_value value,
                                                 const napi_type_tag *type_tag);
/** A wrong type gives `napi_object_expected`. */
NAPI_EXTERN napi_status ark_ohos_get_value_external(napi_env env, napi_value value, void **result);
/** A wrong type gives `napi_object_expected`. */
NAPI_EXTERN napi_status ark_ohos_get_value_bigint_words(napi_env env, napi_value value,
                                                        int *sign_bit, size_t *word_count,
                                                        uint64_t *words);
/** A wrong type gives `napi_invalid_arg`. */
NAPI_EXTERN napi_status ark_ohos_create_symbol(napi_env env, napi_value description,
                                               napi_value *result);

#ifndef ARK_NODE_DIALECT
#define napi_get_property ark_ohos_get_property
#define napi_get_named_property ark_ohos_get_named_property
#define napi_set_property ark_ohos_set_property
#define napi_set_named_property ark_ohos_set_named_property
#define napi_set_element ark_ohos_set_element
#define napi_get_property_names ark_ohos_get_property_names
#define napi_has_own_property napi_has_property
#define napi_create_function ark_ohos_create_function
#define napi_get_new_target ark_ohos_get_new_target
#define napi_create_error ark_ohos_create_error
#define napi_create_type_error ark_ohos_create_error
#define napi_create_range_error ark_ohos_create_error
#define napi_get_and_clear_last_exception ark_ohos_get_and_clear_last_exception
#define napi_create_string_latin1 napi_create_string_utf8
#define napi_wrap ark_ohos_wrap
#define napi_unwrap ark_ohos_unwrap
#define napi_remove_wrap ark_ohos_remove_wrap
#define napi_type_tag_object ark_ohos_type_tag_object
#define napi_get_value_external ark_ohos_get_value_external
#define napi_get_value_bigint_words ark_ohos_get_value_bigint_words
#define napi_create_symbol ark_ohos_create_symbol
#endif

EXTERN_C_END

#endif
