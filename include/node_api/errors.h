/** Error objects, the pending exception and the last status. */
#ifndef ARK_NODE_API_ERRORS_H
#define ARK_NODE_API_ERRORS_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Describes the env's last call. The env owns the result; the next call outdates it. */
NAPI_EXTERN napi_status napi_get_last_error_info(napi_env env,
                                                 const napi_extended_error_info **result);

/** `code` is a string, NULL or, but for an addon of Node.js, a number; `msg` is a string. Errors
 * are local objects. */
NAPI_EXTERN napi_status napi_create_error(napi_env env, napi_value code, napi_value msg,
                                          napi_value *result);
NAPI_EXTERN napi_status napi_create_type_error(napi_env env, napi_value code, napi_value msg,
                                               napi_value *result);
NAPI_EXTERN napi_status napi_create_range_error(napi_env env, napi_value code, napi_value msg,
                                                napi_value *result);
NAPI_EXTERN napi_status node_api_create_syntax_error(napi_env env, napi_value code, napi_value msg,
                                                     napi_value *result);
NAPI_EXTERN napi_status napi_is_error(napi_env env, napi_value value, bool *result);

/** Makes any value the pending exception. One that is already pending stays. */
NAPI_EXTERN napi_status napi_throw(napi_env env, napi_value error);
NAPI_EXTERN napi_status napi_throw_error(napi_env env, const char *code, const char *msg);
NAPI_EXTERN napi_status napi_throw_type_error(napi_env env, const char *code, const char *msg);
NAPI_EXTERN napi_status napi_throw_range_error(napi_env env, const char *code, const char *msg);
NAPI_EXTERN napi_status node_api_throw_syntax_error(napi_env env, const char *code,
                                                    const char *msg);
NAPI_EXTERN napi_status napi_is_exception_pending(napi_env env, bool *result);
/** Gives `undefined` if nothing is pending. */
NAPI_EXTERN napi_status napi_get_and_clear_last_exception(napi_env env, napi_value *result);

EXTERN_C_END

#endif
