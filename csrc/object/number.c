#include "object/number.h"

#include <math.h>

#include "object/error.h"

enum { MAX_PRINTED_WORDS = 1 << 14, DIGITS_PER_STEP = 19 };

value wide_integer_new(napi_env env, int64_t integer) {
    if (!integer_is_safe(integer)) return double_value((double)integer);
    wide_integer *boxed = env_allocate(env, sizeof *boxed, LEAF);
    if (boxed == NULL) return VALUE_EMPTY;
    cell_init(boxed, ark_kind_integer, 0);
    boxed->integer = integer;
    return cell_value(boxed);
}

uint32_t double_low_bits(double number) {
    if (!isfinite(number)) return 0;
    return (uint32_t)(int64_t)(fabs(number) < 0x1p63 ? number : fmod(number, 0x1p32));
}

int64_t number_saturated(value v) {
    if (!value_is_double(v)) return value_integer(v);
    double number = value_double(v);
    if (!isfinite(number)) return 0;
    return fabs(number) < 0x1p63 ? (int64_t)number : number < 0 ? INT64_MIN : INT64_MAX;
}

value bigint_new(napi_env env, bool negative, size_t length, const uint64_t *words) {
    if (length > MAX_BIGINT_WORDS)
        return throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                           "Maximum BigInt size exceeded");
    while (length > 0 && words[length - 1] == 0) length--;
    bigint *big = env_allocate(env, sizeof *big + length * sizeof *words, LEAF);
    if (big == NULL) return VALUE_EMPTY;
    cell_init(big, ark_kind_bigint | (negative && length > 0 ? BIGINT_NEGATIVE : 0), length);
    for (size_t i = 0; i < length; i++) big->words[i] = words[i];
    return cell_value(big);
}

value bigint_from_int64(napi_env env, int64_t integer) {
    uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    return bigint_new(env, integer < 0, 1, &magnitude);
}

uint64_t bigint_low_bits(const bigint *big, bool as_signed, bool *lossless) {
    bool negative = cell_has(big, BIGINT_NEGATIVE);
    uint64_t magnitude = bigint_length(big) > 0 ? big->words[0] : 0,
             bits = negative ? -magnitude : magnitude;
    *lossless = bigint_length(big) <= 1 && negative == (as_signed && (int64_t)bits < 0);
    return bits;
}

value exact_integer_value(napi_env env, int64_t integer) {
    return integer_is_safe(integer) ? integer_value(env, integer) : bigint_from_int64(env, integer);
}

bool value_as_int64(value v, int64_t *result) {
    bool is_exact = value_is_integer(v);
    int64_t integer = is_exact ? value_integer(v) : 0;
    if (value_is(v, ark_kind_bigint)) {
        integer = (int64_t)bigint_low_bits(value_cell(v), true, &is_exact);
    } else if (value_is_double(v) && value_double(v) >= -0x1p63 && value_double(v) < 0x1p63) {
        integer = (int64_t)value_double(v);
        is_exact = (double)integer == value_double(v);
    }
    if (is_exact) *result = integer;
    return is_exact;
}

bool bigint_as_double(const bigint *big, double *number) {
    enum { MOST_WORDS = 16, MANTISSA_BITS = 53 };
    size_t length = bigint_length(big), lowest = 0;
    *number = 0;
    if (length == 0 || length > MOST_WORDS) return length == 0;
    while (big->words[lowest] == 0) lowest++;
    if (64 * (int)(length - lowest) - __builtin_clzll(big->words[length - 1]) -
            __builtin_ctzll(big->words[lowest]) >
        MANTISSA_BITS)
        return false;
    for (size_t i = length; i-- > 0;) *number = *number * 0x1p64 + (double)big->words[i];
    if (cell_has(big, BIGINT_NEGATIVE)) *number = -*number;
    return true;
}

bool bigint_equals(const bigint *a, const bigint *b) {
    return cell_header(a) == cell_header(b) &&
           memcmp(a->words, b->words, bigint_length(a) * sizeof *a->words) == 0;
}

/* Divides by 10^19 in place and gives the remainder. */
static uint64_t take_digits(uint64_t *words, size_t length) {
    const uint64_t divisor = UINT64_C(10000000000000000000);
    uint64_t remainder = 0;
    for (size_t i = length; i-- > 0;) {
        __uint128_t part = (__uint128_t)remainder << 64 | words[i];
        words[i] = (uint64_t)(part / divisor);
        remainder = (uint64_t)part - words[i] * divisor;
    }
    return remainder;
}

string *bigint_to_string(napi_env env, const bigint *big) {
    size_t length = bigint_length(big), room = 20 * length + DIGITS_PER_STEP + 1;
    if (length > MAX_PRINTED_WORDS) {
        throw_error(env, ERROR_RANGE, ark_cause_out_of_range,
                    "A BigInt of more than %d bits is too large to print", 64 * MAX_PRINTED_WORDS);
        return NULL;
    }
    uint64_t *words = env_scratch(env, length * sizeof *words + room, 1);
    if (words == NULL) return NULL;
    memcpy(words, big->words, length * sizeof *words);
    char *end = (char *)(words + length) + room, *start = end;
    do {
        uint64_t digits = take_digits(words, length);
        for (int i = 0; i < DIGITS_PER_STEP; i++, digits /= 10)
            *--start = (char)('0' + digits % 10);
        if (length > 0 && words[length - 1] == 0) length--;
    } while (length > 0);
    while (start < end - 1 && *start == '0') start++;
    if (cell_has(big, BIGINT_NEGATIVE)) *--start = '-';
    return string_new(env, start, (size_t)(end - start), STRING_ASCII);
}

AT_LOAD void register_numbers(void) {
    static const cell_descriptor wide = {.name = "integer"}, big = {.name = "bigint"};
    cell_descriptors[ark_kind_integer] = &wide;
    cell_descriptors[ark_kind_bigint] = &big;
}
