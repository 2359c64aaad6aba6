/* Reading a handle whose env is not given. */
#include "api/api.h"
#include "ark/facade.h"
#include "object/annex.h"
#include "object/env_search.h"

_Static_assert(ark_handle_undefined == VALUE_UNDEFINED && ark_handle_null == VALUE_NULL &&
                   ark_handle_false == VALUE_FALSE && ark_handle_true == VALUE_TRUE &&
                   TOKEN_TAG >> ark_handle_scoped_shift == 3 &&
                   FIRST_INTEGER_WORD >> ark_handle_integer_shift == 1 && ZERO_WORD >> 49 == 3 &&
                   FIRST_DOUBLE_WORD >> 51 == 1 &&
                   offsetof(struct napi_env__, exception) == ark_env_exception_offset,
               "programs that use the facade have these numbers compiled in");

INLINE value peek(napi_value handle) {
    return LIKELY(handle_is_immediate((uintptr_t)handle)) ? (uintptr_t)handle
                                                          : search_value(handle);
}

bool ark_peek_kind(napi_value handle, ark_kind *result) {
    value v = peek(handle);
    if (v == VALUE_EMPTY || result == NULL) return false;
    *result = value_kind(v);
    return true;
}

bool ark_peek_number(napi_value handle, double *result) {
    value v = peek(handle);
    if (!value_is_number(v) || result == NULL) return false;
    *result = value_number(v);
    return true;
}

bool ark_peek_pointer(napi_value handle, void **result) {
    value v = peek(handle);
    if (!value_is(v, ark_kind_external) || result == NULL) return false;
    *result = external_pointer(value_cell(v));
    return true;
}

bool ark_peek_identity(napi_value handle, uint64_t *result) {
    value v = peek(handle);
    if (v == VALUE_EMPTY || result == NULL) return false;
    /* Two cells may hold one wide integer. */
    *result = value_is(v, ark_kind_integer) ? double_value(value_number(v)) : v;
    return true;
}

void ark_note_env(napi_env env) { search_note_env(env); }

napi_env ark_thread_env(napi_value handle) { return search_thread_env(handle); }

napi_value ark_pin_anywhere(napi_value handle) {
    napi_env env = search_env_to_pin_in(handle);
    napi_value pinned = handle;
    if (env != NULL) ark_pin(env, handle, &pinned);
    return pinned;
}
