/* Promises without deferreds. */
#include "api/api.h"
#include "loop/promise.h"

#define API_PROMISE(name, handle)                                                                  \
    API_CELL(promise, name, handle, ark_kind_promise, napi_invalid_arg)

napi_status ark_promise_create(napi_env env, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(promise_new(env)));
}

static napi_status conclude_promise(napi_env env, napi_value handle, bool rejects,
                                    napi_value outcome) {
    API_ENTER_GUARDED(env);
    API_PROMISE(p, handle);
    API_VALUE(v, outcome);
    if (p->wait != NULL)
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "The promise belongs to a wait: use ark_cancel_wait");
    API_TRY(promise_decide(env, p, rejects, v));
    return api_ok(env);
}

napi_status ark_promise_resolve(napi_env env, napi_value handle, napi_value resolution) {
    return conclude_promise(env, handle, false, resolution);
}

napi_status ark_promise_reject(napi_env env, napi_value handle, napi_value reason) {
    return conclude_promise(env, handle, true, reason);
}

napi_status ark_promise_get_state(napi_env env, napi_value handle, ark_promise_state *state,
                                  napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(state);
    API_PROMISE(p, handle);
    API_TRY(locals_reserve(env, 1));
    if (result != NULL) *result = handle_new(env, promise_result(p));
    if (result != NULL && p->state == ark_promise_rejected) promise_note_handled(env, p);
    API_RETURN(state, p->state);
}

napi_status ark_promise_then(napi_env env, napi_value handle, napi_value on_fulfilled,
                             napi_value on_rejected, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_PROMISE(p, handle);
    API_VALUE_OR(fulfilled, on_fulfilled, VALUE_UNDEFINED);
    API_VALUE_OR(rejected, on_rejected, VALUE_UNDEFINED);
    API_REQUIRE((value_is_function(fulfilled) || value_is_nullish(fulfilled)) &&
                    (value_is_function(rejected) || value_is_nullish(rejected)),
                napi_function_expected);
    promise *derived;
    API_TRY(locals_reserve(env, 1) && (derived = promise_then(env, p, fulfilled, rejected)));
    if (result != NULL) *result = handle_new(env, cell_value(derived));
    return api_ok(env);
}
