/* Deep operations. */
#include "graph/deep.h"

#include "api/api.h"
#include "containers/map/map.h"

napi_status ark_freeze_deep(napi_env env, napi_value handle) {
    API_ENTER_GUARDED(env);
    API_VALUE(v, handle);
    API_TRY(deep_freeze(env, v));
    return api_ok(env);
}

napi_status ark_copy(napi_env env, napi_value handle, bool deep, napi_value copies_handle,
                     napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_VALUE_OR(copies, copies_handle, VALUE_EMPTY);
    API_REQUIRE(copies == VALUE_EMPTY || (value_is_map(copies) && value_is_sendable(copies)),
                napi_object_expected);
    API_RETURN_HANDLE(result, deep_copy(env, v, deep, value_cell(copies)));
}
