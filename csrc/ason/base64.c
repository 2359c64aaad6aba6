#include "ason/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Negative for a byte that is no digit. */
static int8_t digit_values[UINT8_MAX + 1];

AT_LOAD void fill_digit_values(void) {
    memset(digit_values, -1, sizeof digit_values);
    for (int8_t i = 0; alphabet[i] != '\0'; i++) digit_values[(uint8_t)alphabet[i]] = i;
}

/* The 24 bits of four digits. A bad digit sets the bits above those. */
INLINE uint32_t group_value(const char *digits) {
    uint32_t bits = 0;
    for (int i = 0; i < 4; i++)
        bits |= (uint32_t)(int32_t)digit_values[(uint8_t)digits[i]] << (18 - 6 * i);
    return bits;
}

value base64_read(napi_env env, const char *text, size_t length) {
    if (length % 4 != 0) return VALUE_REMOVED;
    size_t padding = length == 0 || text[length - 1] != '=' ? 0 : 1 + (text[length - 2] == '=');
    bytes *made = bytes_new(env, NULL, length / 4 * 3 - padding);
    if (made == NULL) return VALUE_EMPTY;
    uint32_t seen = 0;
    char *out = made->data;
    for (size_t groups = made->length / 3; groups > 0; groups--, text += 4) {
        uint32_t bits = group_value(text);
        seen |= bits;
        for (int shift = 16; shift >= 0; shift -= 8) *out++ = (char)(bits >> shift);
    }
    if (padding > 0) {
        char last[] = "AAAA";
        memcpy(last, text, 4 - padding);
        uint32_t bits = group_value(last);
        seen |= bits;
        for (size_t i = 0; i < 3 - padding; i++) *out++ = (char)(bits >> (16 - 8 * i));
    }
    return seen >> 24 == 0 ? cell_value(made) : VALUE_REMOVED;
}

INLINE char *put_group(char *out, const uint8_t *three) {
    uint32_t bits = (uint32_t)three[0] << 16 | (uint32_t)three[1] << 8 | three[2];
    for (int shift = 18; shift >= 0; shift -= 6) *out++ = alphabet[bits >> shift & 63];
    return out;
}

char *put_base64(output *o, char *out, const bytes *content) {
    size_t left = content->length;
    if ((out = output_room(o, out, (left + 2) / 3 * 4 + 2)) == NULL) return NULL;
    const uint8_t *from = (const uint8_t *)content->data;
    *out++ = '"';
    for (; left >= 3; left -= 3, from += 3) out = put_group(out, from);
    if (left > 0) {
        uint8_t last[3] = {0};
        out = put_group(out, memcpy(last, from, left));
        memset(out - (3 - left), '=', 3 - left);
    }
    *out = '"';
    return out + 1;
}
