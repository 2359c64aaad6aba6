/*
 * What every exported function does: enter the runtime, check arguments, call down, map the status.
 *
 * - API_ENTER leaves again on every return.
 * - API_TRY may jump back to API_ENTER: a call that ran out of memory before it had any effect
 *   collects and starts over, once. So change nothing before the last API_TRY that can fail,
 *   or call mutator_commit; and do not overwrite parameters.
 * - Results are written only on success.
 */
#pragma once

#include "addon/copies.h"
#include "ark/values.h"
#include "napi/native_api.h"
#include "object/error.h"
#include "object/handles.h"
#include "object/store.h"
#include "object/strands.h"
#include "object/strict.h"

INLINE napi_status api_ok(napi_env env) { return env->last_error.error_code = napi_ok; }
/* A NULL message means the status's usual one. A message must be static. */
COLD void api_note_failure(napi_env env, napi_status status, ark_cause cause, const char *message)
    ARK_PRIVATE(api_note_failure);
INLINE napi_status api_fail(napi_env env, napi_status status, ark_cause cause,
                            const char *message) {
    api_note_failure(env, status, cause, message);
    return status;
}
/* For what the runtime left behind: a lack of memory, or else the pending exception. */
COLD napi_status api_failure_status(napi_env env) ARK_PRIVATE(api_failure_status);
INLINE napi_status api_failure(napi_env env) {
    napi_status status = api_failure_status(env);
    if (status == napi_ok)
        __builtin_unreachable(); /* so an inlined call's result is known to be set */
    return status;
}
COLD bool api_collect_and_retry(napi_env env) ARK_PRIVATE(api_collect_and_retry);
/* For a handle that is NULL, stale or foreign, or else of the wrong type. */
COLD napi_status api_bad_handle(napi_env env, napi_value handle, napi_status wrong_type)
    ARK_PRIVATE(api_bad_handle);
COLD napi_status api_stale_reference(napi_env env);

napi_status api_create_env(env_role role, napi_env *result);

INLINE void api_leave(napi_env *env) { mutator_leave(env_mutator(*env)); }

/* An env belongs to the first copy of the library, so a later copy refuses each as it does NULL. */
#ifdef ark_jsruntime_EXPORTS
#define API_REFUSES(env) ((uintptr_t)(env) <= library_highest_refused_env)
#else
#define API_REFUSES(env) ((env) == NULL)
#endif

/* For a function that touches neither the heap nor the handle stack. */
#define API_CHECK_ENV(env)                                                                         \
    if (UNLIKELY(!api_is_plain(env)) && (API_REFUSES(env) || !strict_admits(env)))                 \
    return napi_invalid_arg
INLINE bool api_is_plain(napi_env env) { return !API_REFUSES(env) && LOAD_RELAXED(&env->is_plain); }

/* The same if a device lets any thread call it. */
#define API_CHECK_ENV_ON_ANY_THREAD(env)                                                           \
    if (UNLIKELY(API_REFUSES(env) || LOAD_RELAXED(&(env)->thread) == 0)) return napi_invalid_arg

/* The same if it reads the env's frames or its exception. */
#define API_CHECK_CALLER(env)                                                                      \
    API_CHECK_ENV(env);                                                                            \
    strands_catch_up(env)

#define API_ENTER(env)                                                                             \
    if (UNLIKELY(API_REFUSES(env) || !env_enter(env))) return napi_invalid_arg;                    \
    __attribute__((cleanup(api_leave), unused)) napi_env api_entered = env;                        \
    api_retry:                                                                                     \
    __attribute__((unused))

/* For a function that may run a callback or throw: it refuses while an exception is pending. */
#define API_ENTER_GUARDED(env)                                                                     \
    API_ENTER_INSPECTING(env);                                                                     \
    (env)->keeping_calls++

/* The same if it stores none of its arguments, and gives them to no builtin that could. */
#define API_ENTER_INSPECTING(env)                                                                  \
    API_ENTER(env);                                                                                \
    if (UNLIKELY((env)->exception != VALUE_EMPTY)) return api_failure(env)

#define API_REQUIRE(condition, status)                                                             \
    if (UNLIKELY(!(condition))) return api_fail(env, status, ark_cause_bad_argument, NULL)
#define API_NOT_NULL(all_pointers)                                                                 \
    if (UNLIKELY(!(all_pointers)))                                                                 \
    return api_fail(env, napi_invalid_arg, ark_cause_null_argument, NULL)

/* Each declares `name`, or returns a status. `accepts` is a predicate that is false for empty. */
#define API_VALUE(name, handle)                                                                    \
    value name = handle_value(env, handle);                                                        \
    if (UNLIKELY((name) == VALUE_EMPTY)) return api_bad_handle(env, handle, napi_invalid_arg)
#define API_VALUE_IF(accepts, name, handle, wrong_type)                                            \
    value name = handle_value(env, handle);                                                        \
    if (UNLIKELY(!accepts(name))) return api_bad_handle(env, handle, wrong_type)
#define API_VALUE_OR(name, handle, if_null)                                                        \
    value name = (handle) != NULL ? handle_value(env, handle) : (if_null);                         \
    if (UNLIKELY((name) == VALUE_EMPTY && (handle) != NULL))                                       \
    return api_bad_handle(env, handle, napi_invalid_arg)
#define API_SENDABLE(name, handle)                                                                 \
    API_VALUE(name, handle);                                                                       \
    if (!process_accepts(name))                                                                    \
    return api_fail(env, napi_object_expected, ark_cause_not_sendable, NULL)
#define API_OBJECT(name, handle)                                                                   \
    API_VALUE_IF(value_is_object, name##_value, handle, napi_object_expected);                     \
    object *name = value_cell(name##_value)
#define API_CELL(type, name, handle, kind, wrong_type)                                             \
    value name##_value = handle_value(env, handle);                                                \
    if (UNLIKELY(!value_is(name##_value, kind))) return api_bad_handle(env, handle, wrong_type);   \
    type *name = value_cell(name##_value)

/* Returns the status of a failed step: one that gave false, NULL or VALUE_EMPTY. */
#define API_TRY(step)                                                                              \
    do {                                                                                           \
        if (UNLIKELY(!(step))) {                                                                   \
            if (api_collect_and_retry(env)) goto api_retry;                                        \
            return api_failure(env);                                                               \
        }                                                                                          \
    } while (0)

/* The same for a helper that gives a status. */
#define API_TRY_STATUS(step)                                                                       \
    do {                                                                                           \
        napi_status api_status = (step);                                                           \
        if (UNLIKELY(api_status != napi_ok)) {                                                     \
            if (api_collect_and_retry(env)) goto api_retry;                                        \
            return api_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Each returns: with a handle for the value, which may be a failure, or with a C value. */
#define API_RETURN_HANDLE(result, step)                                                            \
    do {                                                                                           \
        napi_value api_handle = handle_new(env, step);                                             \
        API_TRY(api_handle);                                                                       \
        *(result) = api_handle;                                                                    \
        return api_ok(env);                                                                        \
    } while (0)
#define API_RETURN(result, content)                                                                \
    do {                                                                                           \
        *(result) = (content);                                                                     \
        return api_ok(env);                                                                        \
    } while (0)

/* The whole body of a function such as napi_is_array. */
INLINE napi_status api_is_kind(napi_env env, napi_value handle, ark_kind kind, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, value_is(v, kind));
}

/* The same for any predicate. */
INLINE napi_status api_test(napi_env env, bool (*holds)(value), napi_value handle, bool *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE(v, handle);
    API_RETURN(result, holds(v));
}

/* Resolves NAPI_AUTO_LENGTH. */
INLINE size_t api_text_length(const char *text, size_t length) {
    return length == NAPI_AUTO_LENGTH ? strlen(text) : length;
}
INLINE bool api_is_text_length(size_t length) {
    return length <= INT32_MAX || length == NAPI_AUTO_LENGTH;
}
