/** OpenHarmony's variants of the functions that Node.js defines otherwise. Macros bind the standard
 * names to them, unless `ARK_NODE_DIALECT` is defined. */
#ifndef ARK_NAPI_OHOS_DIALECT_H
#define ARK_NAPI_OHOS_DIALECT_H

#include "../../node_api.h"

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
/** Needs a pointer and a finalizer, and may wrap again. Its reference is like that of
 * `ark_ohos_add_finalizer`. */
NAPI_EXTERN napi_status ark_ohos_wrap(napi_env env, napi_value js_object, void *native_object,
                                      napi_finalize finalize_cb, void *finalize_hint,
                                      napi_ref *result);
/** Gives NULL if the object is not wrapped. */
NAPI_EXTERN napi_status ark_ohos_unwrap(napi_env env, napi_value js_object, void **result);
/** Runs the finalizer, and deletes the reference that came with the wrap. */
NAPI_EXTERN napi_status ark_ohos_remove_wrap(napi_env env, napi_value js_object, void **result);
/** Ignores a second tag. */
NAPI_EXTERN napi_status ark_ohos_type_tag_object(napi_env env, napi_value value,
                                                 const napi_type_tag *type_tag);
/** A wrong type gives `napi_object_expected`. */
NAPI_EXTERN napi_status ark_ohos_get_value_external(napi_env env, napi_value value, void **result);
/** Counts only the words that it writes. A wrong type gives `napi_object_expected`. */
NAPI_EXTERN napi_status ark_ohos_get_value_bigint_words(napi_env env, napi_value value,
                                                        int *sign_bit, size_t *word_count,
                                                        uint64_t *words);
/** A NULL description is an empty one. A wrong type gives `napi_invalid_arg`. */
NAPI_EXTERN napi_status ark_ohos_create_symbol(napi_env env, napi_value description,
                                               napi_value *result);
/** Like each of the next ten, it gives `napi_object_expected` for a primitive and throws nothing.
 */
NAPI_EXTERN napi_status ark_ohos_get_element(napi_env env, napi_value object, uint32_t index,
                                             napi_value *result);
NAPI_EXTERN napi_status ark_ohos_has_property(napi_env env, napi_value object, napi_value key,
                                              bool *result);
NAPI_EXTERN napi_status ark_ohos_has_named_property(napi_env env, napi_value object,
                                                    const char *utf8name, bool *result);
NAPI_EXTERN napi_status ark_ohos_has_element(napi_env env, napi_value object, uint32_t index,
                                             bool *result);
NAPI_EXTERN napi_status ark_ohos_delete_property(napi_env env, napi_value object, napi_value key,
                                                 bool *result);
NAPI_EXTERN napi_status ark_ohos_delete_element(napi_env env, napi_value object, uint32_t index,
                                                bool *result);
NAPI_EXTERN napi_status ark_ohos_get_prototype(napi_env env, napi_value object, napi_value *result);
NAPI_EXTERN napi_status ark_ohos_get_all_property_names(napi_env env, napi_value object,
                                                        napi_key_collection_mode key_mode,
                                                        napi_key_filter key_filter,
                                                        napi_key_conversion key_conversion,
                                                        napi_value *result);
NAPI_EXTERN napi_status ark_ohos_object_freeze(napi_env env, napi_value object);
NAPI_EXTERN napi_status ark_ohos_object_seal(napi_env env, napi_value object);
NAPI_EXTERN napi_status ark_ohos_check_object_type_tag(napi_env env, napi_value value,
                                                       const napi_type_tag *type_tag, bool *result);
/** Throws if the object refuses a property. */
NAPI_EXTERN napi_status ark_ohos_define_properties(napi_env env, napi_value object,
                                                   size_t property_count,
                                                   const napi_property_descriptor *properties);
/** A primitive gives `napi_object_expected`, and a constructor that is no function
 * `napi_function_expected`. Neither throws. */
NAPI_EXTERN napi_status ark_ohos_instanceof(napi_env env, napi_value object, napi_value constructor,
                                            bool *result);
/** Its methods take any `this` but one that wraps another class's native object. */
NAPI_EXTERN napi_status ark_ohos_define_class(napi_env env, const char *utf8name, size_t length,
                                              napi_callback constructor, void *data,
                                              size_t property_count,
                                              const napi_property_descriptor *properties,
                                              napi_value *result);
/** Like the next two, it gives `napi_function_expected` for what is no function. */
NAPI_EXTERN napi_status ark_ohos_call_function(napi_env env, napi_value recv, napi_value func,
                                               size_t argc, const napi_value *argv,
                                               napi_value *result);
NAPI_EXTERN napi_status ark_ohos_new_instance(napi_env env, napi_value constructor, size_t argc,
                                              const napi_value *argv, napi_value *result);
NAPI_EXTERN napi_status ark_ohos_make_callback(napi_env env, napi_async_context async_context,
                                               napi_value recv, napi_value func, size_t argc,
                                               const napi_value *argv, napi_value *result);
/** Like the next two, it gives `napi_ok` and `undefined` when it throws. */
NAPI_EXTERN napi_status ark_ohos_coerce_to_number(napi_env env, napi_value value,
                                                  napi_value *result);
NAPI_EXTERN napi_status ark_ohos_coerce_to_string(napi_env env, napi_value value,
                                                  napi_value *result);
/** `null` and `undefined` give `undefined`, and throw nothing. */
NAPI_EXTERN napi_status ark_ohos_coerce_to_object(napi_env env, napi_value value,
                                                  napi_value *result);
/** Keeps a primitive at a count of zero, and may be unreferenced again there. */
NAPI_EXTERN napi_status ark_ohos_create_reference(napi_env env, napi_value value,
                                                  uint32_t initial_refcount, napi_ref *result);
/** Its reference starts strong. Deleting that runs the finalizer, at once if it is still strong. */
NAPI_EXTERN napi_status ark_ohos_add_finalizer(napi_env env, napi_value js_object,
                                               void *finalize_data, napi_finalize finalize_cb,
                                               void *finalize_hint, napi_ref *result);
/** Finalizes the data that it replaces. */
NAPI_EXTERN napi_status ark_ohos_set_instance_data(napi_env env, void *data,
                                                   napi_finalize finalize_cb, void *finalize_hint);
/** Has OpenHarmony's texts. */
NAPI_EXTERN napi_status ark_ohos_get_last_error_info(napi_env env,
                                                     const napi_extended_error_info **result);
/** Writes 0 if an exception is pending. */
NAPI_EXTERN napi_status ark_ohos_get_array_length(napi_env env, napi_value value, uint32_t *result);
/** Only an odd, positive `sign_bit` makes it negative. */
NAPI_EXTERN napi_status ark_ohos_create_bigint_words(napi_env env, int sign_bit, size_t word_count,
                                                     const uint64_t *words, napi_value *result);
/** Keeps `time` as it is given, fraction and all. */
NAPI_EXTERN napi_status ark_ohos_create_date(napi_env env, double time, napi_value *result);
/** Gives 8. */
NAPI_EXTERN napi_status ark_ohos_get_version(napi_env env, uint32_t *result);
/** Succeeds even if the work has started, and then does nothing. */
NAPI_EXTERN napi_status ark_ohos_cancel_async_work(napi_env env, napi_async_work work);
/** Ignores a repeated hook. */
NAPI_EXTERN napi_status ark_ohos_add_env_cleanup_hook(napi_env env, napi_cleanup_hook fun,
                                                      void *arg);
/** Like the next, it gives `napi_generic_failure` for any failure but a NULL `func`. */
NAPI_EXTERN napi_status ark_ohos_acquire_threadsafe_function(napi_threadsafe_function func);
NAPI_EXTERN napi_status ark_ohos_release_threadsafe_function(
    napi_threadsafe_function func, napi_threadsafe_function_release_mode mode);
/** Needs a resource name and a complete callback. */
NAPI_EXTERN napi_status ark_ohos_create_async_work(napi_env env, napi_value resource,
                                                   napi_value name,
                                                   napi_async_execute_callback execute,
                                                   napi_async_complete_callback complete,
                                                   void *data, napi_async_work *result);
/** Needs a resource name. */
NAPI_EXTERN napi_status ark_ohos_create_threadsafe_function(
    napi_env env, napi_value func, napi_value resource, napi_value name, size_t max_queue_size,
    size_t initial_thread_count, void *finalize_data, napi_finalize finalize, void *context,
    napi_threadsafe_function_call_js call_js, napi_threadsafe_function *result);
/** Needs a resource name. */
NAPI_EXTERN napi_status ark_ohos_async_init(napi_env env, napi_value resource, napi_value name,
                                            napi_async_context *result);
/** Takes only an Error object. */
NAPI_EXTERN napi_status ark_ohos_fatal_exception(napi_env env, napi_value err);
/** Takes only an Error object. */
NAPI_EXTERN napi_status ark_ohos_throw(napi_env env, napi_value error);
/** Refuses NULL even as an empty text. */
NAPI_EXTERN napi_status ark_ohos_create_string_utf8(napi_env env, const char *str, size_t length,
                                                    napi_value *result);
/** Refuses NULL even as an empty text. */
NAPI_EXTERN napi_status ark_ohos_create_string_utf16(napi_env env, const char16_t *str,
                                                     size_t length, napi_value *result);
/** Needs `data`. */
NAPI_EXTERN napi_status ark_ohos_create_arraybuffer(napi_env env, size_t length, void **data,
                                                    napi_value *result);

#ifndef ARK_NODE_DIALECT
/* A module that exports the usual name is taken for an addon of Node.js. */
#undef NODE_API_MODULE_GET_API_VERSION
#define NODE_API_MODULE_GET_API_VERSION ark_ohos_module_api_version
#define napi_get_property ark_ohos_get_property
#define napi_get_named_property ark_ohos_get_named_property
#define napi_set_property ark_ohos_set_property
#define napi_set_named_property ark_ohos_set_named_property
#define napi_set_element ark_ohos_set_element
#define napi_get_property_names ark_ohos_get_property_names
#define napi_has_own_property ark_ohos_has_property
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
#define napi_get_element ark_ohos_get_element
#define napi_has_property ark_ohos_has_property
#define napi_has_named_property ark_ohos_has_named_property
#define napi_has_element ark_ohos_has_element
#define napi_delete_property ark_ohos_delete_property
#define napi_delete_element ark_ohos_delete_element
#define napi_get_prototype ark_ohos_get_prototype
#define napi_get_all_property_names ark_ohos_get_all_property_names
#define napi_object_freeze ark_ohos_object_freeze
#define napi_object_seal ark_ohos_object_seal
#define napi_check_object_type_tag ark_ohos_check_object_type_tag
#define napi_define_properties ark_ohos_define_properties
#define napi_instanceof ark_ohos_instanceof
#define napi_define_class ark_ohos_define_class
#define napi_call_function ark_ohos_call_function
#define napi_new_instance ark_ohos_new_instance
#define napi_make_callback ark_ohos_make_callback
#define napi_coerce_to_number ark_ohos_coerce_to_number
#define napi_coerce_to_string ark_ohos_coerce_to_string
#define napi_coerce_to_object ark_ohos_coerce_to_object
#define napi_create_reference ark_ohos_create_reference
#define napi_add_finalizer ark_ohos_add_finalizer
#define napi_set_instance_data ark_ohos_set_instance_data
#define napi_get_last_error_info ark_ohos_get_last_error_info
#define napi_get_array_length ark_ohos_get_array_length
#define napi_create_bigint_words ark_ohos_create_bigint_words
#define napi_create_date ark_ohos_create_date
#define napi_create_async_work ark_ohos_create_async_work
#define napi_create_threadsafe_function ark_ohos_create_threadsafe_function
#define napi_async_init ark_ohos_async_init
#define napi_fatal_exception ark_ohos_fatal_exception
#define napi_throw ark_ohos_throw
#define napi_create_string_utf8 ark_ohos_create_string_utf8
#define napi_create_string_utf16 ark_ohos_create_string_utf16
#define napi_create_arraybuffer ark_ohos_create_arraybuffer
#define napi_get_version ark_ohos_get_version
#define napi_cancel_async_work ark_ohos_cancel_async_work
#define napi_add_env_cleanup_hook ark_ohos_add_env_cleanup_hook
#define napi_acquire_threadsafe_function ark_ohos_acquire_threadsafe_function
#define napi_release_threadsafe_function ark_ohos_release_threadsafe_function
#endif

EXTERN_C_END

#endif
