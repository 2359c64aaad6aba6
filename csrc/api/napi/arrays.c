/* Arrays, local and Sendable. */
#include "api/napi/dialect.h"
#include "containers/array/array.h"

static napi_status create_array(napi_env env, size_t length, bool is_local, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    /* An addon's negative int arrives as this, and V8 takes that for zero. */
    size_t holes = (int64_t)length < 0 && is_local && api_serves_addon(env) ? 0 : length;
    API_REQUIRE(holes <= MAX_ARRAY_LENGTH, napi_invalid_arg);
    API_RETURN_HANDLE(result, cell_value(is_local ? array_new_sparse(env, holes)
                                                  : array_new(env, length, false)));
}

napi_status napi_create_array(napi_env env, napi_value *result) {
    return create_array(env, 0, true, result);
}
napi_status napi_create_array_with_length(napi_env env, size_t length, napi_value *result) {
    return create_array(env, length, true, result);
}
napi_status napi_create_sendable_array(napi_env env, napi_value *result) {
    return create_array(env, 0, false, result);
}
napi_status napi_create_sendable_array_with_length(napi_env env, size_t length,
                                                   napi_value *result) {
    return create_array(env, length, false, result);
}

napi_status napi_is_array(napi_env env, napi_value handle, bool *result) {
    return api_is_kind(env, handle, ark_kind_array, result);
}

INLINE napi_status get_array_length(napi_env env, napi_value handle, uint32_t *result, dialect as) {
    API_ENTER(env);
    if (UNLIKELY(env->exception != VALUE_EMPTY)) {
        if (as == AS_OPENHARMONY && result != NULL) *result = 0;
        return api_failure(env);
    }
    API_NOT_NULL(result);
    API_CELL(array, a, handle, ark_kind_array, napi_array_expected);
    size_t length;
    API_TRY(array_get_length(env, a, &length));
    API_RETURN(result, (uint32_t)length);
}
API_IN_BOTH_DIALECTS(get_array_length, (napi_env env, napi_value handle, uint32_t *result),
                     (env, handle, result))
