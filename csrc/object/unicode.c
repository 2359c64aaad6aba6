#include "object/unicode.h"

static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};

/* The length of the sequence at `bytes`; negated if that much is only the start of one. */
static int measure_sequence(const uint8_t *bytes, size_t available) {
    uint8_t lead = bytes[0];
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return -1;
    int width = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < width; i++, low = 0x80, high = 0xBF)
        if ((size_t)i == available || bytes[i] < low || bytes[i] > high) return -i;
    return width;
}

string *string_from_mixed_utf8(napi_env env, const char *bytes, size_t length) {
    size_t repaired_length = 0;
    bool malformed = false;
    for (size_t at = 0; at < length;) {
        int width = measure_sequence((const uint8_t *)bytes + at, length - at);
        malformed |= width < 0;
        repaired_length += width < 0 ? sizeof replacement : (size_t)width;
        at += (size_t)__builtin_abs(width);
    }
    if (!malformed) return string_new(env, bytes, length, 0);
    string *s = string_allocate(env, repaired_length, 0);
    for (size_t at = 0, written = 0; s != NULL && at < length;) {
        int width = measure_sequence((const uint8_t *)bytes + at, length - at);
        size_t size = width < 0 ? sizeof replacement : (size_t)width;
        memcpy(s->bytes + written, width < 0 ? replacement : bytes + at, size);
        written += size;
        at += (size_t)__builtin_abs(width);
    }
    return s;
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

static uint32_t utf16_next(const char16_t *units, size_t length, size_t *at) {
    uint32_t unit = units[(*at)++];
    if ((unit & 0xFC00) != 0xD800 || *at == length || (units[*at] & 0xFC00) != 0xDC00) return unit;
    return 0x10000 + ((unit & 0x3FF) << 10) + (units[(*at)++] & 0x3FF);
}

string *string_from_utf16(napi_env env, const char16_t *units, size_t length) {
    size_t encoded_length = 0;
    for (size_t at = 0; at < length;) encoded_length += utf8_width(utf16_next(units, length, &at));
    string *s = string_allocate(env, encoded_length, encoded_length == length ? STRING_ASCII : 0);
    if (s == NULL) return NULL;
    char *out = s->bytes;
    for (size_t at = 0; at < length;) out = utf8_write(out, utf16_next(units, length, &at));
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

/* Writes UTF-16 units, or their low bytes. */
INLINE size_t write_units(const string *s, void *out, size_t room, bool narrow) {
    size_t written = 0;
    for (const char *at = s->bytes, *end = at + string_length(s); at < end && written < room;) {
        uint32_t point = utf8_next(&at),
                 units[2] = {utf16_first_unit(point), 0xDC00 | (point & 0x3FF)};
        for (unsigned i = 0; i <= (point > 0xFFFF) && written < room; i++, written++) {
            if (narrow) {
                ((char *)out)[written] = (char)units[i];
            } else {
                ((char16_t *)out)[written] = (char16_t)units[i];
            }
        }
    }
    return written;
}

size_t string_write_latin1(const string *s, char *out, size_t room) {
    return cell_has(s, STRING_ASCII) ? string_write_utf8(s, out, room)
                                     : write_units(s, out, room, true);
}

size_t string_write_utf16(const string *s, char16_t *out, size_t room) {
    return write_units(s, out, room, false);
}
