/** OpenHarmony's envs, strong references and shortcuts for local objects. */
#ifndef ARK_NAPI_OHOS_RUNTIME_H
#define ARK_NAPI_OHOS_RUNTIME_H

#include "../../js_native_api_types.h"

EXTERN_C_START

/** An uncounted strong reference of one env. */
typedef struct napi_strong_ref__ *napi_strong_ref;

/** Makes an env over the process's heap. A thread may hold any number of them. */
NAPI_EXTERN napi_status napi_create_ark_runtime(napi_env *env);
/**
 * Runs the env's remaining finalizers, ends its handles and references, and sets `*env` to NULL.
 * Shared objects that are held elsewhere live on. It fails inside a callback of that env.
 */
NAPI_EXTERN napi_status napi_destroy_ark_runtime(napi_env *env);

NAPI_EXTERN napi_status napi_create_strong_reference(napi_env env, napi_value value,
                                                     napi_strong_ref *result);
NAPI_EXTERN napi_status napi_get_strong_reference_value(napi_env env, napi_strong_ref ref,
                                                        napi_value *result);
NAPI_EXTERN napi_status napi_delete_strong_reference(napi_env env, napi_strong_ref ref);
/** The number of references of either sort that the env holds. */
NAPI_EXTERN napi_status napi_get_global_handle_count(napi_env env, size_t *count);

/** A local object. An index or a repeated key gives `napi_ok`, `undefined` and a pending TypeError.
 */
NAPI_EXTERN napi_status
napi_create_object_with_properties(napi_env env, napi_value *result, size_t property_count,
                                   const napi_property_descriptor *properties);
NAPI_EXTERN napi_status napi_create_object_with_named_properties(napi_env env, napi_value *result,
                                                                 size_t property_count,
                                                                 const char **keys,
                                                                 const napi_value *values);
/** `napi_wrap` with a native size. It may wrap again, and its reference starts strong. */
NAPI_EXTERN napi_status napi_wrap_enhance(napi_env env, napi_value js_object, void *native_object,
                                          napi_finalize finalize_cb, bool async_finalizer,
                                          void *finalize_hint, size_t native_binding_size,
                                          napi_ref *result);
/** Throws an Error whose `code` is a number. */
NAPI_EXTERN napi_status napi_throw_business_error(napi_env env, int32_t code, const char *msg);

EXTERN_C_END

#endif
