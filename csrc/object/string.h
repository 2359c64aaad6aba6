/*
 * Strings: immutable, always sendable, and flat.
 *
 * - The bytes are well-formed UTF-8, except that a lone surrogate is encoded like any other code
 *   point. A NUL follows them. Equal strings have equal bytes.
 * - STRING_ASCII promises that all bytes are ASCII, and STRING_VERBATIM that JSON holds them as
 *   they are. The absence of either promises nothing.
 */
#pragma once

#include "object/env.h"
#include "object/hash.h"

enum {
    STRING_ASCII = CELL_KIND_FLAG,
    STRING_INTERNED = CELL_KIND_FLAG << 1,
    STRING_VERBATIM = CELL_KIND_FLAG << 2,
};

#define MAX_STRING_BYTES INT32_MAX

typedef struct string {
    cell cell;             /* the payload is the length in bytes */
    _Atomic uint32_t hash; /* 0 until it is needed */
    char bytes[];
} string;

INLINE size_t string_length(const string *s) { return cell_payload(s); }

COLD void *string_too_long(napi_env env) ARK_PRIVATE(string_too_long);

/* The caller fills in the bytes. */
INLINE string *string_allocate(napi_env env, size_t length, uint64_t flags) {
    if (UNLIKELY(length > MAX_STRING_BYTES)) return string_too_long(env);
    string *s = env_allocate(env, offsetof(string, bytes) + length + 1, LEAF);
    if (UNLIKELY(s == NULL)) return NULL;
    cell_init(s, ark_kind_string | flags, length);
    STORE_RELAXED(&s->hash, 0);
    s->bytes[length] = '\0';
    return s;
}

/* Most strings are short, and calling memcpy would double their cost. */
INLINE void copy_bytes(char *to, const char *from, size_t length) {
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

/* The bytes must already obey the rule above, and the flags. */
INLINE string *string_new(napi_env env, const char *bytes, size_t length, uint64_t flags) {
    string *s = string_allocate(env, length, flags);
    if (LIKELY(s != NULL)) copy_bytes(s->bytes, bytes, length);
    return s;
}

INLINE uint32_t string_hash_of(const char *bytes, size_t length) {
    return (uint32_t)hash_bytes(bytes, length) | UINT32_C(1) << 31;
}

INLINE uint32_t string_hash(const string *s) {
    uint32_t hash = LOAD_RELAXED(&s->hash);
    if (UNLIKELY(hash == 0))
        STORE_RELAXED(&((string *)s)->hash, hash = string_hash_of(s->bytes, string_length(s)));
    return hash;
}

/* As in copy_bytes, a short string costs no call. */
INLINE bool text_bytes_equal(const char *a, const char *b, size_t length) {
    if (length > 16) return memcmp(a, b, length) == 0;
    if (length >= 8)
        return load_word(a) == load_word(b) &&
               load_word(a + length - 8) == load_word(b + length - 8);
    if (length >= 4)
        return load_half_word(a) == load_half_word(b) &&
               load_half_word(a + length - 4) == load_half_word(b + length - 4);
    return length == 0 ||
           (a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]);
}

INLINE bool string_has_bytes(const string *s, const char *bytes, size_t length) {
    return string_length(s) == length && text_bytes_equal(s->bytes, bytes, length);
}

/* Orders by UTF-16 code units, as ECMAScript does. */
int string_compare(const string *a, const string *b);
/* Formats like printf; the result may hold any bytes, and is repaired like UTF-8 input. */
__attribute__((format(printf, 2, 3))) string *string_format(napi_env env, const char *format, ...);
string *string_format_list(napi_env env, const char *format, __builtin_va_list arguments);
