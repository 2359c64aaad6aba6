/** OpenHarmony's Sendable classes, objects, arrays and references. */
#ifndef ARK_NAPI_OHOS_SENDABLE_H
#define ARK_NAPI_OHOS_SENDABLE_H

#include "../../js_native_api_types.h"

EXTERN_C_START

/** A strong reference to a sendable value that every env and thread may use and delete. */
typedef struct napi_sendable_ref__ *napi_sendable_ref;

/** True for shared objects, strings, numbers, booleans, BigInts, null and undefined. */
NAPI_EXTERN napi_status napi_is_sendable(napi_env env, napi_value value, bool *result);
/**
 * A Sendable class. The `NATIVE_` attribute bits place each member. `parent` is a Sendable class or
 * NULL; its constructor does not run. Callbacks get the env of their caller.
 */
NAPI_EXTERN napi_status napi_define_sendable_class(napi_env env, const char *utf8name,
                                                   size_t length, napi_callback constructor,
                                                   void *data, size_t property_count,
                                                   const napi_property_descriptor *properties,
                                                   napi_value parent, napi_value *result);
/**
 * A shared object whose fields are typed after their first values. A value that is not sendable
 * gives `napi_ok`, `undefined` and a pending TypeError.
 */
NAPI_EXTERN napi_status napi_create_sendable_object_with_properties(
    napi_env env, size_t property_count, const napi_property_descriptor *properties,
    napi_value *result);
NAPI_EXTERN napi_status napi_create_sendable_array(napi_env env, napi_value *result);
/** Its elements start as `undefined`. */
NAPI_EXTERN napi_status napi_create_sendable_array_with_length(napi_env env, size_t length,
                                                               napi_value *result);

/**
 * Gives a shared object a native pointer. The finalizer, if any, runs on the finalizer thread once
 * the object has been collected or wrapped again.
 */
NAPI_EXTERN napi_status napi_wrap_sendable(napi_env env, napi_value js_object, void *native_object,
                                           napi_finalize finalize_cb, void *finalize_hint);
/** The size counts toward the next collection. */
NAPI_EXTERN napi_status napi_wrap_sendable_with_size(napi_env env, napi_value js_object,
                                                     void *native_object, napi_finalize finalize_cb,
                                                     void *finalize_hint,
                                                     size_t native_binding_size);
/** Also stores a copy of the tag, for `napi_unwrap_sendable_s`. */
NAPI_EXTERN napi_status napi_wrap_sendable_s(napi_env env, napi_value js_object,
                                             void *native_object, napi_finalize finalize_cb,
                                             void *finalize_hint, const napi_type_tag *type_tag);
/** Gives NULL if the object is not wrapped. */
NAPI_EXTERN napi_status napi_unwrap_sendable(napi_env env, napi_value js_object, void **result);
/** Gives `napi_invalid_arg` unless the object was wrapped with an equal tag. */
NAPI_EXTERN napi_status napi_unwrap_sendable_s(napi_env env, napi_value js_object,
                                               const napi_type_tag *type_tag, void **result);
/** Hands the pointer back to one caller; its finalizer will not run. */
NAPI_EXTERN napi_status napi_remove_wrap_sendable(napi_env env, napi_value js_object,
                                                  void **result);

/** The reference outlives `env` and holds its value until it is deleted. */
NAPI_EXTERN napi_status napi_create_strong_sendable_reference(napi_env env, napi_value value,
                                                              napi_sendable_ref *result);
NAPI_EXTERN napi_status napi_get_strong_sendable_reference_value(napi_env env,
                                                                 napi_sendable_ref ref,
                                                                 napi_value *result);
NAPI_EXTERN napi_status napi_delete_strong_sendable_reference(napi_env env, napi_sendable_ref ref);

EXTERN_C_END

#endif
