/** OpenHarmony's additions for native modules. */
#ifndef ARK_NAPI_OHOS_MODULES_H
#define ARK_NAPI_OHOS_MODULES_H

#include "../../node_api.h"
#include "../common.h"

/* OpenHarmony's libc++ brings these in with any of its headers, and modules rely on that. */
#ifdef __cplusplus
extern "C++" {
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
}
#endif

EXTERN_C_START

typedef struct napi_critical_scope__ *napi_critical_scope;
typedef struct napi_callsite_info__ *napi_callsite_info;
typedef void (*napi_finalize_callback)(void *finalize_data, void *finalize_hint);

/** Waiting work of a higher `qos` starts first. */
NAPI_EXTERN napi_status napi_queue_async_work_with_qos(napi_env env, napi_async_work work,
                                                       napi_qos_t qos);
/** Work with the same `task_id`, which is not 0, runs one at a time and in order. */
NAPI_EXTERN napi_status napi_queue_async_work_with_queue(napi_env env, napi_async_work work,
                                                         napi_qos_t qos, uintptr_t task_id);
/** Posts straight to the event loop, past the function's own queue and its limit. */
NAPI_EXTERN napi_status napi_call_threadsafe_function_with_priority(napi_threadsafe_function func,
                                                                    void *data,
                                                                    napi_task_priority priority,
                                                                    bool is_tail);

/**
 * Gives what a resolver has for `path` (see `ark_add_module_resolver`). Failing that, a name that
 * ends in `.so` is loaded as a native module, and any other throws.
 */
NAPI_EXTERN napi_status napi_load_module(napi_env env, const char *path, napi_value *result);
/** The same: `module_info` is ignored. */
NAPI_EXTERN napi_status napi_load_module_with_info(napi_env env, const char *path,
                                                   const char *module_info, napi_value *result);
/** Always throws: there is no script engine. */
NAPI_EXTERN napi_status napi_run_script_path(napi_env env, const char *path, napi_value *result);
/** These three always fail: an env has one context. Use `napi_create_ark_runtime`. */
NAPI_EXTERN napi_status napi_create_ark_context(napi_env env, napi_env *new_env);
NAPI_EXTERN napi_status napi_switch_ark_context(napi_env env);
NAPI_EXTERN napi_status napi_destroy_ark_context(napi_env env);
/** False for every value: only ArkTS source can declare an `@Concurrent` function. */
NAPI_EXTERN napi_status napi_is_concurrent_function(napi_env env, napi_value value, bool *result);

/** Other calls go on working while it is open, but a second one is refused. */
NAPI_EXTERN napi_status napi_open_critical_scope(napi_env env, napi_critical_scope *scope);
NAPI_EXTERN napi_status napi_close_critical_scope(napi_env env, napi_critical_scope scope);
/** A copy that lasts as long as the innermost handle scope. ASCII text is refused, as upstream. */
NAPI_EXTERN napi_status napi_get_buffer_string_utf16_in_critical_scope(napi_env env,
                                                                       napi_value value,
                                                                       const char16_t **buffer,
                                                                       size_t *length);

/** The text is copied. The finalizer, which may be NULL, runs once the string has been collected.
 */
NAPI_EXTERN napi_status napi_create_external_string_utf16(napi_env env, const char16_t *str,
                                                          size_t length,
                                                          napi_finalize_callback finalize_callback,
                                                          void *finalize_hint, napi_value *result);
NAPI_EXTERN napi_status napi_create_external_string_ascii(napi_env env, const char *str,
                                                          size_t length,
                                                          napi_finalize_callback finalize_callback,
                                                          void *finalize_hint, napi_value *result);

/** Every access is cached anyway; a call site only tells whether it saw the same layout last. */
NAPI_EXTERN napi_status napi_create_callsite_info(napi_env env, napi_callsite_info *result);
NAPI_EXTERN napi_status napi_delete_callsite_info(napi_env env, napi_callsite_info info);
/** `info` and `hit` may be NULL. */
NAPI_EXTERN napi_status napi_get_property_with_callsite_info(napi_env env, napi_value object,
                                                             napi_value key,
                                                             napi_callsite_info info,
                                                             napi_value *result, bool *hit);
NAPI_EXTERN napi_status napi_set_property_with_callsite_info(napi_env env, napi_value object,
                                                             napi_value key, napi_value value,
                                                             napi_callsite_info info, bool *hit);

NAPI_EXTERN napi_status napi_throw_jsvalue(napi_env env, napi_value error);
NAPI_EXTERN napi_status napi_is_callable(napi_env env, napi_value value, bool *result);
/** False for every value: it asks about ECMAScript's class, not SendableArrayBuffer. */
NAPI_EXTERN napi_status napi_is_shared_array_buffer(napi_env env, napi_value value, bool *result);
/** The own enumerable names. */
NAPI_EXTERN napi_status napi_object_get_keys(napi_env env, napi_value object, napi_value *result);

EXTERN_C_END

#endif
