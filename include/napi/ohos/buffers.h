/** Sendable buffers and typed arrays, and OpenHarmony's variants of the buffer functions. Macros
 * bind the standard names to those, unless `ARK_NODE_DIALECT` is defined. */
#ifndef ARK_NAPI_OHOS_BUFFERS_H
#define ARK_NAPI_OHOS_BUFFERS_H

#include "../../js_native_api.h"

EXTERN_C_START

/** Zero-filled, and of at most 2^31 - 1 bytes. If it is empty, `*data` is NULL. */
NAPI_EXTERN napi_status napi_create_sendable_arraybuffer(napi_env env, size_t byte_length,
                                                         void **data, napi_value *result);
/**
 * Over a Sendable buffer. `length` counts elements, and a bad range throws. As upstream, it takes
 * the types up to `napi_float32_array`; `ark_create_sendable_typedarray` takes all.
 */
NAPI_EXTERN napi_status napi_create_sendable_typedarray(napi_env env, napi_typedarray_type type,
                                                        size_t length, napi_value arraybuffer,
                                                        size_t byte_offset, napi_value *result);
NAPI_EXTERN napi_status napi_is_bitvector(napi_env env, napi_value value, bool *result);

/** A wrong type gives `napi_arraybuffer_expected`. */
NAPI_EXTERN napi_status ark_ohos_get_arraybuffer_info(napi_env env, napi_value arraybuffer,
                                                      void **data, size_t *byte_length);
/** Gives `napi_object_expected` for a primitive, and `napi_invalid_arg` for another object or a
 * buffer that is already detached. */
NAPI_EXTERN napi_status ark_ohos_detach_arraybuffer(napi_env env, napi_value arraybuffer);
/** A wrong buffer gives `napi_arraybuffer_expected`, and a bad range `napi_pending_exception`. */
NAPI_EXTERN napi_status ark_ohos_create_typedarray(napi_env env, napi_typedarray_type type,
                                                   size_t length, napi_value arraybuffer,
                                                   size_t byte_offset, napi_value *result);
/** `length` counts bytes. */
NAPI_EXTERN napi_status ark_ohos_get_typedarray_info(napi_env env, napi_value typedarray,
                                                     napi_typedarray_type *type, size_t *length,
                                                     void **data, napi_value *arraybuffer,
                                                     size_t *byte_offset);
/** A Buffer is a local ArrayBuffer whose `toString` reads Latin-1. The next two make the same. */
NAPI_EXTERN napi_status ark_ohos_create_buffer(napi_env env, size_t length, void **data,
                                               napi_value *result);
NAPI_EXTERN napi_status ark_ohos_create_buffer_copy(napi_env env, size_t length, const void *data,
                                                    void **result_data, napi_value *result);
NAPI_EXTERN napi_status ark_ohos_create_external_buffer(napi_env env, size_t length, void *data,
                                                        napi_finalize finalize_cb,
                                                        void *finalize_hint, napi_value *result);
/** True for any local ArrayBuffer, and for a Buffer of Node.js, such as Python's bytes become. */
NAPI_EXTERN napi_status ark_ohos_is_buffer(napi_env env, napi_value value, bool *result);
/** A wrong type gives `napi_arraybuffer_expected`. */
NAPI_EXTERN napi_status ark_ohos_get_buffer_info(napi_env env, napi_value value, void **data,
                                                 size_t *length);
/** A wrong buffer gives `napi_arraybuffer_expected`. */
NAPI_EXTERN napi_status ark_ohos_create_dataview(napi_env env, size_t length,
                                                 napi_value arraybuffer, size_t byte_offset,
                                                 napi_value *result);
/** NULL data makes it empty, not detached. */
NAPI_EXTERN napi_status ark_ohos_create_external_arraybuffer(napi_env env, void *external_data,
                                                             size_t byte_length,
                                                             napi_finalize finalize_cb,
                                                             void *finalize_hint,
                                                             napi_value *result);
/** A wrong type gives `napi_invalid_arg`. */
NAPI_EXTERN napi_status ark_ohos_is_detached_arraybuffer(napi_env env, napi_value value,
                                                         bool *result);

#ifndef ARK_NODE_DIALECT
#define napi_get_arraybuffer_info ark_ohos_get_arraybuffer_info
#define napi_detach_arraybuffer ark_ohos_detach_arraybuffer
#define napi_create_typedarray ark_ohos_create_typedarray
#define napi_get_typedarray_info ark_ohos_get_typedarray_info
#define napi_create_buffer ark_ohos_create_buffer
#define napi_create_buffer_copy ark_ohos_create_buffer_copy
#define napi_create_external_buffer ark_ohos_create_external_buffer
#define napi_is_buffer ark_ohos_is_buffer
#define napi_get_buffer_info ark_ohos_get_buffer_info
#define napi_create_dataview ark_ohos_create_dataview
#define napi_create_external_arraybuffer ark_ohos_create_external_arraybuffer
#define napi_is_detached_arraybuffer ark_ohos_is_detached_arraybuffer
#endif

EXTERN_C_END

#endif
