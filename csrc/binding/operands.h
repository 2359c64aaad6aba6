/* Calls and properties, on values that need no handle and no scope. */
#pragma once

#include "binding/datum.h"

/* Reads a property or an element of the object that a reference holds. May run a getter. */
napi_status ark_reference_get(napi_env env, napi_ref object, const ark_datum *key,
                              ark_datum *result) ARK_PRIVATE(ark_reference_get);

/* Gives a local object an ordinary property, or an array an element, whatever it inherits. */
napi_status ark_define_entry(napi_env env, napi_value object, const ark_datum *key,
                             const ark_datum *value) ARK_PRIVATE(ark_define_entry);

/*
 * A local typed array over `length` bytes of the caller's; a Buffer if its type is
 * `napi_uint8_array`. The bytes do not bring the next collection nearer, since one call may be all
 * that they are lent to.
 */
napi_status ark_create_loan(napi_env env, napi_typedarray_type type, void *bytes, size_t length,
                            napi_finalize finalize, void *hint, napi_value *result)
    ARK_PRIVATE(ark_create_loan);
/* Says that only a collection can end the loan, so that its bytes count. Other values are ignored.
 */
napi_status ark_prolong_loan(napi_env env, napi_value view) ARK_PRIVATE(ark_prolong_loan);

/* A value for a call: what `reference` holds or, if that is NULL, `datum`. */
typedef struct {
    napi_ref reference;
    ark_datum datum;
    /* The datum is the handle of a new view, such as one from `ark_create_loan`. Nothing else
     * holds it. */
    bool is_lent;
    /*
     * Set if the call cannot have kept such a view: the hint of the memory's finalizer, which now
     * will not run. The view is detached.
     */
    void *taken_back;
} ark_operand;

typedef enum {
    /* As `napi_call_function`. */
    ark_invoke_function,
    /* As `napi_new_instance`, which has no use for the receiver. */
    ark_invoke_new,
    /* As `ark_call_constructor`. The result is undefined. */
    ark_invoke_super,
} ark_invocation;

/* The operands are the function, the receiver and the arguments. */
napi_status ark_invoke(napi_env env, ark_invocation how, size_t count, ark_operand *operands,
                       ark_datum *result) ARK_PRIVATE(ark_invoke);

/*
 * The `ark_get_identity` of the function that an object inherits under a name, or 0 if it has
 * anything else there. It runs no getter.
 */
napi_status ark_find_method(napi_env env, napi_ref object, const char *utf8name, uint64_t *result)
    ARK_PRIVATE(ark_find_method);
