/* A parent's constructor, run on an instance that exists. */
#include "ark/constructor.h"

#include "api/napi/calls.h"
#include "object/class.h"

napi_status ark_has_constructor(napi_env env, napi_value sendable_class, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_sendable_class, v, sendable_class, napi_function_expected);
    API_RETURN(result, ((const function *)value_cell(v))->callback != NULL);
}

napi_status ark_call_constructor(napi_env env, napi_value sendable_class, napi_value instance,
                                 size_t argc, const napi_value *argv) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(argv || argc == 0);
    API_VALUE_IF(value_is_sendable_class, v, sendable_class, napi_function_expected);
    API_OBJECT(self, instance);
    function *f = value_cell(v);
    const function *target = constructor_target(env, f, cell_value(self));
    API_REQUIRE(target != NULL, napi_invalid_arg);
    API_TRY_STATUS(push_call(env, f, cell_value(self), argc, argv));
    API_TRY(call_initialize(env, argc, cell_value(target)));
    return api_ok(env);
}
