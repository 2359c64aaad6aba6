/** Lifetimes: handle scopes, references, and native data that lives as long as an object. */
#ifndef ARK_NODE_API_REFERENCES_H
#define ARK_NODE_API_REFERENCES_H

#include "../js_native_api_types.h"

EXTERN_C_START

NAPI_EXTERN napi_status napi_open_handle_scope(napi_env env, napi_handle_scope *result);
/**
 * Ends the scope's handles. Only the innermost scope can close; any other gives
 * `napi_handle_scope_mismatch`. Outside a callback, this runs the env's due finalizers.
 */
NAPI_EXTERN napi_status napi_close_handle_scope(napi_env env, napi_handle_scope scope);
NAPI_EXTERN napi_status napi_open_escapable_handle_scope(napi_env env,
                                                         napi_escapable_handle_scope *result);
NAPI_EXTERN napi_status napi_close_escapable_handle_scope(napi_env env,
                                                          napi_escapable_handle_scope scope);
/** Gives `escapee` a handle in the scope around `scope`, once per scope. */
NAPI_EXTERN napi_status napi_escape_handle(napi_env env, napi_escapable_handle_scope scope,
                                           napi_value escapee, napi_value *result);

/**
 * Takes any value, but from an addon below version 10 only an object or a symbol. Any other is
 * dropped when the count reaches zero. The caller deletes the reference, or else it ends with the
 * env.
 */
NAPI_EXTERN napi_status napi_create_reference(napi_env env, napi_value value,
                                              uint32_t initial_refcount, napi_ref *result);
/** If it came with a finalizer, that will not run. */
NAPI_EXTERN napi_status napi_delete_reference(napi_env env, napi_ref ref);
NAPI_EXTERN napi_status napi_reference_ref(napi_env env, napi_ref ref, uint32_t *result);
NAPI_EXTERN napi_status napi_reference_unref(napi_env env, napi_ref ref, uint32_t *result);
/** Gives NULL once the value of a weak reference has been collected. */
NAPI_EXTERN napi_status napi_get_reference_value(napi_env env, napi_ref ref, napi_value *result);

/** Gives a local object a native pointer, once. `result`, if not NULL, gets a weak reference. */
NAPI_EXTERN napi_status napi_wrap(napi_env env, napi_value js_object, void *native_object,
                                  napi_finalize finalize_cb, void *finalize_hint, napi_ref *result);
NAPI_EXTERN napi_status napi_unwrap(napi_env env, napi_value js_object, void **result);
/** Hands the pointer back to the caller; its finalizer will not run. */
NAPI_EXTERN napi_status napi_remove_wrap(napi_env env, napi_value js_object, void **result);
/** Adds one more finalizer to a local or shared object. */
NAPI_EXTERN napi_status napi_add_finalizer(napi_env env, napi_value js_object, void *finalize_data,
                                           napi_finalize finalize_cb, void *finalize_hint,
                                           napi_ref *result);
/** Tags a local object, once. The tag is copied. */
NAPI_EXTERN napi_status napi_type_tag_object(napi_env env, napi_value value,
                                             const napi_type_tag *type_tag);
NAPI_EXTERN napi_status napi_check_object_type_tag(napi_env env, napi_value value,
                                                   const napi_type_tag *type_tag, bool *result);
/** A local value that holds nothing but a native pointer. */
NAPI_EXTERN napi_status napi_create_external(napi_env env, void *data, napi_finalize finalize_cb,
                                             void *finalize_hint, napi_value *result);
NAPI_EXTERN napi_status napi_get_value_external(napi_env env, napi_value value, void **result);
/** Reports native memory that objects keep alive, so that it counts toward the next collection. */
NAPI_EXTERN napi_status napi_adjust_external_memory(napi_env env, int64_t change_in_bytes,
                                                    int64_t *adjusted_value);

EXTERN_C_END

#endif
