/*
 * The quickest lookups in maps and sets, which make no call on the usual way. In a big map, the
 * fewer instructions a lookup takes, the more its cache misses overlap the next.
 *
 * They ignore a pending exception. If one fails, it takes ark_root_map_get. `result` is set only if
 * the key is present, and it alone may be NULL.
 */
#pragma once

#include "binding/keyed_datum.h"
#include "binding/maps.h"
#include "containers/immutable.h"

typedef enum { LOOKUP_FAILED = -1, LOOKUP_ABSENT, LOOKUP_PRESENT } lookup_outcome;

INLINE lookup_outcome lookup_leave(napi_env env, lookup_outcome outcome) {
    mutator_leave(env_mutator(env));
    return outcome;
}

static inline lookup_outcome leave_without_memory(napi_env env) {
    env_forget_refusal(env);
    return lookup_leave(env, LOOKUP_FAILED);
}

__attribute__((unused)) static NOINLINE lookup_outcome leave_with_cell(napi_env env, value v,
                                                                       ark_datum *result) {
    return datum_set(env, v, result) ? lookup_leave(env, LOOKUP_PRESENT)
                                     : leave_without_memory(env);
}

INLINE bool lookup_enter(napi_env env, ark_root root) {
    return LIKELY(mutator_start(env_mutator(env), MUTATOR_FRESH) &&
                  value_is_keyed(root_value(root)));
}

/* `v` is VALUE_EMPTY for a failure, or VALUE_REMOVED for nothing. */
INLINE lookup_outcome leave_with(napi_env env, value v, ark_datum *result) {
    if (UNLIKELY(v <= VALUE_REMOVED))
        return lookup_leave(env, v == VALUE_REMOVED ? LOOKUP_ABSENT : LOOKUP_FAILED);
    if (result != NULL && !datum_set_immediate(v, result)) return leave_with_cell(env, v, result);
    return lookup_leave(env, LOOKUP_PRESENT);
}

INLINE lookup_outcome find_and_leave(napi_env env, ark_root root, table_key key,
                                     ark_datum *result) {
    return leave_with(env, map_try_get(value_cell(root_value(root)), &key), result);
}

INLINE lookup_outcome lookup_key(napi_env env, ark_root root, table_key key, ark_datum *result) {
    return lookup_enter(env, root) ? find_and_leave(env, root, key, result)
                                   : lookup_leave(env, LOOKUP_FAILED);
}

__attribute__((unused)) static NOINLINE lookup_outcome lookup_long_text(napi_env env, ark_root root,
                                                                        const char *bytes,
                                                                        size_t length,
                                                                        ark_datum *result) {
    return lookup_key(env, root, python_key_of_text(bytes, length, false), result);
}

static inline lookup_outcome lookup_text(napi_env env, ark_root root, const char *bytes,
                                         size_t length, ark_datum *result) {
    /* Two words of text are hashed and compared with no loop. */
    if (length > 2 * sizeof(uint64_t)) return lookup_long_text(env, root, bytes, length, result);
    return lookup_key(env, root, python_key_of_text(bytes, length, false), result);
}

static inline lookup_outcome lookup_int32(napi_env env, ark_root root, int32_t number,
                                          ark_datum *result) {
    return lookup_key(env, root, python_key_of_value(small_integer_value(number)), result);
}

/*
 * Finds a key with no hashing, if it is that of the entry after `cursor`, which then moves on. The
 * key is text or a small integer.
 */
INLINE lookup_outcome lookup_in_turn(napi_env env, ark_root root, ark_map_cursor *cursor,
                                     const ark_datum *wanted, ark_datum *result) {
    if (!lookup_enter(env, root)) return lookup_leave(env, LOOKUP_FAILED);
    const map *m = value_cell(root_value(root));
    uint64_t stamp = map_stamp(m);
    value key, v;
    bool is_next =
        table_next(map_table(m), cursor, &key, &v) &&
        (datum_is_text(wanted)
             ? value_is(key, ark_kind_string) &&
                   string_has_bytes(value_cell(key), wanted->as.text.bytes, wanted->as.text.length)
             : key == small_integer_value(wanted->as.integer));
    return leave_with(env, is_next && access_unchanged(&m->base, stamp) ? v : VALUE_EMPTY, result);
}

/* The items are no handles. It throws if they make no tuple. */
static inline lookup_outcome lookup_tuple(napi_env env, ark_root root, size_t count,
                                          const ark_datum *items, ark_datum *result) {
    if (!lookup_enter(env, root)) return lookup_leave(env, LOOKUP_FAILED);
    tuple *t = tuple_start(env, immutable_tag(env, ark_kind_tuple, NULL), count);
    if (t == NULL) return leave_without_memory(env);
    for (size_t i = 0; i < count; i++) {
        value item = datum_value(env, &items[i]);
        if (item == VALUE_EMPTY) return leave_without_memory(env);
        slot_init(&t->items[i], item);
    }
    value key = tuple_finish(env, t);
    return key != VALUE_EMPTY ? find_and_leave(env, root, python_key_of_value(key), result)
                              : lookup_leave(env, LOOKUP_FAILED);
}
