#include "ason/put_number.h"

#include <math.h>

#include "ason/scan.h"
#include "object/number_text.h"

#define TEN_TO_THE_16 UINT64_C(10000000000000000)
#define EVERY_LANE(n) {n, n, n, n, n, n, n, n}

digit_triple digit_triples[THOUSAND];

/* ---- Integers ---- */

INLINE char *put_nine_digits(char *out, uint32_t number) {
    uint32_t thousands = number / THOUSAND, millions = number / MILLION;
    out = put_three_digits(put_three_digits(out, millions), thousands - millions * THOUSAND);
    return put_three_digits(out, number - thousands * THOUSAND);
}

INLINE char *put_digits(char *out, uint64_t number) {
    if (number < BILLION) return put_up_to_nine_digits(out, (uint32_t)number);
    uint64_t billions = number / BILLION;
    out = billions < BILLION ? put_up_to_nine_digits(out, (uint32_t)billions)
                             : put_nine_digits(put_up_to_three_digits(out, billions / BILLION),
                                               (uint32_t)(billions % BILLION));
    return put_nine_digits(out, (uint32_t)(number % BILLION));
}

INLINE char *put_sign(char *out, bool negative) {
    *out = '-';
    return out + negative;
}

char *put_integer_slowly(char *out, int64_t integer) {
    return put_digits(put_sign(out, integer < 0),
                      integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

char *put_bigint(output *o, char *out, const bigint *big) {
    if (bigint_length(big) == 1)
        return put_digits(put_sign(out, cell_has(big, BIGINT_NEGATIVE)), big->words[0]);
    const string *digits = bigint_to_string(o->env, big);
    if (digits == NULL || (out = output_room(o, out, string_length(digits))) == NULL) return NULL;
    return mempcpy(out, digits->bytes, string_length(digits));
}

/* ---- Decimals ---- */

/* Multiplies a binary fraction by 10^4, and takes off the whole part. */
INLINE uint64_t take_four_digits(uint64_t *fraction) {
    __uint128_t product = (__uint128_t)*fraction * 10000;
    *fraction = (uint64_t)product;
    return (uint64_t)(product >> 64);
}

/* Stores the first 16 decimals of a binary fraction, and gives a bit for each that is not 0. */
INLINE uint32_t store_decimals(char *out, uint64_t fraction) {
    typedef uint16_t halves __attribute__((vector_size(BLOCK)));
    typedef uint32_t words __attribute__((vector_size(BLOCK)));
    typedef uint64_t longs __attribute__((vector_size(BLOCK)));
    /* GCC would turn a multiplication by a constant into a longer chain of shifts. */
    static const volatile halves hundred = EVERY_LANE(100), carry = EVERY_LANE(10 * 256 - 1);
    uint64_t first = take_four_digits(&fraction), second = take_four_digits(&fraction),
             third = take_four_digits(&fraction), fourth = take_four_digits(&fraction);
    /* Each step splits every lane in two, with the leading digits in the low half. */
    halves fours = (halves)(longs){first | second << 32, third | fourth << 32};
    halves hundreds = fours / 100,
           twos = hundreds | (halves)((words)(fours - hundreds * hundred) << 16);
    block_test digits = (block_test)((twos << 8) - twos / 10 * carry);
    block_store(out, (block)(digits | '0'));
    return block_bits(digits > 0);
}

INLINE size_t bit_length(uint32_t nonzero) { return 32 - (size_t)__builtin_clz(nonzero); }

/* ---- Doubles with an exponent, and the other rare ones ---- */

static char *put_exponent(char *out, int exponent) {
    unsigned magnitude = (unsigned)(exponent < 0 ? -exponent : exponent);
    out = mempcpy(out, exponent < 0 ? "e-0" : "e+0", 3);
    return put_up_to_three_digits(out - (magnitude >= 10), magnitude);
}

static char *put_scientific(char *out, decimal d) {
    bool is_short = d.digits < TEN_TO_THE_16;
    uint64_t digits = d.digits * (1 + 9 * is_short), decimals = digits % TEN_TO_THE_16;
    /* 2^117 / 10^16, rounded up. The fraction is too large by less than 10^-18. */
    const uint64_t reciprocal = (uint64_t)(((__uint128_t)1 << 117) / TEN_TO_THE_16) + 1;
    uint32_t significant =
        store_decimals(out + 2, (uint64_t)((__uint128_t)decimals * reciprocal >> 53) + 1);
    memcpy(out, (char[]){(char)('0' + digits / TEN_TO_THE_16), '.'}, 2);
    return put_exponent(significant != 0 ? out + 2 + bit_length(significant) : out + 1,
                        d.exponent + 16 - is_short);
}

static NOINLINE char *put_far_double(char *out, uint64_t bits, bool as_python) {
    double number;
    memcpy(&number, &bits, sizeof number);
    double magnitude = fabs(number);
    if (!isfinite(number)) return NULL;
    if (!as_python) return number == 0 ? mempcpy(out, "0", 1) : out + number_to_text(number, out);
    out = put_sign(out, signbit(number));
    if (number == 0) return mempcpy(out, "0.0", 3);
    if (magnitude > 1 && magnitude < 1e16)
        return mempcpy(put_integer_slowly(out, (int64_t)magnitude), ".0", 2);
    return put_scientific(out, shortest_decimal(bits << 1 >> 1));
}

/* ---- Doubles from 10^-4 up to 2^52, whose fraction fits a word exactly ---- */

enum { MOST_FRACTION_BITS = 66, BLOCK_DECIMALS = 16 };

/*
 * For the doubles of one exponent. With `zeros` + `count` decimals, at most one number reads back
 * as such a double. With one decimal more, the nearest always does.
 */
typedef struct {
    uint64_t half_step; /* half the way to a neighbour, times 10^`zeros`, in units of 2^-64 */
    uint64_t power;     /* 10^`count` */
    uint64_t reach;     /* their product */
    uint32_t last_bit;  /* 2^`count` */
    uint16_t zeros;     /* decimals that are 0 in all of them */
    uint16_t count;
} near_scale;

/* By the number of bits after the point. */
static near_scale near_scales[MOST_FRACTION_BITS + 1];

void digits_prepare(void) {
    for (int n = 0; n < THOUSAND; n++)
        digit_triples[n] =
            (digit_triple){{(char)('0' + n / 100), (char)('0' + n / 10 % 10), (char)('0' + n % 10)},
                           (uint8_t)((n < 10) + (n < 100))};
    for (int bits = 1; bits <= MOST_FRACTION_BITS; bits++) {
        int decimals = -log10_of_power_of_two(-bits) - 1, count = SMALLER(decimals, BLOCK_DECIMALS),
            zeros = decimals - count;
        uint64_t half_step = (uint64_t)((__uint128_t)small_powers_of_ten[zeros] << 63 >> bits),
                 power = small_powers_of_ten[count];
        near_scales[bits] = (near_scale){half_step,   power,           half_step * power,
                                         1u << count, (uint16_t)zeros, (uint16_t)count};
    }
}

/*
 * `upper` is the fraction halfway to the next double. Cut to `count` decimals it is the shortest
 * form, if it stays in reach. Otherwise it has the right digits for all places but one more.
 */
INLINE char *put_fraction(char *out, uint64_t upper, const near_scale *scale, bool as_python) {
    uint64_t cut = upper * scale->power, rest = cut - scale->reach;
    uint32_t needs_more = -(uint32_t)(cut / 2 >= scale->reach);
    /* The only ties are 2.5 and 7.5, which go to the even side. */
    uint32_t last = (uint32_t)(((__uint128_t)rest * 10 + (INT64_MAX + (rest >> 63))) >> 64);
    memcpy(out, ".000", 4);
    char *decimals = out + 1 + scale->zeros;
    uint32_t significant = (store_decimals(decimals, upper) & (scale->last_bit - 1)) |
                           (scale->last_bit & needs_more) | as_python;
    decimals[scale->count] = (char)('0' + (last & needs_more));
    return LIKELY(significant != 0) ? decimals + bit_length(significant) : out;
}

/* Apart, so that the usual case needs few registers. */
static NOINLINE char *put_thousands(char *out, uint64_t whole, uint64_t upper,
                                    const near_scale *scale, bool as_python) {
    return put_fraction(put_digits(out, whole), upper, scale, as_python);
}

char *put_double(char *out, uint64_t bits, bool as_python) {
    const uint64_t least = 0x3F1A36E2EB1C432D /* 10^-4 */,
                   hidden_bit = UINT64_C(1) << FRACTION_BITS,
                   first_whole = EXPONENT_BIAS + FRACTION_BITS;
    uint64_t unsigned_twice = bits << 1;
    if (UNLIKELY(unsigned_twice - 2 * least >= 2 * (first_whole * hidden_bit - least)))
        return put_far_double(out, bits, as_python);
    const near_scale *scale = &near_scales[first_whole - (unsigned_twice >> (FRACTION_BITS + 1))];
    __uint128_t upper =
        (__uint128_t)(unsigned_twice % (2 * hidden_bit) + 2 * hidden_bit + 1) * scale->half_step;
    uint64_t whole = (uint64_t)(upper >> 64);
    out = put_sign(out, bits >> 63);
    return LIKELY(whole < THOUSAND)
               ? put_fraction(put_up_to_three_digits(out, whole), (uint64_t)upper, scale, as_python)
               : put_thousands(out, whole, (uint64_t)upper, scale, as_python);
}
