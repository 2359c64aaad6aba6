/*
 * The quickest lookups in maps and sets. What is unusual they leave to map_binding.c, so that the
 * usual way makes no call. In a big map, the fewer instructions a lookup takes, the more its cache
 * misses overlap the next.
 */
#include "binding/keyed_datum.h"
#include "containers/immutable.h"

INLINE ark_peek leave(napi_env env, ark_peek outcome) {
    mutator_leave(env_mutator(env));
    return outcome;
}

static ark_peek leave_without_memory(napi_env env) {
    env_forget_refusal(env);
    return leave(env, ark_peek_failed);
}

static NOINLINE ark_peek leave_with_cell(napi_env env, value v, ark_datum *result) {
    return datum_set(env, v, result) ? leave(env, ark_peek_present) : leave_without_memory(env);
}

INLINE bool enter(napi_env env, ark_root root) {
    return LIKELY(mutator_start(env_mutator(env), MUTATOR_FRESH) &&
                  value_is_keyed(root_value(root)));
}

INLINE ark_peek find_and_leave(napi_env env, ark_root root, table_key key, ark_datum *result) {
    value v = map_try_get(value_cell(root_value(root)), &key);
    if (UNLIKELY(v <= VALUE_REMOVED))
        return leave(env, v == VALUE_REMOVED ? ark_peek_absent : ark_peek_failed);
    if (result != NULL && !datum_set_immediate(v, result)) return leave_with_cell(env, v, result);
    return leave(env, ark_peek_present);
}

INLINE ark_peek peek(napi_env env, ark_root root, table_key key, ark_datum *result) {
    return enter(env, root) ? find_and_leave(env, root, key, result) : leave(env, ark_peek_failed);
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

ark_peek ark_root_map_peek_tuple(napi_env env, ark_root root, size_t count, const ark_datum *items,
                                 ark_datum *result) {
    if (!enter(env, root)) return leave(env, ark_peek_failed);
    tuple *t = tuple_start(env, immutable_tag(env, ark_kind_tuple, NULL), count);
    if (t == NULL) return leave_without_memory(env);
    for (size_t i = 0; i < count; i++) {
        value item = datum_value(env, &items[i]);
        if (item == VALUE_EMPTY) return leave_without_memory(env);
        slot_init(&t->items[i], item);
    }
    value key = tuple_finish(env, t);
    return key != VALUE_EMPTY ? find_and_leave(env, root, key_of_value(key), result)
                              : leave(env, ark_peek_failed);
}
