/* Error objects and the pending exception. */
#include "api/device.h"
#include "api/napi/dialect.h"
#include "object/unicode.h"

static napi_status create_error(napi_env env, error_type type, napi_value code, napi_value msg,
                                napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(string, message, msg, ark_kind_string, napi_string_expected);
    API_VALUE_OR(its_code, code, VALUE_EMPTY);
    API_REQUIRE(code == NULL || value_is(its_code, ark_kind_string) ||
                    (value_is_number(its_code) && !api_serves_addon(env)),
                napi_string_expected);
    API_RETURN_HANDLE(result, error_new(env, type, ark_cause_none, its_code, cell_value(message)));
}

napi_status napi_create_error(napi_env env, napi_value code, napi_value msg, napi_value *result) {
    return create_error(env, ERROR_PLAIN, code, msg, result);
}
napi_status napi_create_type_error(napi_env env, napi_value code, napi_value msg,
                                   napi_value *result) {
    return create_error(env, ERROR_TYPE, code, msg, result);
}
napi_status napi_create_range_error(napi_env env, napi_value code, napi_value msg,
                                    napi_value *result) {
    return create_error(env, ERROR_RANGE, code, msg, result);
}
napi_status node_api_create_syntax_error(napi_env env, napi_value code, napi_value msg,
                                         napi_value *result) {
    return create_error(env, ERROR_SYNTAX, code, msg, result);
}

napi_status napi_is_error(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_error, result);
}

static napi_status throw_given(napi_env env, napi_value error, dialect as) {
    API_ENTER(env);
    API_ADDON_GUARD();
    API_VALUE(v, error);
    API_DEVICE_ARGUMENT(as, value_is(v, ark_kind_error), "an Error object: use napi_throw_error");
    throw_value(env, v);
    return api_ok(env);
}

napi_status napi_throw(napi_env env, napi_value error) { return throw_given(env, error, AS_NODE); }
napi_status ark_ohos_throw(napi_env env, napi_value error) {
    return throw_given(env, error, AS_OPENHARMONY);
}

static napi_status throw_new(napi_env env, error_type type, const char *code, const char *msg) {
    API_ENTER(env);
    API_ADDON_GUARD();
    API_NOT_NULL(msg);
    value its_code = VALUE_EMPTY;
    API_TRY(code == NULL || (its_code = cell_value(string_from_c(env, code))));
    value thrown =
        error_new(env, type, ark_cause_none, its_code, cell_value(string_from_c(env, msg)));
    API_TRY(thrown);
    throw_value(env, thrown);
    return api_ok(env);
}

napi_status napi_throw_error(napi_env env, const char *code, const char *msg) {
    return throw_new(env, ERROR_PLAIN, code, msg);
}
napi_status napi_throw_type_error(napi_env env, const char *code, const char *msg) {
    return throw_new(env, ERROR_TYPE, code, msg);
}
napi_status napi_throw_range_error(napi_env env, const char *code, const char *msg) {
    return throw_new(env, ERROR_RANGE, code, msg);
}
napi_status node_api_throw_syntax_error(napi_env env, const char *code, const char *msg) {
    return throw_new(env, ERROR_SYNTAX, code, msg);
}

napi_status napi_throw_business_error(napi_env env, int32_t code, const char *msg) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(msg);
    API_TRY(env->exception = error_new(env, ERROR_PLAIN, ark_cause_none, small_integer_value(code),
                                       cell_value(string_from_c(env, msg))));
    return api_ok(env);
}

napi_status napi_is_exception_pending(napi_env env, bool *result) {
    API_CHECK_CALLER(env);
    API_NOT_NULL(result);
    API_RETURN(result, env->exception != VALUE_EMPTY);
}

napi_status napi_get_and_clear_last_exception(napi_env env, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    napi_value thrown =
        handle_new(env, env->exception != VALUE_EMPTY ? env->exception : VALUE_UNDEFINED);
    API_TRY(thrown);
    env->exception = VALUE_EMPTY;
    API_RETURN(result, thrown);
}
