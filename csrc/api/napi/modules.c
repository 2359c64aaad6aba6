/* Modules, their instance data and cleanup hooks, and what they ask about the process. */
#include <stdio.h>
#include <stdlib.h>

#include "addon/cleanup.h"
#include "api/napi/dialect.h"

void napi_module_register(napi_module *mod) {
    if (mod != NULL && mod->nm_register_func != NULL) module_register(mod);
}

napi_status napi_load_module(napi_env env, const char *path, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(path && result);
    API_RETURN_HANDLE(result, module_resolve(env, path));
}

napi_status napi_load_module_with_info(napi_env env, const char *path, const char *module_info,
                                       napi_value *result) {
    (void)module_info;
    return napi_load_module(env, path, result);
}

static napi_status set_instance_data(napi_env env, void *data, napi_finalize finalize, void *hint,
                                     dialect as) {
    API_ENTER(env);
    tenant *t = tenant_of(env, running_module(env));
    API_TRY(t);
    native_data old = t->instance_data;
    if (as == AS_OPENHARMONY) { /* Node.js forgets the old data */
        t->instance_data.finalize = NULL;
        module_finalize(env, t->module, old);
    }
    t->instance_data = (native_data){data, finalize, hint, 0};
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(set_instance_data,
                     (napi_env env, void *data, napi_finalize finalize, void *hint),
                     (env, data, finalize, hint))

napi_status napi_get_instance_data(napi_env env, void **data) {
    API_CHECK_CALLER(env);
    API_NOT_NULL(data);
    const tenant *t = tenant_find(env, running_module(env));
    API_RETURN(data, t != NULL ? t->instance_data.pointer : NULL);
}

napi_status node_api_post_finalizer(napi_env env, napi_finalize finalize, void *data, void *hint) {
    API_ENTER(env);
    API_NOT_NULL(finalize);
    API_TRY(module_post_finalizer(env, (native_data){data, finalize, hint, 0}));
    return api_ok(env);
}

napi_status napi_add_env_cleanup_hook(napi_env env, napi_cleanup_hook fun, void *arg) {
    API_ENTER(env);
    API_NOT_NULL(fun);
    bool added;
    API_TRY(cleanup_add(env, fun, arg, &added));
    return added ? api_ok(env)
                 : api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                            "The env already has this cleanup hook with this argument");
}

napi_status napi_remove_env_cleanup_hook(napi_env env, napi_cleanup_hook fun, void *arg) {
    API_ENTER(env);
    API_NOT_NULL(fun);
    API_TRY(cleanup_remove(env, fun, arg));
    return api_ok(env);
}

napi_status napi_add_async_cleanup_hook(napi_env env, napi_async_cleanup_hook hook, void *arg,
                                        napi_async_cleanup_hook_handle *remove_handle) {
    API_ENTER(env);
    API_NOT_NULL(hook);
    napi_async_cleanup_hook_handle added = cleanup_add_async(env, hook, arg);
    API_TRY(added);
    if (remove_handle != NULL) *remove_handle = added;
    return api_ok(env);
}

napi_status napi_remove_async_cleanup_hook(napi_async_cleanup_hook_handle remove_handle) {
    if (remove_handle == NULL) return napi_invalid_arg;
    cleanup_remove_async(remove_handle);
    return napi_ok;
}

napi_status node_api_get_module_file_name(napi_env env, const char **result) {
    API_CHECK_CALLER(env);
    API_NOT_NULL(result);
    API_RETURN(result, module_url(running_module(env)));
}

static napi_status get_version(napi_env env, uint32_t *result, dialect as) {
    API_CHECK_ENV_ON_ANY_THREAD(env);
    API_NOT_NULL(result);
    API_RETURN(result, as == AS_NODE ? 10 : 8);
}
API_IN_BOTH_DIALECTS(get_version, (napi_env env, uint32_t *result), (env, result))

napi_status napi_get_node_version(napi_env env, const napi_node_version **version) {
    static const napi_node_version first_with_version_10 = {22, 14, 0, "napi_py"};
    API_CHECK_ENV_ON_ANY_THREAD(env);
    API_NOT_NULL(version);
    API_RETURN(version, &first_with_version_10);
}

static int printable_length(const char *text, size_t length) {
    return text != NULL ? (int)SMALLER(api_text_length(text, length), INT32_MAX) : 0;
}

void napi_fatal_error(const char *location, size_t location_len, const char *message,
                      size_t message_len) {
    (void)fprintf(stderr, "FATAL ERROR: %.*s %.*s\n", printable_length(location, location_len),
                  location ? location : "", printable_length(message, message_len),
                  message ? message : "");
    abort();
}
