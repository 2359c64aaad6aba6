/* Local objects, as a native module would return them. The test loads this through ctypes. */
#include <napi_py.h>

#include <ark/maps.h>
#include <napi/native_api.h>

static napi_value give_seven(napi_env env, napi_callback_info info) {
    napi_value seven = NULL;
    (void)info;
    napi_create_int32(env, 7, &seven);
    return seven;
}

static napi_status build(napi_env env, napi_value *result) {
    napi_value object, array, map, set, buffer, view, big, function;
    void *data;
    napi_property_descriptor getter = {"seven", .getter = give_seven,
                                       .attributes = napi_enumerable};
    bool failed =
        napi_create_object(env, &object) || napi_create_array_with_length(env, 2, &array) ||
        napi_create_map(env, &map) || ark_create_set(env, false, &set) ||
        napi_create_arraybuffer(env, 4, &data, &buffer) ||
        napi_create_typedarray(env, napi_int16_array, 1, buffer, 2, &view) ||
        napi_create_bigint_int64(env, 5, &big) ||
        napi_create_function(env, "f", 1, give_seven, NULL, &function) ||
        napi_set_element(env, view, 0, give_seven(env, NULL)) ||
        napi_set_element(env, array, 1, object) || ark_set_add(env, set, big) ||
        napi_map_set_named_property(env, map, "set", set) ||
        napi_set_named_property(env, object, "array", array) ||
        napi_set_named_property(env, object, "map", map) ||
        napi_set_named_property(env, object, "buffer", buffer) ||
        napi_set_element(env, object, 3, view) || napi_define_properties(env, object, 1, &getter) ||
        napi_create_object(env, result) || napi_set_named_property(env, *result, "data", object) ||
        napi_set_named_property(env, *result, "function", function);
    return failed ? napi_generic_failure : napi_ok;
}

__attribute__((visibility("default"))) PyObject *local_values(void) {
    napi_env env = napi_py_env();
    napi_handle_scope scope;
    napi_value value;
    if (env == NULL || napi_open_handle_scope(env, &scope) != napi_ok) return NULL;
    napi_status status = build(env, &value);
    PyObject *result =
        status == napi_ok ? napi_py_from_value(env, value) : napi_py_raise(env, status);
    napi_close_handle_scope(env, scope);
    return result;
}
