/** Passing values between envs: local objects by copy, and shared ones by reference. */
#ifndef ARK_NAPI_OHOS_SERIALIZATION_H
#define ARK_NAPI_OHOS_SERIALIZATION_H

#include "../../js_native_api_types.h"

EXTERN_C_START

typedef void *(*napi_native_binding_detach_callback)(napi_env env, void *native_object, void *hint);
typedef napi_value (*napi_native_binding_attach_callback)(napi_env env, void *native_object,
                                                          void *hint);
typedef void (*napi_detach_finalize_callback)(void *detached_object, void *finalize_hint);

/**
 * Each list is `undefined` or a local array. The local ArrayBuffers in `transfer_list` are moved,
 * and so detached. The shared objects in `clone_list` are copied with all that they hold. If the
 * value cannot be serialized, the status is `napi_ok` and the result NULL; `ark_serialize` says
 * why.
 */
NAPI_EXTERN napi_status napi_serialize(napi_env env, napi_value object, napi_value transfer_list,
                                       napi_value clone_list, void **result);
/** `clone_list` may be NULL. With `default_transfer`, it names the buffers to copy. */
NAPI_EXTERN napi_status napi_serialize_inner(napi_env env, napi_value object,
                                             napi_value transfer_list, napi_value clone_list,
                                             bool default_transfer, bool default_clone_sendable,
                                             void **result);
/** In any env, any number of times; but only once if a buffer was moved. */
NAPI_EXTERN napi_status napi_deserialize(napi_env env, void *buffer, napi_value *object);
/** Once, in any env. */
NAPI_EXTERN napi_status napi_delete_serialization_data(napi_env env, void *buffer);

/**
 * Makes the object travel as native data. Serializing it calls `detach_cb`, and deserializing gives
 * that result to `attach_cb`, whose own result stands for the object.
 */
NAPI_EXTERN napi_status napi_coerce_to_native_binding_object(
    napi_env env, napi_value js_object, napi_native_binding_detach_callback detach_cb,
    napi_native_binding_attach_callback attach_cb, void *native_object, void *hint);
/** `finalize_cb` gets each result of `detach_cb` when its serialization data is deleted. */
NAPI_EXTERN napi_status napi_add_detached_finalizer(napi_env env, napi_value native_binding_object,
                                                    napi_detach_finalize_callback finalize_cb,
                                                    void *finalize_hint);

EXTERN_C_END

#endif
