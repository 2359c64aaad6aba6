/** OpenHarmony's header for system components: all of `napi/native_api.h`, and the macros. */
#ifndef ARK_NAPI_NATIVE_NODE_API_H
#define ARK_NAPI_NATIVE_NODE_API_H

#include "../ark/deep.h"
#include "native_api.h"
#include "native_common.h"

#ifdef __cplusplus
#include <string>

/** As `napi_serialize_inner`. If the result is NULL, `error` says why. */
inline napi_status napi_serialize_inner_with_error(napi_env env, napi_value object,
                                                   napi_value transfer_list, napi_value clone_list,
                                                   bool default_transfer,
                                                   bool default_clone_sendable, void **result,
                                                   std::string &error) {
    bool was_pending = false;
    napi_is_exception_pending(env, &was_pending);
    napi_status status = ark_serialize(env, object, transfer_list, clone_list, default_transfer,
                                       default_clone_sendable, result);
    if (status != napi_pending_exception || was_pending) return status;
    napi_value thrown = nullptr;
    const char *bytes = nullptr;
    size_t length = 0;
    if (napi_get_and_clear_last_exception(env, &thrown) == napi_ok &&
        napi_coerce_to_string(env, thrown, &thrown) == napi_ok &&
        ark_get_string_bytes(env, thrown, &bytes, &length) == napi_ok)
        error.assign(bytes, length);
    *result = nullptr;
    return napi_ok;
}
#endif

#endif
