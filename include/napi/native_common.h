/** OpenHarmony's macros for checking calls and for writing property descriptors. */
#ifndef ARK_NAPI_NATIVE_COMMON_H
#define ARK_NAPI_NATIVE_COMMON_H

#include "native_api.h"

#define NAPI_RETVAL_NOTHING

/** Throws an Error that says why the last call failed, unless an exception is pending. */
#define GET_AND_THROW_LAST_ERROR(env)                                                              \
    do {                                                                                           \
        const napi_extended_error_info *ark_info = NULL;                                           \
        napi_get_last_error_info(env, &ark_info);                                                  \
        const char *ark_reason = ark_info != NULL ? ark_info->error_message : NULL;                \
        bool ark_pending = false;                                                                  \
        napi_is_exception_pending(env, &ark_pending);                                              \
        if (!ark_pending)                                                                          \
            napi_throw_error(env, NULL, ark_reason != NULL ? ark_reason : "empty error message");  \
    } while (0)

/** Throws and returns `failed` if the assertion is false. `message` is a literal. */
#define NAPI_ASSERT_BASE(env, assertion, message, failed)                                          \
    do {                                                                                           \
        if (!(assertion)) {                                                                        \
            napi_throw_error(env, NULL, "assertion (" #assertion ") failed: " message);            \
            return failed;                                                                         \
        }                                                                                          \
    } while (0)
#define NAPI_ASSERT(env, assertion, message) NAPI_ASSERT_BASE(env, assertion, message, NULL)
#define NAPI_ASSERT_RETURN_VOID(env, assertion, message)                                           \
    NAPI_ASSERT_BASE(env, assertion, message, NAPI_RETVAL_NOTHING)

/** Throws and returns `failed` if the call does not give `napi_ok`. */
#define NAPI_CALL_BASE(env, call, failed)                                                          \
    do {                                                                                           \
        if ((call) != napi_ok) {                                                                   \
            GET_AND_THROW_LAST_ERROR(env);                                                         \
            return failed;                                                                         \
        }                                                                                          \
    } while (0)
#define NAPI_CALL(env, call) NAPI_CALL_BASE(env, call, NULL)
#define NAPI_CALL_RETURN_VOID(env, call) NAPI_CALL_BASE(env, call, NAPI_RETVAL_NOTHING)

// clang-format off
#define ARK_DESCRIBE(name, method, getter, setter, value, bits, data) \
    {name, NULL, method, getter, setter, value, (napi_property_attributes)(bits), data}
#define ARK_DESCRIBE_VALUE(name, value, bits) ARK_DESCRIBE(name, NULL, NULL, NULL, value, bits, NULL)
#define ARK_DESCRIBE_METHOD(name, method, bits, data) ARK_DESCRIBE(name, method, NULL, NULL, NULL, bits, data)
// clang-format on

#define DECLARE_NAPI_PROPERTY(name, value) ARK_DESCRIBE_VALUE(name, value, NATIVE_DEFAULT)
#define DECLARE_NAPI_DEFAULT_PROPERTY(name, value)                                                 \
    ARK_DESCRIBE_VALUE(name, value, NATIVE_DEFAULT_PROPERTY)
#define DECLARE_NAPI_STATIC_PROPERTY(name, value) ARK_DESCRIBE_VALUE(name, value, NATIVE_STATIC)
#define DECLARE_NAPI_INSTANCE_PROPERTY(name, value)                                                \
    ARK_DESCRIBE_VALUE(name, value, NATIVE_INSTANCE | NATIVE_WRITABLE)
#define DECLARE_NAPI_INSTANCE_OBJECT_PROPERTY(name)                                                \
    ARK_DESCRIBE_VALUE(name, NULL, NATIVE_INSTANCE_OBJECT | NATIVE_WRITABLE)
#define DECLARE_NAPI_INSTANCE_GENERIC_PROPERTY(name)                                               \
    ARK_DESCRIBE_VALUE(name, NULL, NATIVE_INSTANCE_GENERIC | NATIVE_WRITABLE)

#define DECLARE_NAPI_FUNCTION_WITH_DATA(name, method, data)                                        \
    ARK_DESCRIBE_METHOD(name, method, NATIVE_WRITABLE, data)
#define DECLARE_NAPI_FUNCTION_WITH_DATA_WITH_WEC(name, method, data)                               \
    ARK_DESCRIBE_METHOD(name, method, NATIVE_DEFAULT_PROPERTY, data)
#define DECLARE_NAPI_FUNCTION_WITH_DATA_WITHOUT_WEC(name, method)                                  \
    ARK_DESCRIBE_METHOD(name, method, NATIVE_DEFAULT, NULL)
#define DECLARE_NAPI_FUNCTION(name, method) DECLARE_NAPI_FUNCTION_WITH_DATA(name, method, NULL)
#define DECLARE_NAPI_WRITABLE_FUNCTION DECLARE_NAPI_FUNCTION
#define DECLARE_NAPI_FUNCTION_WITH_WEC(name, method)                                               \
    DECLARE_NAPI_FUNCTION_WITH_DATA_WITH_WEC(name, method, NULL)
#define DECLARE_NAPI_DEFAULT_PROPERTY_FUNCTION DECLARE_NAPI_FUNCTION_WITH_WEC
#define DECLARE_NAPI_FUNCTION_WITHOUT_WEC DECLARE_NAPI_FUNCTION_WITH_DATA_WITHOUT_WEC
#define DECLARE_NAPI_STATIC_FUNCTION(name, method)                                                 \
    ARK_DESCRIBE_METHOD(name, method, NATIVE_STATIC | NATIVE_WRITABLE, NULL)

#define DECLARE_NAPI_GETTER_SETTER(name, getter, setter)                                           \
    ARK_DESCRIBE(name, NULL, getter, setter, NULL, NATIVE_WRITABLE, NULL)
#define DECLARE_NAPI_GETTER(name, getter) DECLARE_NAPI_GETTER_SETTER(name, getter, NULL)
#define DECLARE_NAPI_SETTER(name, setter) DECLARE_NAPI_GETTER_SETTER(name, NULL, setter)

#endif
