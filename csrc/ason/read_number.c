/* Number tokens that are long, malformed, close to a rounding boundary, or BigInts. */
#include <math.h>
#include <stdio.h>

#include "ason/reader.h"
#include "object/number_text.h"

value read_integer(reader *r, bool negative, uint64_t magnitude) {
    if (magnitude == 0 && negative && r->big_ints != ark_ason_exact_integers)
        return double_value(-0.0);
    if (magnitude <= MAX_SAFE_INTEGER)
        return integer_value(r->env, negative ? -(int64_t)magnitude : (int64_t)magnitude);
    if (r->big_ints != ark_ason_big_int_default) return bigint_new(r->env, negative, 1, &magnitude);
    return double_value(negative ? -(double)magnitude : (double)magnitude);
}

static uint64_t digits_value(const char *digits, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total = total * 10 + (uint64_t)(digits[i] - '0');
    return total;
}

static value long_integer(reader *r, bool negative, const char *digits, size_t count) {
    if (count > ARK_ASON_MAX_INTEGER_DIGITS) {
        char reason[64];
        (void)snprintf(reason, sizeof reason, "an integer of more than %d digits",
                       ARK_ASON_MAX_INTEGER_DIGITS);
        return cell_value(reader_refuse(r, digits - negative, reason));
    }
    uint64_t words[ARK_ASON_MAX_INTEGER_DIGITS / MOST_EXACT_DIGITS + 1];
    size_t length = 0;
    for (size_t taken; count > 0; digits += taken, count -= taken) {
        taken = SMALLER(count, MOST_EXACT_DIGITS);
        __uint128_t carry = digits_value(digits, taken);
        for (size_t i = 0; i < length; i++, carry >>= 64)
            words[i] = (uint64_t)(carry += (__uint128_t)words[i] * small_powers_of_ten[taken]);
        if (carry != 0) words[length++] = (uint64_t)carry;
    }
    return bigint_new(r->env, negative, length, words);
}

static const char *skip_digits(reader *r, const char *at, const char *expected) {
    if (!is_digit(byte_at(r, at))) return reader_expected(r, at, expected);
    while (is_digit(byte_at(r, at))) at++;
    return at;
}

static const char *skip_fraction_and_exponent(reader *r, const char *at) {
    if (byte_at(r, at) == '.') at = skip_digits(r, at + 1, "a digit after the decimal point");
    if (at == NULL || (byte_at(r, at) | ' ') != 'e') return at;
    at += byte_at(r, at + 1) == '-' || byte_at(r, at + 1) == '+' ? 2 : 1;
    return skip_digits(r, at, "a digit in the exponent");
}

/* `NaN`, `Infinity` or `-Infinity`, if the rules allow them. Otherwise VALUE_REMOVED. */
static parsed read_non_finite(const reader *r, const char *at) {
    const char *bytes = look(r, at);
    size_t sign = *bytes == '-';
    if (r->rules.allows_nan && memcmp(bytes, "NaN", 3) == 0)
        return (parsed){double_value(NAN), at + 3};
    if (r->rules.allows_nan && memcmp(bytes + sign, "Infinity", 8) == 0)
        return (parsed){double_value(sign ? -INFINITY : INFINITY), at + sign + 8};
    return (parsed){VALUE_REMOVED, at};
}

parsed read_other_literal(reader *r, const char *at) {
    parsed read = read_non_finite(r, at);
    return read.v != VALUE_REMOVED ? read
                                   : (parsed){VALUE_EMPTY, reader_expected(r, at, "a value")};
}

parsed read_number_slowly(reader *r, const char *at) {
    parsed infinite = read_non_finite(r, at);
    if (infinite.v != VALUE_REMOVED) return infinite;
    bool negative = *at == '-';
    const char *first = at + negative, *point = skip_digits(r, first, "a digit");
    if (point == NULL) return PARSE_FAILED;
    size_t count = (size_t)(point - first);
    if (*first == '0' && count > 1)
        return (parsed){VALUE_EMPTY, reader_refuse(r, at, "a number with a leading zero")};
    const char *end = skip_fraction_and_exponent(r, point);
    if (end == NULL) return PARSE_FAILED;

    value v = end == point && count <= MOST_EXACT_DIGITS
                  ? read_integer(r, negative, digits_value(first, count))
              : end == point && r->big_ints != ark_ason_big_int_default
                  ? long_integer(r, negative, first, count)
                  : double_value(number_from_text(at, (size_t)(end - at)));
    int64_t integer;
    if (r->big_ints == ark_ason_always_parse_as_bigint && value_is_number(v) &&
        v != double_value(-0.0) && double_as_integer(value_number(v), &integer))
        v = bigint_from_int64(r->env, integer);
    return (parsed){v, end};
}
