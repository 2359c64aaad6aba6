/** Versions, per-module data, and the shortcuts for strings that Node-API 10 adds. */
#ifndef ARK_NODE_API_RUNTIME_H
#define ARK_NODE_API_RUNTIME_H

#include "../js_native_api_types.h"

EXTERN_C_START

typedef void (*node_api_noenv_finalize)(void *finalize_data, void *finalize_hint);

/** The highest version of Node-API that is complete here: 9. */
NAPI_EXTERN napi_status napi_get_version(napi_env env, uint32_t *result);
/**
 * Each module has its own in each env, and so has the host. Replacing it does not finalize the old
 * one. The finalizer runs when the env is destroyed, after those of its objects.
 */
NAPI_EXTERN napi_status napi_set_instance_data(napi_env env, void *data, napi_finalize finalize_cb,
                                               void *finalize_hint);
/** NULL if there is none. */
NAPI_EXTERN napi_status napi_get_instance_data(napi_env env, void **data);
/** Always throws: there is no script engine. */
NAPI_EXTERN napi_status napi_run_script(napi_env env, napi_value script, napi_value *result);
/** Calls `finalize_cb` from the event loop. */
NAPI_EXTERN napi_status node_api_post_finalizer(napi_env env, napi_finalize finalize_cb,
                                                void *finalize_data, void *finalize_hint);

/** The text is always copied, so the finalizer has run when this returns. */
NAPI_EXTERN napi_status node_api_create_external_string_latin1(napi_env env, char *str,
                                                               size_t length,
                                                               napi_finalize finalize_callback,
                                                               void *finalize_hint,
                                                               napi_value *result, bool *copied);
NAPI_EXTERN napi_status node_api_create_external_string_utf16(napi_env env, char16_t *str,
                                                              size_t length,
                                                              napi_finalize finalize_callback,
                                                              void *finalize_hint,
                                                              napi_value *result, bool *copied);
/** The same as creating a string. */
NAPI_EXTERN napi_status node_api_create_property_key_latin1(napi_env env, const char *str,
                                                            size_t length, napi_value *result);
NAPI_EXTERN napi_status node_api_create_property_key_utf8(napi_env env, const char *str,
                                                          size_t length, napi_value *result);
NAPI_EXTERN napi_status node_api_create_property_key_utf16(napi_env env, const char16_t *str,
                                                           size_t length, napi_value *result);

EXTERN_C_END

#endif
