/* A parent's constructor, run on an instance that exists. */
#include "ark/constructor.h"

#include "api/api.h"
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
    for (size_t i = 0; i < argc; i++)
        if (handle_value(env, argv[i]) == VALUE_EMPTY)
            return api_bad_handle(env, argv[i], napi_invalid_arg);
    API_TRY(call_begin(env, f, cell_value(self), argc));
    for (size_t i = 0; i < argc; i++) locals_push(env, handle_value(env, argv[i]));
    API_TRY(call_initialize(env, argc, cell_value(target)));
    return api_ok(env);
}
