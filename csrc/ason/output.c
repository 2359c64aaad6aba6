#include "ason/output.h"

#include "object/number_text.h"
#include "object/unicode.h"

enum { LONGEST_ESCAPE = 6, SHORTEST_DIGITS = 17 };

char *output_grow(output *o, size_t length, size_t more) {
    if (!buffer_reserve(o->env, &o->buffer, length + more + OUTPUT_SLACK)) return NULL;
    o->limit = o->buffer.bytes + o->buffer.capacity - OUTPUT_SLACK;
    o->checkpoint = o->buffer.bytes;
    return o->buffer.bytes + length;
}

/* Writes the character at `*from`, escaped if it must be. */
INLINE char *put_suspect(char *out, const char **from) {
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    uint32_t point = utf8_next(from);
    if (point >= 0x80 && point < 0xD800) return utf8_write(out, point);
    *out++ = '\\';
    if (point < 0x80 && letters[point] != '\0') {
        *out++ = letters[point];
        return out;
    }
    *out++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[point >> shift & 15];
    return out;
}

char *put_string_slowly(output *o, char *out, const string *s) {
    const char *from = s->bytes, *end = from + string_length(s);
    if (UNLIKELY((out = output_room(o, out, string_length(s) + 2)) == NULL)) return NULL;
    *out++ = '"';
    for (uint32_t non_ascii = 0;;) {
        size_t left = (size_t)(end - from) + 1; /* the terminator is the last suspect */
        block bytes = load_up_to(from, left);
        block_store(out, bytes);
        uint32_t suspects = suspect_bits(bytes);
        non_ascii |= non_ascii_bits(bytes) & (suspects ^ (suspects - 1));
        if (suspects == 0) {
            from += BLOCK;
            out += BLOCK;
            continue;
        }
        from += first_bit(suspects);
        out += first_bit(suspects);
        if (from == end) {
            o->non_ascii |= non_ascii;
            *out = '"';
            return out + 1;
        }
        if (UNLIKELY((out = output_room(o, out, left + LONGEST_ESCAPE)) == NULL)) return NULL;
        out = put_suspect(out, &from);
    }
}

char *put_many_digits(char *out, uint64_t number) {
    uint64_t high = number / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS) {
        out = put_leading_digits(out, (uint32_t)high);
    } else {
        out = put_leading_digits(out, (uint32_t)(high / EIGHT_DIGITS));
        out = put_eight_digits(out, eight_digits((uint32_t)(high % EIGHT_DIGITS)));
    }
    return put_eight_digits(out, eight_digits((uint32_t)(number % EIGHT_DIGITS)));
}

char *put_bigint(output *o, char *out, const bigint *big) {
    if (bigint_length(big) == 1)
        return put_magnitude(out, cell_has(big, BIGINT_NEGATIVE), big->words[0]);
    const string *digits = bigint_to_string(o->env, big);
    if (digits == NULL || (out = output_room(o, out, string_length(digits))) == NULL) return NULL;
    return mempcpy(out, digits->bytes, string_length(digits));
}

static char *put_exponent(char *out, int exponent) {
    unsigned magnitude = (unsigned)(exponent < 0 ? -exponent : exponent);
    out = mempcpy(out, exponent < 0 ? "e-0" : "e+0", 3);
    return put_leading_digits(out - (magnitude >= 10), magnitude);
}

char *put_double(char *start, double number, bool as_python) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    *start = '-';
    char *out = start + (bits >> 63);
    bits &= INT64_MAX;
    if (UNLIKELY(bits == 0)) return as_python ? mempcpy(out, "0.0", 3) : mempcpy(start, "0", 1);

    const uint64_t seventeen_digits = (uint64_t)EIGHT_DIGITS * EIGHT_DIGITS;
    decimal d = shortest_decimal(bits);
    bool is_short = d.digits < seventeen_digits;
    uint64_t digits = d.digits + (9 * d.digits & -(uint64_t)is_short);
    int point = d.exponent + SHORTEST_DIGITS - is_short; /* so many digits come before it */
    uint32_t high = (uint32_t)(digits / EIGHT_DIGITS);
    char first = (char)('0' + high / EIGHT_DIGITS);
    uint64_t middle = eight_digits(high % EIGHT_DIGITS),
             last = eight_digits((uint32_t)(digits % EIGHT_DIGITS));
    int count = (last != 0 ? SHORTEST_DIGITS : SHORTEST_DIGITS - 8) -
                __builtin_clzll((last != 0 ? last : middle) | 1) / 8 - ((last | middle) == 0);
    __uint128_t rest = (__uint128_t)(last | EVERY_BYTE('0')) << 64 | (middle | EVERY_BYTE('0'));

    if (UNLIKELY(point <= 0) && point > -4) {
        memcpy(out, "0.000000", 8);
        out += 2 - point;
        *out = first;
        memcpy(out + 1, &rest, sizeof rest);
        return out + count;
    }
    bool is_plain = point > 0 && point < SHORTEST_DIGITS;
    if (UNLIKELY(!is_plain && !as_python)) return start + number_to_text(number, start);
    int whole = is_plain ? point : 1;
    *out = first;
    memcpy(out + 1, &rest, sizeof rest);
    rest >>= 8 * (whole - 1);
    out[whole] = '.';
    memcpy(out + whole + 1, &rest, sizeof rest);
    if (UNLIKELY(!is_plain)) return put_exponent(out + count + (count > 1), point - 1);
    return out + (count > whole ? count + 1 : whole + 2 * as_python);
}
