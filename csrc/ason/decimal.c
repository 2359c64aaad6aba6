#include "ason/decimal.h"

#include "object/number_text.h"

power_of_ten powers_of_ten[GREATEST_POWER - LEAST_POWER + 1];

#define FIVE_POWERS(first) (first), (first) * 10, (first) * 100, (first) * 1000, (first) * 10000
const uint64_t small_powers_of_ten[20] = {FIVE_POWERS(UINT64_C(1)), FIVE_POWERS((uint64_t)1e5),
                                          FIVE_POWERS((uint64_t)1e10), FIVE_POWERS((uint64_t)1e15)};

/* Powers of five have the leading bits of those of ten. This holds 5^327, and 128 bits more. */
enum { LONG_WORDS = 16 };
typedef struct {
    uint64_t words[LONG_WORDS];
} long_number;

static power_of_ten leading_bits(const long_number *number) {
    const uint64_t *top = &number->words[LONG_WORDS - 1];
    while (*top == 0) top--;
    int zeros = __builtin_clzll(*top);
    return (power_of_ten){(uint64_t)(((__uint128_t)top[0] << 64 | top[-1]) << zeros >> 64),
                          (uint64_t)(((__uint128_t)top[-1] << 64 | top[-2]) << zeros >> 64)};
}

static void multiply_by_five(long_number *number) {
    __uint128_t carry = 0;
    for (int i = 0; i < LONG_WORDS; i++, carry >>= 64)
        number->words[i] = (uint64_t)(carry += (__uint128_t)number->words[i] * 5);
}

static void divide_by_five(long_number *number) {
    __uint128_t rest = 0;
    for (int i = LONG_WORDS - 1; i >= 0; i--, rest %= 5) {
        rest = rest << 64 | number->words[i];
        number->words[i] = (uint64_t)(rest / 5);
    }
}

void decimal_prepare(void) {
    long_number rising = {.words[2] = 1}, falling = {.words[LONG_WORDS - 1] = UINT64_C(1) << 63};
    for (int exponent = 0; exponent <= GREATEST_POWER; exponent++, multiply_by_five(&rising))
        powers_of_ten[exponent - LEAST_POWER] = leading_bits(&rising);
    for (int exponent = 0; exponent >= LEAST_POWER; exponent--, divide_by_five(&falling))
        powers_of_ten[exponent - LEAST_POWER] = leading_bits(&falling);
}

decimal shortest_decimal_slowly(uint64_t bits) {
    const uint64_t sixteen_digits = small_powers_of_ten[15];
    double number;
    memcpy(&number, &bits, sizeof number);
    char text[NUMBER_TEXT_BYTES];
    const char *end = text + number_to_text(number, text), *at = text;
    decimal result = {0};
    for (bool after_point = false; at < end && *at != 'e'; at++) {
        if (*at == '.') {
            after_point = true;
        } else if (result.digits >= 10 * sixteen_digits) {
            result.exponent++; /* one of the zeros that pad a large whole number */
        } else {
            result.digits = result.digits * 10 + (uint64_t)(*at - '0');
            result.exponent -= after_point;
        }
    }
    if (at < end) result.exponent += (int)number_from_text(at + 1, (size_t)(end - at - 1));
    for (; result.digits < sixteen_digits; result.exponent--) result.digits *= 10;
    return result;
}
