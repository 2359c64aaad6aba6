/* Promises. A deferred is a strong reference to its promise. */
#include "api/api.h"
#include "loop/promise.h"

#define API_PROMISE(name, handle)                                                                  \
    API_CELL(promise, name, handle, ark_kind_promise, napi_invalid_arg)

napi_status ark_promise_create(napi_env env, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(promise_new(env)));
}

napi_status napi_create_promise(napi_env env, napi_deferred *deferred, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(deferred && result);
    value fresh = cell_value(promise_new(env));
    API_TRY(fresh && locals_reserve(env, 1));
    const reference *held = reference_new(&env->realm->references, fresh, 1);
    API_TRY(held || env_out_of_memory(env));
    *deferred = (napi_deferred)(uintptr_t)LOAD_RELAXED(&held->token);
    API_RETURN(result, handle_new(env, fresh));
}

static bool conclude(napi_env env, promise *p, bool rejects, value v) {
    if (!rejects) return promise_resolve(env, p, v);
    promise_settle(env, p, ark_promise_rejected, v);
    return true;
}

static napi_status conclude_deferred(napi_env env, napi_deferred deferred, bool rejects,
                                     napi_value handle) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(deferred);
    API_VALUE(v, handle);
    reference_table *table = &env->realm->references;
    reference *held = reference_find(table, (uintptr_t)deferred);
    if (held == NULL || !value_is_promise(slot_load(&held->content)))
        return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,
                        "Stale deferred: it has been used, or it belongs to another env");
    uint32_t mark = env->top;
    value p = slot_load(&held->content);
    bool concluded = env_keep(env, p) && conclude(env, value_cell(p), rejects, v);
    env->top = mark;
    API_TRY(concluded);
    /* A getter for `then` may have used the deferred meanwhile. */
    if ((held = reference_find(table, (uintptr_t)deferred)) != NULL) reference_delete(table, held);
    return api_ok(env);
}

napi_status napi_resolve_deferred(napi_env env, napi_deferred deferred, napi_value resolution) {
    return conclude_deferred(env, deferred, false, resolution);
}
napi_status napi_reject_deferred(napi_env env, napi_deferred deferred, napi_value rejection) {
    return conclude_deferred(env, deferred, true, rejection);
}

static napi_status conclude_promise(napi_env env, napi_value handle, bool rejects,
                                    napi_value outcome) {
    API_ENTER_GUARDED(env);
    API_PROMISE(p, handle);
    API_VALUE(v, outcome);
    if (p->wait != NULL)
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        "The promise belongs to a wait: use ark_cancel_wait");
    API_TRY(conclude(env, p, rejects, v));
    return api_ok(env);
}

napi_status ark_promise_resolve(napi_env env, napi_value handle, napi_value resolution) {
    return conclude_promise(env, handle, false, resolution);
}
napi_status ark_promise_reject(napi_env env, napi_value handle, napi_value reason) {
    return conclude_promise(env, handle, true, reason);
}

napi_status napi_is_promise(napi_env env, napi_value handle, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, value_is_promise(v));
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
