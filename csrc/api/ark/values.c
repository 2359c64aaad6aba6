/* What Node-API cannot ask of a value or of the pending exception. */
#include "api/api.h"
#include "object/unicode.h"

napi_status ark_get_kind(napi_env env, napi_value handle, ark_kind *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, value_kind(v));
}

napi_status ark_get_symbol_description(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(symbol, s, handle, ark_kind_symbol, napi_name_expected);
    API_RETURN_HANDLE(result, s->description);
}

napi_status ark_get_string_bytes(napi_env env, napi_value handle, const char **bytes,
                                 size_t *length) {
    API_ENTER(env);
    API_NOT_NULL(bytes && length);
    API_CELL(string, s, handle, ark_kind_string, napi_string_expected);
    *bytes = s->bytes;
    API_RETURN(length, string_length(s));
}

napi_status ark_get_error_cause(napi_env env, napi_value error, ark_cause *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, error);
    API_RETURN(result, error_cause(v));
}

napi_status ark_peek_exception(napi_env env, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_TRY(locals_reserve(env, 1));
    API_RETURN(result, handle_new(env, env->exception));
}
