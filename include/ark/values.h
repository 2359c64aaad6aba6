/** What a value is, why a call failed, and more control over handles. */
#ifndef ARK_VALUES_H
#define ARK_VALUES_H

#include "../js_native_api_types.h"

EXTERN_C_START

/** Finer than `napi_valuetype`. A local container and its Sendable twin have the same kind. */
typedef enum {
    ark_kind_undefined,
    ark_kind_null,
    ark_kind_boolean,
    ark_kind_integer,
    ark_kind_double,
    ark_kind_string,
    ark_kind_bigint,
    ark_kind_symbol,
    ark_kind_accessor,
    /* The rest are objects. */
    ark_kind_object,
    ark_kind_function,
    ark_kind_error,
    ark_kind_external,
    ark_kind_boxed,
    ark_kind_array,
    ark_kind_map,
    ark_kind_set,
    ark_kind_concurrent_map,
    ark_kind_array_buffer,
    ark_kind_typed_array,
    ark_kind_data_view,
    ark_kind_bit_vector,
    ark_kind_date,
    ark_kind_iterator,
    ark_kind_tuple,
    ark_kind_bytes,
    ark_kind_coded,
    ark_kind_promise,
    ark_kind_channel,
    ark_kind_lock,
    ark_kind_condition,
} ark_kind;

/** Why a call failed: the `engine_error_code` of `napi_get_last_error_info`. */
typedef enum {
    ark_cause_none,
    ark_cause_null_argument,
    ark_cause_bad_argument,
    /** A handle, reference or callback info that has ended or belongs to another env. */
    ark_cause_stale_handle,
    /** Comes with `napi_generic_failure` and no exception. */
    ark_cause_out_of_memory,
    ark_cause_stack_overflow,
    ark_cause_field_type,
    ark_cause_not_sendable,
    ark_cause_frozen,
    ark_cause_read_only,
    /** A property was added to or deleted from an object whose layout is fixed. */
    ark_cause_fixed_layout,
    ark_cause_out_of_range,
    ark_cause_concurrent_modification,
    ark_cause_detached,
    ark_cause_deadlock,
    ark_cause_timeout,
    ark_cause_closed,
    ark_cause_cancelled,
    ark_cause_syntax,
    ark_cause_unsupported,
    /** A number from Python does not fit the elements of a typed array. */
    ark_cause_overflow,
} ark_cause;

NAPI_EXTERN napi_status ark_get_kind(napi_env env, napi_value value, ark_kind *result);
/** The cause of an error that the runtime threw; `ark_cause_none` for any other value. */
NAPI_EXTERN napi_status ark_get_error_cause(napi_env env, napi_value error, ark_cause *result);
/** Gives the pending exception and leaves it pending. NULL if there is none. */
NAPI_EXTERN napi_status ark_peek_exception(napi_env env, napi_value *result);
/**
 * A string's own bytes, NUL-terminated and good while the string is held. They are UTF-8, in which
 * a lone surrogate is encoded like any other code point.
 */
NAPI_EXTERN napi_status ark_get_string_bytes(napi_env env, napi_value value, const char **bytes,
                                             size_t *length);
/** The description of a symbol: a string or `undefined`. */
NAPI_EXTERN napi_status ark_get_symbol_description(napi_env env, napi_value symbol,
                                                   napi_value *result);

/**
 * Ends one local handle before its scope closes, like JNI's `DeleteLocalRef`. A callback's
 * arguments and the handles of its callers are left alone.
 */
NAPI_EXTERN napi_status ark_delete_local(napi_env env, napi_value value);
/** A handle that lasts until the innermost callback returns. Outside a callback, `value` itself. */
NAPI_EXTERN napi_status ark_pin(napi_env env, napi_value value, napi_value *result);

typedef struct {
    size_t local_handles;
    size_t open_scopes;
    size_t strong_references;
    size_t weak_references;
    /** Scopes that a callback left open, closed for it when it returned. */
    size_t abandoned_scopes;
} ark_env_stats;

NAPI_EXTERN napi_status ark_get_env_stats(napi_env env, ark_env_stats *result);

/**
 * For a thread that is exiting from inside a callback, as by `pthread_exit`: forgets the calls in
 * progress, so that the env can be destroyed.
 */
NAPI_EXTERN napi_status ark_abandon_calls(napi_env env);

EXTERN_C_END

#endif
