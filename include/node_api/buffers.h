/** Array buffers, typed arrays, data views and dates. The functions that inspect or detach take the
 * Sendable kinds too. An address that one gives is good as long as its buffer lives, even if the
 * buffer is detached. */
#ifndef ARK_NODE_API_BUFFERS_H
#define ARK_NODE_API_BUFFERS_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Zero-filled, and of at most 2^32 - 1 bytes. `data` may be NULL. */
NAPI_EXTERN napi_status napi_create_arraybuffer(napi_env env, size_t byte_length, void **data,
                                                napi_value *result);
/** Over the host's memory. The finalizer may be NULL, and runs only if the call succeeds. */
NAPI_EXTERN napi_status napi_create_external_arraybuffer(napi_env env, void *external_data,
                                                         size_t byte_length,
                                                         napi_finalize finalize_cb,
                                                         void *finalize_hint, napi_value *result);
NAPI_EXTERN napi_status napi_is_arraybuffer(napi_env env, napi_value value, bool *result);
/** Either result may be NULL. */
NAPI_EXTERN napi_status napi_get_arraybuffer_info(napi_env env, napi_value arraybuffer, void **data,
                                                  size_t *byte_length);
/** Makes the buffer and its views empty. A frozen buffer throws. */
NAPI_EXTERN napi_status napi_detach_arraybuffer(napi_env env, napi_value arraybuffer);
NAPI_EXTERN napi_status napi_is_detached_arraybuffer(napi_env env, napi_value value, bool *result);

/** Over a local buffer. `length` counts elements. A bad range throws a RangeError. */
NAPI_EXTERN napi_status napi_create_typedarray(napi_env env, napi_typedarray_type type,
                                               size_t length, napi_value arraybuffer,
                                               size_t byte_offset, napi_value *result);
NAPI_EXTERN napi_status napi_is_typedarray(napi_env env, napi_value value, bool *result);
/** `length` counts elements, and `data` points to the first. Any result may be NULL. */
NAPI_EXTERN napi_status napi_get_typedarray_info(napi_env env, napi_value typedarray,
                                                 napi_typedarray_type *type, size_t *length,
                                                 void **data, napi_value *arraybuffer,
                                                 size_t *byte_offset);

/** Over a local buffer. A bad range throws a RangeError. */
NAPI_EXTERN napi_status napi_create_dataview(napi_env env, size_t length, napi_value arraybuffer,
                                             size_t byte_offset, napi_value *result);
NAPI_EXTERN napi_status napi_is_dataview(napi_env env, napi_value value, bool *result);
/** Any result may be NULL. */
NAPI_EXTERN napi_status napi_get_dataview_info(napi_env env, napi_value dataview,
                                               size_t *bytelength, void **data,
                                               napi_value *arraybuffer, size_t *byte_offset);

/** `time` is in milliseconds since 1970, and is clipped as ECMAScript does. */
NAPI_EXTERN napi_status napi_create_date(napi_env env, double time, napi_value *result);
NAPI_EXTERN napi_status napi_is_date(napi_env env, napi_value value, bool *is_date);
NAPI_EXTERN napi_status napi_get_date_value(napi_env env, napi_value value, double *result);

EXTERN_C_END

#endif
