/* Functions, calls and callbacks. */
#include "api/napi/calls.h"
#include "api/napi/descriptors.h"
#include "api/napi/dialect.h"
#include "object/builtin.h"
#include "object/convert.h"

static napi_status create_function(napi_env env, const char *utf8name, size_t length,
                                   function_body body, uint64_t flags, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(body.callback && result);
    function *f = function_new(env, api_name(env, utf8name, length), body, true);
    if (f != NULL) cell_set_flags(f, flags);
    API_RETURN_HANDLE(result, cell_value(f));
}

napi_status napi_create_function(napi_env env, const char *utf8name, size_t length,
                                 napi_callback cb, void *data, napi_value *result) {
    return create_function(env, utf8name, length, (function_body){.callback = cb, .data = data},
                           FUNCTION_AS_NODE, result);
}

napi_status ark_ohos_create_function(napi_env env, const char *utf8name, size_t length,
                                     napi_callback cb, void *data, napi_value *result) {
    (void)length;
    return create_function(env, utf8name != NULL ? utf8name : "defaultName", NAPI_AUTO_LENGTH,
                           (function_body){.callback = cb, .data = data}, 0, result);
}

INLINE napi_status not_a_function(dialect as) {
    return as == AS_NODE ? napi_invalid_arg : napi_function_expected;
}

INLINE napi_status call_function(napi_env env, napi_value recv, napi_value func, size_t argc,
                                 const napi_value *argv, napi_value *result, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(argv || argc == 0);
    API_NOT_NULL(recv || as != AS_NODE || !api_serves_addon(env));
    API_VALUE_OR(receiver, recv, VALUE_UNDEFINED);
    API_CELL(function, f, func, ark_kind_function, not_a_function(as));
    API_TRY_STATUS(push_call(env, f, receiver, argc, argv));
    value returned = call_finish(env, argc);
    if (result != NULL) API_RETURN_HANDLE(result, returned);
    API_TRY(returned);
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(call_function,
                     (napi_env env, napi_value recv, napi_value func, size_t argc,
                      const napi_value *argv, napi_value *result),
                     (env, recv, func, argc, argv, result))

INLINE napi_status new_instance(napi_env env, napi_value constructor, size_t argc,
                                const napi_value *argv, napi_value *result, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (argv || argc == 0));
    API_CELL(function, f, constructor, ark_kind_function, not_a_function(as));
    API_TRY_STATUS(push_call(env, f, VALUE_UNDEFINED, argc, argv));
    API_RETURN_HANDLE(result, call_construct(env, argc));
}
API_IN_BOTH_DIALECTS(new_instance,
                     (napi_env env, napi_value constructor, size_t argc, const napi_value *argv,
                      napi_value *result),
                     (env, constructor, argc, argv, result))

INLINE napi_status check_info(napi_env env, napi_callback_info info) {
    API_NOT_NULL(info);
    for (const call *c = env->call; c != NULL; c = c->caller)
        if (LIKELY(c == info && c->callee != NULL)) return napi_ok;
    return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,
                    "Stale callback info: its call has returned, or it belongs to another env");
}

/* V8 does this before each call. Few callbacks ask for such a receiver, so here it waits for that.
 */
static NOINLINE napi_status give_receiver_as_object(napi_env env, const call *c,
                                                    napi_value *result) {
    API_ENTER(env);
    object *o =
        value_is_nullish(c->receiver) ? global_object(env) : value_to_object(env, c->receiver);
    local *place = (local *)&call_arguments(c)[-1];
    if (o != NULL) place->content = cell_value(o); /* the primitive stays alive in its box */
    if (o == NULL) env_forget_refusal(env); /* nobody checks this call, so it must not fail */
    API_RETURN(result, local_handle(place));
}

/* OpenHarmony ignores the array then. */
static COLD napi_status give_info_without_count(napi_env env, napi_callback_info cbinfo,
                                                napi_value *this_arg, void **data) {
    API_NOT_NULL(!api_serves_addon(env));
    return napi_get_cb_info(env, cbinfo, NULL, NULL, this_arg, data);
}

napi_status napi_get_cb_info(napi_env env, napi_callback_info cbinfo, size_t *argc,
                             napi_value *argv, napi_value *this_arg, void **data) {
    API_CHECK_CALLER(env);
    if (UNLIKELY(check_info(env, cbinfo) != napi_ok)) return napi_invalid_arg;
    if (UNLIKELY(argv != NULL && argc == NULL))
        return give_info_without_count(env, cbinfo, this_arg, data);
    const local *arguments = call_arguments(cbinfo);
    for (size_t i = 0, room = argv != NULL ? *argc : 0; i < room; i++)
        argv[i] = i < cbinfo->argc ? local_handle(&arguments[i]) : (napi_value)VALUE_UNDEFINED;
    if (argc != NULL) *argc = cbinfo->argc;
    if (data != NULL) *data = cbinfo->callee->data;
    if (this_arg == NULL) return api_ok(env);
    if (UNLIKELY(!value_is_object(arguments[-1].content)) &&
        cell_has(cbinfo->callee, FUNCTION_AS_NODE))
        return give_receiver_as_object(env, cbinfo, this_arg);
    *this_arg = local_handle(&arguments[-1]);
    return api_ok(env);
}

napi_status napi_get_new_target(napi_env env, napi_callback_info cbinfo, napi_value *result) {
    API_ENTER(env);
    API_TRY_STATUS(check_info(env, cbinfo));
    API_NOT_NULL(result);
    if (cbinfo->new_target == VALUE_EMPTY) API_RETURN(result, NULL);
    API_RETURN_HANDLE(result, cbinfo->new_target);
}
