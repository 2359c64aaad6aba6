/* Native data on objects: wrapping, tags, finalizers, fields and externals. */
#include "api/device.h"
#include "api/napi/dialect.h"
#include "api/napi/references.h"
#include "ark/sendable.h"
#include "object/annex.h"

typedef enum { WRAP, ADD_FINALIZER } attachment;

/* `entry` may be NULL. */
INLINE bool attach(napi_env env, object *o, native_data data, attachment how, dialect as,
                   const reference *entry) {
    if (how == WRAP && !object_is_local(o))
        return throw_type_error(env, ark_cause_fixed_layout, "Cannot define property");
    native *record = entry == NULL
                         ? native_new(env, data, object_is_local(o))
                         : native_new_referenced(env, data, object_is_local(o),
                                                 LOAD_RELAXED(&entry->token), as == AS_NODE);
    return how == WRAP ? object_wrap_native(env, o, record) : object_add_native(env, o, record);
}

INLINE napi_status attach_with_reference(napi_env env, napi_value target, native_data data,
                                         attachment how, dialect as, napi_ref *result) {
    API_ENTER(env);
    if (how == WRAP && UNLIKELY(env->exception != VALUE_EMPTY)) return api_failure(env);
    env->keeping_calls++;
    API_NOT_NULL(how == ADD_FINALIZER ? data.finalize != NULL
                 : as == AS_NODE      ? data.finalize != NULL || result == NULL
                                      : data.pointer != NULL);
    API_VALUE_IF(value_is_object, v, target,
                 as == AS_NODE ? napi_invalid_arg : napi_object_expected);
    if (how == WRAP && as == AS_NODE && object_is_local(value_cell(v)) &&
        object_wrapped(value_cell(v)) != NULL)
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "The object is already wrapped");
    reference *entry =
        result != NULL ? reference_new(&env->realm->references, v, as == AS_OPENHARMONY) : NULL;
    API_TRY(entry || !result || env_out_of_memory(env));
    bool attached = attach(env, value_cell(v), data, how, as, entry);
    if (!attached && entry != NULL) reference_delete(&env->realm->references, entry);
    API_TRY(attached);
    if (entry == NULL) return api_ok(env);
    /* Node's native of a local object looks for its reference by itself, when it falls due. */
    entry->traits = as == AS_OPENHARMONY ? REFERENCE_AS_OPENHARMONY | REFERENCE_HAS_FINALIZER
                    : object_is_local(value_cell(v)) ? 0
                                                     : REFERENCE_HAS_FINALIZER;
    API_RETURN(result, (napi_ref)(uintptr_t)LOAD_RELAXED(&entry->token));
}

/* The finalizer may delete the reference itself. */
static void finalize_and_delete(napi_env env, native *record) {
    uint64_t token = native_reference(record);
    native_finalize(env, record);
    reference *entry = reference_find(&env->realm->references, token);
    if (entry != NULL) reference_delete(&env->realm->references, entry);
}

/* Node.js cancels it. OpenHarmony runs it now if the reference is strong, and else when it is due.
 */
void reference_delete_with_finalizer(napi_env env, reference *entry) {
    bool as_node = !(entry->traits & REFERENCE_AS_OPENHARMONY);
    object *o = as_node || entry->count > 0 ? value_cell(reference_value(entry)) : NULL;
    native *record = o != NULL ? object_referenced_native(o, LOAD_RELAXED(&entry->token)) : NULL;
    if (record == NULL || as_node || LOAD_RELAXED(&record->finalize) == NULL) {
        if (record != NULL) native_cancel(record);
        reference_delete(&env->realm->references, entry);
        return;
    }
    if (object_wrapped(o) == record) object_take_wrapped(env, o);
    finalize_and_delete(env, record);
}

napi_status napi_wrap(napi_env env, napi_value js_object, void *native_object,
                      napi_finalize finalize_cb, void *finalize_hint, napi_ref *result) {
    API_DEVICE_ARGUMENT_FIRST(AS_NODE, native_object && finalize_cb,
                              "both a pointer and a finalizer");
    return attach_with_reference(env, js_object,
                                 (native_data){native_object, finalize_cb, finalize_hint, 0}, WRAP,
                                 AS_NODE, result);
}

napi_status napi_wrap_enhance(napi_env env, napi_value js_object, void *native_object,
                              napi_finalize finalize_cb, bool async_finalizer, void *finalize_hint,
                              size_t native_binding_size, napi_ref *result) {
    (void)async_finalizer; /* it permits another thread, and never needs one */
    return attach_with_reference(
        env, js_object,
        (native_data){native_object, finalize_cb, finalize_hint, native_binding_size}, WRAP,
        AS_OPENHARMONY, result);
}

static napi_status add_finalizer(napi_env env, napi_value js_object, void *finalize_data,
                                 napi_finalize finalize_cb, void *finalize_hint, napi_ref *result,
                                 dialect as) {
    return attach_with_reference(env, js_object,
                                 (native_data){finalize_data, finalize_cb, finalize_hint, 0},
                                 ADD_FINALIZER, as, result);
}
API_IN_BOTH_DIALECTS(add_finalizer,
                     (napi_env env, napi_value js_object, void *finalize_data,
                      napi_finalize finalize_cb, void *finalize_hint, napi_ref *result),
                     (env, js_object, finalize_data, finalize_cb, finalize_hint, result))

static void *pointer_of(const native *record) { return record != NULL ? record->pointer : NULL; }

static napi_status refuse_unwrapped(napi_env env) {
    return api_fail(env, napi_invalid_arg, ark_cause_bad_argument, "The object is not wrapped");
}

napi_status napi_unwrap(napi_env env, napi_value js_object, void **result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_object, v, js_object, napi_invalid_arg);
    const native *record = object_is_local(value_cell(v)) ? object_wrapped(value_cell(v)) : NULL;
    if (record == NULL) return refuse_unwrapped(env);
    API_RETURN(result, record->pointer);
}

napi_status ark_ohos_unwrap(napi_env env, napi_value js_object, void **result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    API_OBJECT(o, js_object);
    API_RETURN(result, object_is_local(o) ? pointer_of(object_wrapped(o)) : NULL);
}

napi_status napi_remove_wrap(napi_env env, napi_value js_object, void **result) {
    API_ENTER_GUARDED(env);
    API_DEVICE_NEEDS(result, napi_invalid_arg, "a place for the pointer");
    API_VALUE_IF(value_is_object, v, js_object, napi_invalid_arg);
    native *record =
        object_is_local(value_cell(v)) ? object_take_wrapped(env, value_cell(v)) : NULL;
    if (record == NULL) return refuse_unwrapped(env);
    native_cancel(record);
    if (result != NULL) *result = record->pointer;
    return api_ok(env);
}

napi_status ark_ohos_remove_wrap(napi_env env, napi_value js_object, void **result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_OBJECT(o, js_object);
    native *record = object_is_local(o) ? object_take_wrapped(env, o) : NULL;
    *result = pointer_of(record);
    if (record != NULL) finalize_and_delete(env, record);
    return api_ok(env);
}

INLINE napi_status wrap_sendable(napi_env env, napi_value target, native_data data, bool tagged,
                                 const napi_type_tag *tag) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(data.pointer && (tag || !tagged));
    API_VALUE_IF(value_is_shared_object, v, target, napi_object_expected);
    API_TRY(object_wrap(env, value_cell(v), data, tag));
    return api_ok(env);
}

napi_status napi_wrap_sendable_with_size(napi_env env, napi_value js_object, void *native_object,
                                         napi_finalize finalize_cb, void *finalize_hint,
                                         size_t native_binding_size) {
    return wrap_sendable(
        env, js_object,
        (native_data){native_object, finalize_cb, finalize_hint, native_binding_size}, false, NULL);
}

napi_status napi_wrap_sendable(napi_env env, napi_value js_object, void *native_object,
                               napi_finalize finalize_cb, void *finalize_hint) {
    return napi_wrap_sendable_with_size(env, js_object, native_object, finalize_cb, finalize_hint,
                                        0);
}

napi_status napi_wrap_sendable_s(napi_env env, napi_value js_object, void *native_object,
                                 napi_finalize finalize_cb, void *finalize_hint,
                                 const napi_type_tag *type_tag) {
    return wrap_sendable(env, js_object,
                         (native_data){native_object, finalize_cb, finalize_hint, 0}, true,
                         type_tag);
}

napi_status napi_unwrap_sendable(napi_env env, napi_value js_object, void **result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_shared_object, v, js_object, napi_object_expected);
    API_RETURN(result, pointer_of(object_wrapped(value_cell(v))));
}

napi_status napi_unwrap_sendable_s(napi_env env, napi_value js_object,
                                   const napi_type_tag *type_tag, void **result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(type_tag && result);
    API_VALUE_IF(value_is_shared_object, v, js_object, napi_object_expected);
    const native *record = object_wrapped(value_cell(v));
    /* Upstream keeps the tag's address in the second of two fields, which the facade can set too.
     */
    if (UNLIKELY(object_native_field_count(value_cell(v)) == 2) && !native_is_tagged(record)) {
        API_REQUIRE(object_native_field(value_cell(v), 1) != NULL, napi_generic_failure);
    }
    if (!shared_wrap_has_tag(value_cell(v), record, type_tag))
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "The object was not wrapped with this type tag");
    API_RETURN(result, pointer_of(record));
}

napi_status napi_remove_wrap_sendable(napi_env env, napi_value js_object, void **result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_shared_object, v, js_object, napi_object_expected);
    native *record = object_take_wrapped(env, value_cell(v));
    if (record != NULL) native_cancel(record);
    API_RETURN(result, pointer_of(record));
}

static napi_status type_tag_object(napi_env env, napi_value target, const napi_type_tag *tag,
                                   dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(tag);
    API_TARGET_OR(o, target, as, napi_pending_exception);
    if (!object_is_local(o)) {
        throw_type_error(env, ark_cause_fixed_layout,
                         "Cannot add property \"ACENAPI_TYPETAG\" in prevent extensions");
        env->out_of_memory = false; /* the status alone will do */
        return api_fail(env, napi_invalid_arg, ark_cause_fixed_layout, NULL);
    }
    if (object_is_tagged(o))
        return as == AS_OPENHARMONY ? api_ok(env)
                                    : api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                                               "The object already has a type tag");
    API_TRY(object_set_tag(env, o, tag));
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(type_tag_object, (napi_env env, napi_value target, const napi_type_tag *tag),
                     (env, target, tag))

INLINE napi_status check_object_type_tag(napi_env env, napi_value target,
                                         const napi_type_tag *type_tag, bool *result, dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(type_tag && result);
    API_TARGET_OR(o, target, as, napi_pending_exception);
    API_RETURN(result, object_has_tag(o, type_tag));
}
API_IN_BOTH_DIALECTS(check_object_type_tag,
                     (napi_env env, napi_value target, const napi_type_tag *type_tag, bool *result),
                     (env, target, type_tag, result))

napi_status ark_create_external(napi_env env, void *data, napi_finalize finalize, void *hint,
                                size_t native_size, bool sendable, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_TRY(locals_reserve(env, 1));
    API_RETURN_HANDLE(
        result, external_new(env, (native_data){data, finalize, hint, native_size}, !sendable));
}

napi_status napi_create_external(napi_env env, void *data, napi_finalize finalize_cb,
                                 void *finalize_hint, napi_value *result) {
    return ark_create_external(env, data, finalize_cb, finalize_hint, 0, false, result);
}

napi_status napi_get_value_external(napi_env env, napi_value handle, void **result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(external, e, handle, ark_kind_external, napi_invalid_arg);
    API_RETURN(result, external_pointer(e));
}

napi_status napi_adjust_external_memory(napi_env env, int64_t change_in_bytes,
                                        int64_t *adjusted_value) {
    API_ENTER(env);
    API_NOT_NULL(adjusted_value);
    API_RETURN(adjusted_value, natives_adjust_external(env, change_in_bytes));
}
