#include "object/unicode.h"

#include "object/utf8_check.h"

static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};

static bool is_well_formed(const char *bytes, size_t length) {
    uint32_t faults = 0, owed = 0;
    size_t at = 0;
    for (; length - at > BLOCK; at += BLOCK) faults |= utf8_block_faults(bytes + at, &owed);
    char last[2 * BLOCK] = {0};
    copy_bytes(last, bytes + at, length - at);
    faults |= utf8_block_faults(last, &owed);
    return (faults | owed) == 0;
}

static COLD string *repaired(napi_env env, const char *bytes, size_t length) {
    size_t repaired_length = 0;
    for (size_t at = 0; at < length;) {
        int width = utf8_measure((const uint8_t *)bytes + at, length - at);
        repaired_length += width < 0 ? sizeof replacement : (size_t)width;
        at += (size_t)__builtin_abs(width);
    }
    string *s = string_allocate(env, repaired_length, 0);
    for (size_t at = 0, written = 0; s != NULL && at < length;) {
        int width = utf8_measure((const uint8_t *)bytes + at, length - at);
        size_t size = width < 0 ? sizeof replacement : (size_t)width;
        memcpy(s->bytes + written, width < 0 ? replacement : bytes + at, size);
        written += size;
        at += (size_t)__builtin_abs(width);
    }
    return s;
}

string *string_from_mixed_utf8(napi_env env, const char *bytes, size_t length) {
    return LIKELY(is_well_formed(bytes, length)) ? string_new(env, bytes, length, 0)
                                                 : repaired(env, bytes, length);
}

string *string_from_latin1(napi_env env, const char *bytes, size_t length) {
    if (bytes_are_ascii(bytes, length)) return string_new(env, bytes, length, STRING_ASCII);
    size_t encoded_length = length;
    for (size_t i = 0; i < length; i++) encoded_length += (uint8_t)bytes[i] >> 7;
    string *s = string_allocate(env, encoded_length, 0);
    if (s == NULL) return NULL;
    char *out = s->bytes;
    for (size_t i = 0; i < length; i++) out = utf8_write(out, (uint8_t)bytes[i]);
    return s;
}

INLINE bool are_a_pair(char16_t first, char16_t second) {
    return ((first & 0xFC00) == 0xD800) & ((second & 0xFC00) == 0xDC00);
}

/* Free of branches, so that the compiler can take many units at once. */
static size_t utf8_length_of(const char16_t *units, size_t length) {
    size_t total = length;
    for (size_t i = 0; i < length; i++) total += (units[i] >= 0x80) + (units[i] >= 0x800);
    if (total - length < 4) return total;
    for (size_t i = 1; i < length; i++) total -= are_a_pair(units[i - 1], units[i]) ? 2 : 0;
    return total;
}

string *string_from_utf16(napi_env env, const char16_t *units, size_t length) {
    size_t encoded_length = utf8_length_of(units, length);
    string *s = string_allocate(env, encoded_length, encoded_length == length ? STRING_ASCII : 0);
    if (s == NULL) return NULL;
    char *out = s->bytes;
    if (encoded_length == length) {
        for (size_t at = 0; at < length; at++) out[at] = (char)units[at];
        return s;
    }
    for (size_t at = 0; at < length; at++) {
        uint32_t point = units[at];
        if (UNLIKELY(point >> 11 == 0xD800 >> 11) && at + 1 < length &&
            are_a_pair(units[at], units[at + 1]))
            point = 0x10000 + ((point & 0x3FF) << 10) + (units[++at] & 0x3FF);
        out = utf8_write(out, point);
    }
    return s;
}

size_t string_utf16_length(const string *s) {
    size_t length = string_length(s), units = 0;
    if (cell_has(s, STRING_ASCII)) return length;
    for (size_t i = 0; i < length; i++)
        units += !utf8_continues(s->bytes[i]) + ((uint8_t)s->bytes[i] >= 0xF0);
    return units;
}

size_t string_write_utf8(const string *s, char *out, size_t room) {
    size_t length = SMALLER(string_length(s), room);
    while (utf8_continues(s->bytes[length])) length--;
    copy_bytes(out, s->bytes, length);
    if (cell_has(s, STRING_ASCII)) return length;
    for (char *at = out; (at = memchr(at, 0xED, length - (size_t)(at - out))) != NULL; at += 3)
        if ((uint8_t)at[1] >= 0xA0) memcpy(at, replacement, sizeof replacement);
    return length;
}

INLINE void put_unit(void *out, size_t position, uint32_t unit, bool narrow) {
    if (narrow) {
        ((char *)out)[position] = (char)unit;
    } else {
        ((char16_t *)out)[position] = (char16_t)unit;
    }
}

/* Writes UTF-16 units, or their low bytes. */
INLINE size_t write_units(const string *s, void *out, size_t room, bool narrow) {
    size_t length = string_length(s), written = 0;
    if (cell_has(s, STRING_ASCII)) {
        for (length = SMALLER(length, room); written < length; written++)
            put_unit(out, written, (uint8_t)s->bytes[written], narrow);
        return written;
    }
    for (const char *at = s->bytes, *end = at + length; at < end && written < room;) {
        uint32_t point = utf8_next(&at);
        put_unit(out, written++, utf16_first_unit(point), narrow);
        if (UNLIKELY(point > 0xFFFF) && written < room)
            put_unit(out, written++, 0xDC00 | (point & 0x3FF), narrow);
    }
    return written;
}

size_t string_write_latin1(const string *s, char *out, size_t room) {
    return write_units(s, out, room, true);
}

size_t string_write_utf16(const string *s, char16_t *out, size_t room) {
    return write_units(s, out, room, false);
}

string *string_slice(napi_env env, const string *s, size_t from, size_t to) {
    if (cell_has(s, STRING_ASCII)) return string_new(env, s->bytes + from, to - from, STRING_ASCII);
    /* One more, so that the end may fall inside a surrogate pair. */
    char16_t *units = env_scratch(env, to + 1, sizeof *units);
    if (units == NULL) return NULL;
    string_write_utf16(s, units, to + 1);
    return string_from_utf16(env, units + from, to - from);
}
