/** Native functions and classes, and calls to them. */
#ifndef ARK_NODE_API_FUNCTIONS_H
#define ARK_NODE_API_FUNCTIONS_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** A local function, which is also a constructor. Its `this` is always an object. */
NAPI_EXTERN napi_status napi_create_function(napi_env env, const char *utf8name, size_t length,
                                             napi_callback cb, void *data, napi_value *result);
/** A local class. `napi_static` members go on the constructor, the rest on the prototype. Its
 * methods throw unless `this` is an instance. */
NAPI_EXTERN napi_status napi_define_class(napi_env env, const char *utf8name, size_t length,
                                          napi_callback constructor, void *data,
                                          size_t property_count,
                                          const napi_property_descriptor *properties,
                                          napi_value *result);
/** `result` and items of `argv` may be NULL, as may a host's `recv`. Calls nested too deeply for
 * the stack throw a RangeError. */
NAPI_EXTERN napi_status napi_call_function(napi_env env, napi_value recv, napi_value func,
                                           size_t argc, const napi_value *argv, napi_value *result);
/** Allocates an instance and runs the constructor. An object that it returns replaces the instance.
 */
NAPI_EXTERN napi_status napi_new_instance(napi_env env, napi_value constructor, size_t argc,
                                          const napi_value *argv, napi_value *result);
/** `*argc` is the room in `argv` on entry, and the number of arguments passed on return. */
NAPI_EXTERN napi_status napi_get_cb_info(napi_env env, napi_callback_info cbinfo, size_t *argc,
                                         napi_value *argv, napi_value *this_arg, void **data);
/** The class being constructed, or NULL in a plain call. */
NAPI_EXTERN napi_status napi_get_new_target(napi_env env, napi_callback_info cbinfo,
                                            napi_value *result);

EXTERN_C_END

#endif
