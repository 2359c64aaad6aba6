/* Asynchronous work, thread-safe functions and callback scopes. */
#include "addon/async_work.h"
#include "addon/threadsafe.h"
#include "api/device.h"
#include "api/napi/dialect.h"
#include "object/function.h"

static napi_status create_async_work(napi_env env, napi_value resource, napi_value name,
                                     napi_async_execute_callback execute,
                                     napi_async_complete_callback complete, void *data,
                                     napi_async_work *result, dialect as) {
    API_ENTER(env);
    API_DEVICE_ARGUMENT(as, name, "a resource name");
    API_DEVICE_ARGUMENT(as, complete, "a complete callback");
    API_NOT_NULL(execute && result && (name || !api_serves_addon(env)));
    async_work *w = work_new(env, handle_value(env, resource), execute, complete, data);
    API_TRY(w);
    API_RETURN(result, w);
}
API_IN_BOTH_DIALECTS(create_async_work,
                     (napi_env env, napi_value resource, napi_value name,
                      napi_async_execute_callback execute, napi_async_complete_callback complete,
                      void *data, napi_async_work *result),
                     (env, resource, name, execute, complete, data, result))

#define API_OWN_WORK(work)                                                                         \
    API_NOT_NULL(work);                                                                            \
    if (!work_belongs_to(work, env))                                                               \
    return api_fail(env, napi_invalid_arg, ark_cause_stale_handle,                                 \
                    "The work belongs to another env")

napi_status napi_delete_async_work(napi_env env, napi_async_work work) {
    API_ENTER(env);
    API_OWN_WORK(work);
    work_delete(env, work);
    return api_ok(env);
}

static napi_status queue_work(napi_env env, napi_async_work work, napi_qos_t qos, uintptr_t lane) {
    API_ENTER(env);
    API_OWN_WORK(work);
    if (work_is_outstanding(work))
        return api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                        "The work is queued already, and has not completed");
    API_TRY(work_queue(env, work, qos, lane));
    return api_ok(env);
}

napi_status napi_queue_async_work(napi_env env, napi_async_work work) {
    return queue_work(env, work, napi_qos_default, 0);
}
napi_status napi_queue_async_work_with_qos(napi_env env, napi_async_work work, napi_qos_t qos) {
    return queue_work(env, work, qos, 0);
}
napi_status napi_queue_async_work_with_queue(napi_env env, napi_async_work work, napi_qos_t qos,
                                             uintptr_t task_id) {
    API_CHECK_ENV(env);
    API_REQUIRE(task_id != 0, napi_invalid_arg);
    return queue_work(env, work, qos, task_id);
}

napi_status napi_cancel_async_work(napi_env env, napi_async_work work) {
    API_CHECK_ENV(env);
    API_OWN_WORK(work);
    return work_cancel(work) ? api_ok(env)
                             : api_fail(env, napi_generic_failure, ark_cause_bad_argument,
                                        "The work has started, or is not queued");
}

static napi_status create_threadsafe_function(napi_env env, napi_value func, napi_value resource,
                                              napi_value name, size_t max_queue_size,
                                              size_t initial_thread_count, void *finalize_data,
                                              napi_finalize finalize, void *context,
                                              napi_threadsafe_function_call_js call_js,
                                              napi_threadsafe_function *result, dialect as) {
    API_ENTER(env);
    API_DEVICE_ARGUMENT(as, name, "a resource name");
    API_DEVICE_NEEDS(initial_thread_count <= DEVICE_MOST_THREADS_OF_A_FUNCTION, napi_invalid_arg,
                     "an initial thread count of at most 128");
    API_NOT_NULL(result && (func || call_js) && (name || !api_serves_addon(env)));
    API_VALUE_OR(callee, func, VALUE_EMPTY);
    API_REQUIRE(initial_thread_count > 0 && (func == NULL || value_is_function(callee)),
                napi_invalid_arg);
    threadsafe *f = threadsafe_new(
        env, callee, handle_value(env, resource),
        (threadsafe_options){
            max_queue_size, initial_thread_count, call_js, {finalize_data, finalize, context, 0}});
    API_TRY(f);
    API_RETURN(result, f);
}
API_IN_BOTH_DIALECTS(create_threadsafe_function,
                     (napi_env env, napi_value func, napi_value resource, napi_value name,
                      size_t max_queue_size, size_t initial_thread_count, void *finalize_data,
                      napi_finalize finalize, void *context,
                      napi_threadsafe_function_call_js call_js, napi_threadsafe_function *result),
                     (env, func, resource, name, max_queue_size, initial_thread_count,
                      finalize_data, finalize, context, call_js, result))

napi_status napi_get_threadsafe_function_context(napi_threadsafe_function func, void **result) {
    if (func == NULL || result == NULL) return napi_invalid_arg;
    *result = threadsafe_context(func);
    return napi_ok;
}

napi_status napi_call_threadsafe_function(napi_threadsafe_function func, void *data,
                                          napi_threadsafe_function_call_mode mode) {
    return func != NULL ? threadsafe_call(func, data, mode == napi_tsfn_blocking)
                        : napi_invalid_arg;
}

napi_status napi_call_threadsafe_function_with_priority(napi_threadsafe_function func, void *data,
                                                        napi_task_priority priority, bool is_tail) {
    if (func == NULL || (unsigned)priority > napi_priority_idle) return napi_invalid_arg;
    return threadsafe_post(func, data, priority, !is_tail);
}

napi_status napi_acquire_threadsafe_function(napi_threadsafe_function func) {
    return func != NULL ? threadsafe_acquire(func) : napi_invalid_arg;
}

napi_status napi_release_threadsafe_function(napi_threadsafe_function func,
                                             napi_threadsafe_function_release_mode mode) {
    return func != NULL ? threadsafe_release(func, mode == napi_tsfn_abort) : napi_invalid_arg;
}

static napi_status keep_loop_alive(napi_env env, napi_threadsafe_function func, bool keeps) {
    API_CHECK_ENV(env);
    API_NOT_NULL(func);
    threadsafe_keep_loop_alive(func, keeps);
    return api_ok(env);
}

napi_status napi_ref_threadsafe_function(napi_env env, napi_threadsafe_function func) {
    return keep_loop_alive(env, func, true);
}
napi_status napi_unref_threadsafe_function(napi_env env, napi_threadsafe_function func) {
    return keep_loop_alive(env, func, false);
}

static napi_status async_init(napi_env env, napi_value resource, napi_value name,
                              napi_async_context *result, dialect as) {
    (void)resource;
    API_CHECK_CALLER(env);
    API_DEVICE_ARGUMENT(as, name, "a resource name");
    API_NOT_NULL(result && (name || !api_serves_addon(env)));
    API_RETURN(result, (napi_async_context)env);
}
API_IN_BOTH_DIALECTS(async_init,
                     (napi_env env, napi_value resource, napi_value name,
                      napi_async_context *result),
                     (env, resource, name, result))

napi_status napi_async_destroy(napi_env env, napi_async_context context) {
    API_CHECK_ENV(env);
    API_NOT_NULL(context);
    return api_ok(env);
}

/* A scope is its depth. */
napi_status napi_open_callback_scope(napi_env env, napi_value resource, napi_async_context context,
                                     napi_callback_scope *result) {
    (void)resource;
    API_ENTER(env);
    API_DEVICE_NEEDS(context, napi_invalid_arg,
                     "a context from napi_async_init, and crashes without");
    API_NOT_NULL(result);
    module_ledger *ledger = ledger_of(env);
    API_TRY(ledger);
    API_RETURN(result, (napi_callback_scope)++ledger->callback_scopes);
}

napi_status napi_close_callback_scope(napi_env env, napi_callback_scope scope) {
    API_ENTER(env);
    API_NOT_NULL(scope);
    module_ledger *ledger = ledger_if_any(env);
    API_REQUIRE(ledger != NULL && ledger->callback_scopes != 0, napi_callback_scope_mismatch);
    if (--ledger->callback_scopes == 0 && env->call == NULL && env->exception == VALUE_EMPTY)
        API_TRY(loop_run_jobs(env));
    return api_ok(env);
}

/* Node.js boxes a primitive. For a host NULL and undefined will do, as in napi_call_function. */
static napi_status check_receiver(napi_env env, napi_value recv, napi_value func, dialect as) {
    API_ENTER_GUARDED(env);
    API_DEVICE_NEEDS(value_is_object(handle_value(env, recv)),
                     recv != NULL ? napi_object_expected : napi_invalid_arg,
                     "the receiver to be an object");
    bool is_lenient = as == AS_NODE && !api_serves_addon(env);
    if (is_lenient && value_is_function(handle_value(env, func))) return napi_ok;
    API_NOT_NULL(recv && func);
    API_TARGET(o, recv, as);
    (void)o;
    return napi_ok;
}

static napi_status make_callback(napi_env env, napi_async_context context, napi_value recv,
                                 napi_value func, size_t argc, const napi_value *argv,
                                 napi_value *result, dialect as) {
    (void)context;
    napi_callback_scope scope = NULL;
    napi_status status = check_receiver(env, recv, func, as);
    if (status == napi_ok)
        status = napi_open_callback_scope(env, NULL, (napi_async_context)env, &scope);
    if (status != napi_ok) return status;
    status = (as == AS_NODE ? napi_call_function : ark_ohos_call_function)(env, recv, func, argc,
                                                                           argv, result);
    if (status == napi_ok) return napi_close_callback_scope(env, scope);
    ledger_if_any(env)->callback_scopes--;
    return status;
}
API_IN_BOTH_DIALECTS(make_callback,
                     (napi_env env, napi_async_context context, napi_value recv, napi_value func,
                      size_t argc, const napi_value *argv, napi_value *result),
                     (env, context, recv, func, argc, argv, result))

static void throw_uncaught(napi_env env, job *self) { throw_value(env, self->values[0]); }

static napi_status fatal_exception(napi_env env, napi_value err, dialect as) {
    API_ENTER_GUARDED(env);
    API_VALUE(thrown, err);
    API_DEVICE_ARGUMENT(as, value_is(thrown, ark_kind_error), "an Error object");
    job *report = job_new(env, throw_uncaught);
    API_TRY(report);
    report->values[0] = thrown;
    job_queue(env, report);
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(fatal_exception, (napi_env env, napi_value err), (env, err))
