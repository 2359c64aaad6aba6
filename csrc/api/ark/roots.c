/* Roots, for hosts. */
#include "api/ark/roots.h"

#include "object/origins.h"

napi_status ark_root_create(napi_env env, napi_value handle, ark_root *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_SENDABLE(v, handle);
    ark_root root = root_for(env, v);
    API_TRY(root);
    origin_note((const slot *)root);
    API_RETURN(result, root);
}

napi_status ark_root_get_value(napi_env env, ark_root root, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(root && result);
    API_RETURN_HANDLE(result, root_value(root));
}

void ark_root_release(ark_root root) { root_drop(root); }
