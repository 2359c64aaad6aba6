/* Serialization, and objects that travel as native data. */
#include "api/api.h"
#include "graph/serialize.h"

static bool is_list(value v) {
    return v == VALUE_UNDEFINED || (value_is(v, ark_kind_array) && !value_is_sendable(v));
}

typedef enum { FAILURE_THROWS, FAILURE_GIVES_NULL } failure_style;

static napi_status serialize_value(napi_env env, napi_value handle, napi_value transfer_handle,
                                   napi_value clone_handle, serialize_options options,
                                   failure_style style, void **result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_VALUE(transfer_list, transfer_handle);
    API_VALUE_OR(clone_list, clone_handle, VALUE_UNDEFINED);
    options.transfer_list = transfer_list;
    options.clone_list = clone_list;
    bool was_pending = env->exception != VALUE_EMPTY;
    graph *g = was_pending ? NULL : serialize(env, v, options);
    API_TRY(g != NULL || (style == FAILURE_GIVES_NULL && !env->out_of_memory));
    if (g == NULL && !was_pending) env->exception = VALUE_EMPTY;
    API_RETURN(result, g);
}

static napi_status check_lists(napi_env env, napi_value transfer_list, napi_value clone_list) {
    API_ENTER(env);
    API_VALUE_IF(is_list, transferred, transfer_list, napi_invalid_arg);
    API_VALUE_IF(is_list, cloned, clone_list, napi_invalid_arg);
    return napi_ok;
}

napi_status napi_serialize(napi_env env, napi_value object, napi_value transfer_list,
                           napi_value clone_list, void **result) {
    napi_status status = check_lists(env, transfer_list, clone_list);
    if (status != napi_ok) return status;
    return napi_serialize_inner(env, object, transfer_list, clone_list, false, false, result);
}

napi_status napi_serialize_inner(napi_env env, napi_value object, napi_value transfer_list,
                                 napi_value clone_list, bool transfer, bool clone, void **result) {
    serialize_options options = {.transfer_by_default = transfer, .clone_by_default = clone};
    return serialize_value(env, object, transfer_list, clone_list, options, FAILURE_GIVES_NULL,
                           result);
}

napi_status ark_serialize(napi_env env, napi_value object, napi_value transfer_list,
                          napi_value clone_list, bool transfer, bool clone, void **result) {
    serialize_options options = {.transfer_by_default = transfer, .clone_by_default = clone};
    return serialize_value(env, object, transfer_list, clone_list, options, FAILURE_THROWS, result);
}

napi_status napi_deserialize(napi_env env, void *data, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(data && result);
    API_TRY(locals_reserve(env, 1)); /* transferred buffers arrive only once */
    API_RETURN_HANDLE(result, deserialize(env, data));
}

void ark_delete_serialization(void *data) {
    if (data != NULL) serialization_delete(data);
}

napi_status napi_delete_serialization_data(napi_env env, void *data) {
    API_CHECK_ENV_ON_ANY_THREAD(env);
    API_NOT_NULL(data);
    serialization_delete(data);
    return api_ok(env);
}

napi_status napi_coerce_to_native_binding_object(napi_env env, napi_value handle,
                                                 napi_native_binding_detach_callback detach,
                                                 napi_native_binding_attach_callback attach,
                                                 void *pointer, void *hint) {
    API_ENTER(env);
    API_NOT_NULL(detach && attach && pointer);
    API_OBJECT(o, handle);
    API_REQUIRE(object_is_local(o), napi_generic_failure);
    native_binding model = {.detach = detach, .attach = attach, .pointer = pointer, .hint = hint};
    API_TRY(binding_add(env, o, &model));
    return api_ok(env);
}

napi_status napi_add_detached_finalizer(napi_env env, napi_value handle,
                                        napi_detach_finalize_callback finalize, void *hint) {
    API_ENTER(env);
    API_NOT_NULL(finalize);
    API_OBJECT(o, handle);
    native_binding *binding = binding_of(o);
    API_REQUIRE(binding != NULL, napi_object_expected);
    binding->finalize = finalize;
    binding->finalize_hint = hint;
    return api_ok(env);
}
