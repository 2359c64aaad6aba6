/** The types of Node-API's modules, asynchronous work and thread-safe functions. */
#ifndef SRC_NODE_API_TYPES_H_
#define SRC_NODE_API_TYPES_H_

#include "js_native_api_types.h"

typedef struct napi_callback_scope__ *napi_callback_scope;
typedef struct napi_async_context__ *napi_async_context;
typedef struct napi_async_work__ *napi_async_work;
typedef struct napi_threadsafe_function__ *napi_threadsafe_function;
typedef struct napi_async_cleanup_hook_handle__ *napi_async_cleanup_hook_handle;

/** A module's Init. What it returns replaces `exports`, unless that is NULL. */
typedef napi_value (*napi_addon_register_func)(napi_env env, napi_value exports);
typedef int32_t (*node_api_addon_get_api_version_func)(void);

/** Only `nm_register_func` is read. */
typedef struct napi_module {
    int nm_version;
    unsigned int nm_flags;
    const char *nm_filename;
    napi_addon_register_func nm_register_func;
    const char *nm_modname;
    void *nm_priv;
    void *reserved[4];
} napi_module;

typedef struct {
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
    const char *release;
} napi_node_version;

typedef enum { napi_tsfn_release, napi_tsfn_abort } napi_threadsafe_function_release_mode;
typedef enum { napi_tsfn_nonblocking, napi_tsfn_blocking } napi_threadsafe_function_call_mode;

/** Runs on a worker thread, and must not use `env`. */
typedef void (*napi_async_execute_callback)(napi_env env, void *data);
/** Runs on the env's event loop, with `napi_ok` or `napi_cancelled`. */
typedef void (*napi_async_complete_callback)(napi_env env, napi_status status, void *data);
/** For a call that is dropped, `env` and `js_callback` are NULL: it should only free `data`. */
typedef void (*napi_threadsafe_function_call_js)(napi_env env, napi_value js_callback,
                                                 void *context, void *data);
typedef void (*napi_cleanup_hook)(void *arg);
typedef void (*napi_async_cleanup_hook)(napi_async_cleanup_hook_handle handle, void *data);

#endif
