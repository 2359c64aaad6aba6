/* Functions, calls and callbacks. */
#include "api/napi/calls.h"
#include "api/napi/descriptors.h"

napi_status napi_create_function(napi_env env, const char *utf8name, size_t length,
                                 napi_callback cb, void *data, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(cb && result);
    API_RETURN_HANDLE(
        result, cell_value(function_new(env, api_name(env, utf8name, length),
                                        (function_body){.callback = cb, .data = data}, true)));
}

napi_status napi_call_function(napi_env env, napi_value recv, napi_value func, size_t argc,
                               const napi_value *argv, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(argv || argc == 0);
    API_VALUE_OR(receiver, recv, VALUE_UNDEFINED);
    API_CELL(function, f, func, ark_kind_function, napi_function_expected);
    API_TRY_STATUS(push_call(env, f, receiver, argc, argv));
    value returned = call_finish(env, argc);
    if (result != NULL) API_RETURN_HANDLE(result, returned);
    API_TRY(returned);
    return api_ok(env);
}

napi_status napi_new_instance(napi_env env, napi_value constructor, size_t argc,
                              const napi_value *argv, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (argv || argc == 0));
    API_CELL(function, f, constructor, ark_kind_function, napi_function_expected);
    API_TRY_STATUS(push_call(env, f, VALUE_UNDEFINED, argc, argv));
    API_RETURN_HANDLE(result, call_construct(env, argc));
}

INLINE napi_status check_info(napi_env env, napi_callback_info info) {
    API_NOT_NULL(info);
    for (const call *c = env->call; c != NULL; c = c->caller)
        if (LIKELY(c == info && c->callee != NULL)) return napi_ok;
    return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,
                    "Stale callback info: its call has returned, or it belongs to another env");
}

napi_status napi_get_cb_info(napi_env env, napi_callback_info cbinfo, size_t *argc,
                             napi_value *argv, napi_value *this_arg, void **data) {
    API_CHECK_CALLER(env);
    if (UNLIKELY(check_info(env, cbinfo) != napi_ok)) return napi_invalid_arg;
    API_NOT_NULL(argc || !argv);
    const local *arguments = call_arguments(cbinfo);
    for (size_t i = 0, room = argv != NULL ? *argc : 0; i < room; i++)
        argv[i] = i < cbinfo->argc ? local_handle(&arguments[i]) : (napi_value)VALUE_UNDEFINED;
    if (argc != NULL) *argc = cbinfo->argc;
    if (this_arg != NULL) *this_arg = local_handle(&arguments[-1]);
    if (data != NULL) *data = cbinfo->callee->data;
    return api_ok(env);
}

napi_status napi_get_new_target(napi_env env, napi_callback_info cbinfo, napi_value *result) {
    API_ENTER(env);
    API_TRY_STATUS(check_info(env, cbinfo));
    API_NOT_NULL(result);
    if (cbinfo->new_target == VALUE_EMPTY) API_RETURN(result, NULL);
    API_RETURN_HANDLE(result, cbinfo->new_target);
}
