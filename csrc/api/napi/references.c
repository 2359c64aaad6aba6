/* Global references: counted, strong and sendable. */
#include "api/napi/references.h"

#include "api/device.h"
#include "api/napi/dialect.h"
#include "heap/roots.h"
#include "object/key.h"

INLINE reference *find(napi_env env, const void *ref) {
    reference *entry = reference_find(&env->realm->references, (uintptr_t)ref);
    return entry != NULL && entry->count != PINNED_COUNT ? entry : NULL;
}

#define API_REFERENCE(name, ref)                                                                   \
    API_NOT_NULL(ref);                                                                             \
    reference *name = find(env, ref);                                                              \
    if (UNLIKELY((name) == NULL)) return api_stale_reference(env)

enum { FIRST_VERSION_WITH_ANY_VALUE = 10 };

static uint32_t visible_count(const reference *entry) {
    return entry->count - ((entry->traits & REFERENCE_STAYS_STRONG) != 0);
}

/* Node.js holds no other primitive weakly: it lets go at once. */
static void release_primitive(reference *entry) {
    if (entry->count > 0 || (entry->traits & REFERENCE_AS_OPENHARMONY)) return;
    value v = slot_load(&entry->content);
    if (!value_is_object(v) && !value_is(v, ark_kind_symbol))
        root_store(&entry->content, VALUE_EMPTY);
}

static NOINLINE void hold_primitive(reference *entry, value v) {
    if (value_is(v, ark_kind_symbol) && cell_has(value_cell(v), SYMBOL_REGISTERED)) {
        entry->traits |= REFERENCE_STAYS_STRONG;
        reference_set_count(entry, entry->count + 1);
    }
    release_primitive(entry);
}

static bool may_refer_to_primitive(napi_env env, value v) {
    return value_is(v, ark_kind_symbol) || !api_serves_addon(env) ||
           module_api_version(running_module(env)) >= FIRST_VERSION_WITH_ANY_VALUE;
}

INLINE napi_status create_reference(napi_env env, napi_value handle, uint32_t count,
                                    napi_ref *result, dialect as) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_REQUIRE(count < PINNED_COUNT - 1, napi_invalid_arg);
    API_REQUIRE(as != AS_NODE || value_is_object(v) || may_refer_to_primitive(env, v),
                napi_invalid_arg);
    reference *entry =
        heap_may_malloc(env_mutator(env)) ? reference_new(&env->realm->references, v, count) : NULL;
    API_TRY(entry || env_out_of_memory(env));
    if (as == AS_OPENHARMONY) entry->traits = REFERENCE_AS_OPENHARMONY;
    if (UNLIKELY(!value_is_object(v))) hold_primitive(entry, v);
    API_RETURN(result, (napi_ref)(uintptr_t)LOAD_RELAXED(&entry->token));
}
API_IN_BOTH_DIALECTS(create_reference,
                     (napi_env env, napi_value handle, uint32_t count, napi_ref *result),
                     (env, handle, count, result))

napi_status napi_delete_reference(napi_env env, napi_ref ref) {
    API_ENTER(env);
    API_REFERENCE(entry, ref);
    if (UNLIKELY(entry->traits & REFERENCE_HAS_FINALIZER)) {
        reference_delete_with_finalizer(env, entry);
    } else {
        reference_delete(&env->realm->references, entry);
    }
    return api_ok(env);
}

napi_status napi_reference_ref(napi_env env, napi_ref ref, uint32_t *result) {
    API_ENTER(env);
    API_REFERENCE(entry, ref);
    API_REQUIRE(entry->count + 1 != PINNED_COUNT, napi_generic_failure);
    /* In Node.js, the count of one whose value is gone stays at zero. */
    if (entry->count > 0 || (entry->traits & REFERENCE_AS_OPENHARMONY) ||
        reference_value(entry) != VALUE_EMPTY)
        reference_set_count(entry, entry->count + 1);
    if (result != NULL) *result = visible_count(entry);
    return api_ok(env);
}

napi_status napi_reference_unref(napi_env env, napi_ref ref, uint32_t *result) {
    API_ENTER(env);
    API_REFERENCE(entry, ref);
    if (LIKELY(visible_count(entry) > 0)) {
        reference_set_count(entry, entry->count - 1);
        release_primitive(entry);
    } else if (!(entry->traits & REFERENCE_AS_OPENHARMONY)) {
        return api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                        "The reference's count is already zero");
    }
    if (result != NULL) *result = visible_count(entry);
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
    return ark_ohos_create_reference(env, handle, 1, (napi_ref *)result);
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
