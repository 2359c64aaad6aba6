/*
 * Property keys. A key is an array index (a small integer), an interned string or a symbol, so two
 * keys are equal exactly when their words are. A string that spells an index is never a key.
 *
 * Names are interned weakly: like any bare value, a key lasts until the next safepoint.
 */
#pragma once

#include "object/string.h"

#define MAX_INDEX (UINT32_MAX - 1)

typedef struct {
    cell cell;
    value description;
} symbol;

enum { SYMBOL_REGISTERED = CELL_KIND_FLAG }; /* symbol_for made it, and would make it again */

typedef enum {
    SYMBOL_NONE,
    SYMBOL_ITERATOR,
    SYMBOL_SPECIES,
    SYMBOL_TO_STRING_TAG,
    SYMBOL_SENDABLE_ELEMENTS,
    SYMBOL_HAS_INSTANCE,
    SYMBOL_TO_PRIMITIVE,
    WELL_KNOWN_SYMBOLS
} well_known;

INLINE bool key_is_index(value key) { return value_is_small_integer(key); }

/* The one string with these bytes, which obey the rule of strings. It may spell an index. */
string *string_intern(napi_env env, const char *bytes, size_t length);
value key_from_bytes(napi_env env, const char *bytes, size_t length);
value key_from_utf8(napi_env env, const char *bytes, size_t length);
value key_from_value_slowly(napi_env env, value v) ARK_PRIVATE(key_from_value_slowly);

/* As ECMAScript's ToPropertyKey: for an object, a safepoint. */
INLINE value key_from_value(napi_env env, value v) {
    const string *name = value_cell(v);
    bool is_key = value_is(v, ark_kind_string) && cell_has(name, STRING_INTERNED) &&
                  (name->bytes[0] < '0' || name->bytes[0] > '9');
    return LIKELY(is_key) ? v : key_from_value_slowly(env, v);
}

/* An index as a string; any other key as it is. */
value key_as_name(napi_env env, value key);

value key_from_new_c_string(napi_env env, const char *name) ARK_PRIVATE(key_from_new_c_string);

INLINE const string **name_cache_entry(napi_env env, const char *name) {
    return &env->runner->caches.names[cache_position((uintptr_t)name, NAME_CACHE_SIZE)];
}

/* Hosts mostly pass literals, so the address is a good guess at the name. */
INLINE value key_from_c_string(napi_env env, const char *name) {
    const string *guess = *name_cache_entry(env, name);
    if (LIKELY(guess != NULL)) {
        for (size_t i = 0; name[i] == guess->bytes[i]; i++)
            if (name[i] == '\0') return cell_value(guess);
    }
    return key_from_new_c_string(env, name);
}

/* The description is a string or undefined. */
value symbol_new(napi_env env, value description);
value symbol_for(napi_env env, const string *description);
value symbol_well_known(napi_env env, well_known which);
