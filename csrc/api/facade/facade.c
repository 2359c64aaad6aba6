/* The calls that only the two facades need, apart from those of peek.c. */
#include "ark/facade.h"

#include "api/napi/descriptors.h"
#include "containers/buffer/buffer.h"
#include "object/bigint_text.h"
#include "object/watch.h"

napi_status ark_set_host_data(napi_env env, void *data) {
    API_CHECK_ENV(env);
    env->host_data = data;
    return api_ok(env);
}

napi_status ark_get_host_data(napi_env env, void **result) {
    API_CHECK_ENV(env);
    API_NOT_NULL(result);
    API_RETURN(result, env->host_data);
}

napi_status ark_watch_reference(napi_env env, napi_ref ref, napi_finalize finalize, void *data) {
    API_ENTER(env);
    API_NOT_NULL(ref && finalize);
    API_REQUIRE(!env->realm->closing, napi_cannot_run_js);
    if (reference_find(&env->realm->references, (uintptr_t)ref) == NULL)
        return api_stale_reference(env);
    API_TRY(watch_reference(env, (uintptr_t)ref, finalize, data));
    return api_ok(env);
}

static napi_status check_info(napi_env env, napi_callback_info info, const void *result) {
    napi_status status = napi_get_cb_info(env, info, NULL, NULL, NULL, NULL);
    if (status != napi_ok) return status;
    API_NOT_NULL(result);
    return napi_ok;
}

napi_status ark_get_callee(napi_env env, napi_callback_info info, napi_value *result) {
    napi_status status = check_info(env, info, result);
    if (status == napi_ok) *result = local_handle(&call_arguments(info)[-2]);
    return status;
}

napi_status ark_get_argument(napi_env env, napi_callback_info info, size_t index,
                             napi_value *result) {
    napi_status status = check_info(env, info, result);
    if (status != napi_ok) return status;
    if (index >= info->argc) return napi_get_undefined(env, result);
    API_RETURN(result, local_handle(&call_arguments(info)[index]));
}

void ark_read_call(napi_callback_info info, ark_call *result) {
    const local *arguments = call_arguments(info);
    size_t argc = result->argc = info->argc;
    result->this_arg = local_handle(&arguments[-1]);
    result->data = info->callee->data;
#pragma GCC unroll 6
    for (size_t i = 0; i < COUNT_OF(result->argv) && i < argc; i++)
        result->argv[i] = local_handle(&arguments[i]);
}

napi_status ark_is_buffer_tied_to_env(napi_env env, napi_value handle, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(array_buffer, b, handle, ark_kind_array_buffer, napi_arraybuffer_expected);
    value memory = slot_load(&b->memory);
    API_RETURN(result, value_is_cell(memory) && cell_has(value_cell(memory), CELL_LOCAL));
}

napi_status ark_create_local_class(napi_env env, const ark_native_body *body, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(body && body->callback && result);
    class_definition definition;
    API_TRY(class_definition_start(env, &definition, CLASS_LOCAL, api_name(env, NULL, 0), 0) &&
            definition.name);
    definition.constructor = (function_body){.callback = body->callback, .data = body->data};
    function *f = class_define(env, &definition);
    native_data data = {body->data, body->finalize, body->hint, body->native_size};
    API_TRY(f && locals_reserve(env, 1) && function_own_data(env, f, data));
    API_RETURN_HANDLE(result, cell_value(f));
}

napi_status ark_get_function_body(napi_env env, napi_value handle, ark_native_body *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(function, f, handle, ark_kind_function, napi_function_expected);
    *result = (ark_native_body){0};
    if (f->callback == NULL) return api_ok(env);
    result->callback = f->callback;
    result->data = f->data;
    value owned = slot_load(&f->owned);
    if (value_is(owned, KIND_NATIVE)) {
        native *record = value_cell(owned);
        result->finalize = record->finalize;
        result->hint = record->hint;
        result->native_size = record->size;
    }
    return api_ok(env);
}

napi_status ark_coerce_to_bigint(napi_env env, napi_value handle, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN_HANDLE(result, value_to_bigint(env, v));
}

napi_status ark_set_function_name(napi_env env, napi_value handle, napi_value name) {
    API_ENTER_GUARDED(env);
    API_CELL(function, f, handle, ark_kind_function, napi_function_expected);
    API_VALUE(text, name);
    API_REQUIRE(value_is(text, ark_kind_string), napi_string_expected);
    API_TRY(function_rename(env, f, text));
    return api_ok(env);
}
