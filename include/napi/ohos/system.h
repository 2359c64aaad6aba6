/** What OpenHarmony's `napi/native_node_api.h` adds for system components. */
#ifndef ARK_NAPI_OHOS_SYSTEM_H
#define ARK_NAPI_OHOS_SYSTEM_H

#include "../../js_native_api_types.h"

EXTERN_C_START

typedef void (*NAPIGetJSCode)(const char **code, int *length);
typedef void (*NapiNativeFinalize)(napi_env env, void *data, void *hint);
typedef void *(*NapiDetachCallback)(napi_env env, void *native_object, void *hint);
typedef napi_value (*NapiAttachCallback)(napi_env env, void *native_object, void *hint);
typedef bool (*napi_module_validate_callback)(const char *module_name);
typedef struct napi_fast_native_scope__ *napi_fast_native_scope;

/** Makes a worker's env for the calling thread, which need not be that of `env`. */
NAPI_EXTERN napi_status napi_create_runtime(napi_env env, napi_env *result_env);
/** The same: the limit is on what a script may load. */
NAPI_EXTERN napi_status napi_create_limit_runtime(napi_env env, napi_env *result_env);
/** As `napi_destroy_ark_runtime`. */
NAPI_EXTERN napi_status napi_destroy_runtime(napi_env env);

/** `napi_wrap_enhance` with the finalizer on the env's thread. */
NAPI_EXTERN napi_status napi_wrap_with_size(napi_env env, napi_value js_object, void *native_object,
                                            napi_finalize finalize_cb, void *finalize_hint,
                                            napi_ref *result, size_t native_binding_size);
/** The same. It permits another thread for the finalizer, and none is used. */
NAPI_EXTERN napi_status napi_wrap_async_finalizer(napi_env env, napi_value js_object,
                                                  void *native_object, napi_finalize finalize_cb,
                                                  void *finalize_hint, napi_ref *result,
                                                  size_t native_binding_size);
/** Wraps with a copy of the tag. An object that is wrapped or Sendable gives `napi_invalid_arg`. */
NAPI_EXTERN napi_status napi_wrap_s(napi_env env, napi_value js_object, void *native_object,
                                    napi_finalize finalize_cb, void *finalize_hint,
                                    const napi_type_tag *type_tag, napi_ref *result);
/** The same with a native size. Its finalizer may be NULL. */
NAPI_EXTERN napi_status napi_wrap_enhance_s(napi_env env, napi_value js_object, void *native_object,
                                            napi_finalize finalize_cb, bool async_finalizer,
                                            void *finalize_hint, size_t native_binding_size,
                                            const napi_type_tag *type_tag, napi_ref *result);
/** NULL if the object is not wrapped; `napi_invalid_arg` if it is, with no tag or another. */
NAPI_EXTERN napi_status napi_unwrap_s(napi_env env, napi_value js_object,
                                      const napi_type_tag *type_tag, void **result);
/** The size counts toward the next collection. */
NAPI_EXTERN napi_status napi_create_external_with_size(napi_env env, void *data,
                                                       napi_finalize finalize_cb,
                                                       void *finalize_hint, napi_value *result,
                                                       size_t native_binding_size);
NAPI_EXTERN napi_status napi_create_external_s(napi_env env, void *data, napi_finalize finalize_cb,
                                               void *finalize_hint, const napi_type_tag *type_tag,
                                               napi_value *result);
/** Anything but an external that was made with this tag gives `napi_invalid_arg`. */
NAPI_EXTERN napi_status napi_get_value_external_s(napi_env env, napi_value value,
                                                  const napi_type_tag *type_tag, void **result);

/**
 * Has `fun` run as the env ends, after its hooks and instance data, newest first. There is one for
 * each `arg`; a second is ignored.
 */
NAPI_EXTERN napi_status napi_add_cleanup_finalizer(napi_env env, void (*fun)(void *arg), void *arg);
/** Ignores a pair that was not added. */
NAPI_EXTERN napi_status napi_remove_cleanup_finalizer(napi_env env, void (*fun)(void *arg),
                                                      void *arg);

/**
 * Has the event loop call the function in `ref` with `(0, promise, reason)` for a rejection that
 * has no handler, and later the one in `check_ref`. If the promise then gets a handler, the first
 * is called with `(1, promise, undefined)`. Such rejections are no longer logged.
 */
NAPI_EXTERN napi_status napi_set_promise_rejection_callback(napi_env env, napi_ref ref,
                                                            napi_ref check_ref);

/** Makes U+FFFD of bytes that are no UTF-8. */
NAPI_EXTERN napi_status napi_create_string_utf8_with_replacement(napi_env env, const char *str,
                                                                 size_t length, napi_value *result);
/** A string's UTF-8 as a local Uint8Array, or `undefined` if it is empty. */
NAPI_EXTERN napi_status napi_encode(napi_env env, napi_value src, napi_value *result);
/** Despite its name, an own data property's value; otherwise `undefined`. It runs no getter. */
NAPI_EXTERN napi_status napi_get_own_property_descriptor(napi_env env, napi_value object,
                                                         const char *utf8name, napi_value *result);

/** Like the next four, it is false for the Sendable counterpart. */
NAPI_EXTERN napi_status napi_is_set_iterator(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_big_int64_array(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_big_uint64_array(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_weak_map(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_weak_set(napi_env env, napi_value value, bool *result);
/** Like the next three, it is true for a boxed primitive. */
NAPI_EXTERN napi_status napi_is_boolean_object(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_number_object(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_string_object(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_symbol_object(napi_env env, napi_value value, bool *result);
/** A RegExp here only holds its `source` and `flags`. */
NAPI_EXTERN napi_status napi_is_reg_exp(napi_env env, napi_value value, bool *result);
/** Like the next five, it is always false: only a script can make one. */
NAPI_EXTERN napi_status napi_is_arguments_object(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_async_function(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_generator_function(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_generator_object(napi_env env, napi_value value, bool *result);
NAPI_EXTERN napi_status napi_is_module_namespace_object(napi_env env, napi_value value,
                                                        bool *result);
NAPI_EXTERN napi_status napi_is_proxy(napi_env env, napi_value value, bool *result);
/** Always `napi_arraybuffer_expected`, for the same reason. */
NAPI_EXTERN napi_status napi_get_shared_array_buffer_info(napi_env env, napi_value arraybuffer,
                                                          void **data, size_t *byte_length);

/** On a device it saves each call a change of thread state. Here calls need none. */
NAPI_EXTERN napi_status napi_open_fast_native_scope(napi_env env, napi_fast_native_scope *scope);
NAPI_EXTERN napi_status napi_close_fast_native_scope(napi_env env, napi_fast_native_scope scope);
/** Has no effect: a heap snapshot always shows references. */
NAPI_EXTERN napi_status napi_set_store_global_ref(napi_env env, bool enable);
/** Succeeds once. The callback is for further contexts, which do not exist, so it never runs. */
NAPI_EXTERN napi_status
napi_set_module_validate_callback(napi_module_validate_callback check_callback);
/** As `napi_load_module`. */
NAPI_EXTERN napi_status napi_load_module_with_path(napi_env env, const char *path,
                                                   napi_value *result);
/** Throws: there is no script engine. */
NAPI_EXTERN napi_status napi_run_actor(napi_env env, const char *path, char *entry_point,
                                       napi_value *result);

EXTERN_C_END

#endif
