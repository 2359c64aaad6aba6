/** The types of Node-API that need no Node.js: values, statuses, descriptors and callbacks. */
#ifndef SRC_JS_NATIVE_API_TYPES_H_
#define SRC_JS_NATIVE_API_TYPES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NAPI_VERSION_EXPERIMENTAL 2147483647
#ifndef NAPI_VERSION
#define NAPI_VERSION 8
#endif

#ifndef NAPI_EXTERN
#define NAPI_EXTERN __attribute__((visibility("default")))
#endif
#ifndef NAPI_CDECL
#define NAPI_CDECL
#endif

/** As a length: the text ends at its first NUL. */
#define NAPI_AUTO_LENGTH SIZE_MAX

#ifdef __cplusplus
#define EXTERN_C_START extern "C" {
#define EXTERN_C_END }
#else
#define EXTERN_C_START
#define EXTERN_C_END
typedef uint16_t char16_t;
#endif

/** Owns local handles, local objects and a pending exception. One thread at a time may use it. */
typedef struct napi_env__ *napi_env;
typedef napi_env node_api_nogc_env;
typedef napi_env node_api_basic_env;
/** A local handle: good in one env, until the scope that was innermost at its creation closes. */
typedef struct napi_value__ *napi_value;
/** A counted reference of one env: strong above zero, weak at zero. */
typedef struct napi_ref__ *napi_ref;
typedef struct napi_handle_scope__ *napi_handle_scope;
typedef struct napi_escapable_handle_scope__ *napi_escapable_handle_scope;
typedef struct napi_callback_info__ *napi_callback_info;
typedef struct napi_deferred__ *napi_deferred;

typedef enum {
    napi_default = 0,
    napi_writable = 1,
    napi_enumerable = 2,
    napi_configurable = 4,
    napi_static = 1024,
    napi_default_method = 5,
    napi_default_jsproperty = 7,
    /* Widens the enumeration's range in C++ to hold OpenHarmony's NATIVE_INSTANCE bits. */
    ark_all_attribute_bits = 8191,
} napi_property_attributes;

typedef enum {
    napi_undefined,
    napi_null,
    napi_boolean,
    napi_number,
    napi_string,
    napi_symbol,
    napi_object,
    napi_function,
    napi_external,
    napi_bigint,
} napi_valuetype;

typedef enum {
    napi_int8_array,
    napi_uint8_array,
    napi_uint8_clamped_array,
    napi_int16_array,
    napi_uint16_array,
    napi_int32_array,
    napi_uint32_array,
    napi_float32_array,
    napi_float64_array,
    napi_bigint64_array,
    napi_biguint64_array,
} napi_typedarray_type;

/** The outcome of a call. From 22 on, Node.js and OpenHarmony give one number two names. */
typedef enum {
    napi_ok,
    napi_invalid_arg,
    napi_object_expected,
    napi_string_expected,
    napi_name_expected,
    napi_function_expected,
    napi_number_expected,
    napi_boolean_expected,
    napi_array_expected,
    napi_generic_failure,
    napi_pending_exception,
    napi_cancelled,
    napi_escape_called_twice,
    napi_handle_scope_mismatch,
    napi_callback_scope_mismatch,
    napi_queue_full,
    napi_closing,
    napi_bigint_expected,
    napi_date_expected,
    napi_arraybuffer_expected,
    napi_detachable_arraybuffer_expected,
    napi_would_deadlock,
    napi_no_external_buffers_allowed,
    napi_cannot_run_js,
    napi_create_ark_runtime_too_many_envs = 22,
    napi_create_ark_runtime_only_one_env_per_thread = 23,
    napi_destroy_ark_runtime_env_not_exist = 24,
} napi_status;

/** The body of a native function. It has a scope of its own; NULL returns `undefined`. */
typedef napi_value (*napi_callback)(napi_env env, napi_callback_info info);
/** Frees native data, once, after its owner has been collected. */
typedef void (*napi_finalize)(napi_env env, void *finalize_data, void *finalize_hint);
typedef napi_finalize node_api_nogc_finalize;
typedef napi_finalize node_api_basic_finalize;

/** One property. The key is `utf8name`, or else `name`. An accessor wins over a method or value. */
typedef struct {
    const char *utf8name;
    napi_value name;
    napi_callback method;
    napi_callback getter;
    napi_callback setter;
    napi_value value;
    napi_property_attributes attributes;
    void *data;
} napi_property_descriptor;

/** Why the last call failed. `engine_error_code` is an `ark_cause`. */
typedef struct {
    const char *error_message;
    void *engine_reserved;
    uint32_t engine_error_code;
    napi_status error_code;
} napi_extended_error_info;

typedef enum { napi_key_include_prototypes, napi_key_own_only } napi_key_collection_mode;

typedef enum {
    napi_key_all_properties = 0,
    napi_key_writable = 1,
    napi_key_enumerable = 2,
    napi_key_configurable = 4,
    napi_key_skip_strings = 8,
    napi_key_skip_symbols = 16,
} napi_key_filter;

typedef enum { napi_key_keep_numbers, napi_key_numbers_to_strings } napi_key_conversion;

/** 128 bits that tell which native type an object wraps. */
typedef struct {
    uint64_t lower;
    uint64_t upper;
} napi_type_tag;

#endif
