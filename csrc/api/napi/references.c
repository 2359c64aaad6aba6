/* Global references: counted, strong and sendable. */
#include "api/device.h"

INLINE reference *find(napi_env env, const void *ref) {
    reference *entry = reference_find(&env->realm->references, (uintptr_t)ref);
    return entry != NULL && entry->count != PINNED_COUNT ? entry : NULL;
}

#define API_REFERENCE(name, ref)                                                                   \
    API_NOT_NULL(ref);                                                                             \
    reference *name = find(env, ref);                                                              \
    if (UNLIKELY((name) == NULL)) return api_stale_reference(env)

napi_status napi_create_reference(napi_env env, napi_value handle, uint32_t initial_refcount,
                                  napi_ref *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_REQUIRE(initial_refcount != PINNED_COUNT, napi_invalid_arg);
    const reference *entry = heap_may_malloc(env_mutator(env))
                                 ? reference_new(&env->realm->references, v, initial_refcount)
                                 : NULL;
    API_TRY(entry || env_out_of_memory(env));
    API_RETURN(result, (napi_ref)(uintptr_t)LOAD_RELAXED(&entry->token));
}

napi_status napi_delete_reference(napi_env env, napi_ref ref) {
    API_ENTER(env);
    API_REFERENCE(entry, ref);
    reference_delete(&env->realm->references, entry);
    return api_ok(env);
}

napi_status napi_reference_ref(napi_env env, napi_ref ref, uint32_t *result) {
    API_ENTER(env);
    API_REFERENCE(entry, ref);
    API_REQUIRE(entry->count + 1 != PINNED_COUNT, napi_generic_failure);
    reference_set_count(entry, entry->count + 1);
    if (result != NULL) *result = entry->count;
    return api_ok(env);
}

napi_status napi_reference_unref(napi_env env, napi_ref ref, uint32_t *result) {
    API_ENTER(env);
    API_REFERENCE(entry, ref);
    if (entry->count == 0)
        return api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                        "The reference's count is already zero");
    reference_set_count(entry, entry->count - 1);
    if (result != NULL) *result = entry->count;
    return api_ok(env);
}

napi_status napi_get_reference_value(napi_env env, napi_ref ref, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_REFERENCE(entry, ref);
    value v = reference_value(entry);
    if (v == VALUE_EMPTY) API_RETURN(result, NULL);
    API_RETURN_HANDLE(result, v);
}

napi_status napi_create_strong_reference(napi_env env, napi_value handle, napi_strong_ref *result) {
    return napi_create_reference(env, handle, 1, (napi_ref *)result);
}
napi_status napi_get_strong_reference_value(napi_env env, napi_strong_ref ref, napi_value *result) {
    return napi_get_reference_value(env, (napi_ref)ref, result);
}
napi_status napi_delete_strong_reference(napi_env env, napi_strong_ref ref) {
    return napi_delete_reference(env, (napi_ref)ref);
}

napi_status napi_get_global_handle_count(napi_env env, size_t *count) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(count);
    size_t strong, weak;
    references_count(&env->realm->references, &strong, &weak);
    API_RETURN(count, strong + weak);
}

napi_status napi_create_strong_sendable_reference(napi_env env, napi_value handle,
                                                  napi_sendable_ref *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_SENDABLE(v, handle);
    API_DEVICE_NEEDS(sendable_reference_count() < DEVICE_MOST_SENDABLE_REFERENCES,
                     napi_generic_failure,
                     "at most 51,200 sendable references, and aborts past that");
    uint64_t token = heap_may_malloc(env_mutator(env)) ? sendable_reference_new(v) : 0;
    API_TRY(token || env_out_of_memory(env));
    API_RETURN(result, (napi_sendable_ref)(uintptr_t)token);
}

napi_status napi_get_strong_sendable_reference_value(napi_env env, napi_sendable_ref ref,
                                                     napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(ref && result);
    value v = sendable_reference_get((uintptr_t)ref);
    if (v == VALUE_EMPTY) return api_stale_reference(env);
    API_RETURN_HANDLE(result, v);
}

napi_status napi_delete_strong_sendable_reference(napi_env env, napi_sendable_ref ref) {
    API_ENTER(env);
    API_NOT_NULL(ref);
    return sendable_reference_delete((uintptr_t)ref) ? api_ok(env) : api_stale_reference(env);
}
