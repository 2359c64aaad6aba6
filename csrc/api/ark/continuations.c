/* Continuations and async functions. */
#include "api/napi/descriptors.h"
#include "ark/continuation.h"
#include "sync/async_function.h"

/* Declares `name` for a value that may cross, or returns a status. NULL stands for undefined. */
#define API_CROSSING(name, handle)                                                                 \
    API_VALUE_OR(name, handle, VALUE_UNDEFINED);                                                   \
    API_TRY(process_accepts(name) ||                                                               \
            throw_type_error(env, ark_cause_not_sendable,                                          \
                             "Only sendable values cross into or out of a continuation"))

static COLD napi_status refuse_state(napi_env env, continuation_state state) {
    if (state == CONTINUATION_STALE)
        return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,
                        "The continuation has been destroyed");
    return state == CONTINUATION_MOUNTED
               ? api_fail(env, napi_invalid_arg, ark_cause_concurrent_modification,
                          "The continuation is already running")
               : api_fail(env, napi_invalid_arg, ark_cause_closed, "The continuation has finished");
}

static COLD napi_status report_cancellation(napi_env env) {
    return api_fail(env, napi_cancelled, ark_cause_cancelled,
                    "The continuation has been cancelled: clean up and return");
}

static napi_status check_suspension(napi_env env, const continuation *k, bool awaits) {
    if (k == NULL || continuation_is_async(k) != awaits)
        return api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                        awaits ? "Cannot await outside the body of an async function, or with "
                                 "another env than its own"
                               : "Cannot yield outside a continuation's entry, or with another env "
                                 "than its own");
    const char *pin = continuation_pinned(k);
    return pin == NULL ? napi_ok : api_fail(env, napi_generic_failure, ark_cause_unsupported, pin);
}

napi_status ark_continuation_create(napi_env env, void (*entry)(napi_env, void *data), void *data,
                                    ark_continuation *result) {
    API_ENTER(env);
    API_NOT_NULL(entry && result);
    bool no_stack;
    continuation *k = continuation_new(env, true, continuation_call_entry, &no_stack);
    if (no_stack)
        return api_fail(env, napi_generic_failure, ark_cause_out_of_memory, continuation_no_stack);
    API_TRY(k);
    k->entry = entry;
    k->data = data;
    API_RETURN(result, (ark_continuation)(uintptr_t)continuation_token(k));
}

napi_status ark_continuation_run(napi_env env, ark_continuation token, napi_value in,
                                 napi_value *out, bool *done) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(token);
    API_CROSSING(given, in);
    API_TRY(locals_reserve(env, 1));
    continuation *k;
    continuation_state state = continuation_claim((uintptr_t)token, false, &k);
    if (state != CONTINUATION_SUSPENDED) return refuse_state(env, state);
    API_TRY(continuation_run(env, k, given, out, done));
    return api_ok(env);
}

napi_status ark_continuation_yield(napi_env env, napi_value out, napi_value *in) {
    API_ENTER_GUARDED(env);
    continuation *k = continuation_of(env);
    API_TRY_STATUS(check_suspension(env, k, false));
    API_CROSSING(yielded, out);
    API_TRY(locals_reserve(env, 1));
    if (!continuation_yield(k, yielded)) return report_cancellation(env);
    if (in != NULL) *in = handle_new(env, k->crossing);
    return api_ok(env);
}

napi_status ark_continuation_destroy(napi_env env, ark_continuation token) {
    API_ENTER(env);
    API_NOT_NULL(token);
    continuation *k;
    continuation_state state = continuation_claim((uintptr_t)token, true, &k);
    if (state == CONTINUATION_STALE || state == CONTINUATION_MOUNTED)
        return refuse_state(env, state);
    continuation_destroy(env, k);
    return api_ok(env);
}

napi_status ark_create_async_function(napi_env env, const char *utf8name, size_t length,
                                      napi_callback body, void *data, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(body && result);
    API_RETURN_HANDLE(result, async_function_new(env, api_name(env, utf8name, length), body, data));
}

napi_status ark_await(napi_env env, napi_value awaited, napi_value *result) {
    API_ENTER_GUARDED(env);
    continuation *k = continuation_of(env);
    API_TRY_STATUS(check_suspension(env, k, true));
    API_VALUE(v, awaited);
    value outcome_value = VALUE_EMPTY;
    sync_outcome outcome = async_await(k, v, &outcome_value);
    API_TRY(outcome != SYNC_FAILED);
    if (outcome == SYNC_CANCELLED) return report_cancellation(env);
    if (result != NULL) *result = handle_new(env, outcome_value);
    return api_ok(env);
}
