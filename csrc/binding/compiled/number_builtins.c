/* The built-in functions that take or give numbers, and the methods of int and float. */
#include "binding/compiled/local.h"
#include "binding/compiled/native.h"
#include "binding/compiled/operators.h"
#include "binding/compiled/text.h"
#include "object/number_text.h"

/* Python limits the digits of an int, leading zeros included, though never to so few. */
enum { LONGEST_NUMERAL = 200, LAST_CODE_POINT = 0x10FFFF };

JIT_NATIVE(builtin_abs, 1, 1) {
    jit_long whole;
    if (value_is_double(args[0])) return double_value(fabs(value_double(args[0])));
    return jit_as_whole(args[0], &whole) ? jit_long_int(run->env, whole < 0 ? -whole : whole)
                                         : VALUE_EMPTY;
}

JIT_NATIVE(builtin_divmod, 2, 2) {
    value parts[] = {jit_floordiv(run, args[0], args[1]), VALUE_EMPTY};
    if (parts[0] == VALUE_EMPTY || (parts[1] = jit_mod(run, args[0], args[1])) == VALUE_EMPTY)
        return VALUE_EMPTY;
    return jit_tuple_new(run, parts, 2);
}

static value round_whole(jit_run *run, jit_long n, int64_t places) {
    jit_long unit, rest;
    if (places >= 0) return jit_long_int(run->env, n);
    if (places < -30 || jit_bit_length(jit_magnitude_of(n)) > 126 ||
        !jit_long_pow(10, -places, &unit) || !jit_long_mod(n, unit, &rest))
        return VALUE_EMPTY;
    bool goes_up = 2 * rest > unit || (2 * rest == unit && ((n - rest) / unit & 1));
    return jit_long_int(run->env, n - rest + (goes_up ? unit : 0));
}

JIT_NATIVE(builtin_round, 1, 2) {
    int64_t places = 0;
    jit_long whole;
    double rounded;
    bool has_places = count == 2 && args[1] != VALUE_NULL;
    if (has_places && !jit_as_index(args[1], &places)) return VALUE_EMPTY;
    if (!value_is_double(args[0]))
        return jit_as_whole(args[0], &whole) ? round_whole(run, whole, places) : VALUE_EMPTY;
    if (!has_places) return jit_int_of_float(run->env, rint(value_double(args[0])));
    return jit_float_round(value_double(args[0]), places, &rounded) ? double_value(rounded)
                                                                    : VALUE_EMPTY;
}

JIT_NATIVE(builtin_round__ndigits, 2, 2) { return native_builtin_round(run, args, count); }

/* Both factors are below the modulus. */
INLINE uint64_t times_modulo(uint64_t a, uint64_t b, uint64_t modulus) {
    return modulus >> 32 == 0 ? a * b % modulus : (uint64_t)((jit_magnitude)a * b % modulus);
}

/* Euclid's algorithm, keeping the multiple of `n` that each remainder is. */
static bool invert_modulo(jit_long *n, jit_long modulus) {
    jit_long rest = *n, next_rest = modulus, times = 1, next_times = 0;
    while (next_rest != 0) {
        jit_long quotient = rest / next_rest, old_rest = rest, old_times = times;
        rest = next_rest;
        times = next_times;
        next_rest = old_rest - quotient * next_rest;
        next_times = old_times - quotient * next_times;
    }
    return rest == 1 && jit_long_mod(times, modulus, n);
}

JIT_NATIVE(builtin_pow, 2, 3) {
    if (count == 2 || args[2] == VALUE_NULL) return jit_pow(run, args[0], args[1]);
    jit_long base, exponent, modulus;
    if (!jit_as_whole(args[0], &base) || !jit_as_whole(args[1], &exponent) ||
        !jit_as_whole(args[2], &modulus) || modulus <= 0 || modulus > UINT64_MAX ||
        !jit_long_mod(base, modulus, &base) || (exponent < 0 && !invert_modulo(&base, modulus)))
        return VALUE_EMPTY;
    uint64_t result = modulus != 1, square = (uint64_t)base;
    for (jit_magnitude left = jit_magnitude_of(exponent); left != 0; left >>= 1) {
        if (left & 1) result = times_modulo(result, square, (uint64_t)modulus);
        square = times_modulo(square, square, (uint64_t)modulus);
    }
    return jit_long_int(run->env, result);
}

/* ---- Numerals. The rarer forms, with underscores or digits that are not ASCII, are declined. ----
 */

INLINE bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* What is left without the space around it and the sign. It is not empty. */
static bool read_numeral(value v, jit_text *numeral, bool *negative) {
    jit_text t;
    if (!jit_text_of(v, &t) || t.length > LONGEST_NUMERAL) return false;
    size_t from = 0, to = t.length;
    while (from < to && is_blank(t.bytes[from])) from++;
    while (from < to && is_blank(t.bytes[to - 1])) to--;
    *negative = from < to && t.bytes[from] == '-';
    if (from < to && (*negative || t.bytes[from] == '+')) from++;
    *numeral = jit_text_part(t, from, to);
    return from < to;
}

static value read_int(jit_run *run, value v, int64_t base) {
    jit_text t;
    bool negative;
    if (base < 2 || base > 36 || !read_numeral(v, &t, &negative)) return VALUE_EMPTY;
    jit_long total = 0;
    for (size_t i = 0; i < t.length; i++) {
        unsigned c = (uint8_t)t.bytes[i], letter = (c | ' ') - 'a';
        unsigned digit = c - '0' < 10 ? c - '0' : letter < 26 ? letter + 10 : 36;
        if (digit >= base || !jit_long_mul(total, base, &total) ||
            __builtin_add_overflow(total, digit, &total))
            return VALUE_EMPTY;
    }
    return jit_long_int(run->env, negative ? -total : total);
}

JIT_NATIVE(builtin_int, 0, 2) {
    int64_t base;
    if (count == 0) return jit_size(0);
    if (count == 2)
        return jit_as_index(args[1], &base) ? read_int(run, args[0], base) : VALUE_EMPTY;
    if (value_is_double(args[0])) return jit_int_of_float(run->env, value_double(args[0]));
    return jit_is_text(args[0]) ? read_int(run, args[0], 10) : jit_plain_int(args[0]);
}

static bool spells(jit_text t, jit_text word) {
    for (size_t i = 0; t.length == word.length && i < t.length; i++)
        if ((t.bytes[i] | ' ') != word.bytes[i]) return false;
    return t.length == word.length;
}

static value read_float(value v) {
    jit_text t;
    bool negative, has_exponent = false;
    if (!read_numeral(v, &t, &negative)) return VALUE_EMPTY;
    if (spells(t, JIT_LITERAL("inf")) || spells(t, JIT_LITERAL("infinity")))
        return double_value(negative ? -INFINITY : INFINITY);
    if (spells(t, JIT_LITERAL("nan")) && !negative) return double_value(NAN);
    for (size_t i = 0; i < t.length; i++) {
        char c = t.bytes[i];
        if ((c >= '0' && c <= '9') || c == '.') continue;
        if (i == 0 || (c != 'e' && c != 'E' && c != '-' && c != '+')) return VALUE_EMPTY;
        has_exponent = true;
    }
    /* Libraries differ over what is too small to be a normal double. */
    double magnitude = number_from_text(t.bytes, t.length);
    if (!isnormal(magnitude) && (magnitude != 0 || has_exponent)) return VALUE_EMPTY;
    return double_value(negative ? -magnitude : magnitude);
}

JIT_NATIVE(builtin_float, 0, 1) {
    double number = 0;
    return count == 0 || jit_as_double(args[0], &number) ? double_value(number)
                                                         : read_float(args[0]);
}

JIT_NATIVE(builtin_ord, 1, 1) {
    jit_text t;
    if (!jit_text_of(args[0], &t) || t.length == 0 || jit_offset_after(t, 0) != t.length)
        return VALUE_EMPTY;
    return jit_size(utf8_next(&t.bytes));
}

JIT_NATIVE(builtin_chr, 1, 1) {
    int64_t point;
    if (!jit_as_index(args[0], &point) || point < 0 || point > LAST_CODE_POINT) return VALUE_EMPTY;
    size_t length = 1 + (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    string *made = string_allocate(run->env, length, length == 1 ? STRING_ASCII : 0);
    if (made != NULL) utf8_write(made->bytes, (uint32_t)point);
    return cell_value(made);
}

/* ---- Methods ---- */

JIT_NATIVE(int_bit_length, 1, 1) {
    jit_long n;
    return jit_as_whole(args[0], &n) ? small_integer_value(jit_bit_length(jit_magnitude_of(n)))
                                     : VALUE_EMPTY;
}

JIT_NATIVE(int_bit_count, 1, 1) {
    jit_long n;
    if (!jit_as_whole(args[0], &n)) return VALUE_EMPTY;
    jit_magnitude bits = jit_magnitude_of(n);
    return small_integer_value(__builtin_popcountll((uint64_t)bits) +
                               __builtin_popcountll((uint64_t)(bits >> 64)));
}

JIT_NATIVE(int_is_integer, 1, 1) { return jit_python_minor >= 12 ? VALUE_TRUE : VALUE_EMPTY; }
JIT_NATIVE(int_conjugate, 1, 1) { return jit_plain_int(args[0]); }
JIT_NATIVE(float_conjugate, 1, 1) { return args[0]; }

JIT_NATIVE(float_is_integer, 1, 1) {
    double number = value_double(args[0]);
    return boolean_value(isfinite(number) && floor(number) == number);
}
