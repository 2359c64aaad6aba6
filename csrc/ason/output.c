#include "ason/output.h"

#include "object/number_text.h"
#include "object/unicode.h"

enum { LONGEST_ESCAPE = 6 };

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
        char padded[2 * BLOCK];
        const char *bytes = from;
        if (UNLIKELY(!may_read_ahead(from)) && left < sizeof padded)
            bytes = memcpy(memset(padded, 0, sizeof padded), from, left);
        block first = block_load(bytes), second = block_load(bytes + BLOCK);
        block_store(out, first);
        block_store(out + BLOCK, second);
        uint32_t suspects = suspect_bits(first) | suspect_bits(second) << BLOCK;
        non_ascii |=
            (non_ascii_bits(first) | non_ascii_bits(second) << BLOCK) & (suspects ^ (suspects - 1));
        if (suspects == 0) {
            from += 2 * BLOCK;
            out += 2 * BLOCK;
            continue;
        }
        /* The length is known sooner than where the first suspect is. */
        if (LIKELY(first_bit(suspects) == left - 1)) {
            o->non_ascii |= non_ascii;
            out[left - 1] = '"';
            return out + left;
        }
        from += first_bit(suspects);
        out += first_bit(suspects);

        if (UNLIKELY((out = output_room(o, out, left + LONGEST_ESCAPE)) == NULL)) return NULL;
        out = put_suspect(out, &from);
    }
}

/* With leading zeros. Gives how many are left without the trailing zeros. */
INLINE unsigned put_nine_digits(char *out, uint32_t number) {
    uint32_t thousands = number / THOUSAND, first = number / MILLION,
             second = thousands - first * THOUSAND, third = number - thousands * THOUSAND;
    put_three_digits(put_three_digits(put_three_digits(out, first), second), third);
    return third != 0    ? 6u + digit_triples[third].significant
           : second != 0 ? 3u + digit_triples[second].significant
                         : digit_triples[first].significant;
}

char *put_many_digits(char *out, uint64_t number) {
    out = put_digits(out, number / BILLION);
    put_nine_digits(out, (uint32_t)(number % BILLION));
    return out + 9;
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
    return put_up_to_three_digits(out - (magnitude >= 10), magnitude);
}

#define TEN_TO_THE_16 UINT64_C(10000000000000000)

/* Two groups of four digits, the leading one in the low half. */
INLINE uint64_t split_in_fours(uint32_t number) {
    return ((uint64_t)number << 32) - (number / 10000) * ((UINT64_C(10000) << 32) - 1);
}

/* Sixteen decimals, less their trailing zeros. Each step splits every lane in two. */
INLINE char *put_decimals(char *out, uint64_t decimals) {
    typedef uint16_t halves __attribute__((vector_size(BLOCK)));
    typedef uint32_t words __attribute__((vector_size(BLOCK)));
    typedef uint64_t longs __attribute__((vector_size(BLOCK)));
    const uint32_t eight_digits = 100000000;
    halves fours = (halves)(longs){split_in_fours((uint32_t)(decimals / eight_digits)),
                                   split_in_fours((uint32_t)(decimals % eight_digits))};
    halves hundreds = fours / 100,
           twos = hundreds | (halves)((words)(fours - hundreds * 100) << 16), tens = twos / 10;
    block_test digits = (block_test)((twos << 8) - tens * (10 * 256 - 1));
    block_store(out, (block)(digits | '0'));
    return out + 31 - __builtin_clz(block_bits(digits > 0) << 1 | 1);
}

/* For a double below 1, or from 10^15 up. */
INLINE char *put_far_double(char *out, double magnitude, decimal d, bool as_python) {
    bool is_short = d.digits < TEN_TO_THE_16;
    uint64_t digits = d.digits * (1 + 9 * is_short), decimals = digits % TEN_TO_THE_16;
    int exponent = d.exponent + 16 - is_short;
    char first = (char)('0' + digits / TEN_TO_THE_16);
    if (exponent < 0 && exponent >= -4) {
        memset(out, '0', 8);
        out[1] = '.';
        out[1 - exponent] = first;
        return put_decimals(out + 2 - exponent, decimals);
    }
    if (!as_python) return out + number_to_text(magnitude, out);
    if (exponent == 15) {
        out = put_digits(out, digits / 10);
        return mempcpy(out, (char[]){'.', (char)('0' + digits % 10)}, 2);
    }
    memcpy(out, (char[]){first, '.'}, 2);
    return put_exponent(decimals != 0 ? put_decimals(out + 2, decimals) : out + 1, exponent);
}

INLINE char *put_sign(char *out, double number) {
    *out = '-';
    return out + (number < 0);
}

char *put_many_decimals(char *out, double number, bool as_python) {
    double magnitude = __builtin_fabs(number);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    decimal d = shortest_decimal(bits);
    out = put_sign(out, number);
    if (magnitude < 1 || magnitude >= 1e15) return put_far_double(out, magnitude, d, as_python);
    /* Every integer here is a double, so the shortest decimal has the same whole part. */
    uint64_t whole = (uint64_t)(int64_t)magnitude,
             decimals = d.digits * small_powers_of_ten[16 + d.exponent] - whole * TEN_TO_THE_16;
    out = put_digits(out, whole);
    if (decimals == 0) return as_python ? mempcpy(out, ".0", 2) : out;
    *out = '.';
    return put_decimals(out + 1, decimals);
}

/* Most numbers that people write have few digits, and no two of 15 digits give the same double. */
char *put_double(char *out, double number, bool as_python) {
    double magnitude = __builtin_fabs(number);
    if (number == 0 && !as_python) return mempcpy(out, "0", 1);
    if (number == 0)
        return __builtin_signbit(number) ? mempcpy(out, "-0.0", 4) : mempcpy(out, "0.0", 3);
    if (magnitude < 1e-4 || magnitude >= MILLION) return put_many_decimals(out, number, as_python);
    int64_t billionths = (int64_t)(magnitude * BILLION + 0.5);
    if ((double)billionths / BILLION != magnitude) return put_many_decimals(out, number, as_python);
    uint32_t whole = (uint32_t)magnitude, part = (uint32_t)billionths - whole * BILLION;
    out = put_up_to_nine_digits(put_sign(out, number), whole);
    if (part == 0) return as_python ? mempcpy(out, ".0", 2) : out;
    *out = '.';
    return out + 1 + put_nine_digits(out + 1, part);
}
