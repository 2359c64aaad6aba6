/* Named process-wide values. */
#include "ark/shared_module.h"

#include "api/api.h"
#include "heap/os.h"
#include "sync/shared_module.h"

static napi_status claim_until(napi_env env, const char *name, size_t length, uint64_t deadline,
                               bool *claimed, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(name && result);
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    shared_module *module = shared_module_named(env, name, api_text_length(name, length));
    API_TRY(module && locals_reserve(env, 1));
    module_claim outcome = shared_module_claim(env, module, deadline, claimed != NULL);
    if (outcome == MODULE_DEADLOCK)
        return api_fail(env, napi_would_deadlock, ark_cause_deadlock,
                        "The shared module is needed for its own initialisation");
    if (claimed != NULL) *claimed = outcome == MODULE_CLAIMED;
    API_RETURN(result, handle_new(env, shared_module_value(module)));
}

napi_status ark_shared_module_claim(napi_env env, const char *name, size_t length,
                                    uint32_t timeout_ms, bool *claimed, napi_value *result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(claimed);
    return claim_until(env, name, length, os_now_ns() + timeout_ms * UINT64_C(1000000), claimed,
                       result);
}

napi_status ark_shared_module_settle(napi_env env, const char *name, size_t length,
                                     napi_value handle) {
    API_ENTER(env);
    API_NOT_NULL(name);
    API_REQUIRE(api_is_text_length(length), napi_invalid_arg);
    shared_module *module = shared_module_named(env, name, api_text_length(name, length));
    API_TRY(module);
    value made = handle_value(env, handle);
    if (!shared_module_settle(module, made))
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "This thread has no claim on the shared module");
    if (handle != NULL && made == VALUE_EMPTY) return api_bad_handle(env, handle, napi_invalid_arg);
    API_TRY(process_accepts(made) ||
            throw_type_error(env, ark_cause_not_sendable,
                             "The value of a shared module must be sendable"));
    return api_ok(env);
}

napi_status ark_shared_module(napi_env env, const char *name, size_t length, ark_module_init init,
                              void *data, napi_value *result) {
    bool claimed = false;
    napi_value found = NULL;
    napi_status status = claim_until(env, name, length, OS_FOREVER, init != NULL ? &claimed : NULL,
                                     result != NULL ? &found : NULL);
    if (status == napi_ok && claimed) {
        found = init(env, data);
        bool threw = env->exception != VALUE_EMPTY;
        status = ark_shared_module_settle(env, name, length, threw ? NULL : found);
        if (threw) return api_fail(env, napi_pending_exception, ark_cause_none, NULL);
        if (found == NULL)
            return api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                            "The shared module's init returned NULL");
    }
    if (status == napi_ok) *result = found;
    return status;
}
