/* Strings to and from the encodings of the C API. None of it depends on the locale. */
#pragma once

#include "object/string.h"

INLINE bool utf8_continues(char byte) { return (byte & 0xC0) == 0x80; }
INLINE uint32_t utf16_first_unit(uint32_t point) {
    return point < 0x10000 ? point : 0xD7C0 + (point >> 10);
}

/* Reads one code point of a string's own bytes. */
INLINE uint32_t utf8_next(const char **cursor) {
    const uint8_t *bytes = (const uint8_t *)*cursor;
    uint32_t lead = bytes[0];
    if (lead < 0x80) return *cursor += 1, lead;
    uint32_t point = (lead & 0x1F) << 6 | (bytes[1] & 0x3F);
    if (lead < 0xE0) return *cursor += 2, point;
    point = point << 6 | (bytes[2] & 0x3F);
    if (lead < 0xF0) return *cursor += 3, point;
    return *cursor += 4, (point & 0x7FFF) << 6 | (bytes[3] & 0x3F);
}

/* Gives the end of what it wrote. */
INLINE char *utf8_write(char *out, uint32_t point) {
    if (point < 0x80) {
        *out++ = (char)point;
        return out;
    }
    if (point < 0x800) {
        *out++ = (char)(0xC0 | point >> 6);
    } else if (point < 0x10000) {
        *out++ = (char)(0xE0 | point >> 12);
        *out++ = (char)(0x80 | (point >> 6 & 0x3F));
    } else {
        *out++ = (char)(0xF0 | point >> 18);
        *out++ = (char)(0x80 | (point >> 12 & 0x3F));
        *out++ = (char)(0x80 | (point >> 6 & 0x3F));
    }
    *out++ = (char)(0x80 | (point & 0x3F));
    return out;
}

INLINE bool bytes_are_ascii(const char *bytes, size_t length) {
    uint64_t seen = 0;
    if (length >= 8) {
        for (size_t at = 0; at + 8 < length; at += 8) seen |= load_word(bytes + at);
        seen |= load_word(bytes + length - 8);
    } else {
        for (size_t at = 0; at < length; at++) seen |= (uint8_t)bytes[at];
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

string *string_from_mixed_utf8(napi_env env, const char *bytes, size_t length);

/* Each malformed sequence becomes U+FFFD. */
INLINE string *string_from_utf8(napi_env env, const char *bytes, size_t length) {
    return LIKELY(bytes_are_ascii(bytes, length)) ? string_new(env, bytes, length, STRING_ASCII)
                                                  : string_from_mixed_utf8(env, bytes, length);
}

INLINE string *string_from_c(napi_env env, const char *text) {
    return string_from_utf8(env, text, strlen(text));
}
string *string_from_latin1(napi_env env, const char *bytes, size_t length);
string *string_from_utf16(napi_env env, const char16_t *units, size_t length);

size_t string_utf16_length(const string *s);
/* By UTF-16 units, which must lie within it. */
string *string_slice(napi_env env, const string *s, size_t from, size_t to);
/* Each writes at most `room` units, with no terminator, and gives their number. */
size_t string_write_utf8(const string *s, char *out, size_t room);
size_t string_write_latin1(const string *s, char *out, size_t room);
size_t string_write_utf16(const string *s, char16_t *out, size_t room);
