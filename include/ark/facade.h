/** What the C++ facade and `napi_py.jsnapi` need beyond Node-API, chiefly for upstream's methods
 * that take no VM. */
#ifndef ARK_FACADE_H
#define ARK_FACADE_H

#include "sendable.h"

EXTERN_C_START

/** What the facade has compiled in about handles and envs. Each is part of the ABI. */
typedef enum {
    /** These four are the only handles below 2^48, and the only ones of their values. */
    ark_handle_undefined = 2,
    ark_handle_null,
    ark_handle_false,
    ark_handle_true,
    /** A handle that a scope owns has the value 3 from this bit up. */
    ark_handle_scoped_shift = 61,
    /** Any other from 2^50 to 2^51 is an integer plus 1.5 times 2^50; above, a double's bits plus
       2^51. */
    ark_handle_integer_shift = 50,
    /** At this offset in an env is a word that is 0 unless an exception is pending. */
    ark_env_exception_offset = 32,
} ark_handle_encoding;

/*
 * The `ark_peek_` functions find a handle's env by themselves, and give false if no env holds it.
 * They never collect. A thread's first lookup in an env that it has not noted pauses all threads.
 */

NAPI_EXTERN bool ark_peek_kind(napi_value value, ark_kind *result);
/** Also false if it is no number. */
NAPI_EXTERN bool ark_peek_number(napi_value value, double *result);
/** Also false if it is no external. */
NAPI_EXTERN bool ark_peek_pointer(napi_value value, void **result);
/** A word that is equal for two handles exactly when they hold the same bits or the same cell. */
NAPI_EXTERN bool ark_peek_identity(napi_value value, uint64_t *result);

/** Says that this thread now uses `env`, which may be NULL, and forgets the envs that have ended.
 */
NAPI_EXTERN void ark_note_env(napi_env env);
/**
 * The env that holds `value`, if this thread has noted it or is in one of its callbacks. Otherwise
 * any env of which that is true, the latest first, or NULL. `value` may be NULL.
 */
NAPI_EXTERN napi_env ark_thread_env(napi_value value);
/** `ark_pin` in the env that holds `value`. It gives `value` back if that needs no pin or fails. */
NAPI_EXTERN napi_value ark_pin_anywhere(napi_value value);

/** One pointer per env for the host. It starts as NULL. */
NAPI_EXTERN napi_status ark_set_host_data(napi_env env, void *data);
NAPI_EXTERN napi_status ark_get_host_data(napi_env env, void **result);
/**
 * Has `finalize` called once, on the env's thread, with `data` and with `ref` as its hint: after a
 * collection finds the reference cleared or deleted, or when the env ends.
 */
NAPI_EXTERN napi_status ark_watch_reference(napi_env env, napi_ref ref, napi_finalize finalize,
                                            void *data);
/** The function that a callback belongs to. */
NAPI_EXTERN napi_status ark_get_callee(napi_env env, napi_callback_info info, napi_value *result);
/** One argument of a callback; `undefined` past the end. */
NAPI_EXTERN napi_status ark_get_argument(napi_env env, napi_callback_info info, size_t index,
                                         napi_value *result);
/** What `napi_get_cb_info` gives, with no padding. */
typedef struct {
    size_t argc;
    napi_value this_arg;
    void *data;
    /** The first arguments; the rest of it is not written. */
    napi_value argv[6];
} ark_call;

/** Only for a callback's own `info`, while it runs: it is not checked. */
NAPI_EXTERN void ark_read_call(napi_callback_info info, ark_call *result);
/** As `napi_set_element`, but past the end of a SendableArray it throws. */
NAPI_EXTERN napi_status ark_overwrite_element(napi_env env, napi_value object, uint32_t index,
                                              napi_value value);
/** Whether a buffer lies over host memory that is finalized when `env` ends, at the latest. */
NAPI_EXTERN napi_status ark_is_buffer_tied_to_env(napi_env env, napi_value buffer, bool *result);
/** Gives a local ArrayBuffer the `toString` of OpenHarmony's Buffers. */
NAPI_EXTERN napi_status ark_make_buffer(napi_env env, napi_value arraybuffer);
/** A local class with no name and no members. */
NAPI_EXTERN napi_status ark_create_local_class(napi_env env, const ark_native_body *constructor,
                                               napi_value *result);
/** What a function was made from. */
NAPI_EXTERN napi_status ark_get_function_body(napi_env env, napi_value function,
                                              ark_native_body *result);
/** ECMAScript's ToBigInt. It may run `valueOf`, and takes text of up to 320,000 digits. */
NAPI_EXTERN napi_status ark_coerce_to_bigint(napi_env env, napi_value value, napi_value *result);
/** Renames a local or shared function. */
NAPI_EXTERN napi_status ark_set_function_name(napi_env env, napi_value function, napi_value name);

EXTERN_C_END

#endif
