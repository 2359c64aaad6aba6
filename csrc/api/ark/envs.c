/* An env's handles, modules and statistics. */
#include "addon/cleanup.h"
#include "api/api.h"
#include "containers/access.h"
#include "inspect/leaks.h"

napi_status ark_abandon_calls(napi_env env) {
    API_ENTER(env);
    env->call = NULL;
    strands_drop(env);
    access_abandon_all(env);
    return api_ok(env);
}

napi_status ark_delete_local(napi_env env, napi_value handle) {
    API_ENTER(env);
    API_VALUE(v, handle);
    handle_delete(env, handle);
    return api_ok(env);
}

napi_status ark_pin(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    napi_value pinned = handle_pin(env, handle, v);
    API_TRY(pinned);
    API_RETURN(result, pinned);
}

napi_status ark_get_env_stats(napi_env env, ark_env_stats *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN(result, env_get_stats(env));
}

napi_status ark_load_module(napi_env env, const char *path, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(path && result);
    API_REQUIRE(*path != '\0', napi_invalid_arg);
    API_RETURN_HANDLE(result, module_load(env, path));
}

napi_status ark_add_module_resolver(ark_module_resolver resolve, void *data) {
    if (resolve == NULL) return napi_invalid_arg;
    return module_add_resolver(resolve, data) ? napi_ok : napi_generic_failure;
}

napi_status ark_get_module_stats(napi_env env, ark_module_stats *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    const module_ledger *ledger = ledger_of(env);
    API_TRY(ledger);
    API_RETURN(result, ((ark_module_stats){ledger->async_works, ledger->threadsafe_functions,
                                           sendable_reference_count()}));
}
