/*
 * The quickest lookups in maps and sets. What is unusual they leave to map_binding.c, so that the
 * usual way makes no call. In a big map, the fewer instructions a lookup takes, the more its cache
 * misses overlap the next.
 */
#include "api/keyed_datum.h"

INLINE ark_peek leave(napi_env env, ark_peek outcome) {
    mutator_leave(env_mutator(env));
    return outcome;
}

static NOINLINE ark_peek leave_with_cell(napi_env env, value v, ark_datum *result) {
    if (LIKELY(datum_set(env, v, result))) return leave(env, ark_peek_present);
    map_forget_failure(env);
    return leave(env, ark_peek_failed);
}

INLINE ark_peek peek(napi_env env, ark_root root, table_key key, ark_datum *result) {
    value holder = root_value(root);
    if (UNLIKELY(!mutator_start(env_mutator(env), MUTATOR_FRESH) || !value_is_keyed(holder)))
        return leave(env, ark_peek_failed);
    value v = map_try_get(value_cell(holder), &key);
    if (UNLIKELY(v <= VALUE_REMOVED))
        return leave(env, v == VALUE_REMOVED ? ark_peek_absent : ark_peek_failed);
    if (result != NULL && !datum_set_immediate(v, result)) return leave_with_cell(env, v, result);
    return leave(env, ark_peek_present);
}

static NOINLINE ark_peek peek_long_text(napi_env env, ark_root root, const char *bytes,
                                        size_t length, ark_datum *result) {
    return peek(env, root, key_of_text(bytes, length, false), result);
}

ark_peek ark_root_map_peek_text(napi_env env, ark_root root, const char *bytes, size_t length,
                                ark_datum *result) {
    /* Two words of text are hashed and compared with no loop. */
    if (length > 2 * sizeof(uint64_t)) return peek_long_text(env, root, bytes, length, result);
    return peek(env, root, key_of_text(bytes, length, false), result);
}

ark_peek ark_root_map_peek_int32(napi_env env, ark_root root, int32_t number, ark_datum *result) {
    return peek(env, root, key_of_value(small_integer_value(number)), result);
}
