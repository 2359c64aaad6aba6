/** All of Node-API: modules, Buffers, cleanup hooks, asynchronous work and thread-safe functions,
 * on top of `js_native_api.h`. */
#ifndef SRC_NODE_API_H_
#define SRC_NODE_API_H_

#include "js_native_api.h"
#include "node_api_types.h"

struct uv_loop_s;

#define NAPI_MODULE_EXPORT __attribute__((visibility("default")))
#define NAPI_NO_RETURN __attribute__((noreturn))
#define NAPI_MODULE_VERSION 1
#define NAPI_MODULE_INITIALIZER napi_register_module_v1
#define NODE_API_MODULE_GET_API_VERSION node_api_module_get_api_version_v1

/** Begins the definition of a module's Init, whose parameters are `env` and `exports`. */
#define NAPI_MODULE_INIT()                                                                         \
    EXTERN_C_START                                                                                 \
    NAPI_MODULE_EXPORT int32_t NODE_API_MODULE_GET_API_VERSION(void);                              \
    NAPI_MODULE_EXPORT napi_value NAPI_MODULE_INITIALIZER(napi_env env, napi_value exports);       \
    EXTERN_C_END                                                                                   \
    int32_t NODE_API_MODULE_GET_API_VERSION(void) { return NAPI_VERSION; }                         \
    napi_value NAPI_MODULE_INITIALIZER(napi_env env, napi_value exports)
/** Makes `regfunc` the module's Init. */
#define NAPI_MODULE(modname, regfunc)                                                              \
    NAPI_MODULE_INIT() { return regfunc(env, exports); }
#define NAPI_MODULE_X(modname, regfunc, priv, flags) NAPI_MODULE(modname, regfunc)

EXTERN_C_START

/** From a library's constructor: makes it a module. The last call for a library counts. */
NAPI_EXTERN void napi_module_register(napi_module *mod);
/** The `file:` URL of the module whose code is running, or "" for the host's own. */
NAPI_EXTERN napi_status node_api_get_module_file_name(napi_env env, const char **result);
/** 22.14.0, the first long-term Node.js with Node-API 10. The release is "napi_py". */
NAPI_EXTERN napi_status napi_get_node_version(napi_env env, const napi_node_version **version);
/** Always fails: there is no libuv. */
NAPI_EXTERN napi_status napi_get_uv_event_loop(napi_env env, struct uv_loop_s **loop);

/** Prints both texts and aborts the process. */
NAPI_EXTERN NAPI_NO_RETURN void napi_fatal_error(const char *location, size_t location_len,
                                                 const char *message, size_t message_len);
/** Makes the event loop's current or next run fail with `err`. */
NAPI_EXTERN napi_status napi_fatal_exception(napi_env env, napi_value err);

/** A local Uint8Array of the class `Buffer`, zero-filled. `data` may be NULL. */
NAPI_EXTERN napi_status napi_create_buffer(napi_env env, size_t length, void **data,
                                           napi_value *result);
NAPI_EXTERN napi_status napi_create_buffer_copy(napi_env env, size_t length, const void *data,
                                                void **result_data, napi_value *result);
/** Over the host's memory. The finalizer may be NULL, and runs only if the call succeeds. */
NAPI_EXTERN napi_status napi_create_external_buffer(napi_env env, size_t length, void *data,
                                                    napi_finalize finalize_cb, void *finalize_hint,
                                                    napi_value *result);
/** Over a local ArrayBuffer. A bad range throws a RangeError. */
NAPI_EXTERN napi_status node_api_create_buffer_from_arraybuffer(napi_env env,
                                                                napi_value arraybuffer,
                                                                size_t byte_offset,
                                                                size_t byte_length,
                                                                napi_value *result);
/** True for every typed array and DataView, as in Node.js. */
NAPI_EXTERN napi_status napi_is_buffer(napi_env env, napi_value value, bool *result);
/** Either result may be NULL. */
NAPI_EXTERN napi_status napi_get_buffer_info(napi_env env, napi_value value, void **data,
                                             size_t *length);

/** Hooks run newest first when the env is destroyed, before its finalizers. A repeat is refused. */
NAPI_EXTERN napi_status napi_add_env_cleanup_hook(napi_env env, napi_cleanup_hook fun, void *arg);
NAPI_EXTERN napi_status napi_remove_env_cleanup_hook(napi_env env, napi_cleanup_hook fun,
                                                     void *arg);
/** After this hook has run, the event loop goes on until it is removed or has nothing to do. */
NAPI_EXTERN napi_status napi_add_async_cleanup_hook(napi_env env, napi_async_cleanup_hook hook,
                                                    void *arg,
                                                    napi_async_cleanup_hook_handle *remove_handle);
/** Once per hook, on its env's thread. */
NAPI_EXTERN napi_status
napi_remove_async_cleanup_hook(napi_async_cleanup_hook_handle remove_handle);

/** A context carries nothing, since there are no async hooks to report to. */
NAPI_EXTERN napi_status napi_async_init(napi_env env, napi_value async_resource,
                                        napi_value async_resource_name, napi_async_context *result);
NAPI_EXTERN napi_status napi_async_destroy(napi_env env, napi_async_context async_context);
/** Closing the outermost scope runs the promise callbacks that are due, unless in a callback. */
NAPI_EXTERN napi_status napi_open_callback_scope(napi_env env, napi_value resource_object,
                                                 napi_async_context context,
                                                 napi_callback_scope *result);
NAPI_EXTERN napi_status napi_close_callback_scope(napi_env env, napi_callback_scope scope);
/** `napi_call_function` in a callback scope. */
NAPI_EXTERN napi_status napi_make_callback(napi_env env, napi_async_context async_context,
                                           napi_value recv, napi_value func, size_t argc,
                                           const napi_value *argv, napi_value *result);

/** `complete` and both resources may be NULL. `async_resource` lives as long as the work. */
NAPI_EXTERN napi_status napi_create_async_work(napi_env env, napi_value async_resource,
                                               napi_value async_resource_name,
                                               napi_async_execute_callback execute,
                                               napi_async_complete_callback complete, void *data,
                                               napi_async_work *result);
/** Work that is still outstanding is deleted once it has completed. */
NAPI_EXTERN napi_status napi_delete_async_work(napi_env env, napi_async_work work);
/** It keeps the event loop alive, and destroying the env waits for it. Once complete, it may be
 * queued again. */
NAPI_EXTERN napi_status napi_queue_async_work(napi_env env, napi_async_work work);
/** Gives `napi_generic_failure` unless the work is still waiting for a thread. */
NAPI_EXTERN napi_status napi_cancel_async_work(napi_env env, napi_async_work work);

/** One of `func` and `call_js_cb` may be NULL. A `max_queue_size` of 0 means no limit. */
NAPI_EXTERN napi_status napi_create_threadsafe_function(
    napi_env env, napi_value func, napi_value async_resource, napi_value async_resource_name,
    size_t max_queue_size, size_t initial_thread_count, void *thread_finalize_data,
    napi_finalize thread_finalize_cb, void *context, napi_threadsafe_function_call_js call_js_cb,
    napi_threadsafe_function *result);
NAPI_EXTERN napi_status napi_get_threadsafe_function_context(napi_threadsafe_function func,
                                                             void **result);
/**
 * From any thread. `napi_closing` also releases the caller's hold. A blocking call on a full queue
 * from the env's own thread gives `napi_would_deadlock`.
 */
NAPI_EXTERN napi_status napi_call_threadsafe_function(
    napi_threadsafe_function func, void *data, napi_threadsafe_function_call_mode is_blocking);
NAPI_EXTERN napi_status napi_acquire_threadsafe_function(napi_threadsafe_function func);
/** After the last release, the queued calls run and then the finalizer. An abort drops them. */
NAPI_EXTERN napi_status napi_release_threadsafe_function(
    napi_threadsafe_function func, napi_threadsafe_function_release_mode mode);
/** Stops it from keeping the event loop alive. */
NAPI_EXTERN napi_status napi_unref_threadsafe_function(napi_env env, napi_threadsafe_function func);
NAPI_EXTERN napi_status napi_ref_threadsafe_function(napi_env env, napi_threadsafe_function func);

EXTERN_C_END

#endif
