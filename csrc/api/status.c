/* Statuses and their messages. */
#include "api/napi/dialect.h"
#include "heap/collector.h"

static const char *const usual_messages[] = {
    [napi_invalid_arg] = "Invalid parameter",
    [napi_object_expected] = "Need object",
    [napi_string_expected] = "Need string",
    [napi_name_expected] = "Need string or symbol",
    [napi_function_expected] = "Need function",
    [napi_number_expected] = "Need number",
    [napi_boolean_expected] = "Need boolean",
    [napi_array_expected] = "Need array",
    [napi_generic_failure] = "Generic failure",
    [napi_pending_exception] = "An exception is blocking",
    [napi_cancelled] = "Asynchronous work cancelled",
    [napi_escape_called_twice] = "Escape called twice",
    [napi_handle_scope_mismatch] = "Handle scope mismatch",
    [napi_callback_scope_mismatch] = "Callback scope mismatch",
    [napi_queue_full] = "Asynchronous work queue is full",
    [napi_closing] = "Asynchronous work handle is closing",
    [napi_bigint_expected] = "Need bigint",
    [napi_date_expected] = "Need date",
    [napi_arraybuffer_expected] = "Need arraybuffer",
    [napi_detachable_arraybuffer_expected] = "Need detachable arraybuffer",
    [napi_would_deadlock] = "The wait would never end",
    [napi_no_external_buffers_allowed] = "External buffers are not allowed",
    [napi_cannot_run_js] = "The env is closing",
};

/* Addons show these to their users, who search for them. */
static const char *const node_messages[COUNT_OF(usual_messages)] = {
    [napi_invalid_arg] = "Invalid argument",
    [napi_object_expected] = "An object was expected",
    [napi_string_expected] = "A string was expected",
    [napi_name_expected] = "A string or symbol was expected",
    [napi_function_expected] = "A function was expected",
    [napi_number_expected] = "A number was expected",
    [napi_boolean_expected] = "A boolean was expected",
    [napi_array_expected] = "An array was expected",
    [napi_generic_failure] = "Unknown failure",
    [napi_pending_exception] = "An exception is pending",
    [napi_cancelled] = "The async work item was cancelled",
    [napi_escape_called_twice] = "napi_escape_handle already called on scope",
    [napi_handle_scope_mismatch] = "Invalid handle scope usage",
    [napi_callback_scope_mismatch] = "Invalid callback scope usage",
    [napi_queue_full] = "Thread-safe function queue is full",
    [napi_closing] = "Thread-safe function handle is closing",
    [napi_bigint_expected] = "A bigint was expected",
    [napi_date_expected] = "A date was expected",
    [napi_arraybuffer_expected] = "An arraybuffer was expected",
    [napi_detachable_arraybuffer_expected] = "A detachable arraybuffer was expected",
    [napi_would_deadlock] = "Main thread would deadlock",
    [napi_no_external_buffers_allowed] = "External buffers are not allowed",
    [napi_cannot_run_js] = "Cannot run JavaScript",
};

void api_note_failure(napi_env env, napi_status status, ark_cause cause, const char *message) {
    env->last_error = (napi_extended_error_info){message != NULL ? message : usual_messages[status],
                                                 NULL, cause, status};
    if (cause == ark_cause_stale_handle && message != NULL) strict_fault(message);
}

napi_status api_failure_status(napi_env env) {
    if (!env->out_of_memory) {
        ASSERT(env->exception != VALUE_EMPTY, "a step failed without a reason");
        return api_fail(env, napi_pending_exception, error_cause(env->exception), NULL);
    }
    env->out_of_memory = false;
    return api_fail(env, napi_generic_failure, ark_cause_out_of_memory,
                    "Out of memory: the heap's limit, or the system's, has been reached");
}

bool api_collect_and_retry(napi_env env) {
    mutator *m = env_mutator(env);
    /* The heap's garbage may be what leaves no memory for malloc, too. */
    bool might_help = m->refused || (env->out_of_memory && !m->failed_on_request);
    bool worth_it = might_help && LOAD_RELAXED(&m->state) == MUTATOR_FRESH;
    m->refused = m->failed_on_request = false;
    if (!worth_it) return false;
    env->out_of_memory = false;
    mutator_leave(m);
    heap_collect(m);
    return mutator_enter_as(m, MUTATOR_RETRYING);
}

napi_status api_bad_handle(napi_env env, napi_value handle, napi_status wrong_type) {
    API_NOT_NULL(handle);
    API_REQUIRE(handle_value(env, handle) == VALUE_EMPTY, wrong_type);
    return api_fail(
        env, napi_invalid_arg, ark_cause_stale_handle,
        "Stale handle: its scope has closed, it was deleted, or it belongs to another env");
}

napi_status api_stale_reference(napi_env env) {
    return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,
                    "Stale reference: it was deleted, or it belongs to another env");
}

napi_status ark_ohos_get_last_error_info(napi_env env, const napi_extended_error_info **result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(result);
    if (env->last_error.error_code == napi_ok) env->last_error = (napi_extended_error_info){0};
    *result = &env->last_error;
    return napi_ok;
}

/* Node.js has no words for these. */
static bool needs_own_words(uint32_t cause) {
    return cause == ark_cause_stale_handle || cause == ark_cause_out_of_memory ||
           cause == ark_cause_unsupported;
}

napi_status napi_get_last_error_info(napi_env env, const napi_extended_error_info **result) {
    napi_status status = ark_ohos_get_last_error_info(env, result);
    if (status != napi_ok) return status;
    napi_extended_error_info *last = &env->last_error;
    if ((size_t)last->error_code < COUNT_OF(usual_messages) &&
        (last->error_message == usual_messages[last->error_code] ||
         (api_serves_addon(env) && !needs_own_words(last->engine_error_code))))
        last->error_message = node_messages[last->error_code];
    return napi_ok;
}
