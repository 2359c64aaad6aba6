/* Weak maps and sets, by handle. */
#include "ark/weak.h"

#include "api/api.h"
#include "builtins/weak_map.h"

static bool is_weak(value v) { return value_is_weak_map(v) || value_is_weak_set(v); }

#define API_WEAK(name, handle)                                                                     \
    API_VALUE_IF(is_weak, name##_value, handle, napi_object_expected);                             \
    object *name = value_cell(name##_value)

static napi_status create(napi_env env, builtin_class *described, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(builtin_new(env, described)));
}

napi_status ark_create_weak_map(napi_env env, napi_value *result) {
    return create(env, &weak_map_class, result);
}
napi_status ark_create_weak_set(napi_env env, napi_value *result) {
    return create(env, &weak_set_class, result);
}

napi_status ark_weak_put(napi_env env, napi_value target, napi_value key_handle,
                         napi_value handle) {
    API_ENTER_GUARDED(env);
    API_WEAK(collection, target);
    API_VALUE(key, key_handle);
    API_VALUE(content, handle);
    API_TRY(weak_put(env, collection, key, value_is_weak_set(collection_value) ? key : content));
    return api_ok(env);
}

napi_status ark_weak_has(napi_env env, napi_value target, napi_value key_handle, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_WEAK(collection, target);
    API_VALUE(key, key_handle);
    API_RETURN(result, weak_get(env, collection, key) != VALUE_REMOVED);
}

napi_status ark_weak_get_size(napi_env env, napi_value target, uint32_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_WEAK(collection, target);
    uint32_t size = 0;
    for (uint32_t i = weak_slot_count(collection); i-- > 0;)
        size += weak_key_at(env, collection, i) != VALUE_REMOVED;
    API_RETURN(result, size);
}

napi_status ark_weak_get_slot_count(napi_env env, napi_value target, uint32_t *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_WEAK(collection, target);
    API_RETURN(result, weak_slot_count(collection));
}

napi_status ark_weak_get_slot(napi_env env, napi_value target, uint32_t position,
                              napi_value *key_result, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(key_result);
    API_WEAK(collection, target);
    API_TRY(locals_reserve(env, 2));
    value key = weak_key_at(env, collection, position);
    if (result != NULL)
        *result = key != VALUE_REMOVED ? handle_new(env, weak_get(env, collection, key)) : NULL;
    API_RETURN(key_result, key != VALUE_REMOVED ? handle_new(env, key) : NULL);
}
