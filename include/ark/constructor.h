/** Running a Sendable class's constructor for a subclass, as `super(...)` does. */
#ifndef ARK_CONSTRUCTOR_H
#define ARK_CONSTRUCTOR_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Whether a host gave the class a constructor callback. */
NAPI_EXTERN napi_status ark_has_constructor(napi_env env, napi_value sendable_class, bool *result);
/**
 * Runs that callback on an instance of the class or of a subclass, such as one from
 * `ark_new_blank_instance`. The new target is the instance's class; the result is ignored. It also
 * runs the constructor of SendableArray, a buffer, a typed array or BitVector.
 */
NAPI_EXTERN napi_status ark_call_constructor(napi_env env, napi_value sendable_class,
                                             napi_value instance, size_t argc,
                                             const napi_value *argv);

EXTERN_C_END

#endif
