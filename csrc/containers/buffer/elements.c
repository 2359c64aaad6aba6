#include "containers/buffer/elements.h"

#include <inttypes.h>
#include <math.h>

#include "containers/buffer/wide.h"
#include "object/convert.h"

double bigint_to_double(const bigint *big) {
    size_t length = bigint_length(big), below = length > 2 ? length - 2 : 0;
    __uint128_t top = 0;
    for (size_t i = length; i-- > below;) top = top << 64 | big->words[i];
    for (size_t i = 0; i < below; i++) top |= big->words[i] != 0; /* breaks a tie upward */
    double magnitude = ldexp((double)top, (int)(64 * below));
    return cell_has(big, BIGINT_NEGATIVE) ? -magnitude : magnitude;
}

uint64_t element_of_value(element_type type, value v) {
    if (value_is_double(v)) return element_of_double(type, value_double(v));
    if (value_is_integer(v)) return element_of_integer(type, value_integer(v));
    if (type_is_float(type) || type == napi_uint8_clamped_array)
        return element_of_double(type, bigint_to_double(value_cell(v)));
    bool lossless;
    return bigint_low_bits(value_cell(v), false, &lossless) & element_mask(element_shift(type));
}

bool throw_element_overflow(napi_env env, element_type type) {
    bool is_signed = type_is_signed_integer(type);
    uint64_t most = element_mask(element_shift(type)) >> is_signed;
    return throw_error(env, ERROR_RANGE, ark_cause_overflow,
                       "The typed array holds integers from %" PRId64 " to %" PRIu64
                       "; use a wider one, or napi_py.arkts(array) to wrap the number",
                       is_signed ? (int64_t)~most : 0, most);
}

static bool fits_bigint(element_type type, const bigint *big) {
    bool lossless;
    uint64_t low = bigint_low_bits(big, type != napi_biguint64_array, &lossless);
    return lossless && (type == napi_biguint64_array || element_fits_integer(type, (int64_t)low));
}

bool element_of_exact(napi_env env, element_type type, value v, uint64_t *bits) {
    if (value_is_boolean(v)) v = small_integer_value(v == VALUE_TRUE);
    bool is_big = value_is(v, ark_kind_bigint);
    if (!is_big && !(type_wraps(type) ? value_is_integer(v) : value_is_number(v)))
        return throw_type_error(env, ark_cause_bad_argument, "The element must be %s",
                                type_wraps(type) ? "an integer; convert it with int(value)"
                                                 : "a number");
    if (type_wraps(type) &&
        !(is_big ? fits_bigint(type, value_cell(v)) : element_fits_integer(type, value_integer(v))))
        return throw_element_overflow(env, type);
    if (is_big && type_is_float(type) && isinf(bigint_to_double(value_cell(v))))
        return throw_error(env, ERROR_RANGE, ark_cause_overflow,
                           "The integer is too large for a float");
    *bits = element_of_value(type, v);
    return true;
}

bool element_pattern_of(element_type type, value v, element_pattern *pattern) {
    bool exact = false;
    *pattern = (element_pattern){.mask = element_mask(element_shift(type))};
    if (type_is_bigint(type)) {
        if (value_is(v, ark_kind_bigint))
            pattern->bits = bigint_low_bits(value_cell(v), type == napi_bigint64_array, &exact);
        return exact;
    }
    if (!value_is_number(v)) return false;
    double number = value_number(v);
    pattern->any_nan = isnan(number) && type_is_float(type);
    if (number == 0 && type_is_float(type)) pattern->mask >>= 1;
    pattern->bits = element_of_double(type, number) & pattern->mask;
    return pattern->any_nan || element_double(type, pattern->bits) == number;
}

enum { LANES_BYTES = 32, BLOCK_BYTES = 8 * LANES_BYTES };

#define LANES_OF(type) type __attribute__((vector_size(LANES_BYTES), aligned(1)))
typedef LANES_OF(uint8_t) lanes8;
typedef LANES_OF(uint16_t) lanes16;
typedef LANES_OF(uint32_t) lanes32;
typedef LANES_OF(uint64_t) lanes64;

/* A word full of one element. */
INLINE uint64_t repeated(uint64_t bits, unsigned shift) {
    return bits * (UINT64_MAX / element_mask(shift));
}

/* Adds up the matches in a block, each in its own lane. */
INLINE void match_block(const uint8_t *block, unsigned shift, uint64_t bits, uint64_t mask,
                        lanes64 *matches) {
    lanes64 sum = {0};
#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK_BYTES; at += LANES_BYTES) {
        lanes64 x = *(const lanes64 *)(block + at) & repeated(mask, shift);
        switch (shift) {
        case 0: sum = (lanes64)((lanes8)sum - (lanes8)((lanes8)x == (uint8_t)bits)); break;
        case 1: sum = (lanes64)((lanes16)sum - (lanes16)((lanes16)x == (uint16_t)bits)); break;
        case 2: sum = (lanes64)((lanes32)sum - (lanes32)((lanes32)x == (uint32_t)bits)); break;
        default: sum -= (lanes64)(x == bits);
        }
    }
    *matches = sum;
}

INLINE size_t count_in_block(const uint8_t *block, unsigned shift, element_pattern p) {
    lanes64 matches;
    match_block(block, shift, p.bits, p.mask, &matches);
    uint64_t bytes = matches[0] + matches[1] + matches[2] + matches[3];
    uint64_t pairs = (bytes + (bytes >> 8)) & repeated(0xFF, 1);
    return pairs * repeated(1, 1) >> 48;
}

INLINE int64_t scan_sized(span items, unsigned shift, element_pattern p, scan_goal goal) {
    size_t per_block = BLOCK_BYTES >> shift, left = items.length, found = 0;
    for (; left >= per_block; left -= per_block) {
        size_t first = goal == SCAN_LAST ? left - per_block : items.length - left;
        size_t matches = count_in_block(items.bytes + (first << shift), shift, p);
        if (goal != SCAN_COUNT && matches != 0) break;
        found += matches;
    }
    for (; left > 0; left--) {
        size_t at = goal == SCAN_LAST ? left - 1 : items.length - left;
        if ((element_load(items.bytes, at, shift) & p.mask) != p.bits) continue;
        if (goal != SCAN_COUNT) return (int64_t)at;
        found++;
    }
    return goal == SCAN_COUNT ? (int64_t)found : -1;
}

INLINE int64_t scan(span items, unsigned shift, element_pattern p, scan_goal goal) {
    switch (shift) {
    case 0: return scan_sized(items, 0, p, goal);
    case 1: return scan_sized(items, 1, p, goal);
    case 2: return scan_sized(items, 2, p, goal);
    default: return scan_sized(items, 3, p, goal);
    }
}

WIDE static int64_t scan_wide(span items, unsigned shift, element_pattern p, scan_goal goal) {
    return scan(items, shift, p, goal);
}

static int64_t scan_for_nan(element_type type, span items, scan_goal goal) {
    int64_t found = 0;
    for (size_t i = 0; i < items.length; i++) {
        size_t at = goal == SCAN_LAST ? items.length - 1 - i : i;
        if (!isnan(element_double(type, element_load(items.bytes, at, element_shift(type)))))
            continue;
        if (goal != SCAN_COUNT) return (int64_t)at;
        found++;
    }
    return goal == SCAN_COUNT ? found : -1;
}

int64_t elements_scan(element_type type, span items, element_pattern pattern, scan_goal goal) {
    if (pattern.any_nan) return scan_for_nan(type, items, goal);
    return processor_is_wide() ? scan_wide(items, element_shift(type), pattern, goal)
                               : scan(items, element_shift(type), pattern, goal);
}

INLINE void fill(span items, unsigned shift, uint64_t bits) {
    size_t at = 0, per_lanes = LANES_BYTES >> shift;
    lanes64 lanes = (lanes64){0} + repeated(bits, shift);
    for (; at < items.length && ((uintptr_t)items.bytes >> shift) % per_lanes + at < per_lanes;
         at++)
        element_store(items.bytes, at, shift, bits);
#pragma GCC unroll 4
    for (; at + per_lanes <= items.length; at += per_lanes)
        *(lanes64 *)(items.bytes + (at << shift)) = lanes;
    for (; at < items.length; at++) element_store(items.bytes, at, shift, bits);
}

WIDE static void fill_wide(span items, unsigned shift, uint64_t bits) { fill(items, shift, bits); }

void elements_fill(element_type type, span items, uint64_t bits) {
    unsigned shift = element_shift(type);
    if (items.length != 0 && repeated(bits, shift) == repeated(bits & 0xFF, 0)) {
        memset(items.bytes, (uint8_t)bits, items.length << shift);
    } else if (processor_is_wide()) {
        fill_wide(items, shift, bits);
    } else {
        fill(items, shift, bits);
    }
}

INLINE uint64_t reversed_within(uint64_t word, unsigned shift) {
    if (shift == 0) return __builtin_bswap64(word);
    if (shift < 3) word = word << 32 | word >> 32;
    uint64_t low_halves = repeated(0xFFFF, 2);
    return shift == 1 ? (word & low_halves) << 16 | (word >> 16 & low_halves) : word;
}

void elements_reverse(element_type type, span items) {
    unsigned shift = element_shift(type);
    size_t low = 0, high = items.length, per_word = 8 >> shift;
    for (; high - low >= 2 * per_word; low += per_word, high -= per_word) {
        uint8_t *left = items.bytes + (low << shift), *right = items.bytes + (high << shift) - 8;
        uint64_t first = reversed_within(load_word(left), shift),
                 last = reversed_within(load_word(right), shift);
        memcpy(left, &last, sizeof last);
        memcpy(right, &first, sizeof first);
    }
    for (; high - low >= 2; low++, high--) {
        uint64_t first = element_load(items.bytes, low, shift);
        element_store(items.bytes, low, shift, element_load(items.bytes, high - 1, shift));
        element_store(items.bytes, high - 1, shift, first);
    }
}

bool elements_convert_keeps_bits(element_type to_type, element_type from_type) {
    return to_type == from_type ||
           (element_shift(to_type) == element_shift(from_type) && !type_is_float(to_type) &&
            !type_is_float(from_type) &&
            !(to_type == napi_uint8_clamped_array && from_type == napi_int8_array));
}

/* Runs `statement` in a copy of its own for each type of number, in which `known` is a constant. */
#define WITH_NUMBER_TYPE(type, statement)                                                          \
    switch (type) {                                                                                \
        TYPE_CASE(napi_int8_array, statement)                                                      \
        TYPE_CASE(napi_uint8_array, statement)                                                     \
        TYPE_CASE(napi_uint8_clamped_array, statement)                                             \
        TYPE_CASE(napi_int16_array, statement)                                                     \
        TYPE_CASE(napi_uint16_array, statement)                                                    \
        TYPE_CASE(napi_int32_array, statement)                                                     \
        TYPE_CASE(napi_uint32_array, statement)                                                    \
        TYPE_CASE(napi_float32_array, statement)                                                   \
        TYPE_CASE(napi_float64_array, statement)                                                   \
    default: ASSERT(false, "BigInts are never converted");                                         \
    }
#define TYPE_CASE(type, statement)                                                                 \
    case type: {                                                                                   \
        const element_type known = type;                                                           \
        statement;                                                                                 \
        break;                                                                                     \
    }

INLINE void read_numbers(element_type type, const uint8_t *from, size_t count, double *numbers) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = element_double(type, element_load(from, i, element_shift(type)));
}

INLINE void write_numbers(element_type type, uint8_t *to, size_t count, const double *numbers) {
    for (size_t i = 0; i < count; i++)
        element_store(to, i, element_shift(type), element_of_double(type, numbers[i]));
}

void elements_convert(element_type to_type, span to, element_type from_type, const uint8_t *from) {
    if (to.length != 0 && elements_convert_keeps_bits(to_type, from_type)) {
        memmove(to.bytes, from, to.length << element_shift(to_type));
        return;
    }
    double numbers[256];
    for (size_t done = 0; done < to.length; done += COUNT_OF(numbers)) {
        size_t count = SMALLER(COUNT_OF(numbers), to.length - done);
        const uint8_t *source = from + (done << element_shift(from_type));
        uint8_t *target = to.bytes + (done << element_shift(to_type));
        WITH_NUMBER_TYPE(from_type, read_numbers(known, source, count, numbers))
        WITH_NUMBER_TYPE(to_type, write_numbers(known, target, count, numbers))
    }
}

INLINE bool floats_equal(element_type type, span items, const uint8_t *others) {
    typedef LANES_OF(float) floats;
    typedef LANES_OF(double) doubles;
    unsigned shift = element_shift(type);
    size_t done = 0, size = items.length << shift;
    for (; size - done >= BLOCK_BYTES; done += BLOCK_BYTES) {
        lanes64 differ = {0};
#pragma GCC unroll 8
        for (size_t at = done; at < done + BLOCK_BYTES; at += LANES_BYTES) {
            const void *a = items.bytes + at, *b = others + at;
            differ |= shift == 3 ? (lanes64)(*(const doubles *)a != *(const doubles *)b)
                                 : (lanes64)(*(const floats *)a != *(const floats *)b);
        }
        if (differ[0] | differ[1] | differ[2] | differ[3]) return false;
    }
    for (size_t i = done >> shift; i < items.length; i++)
        if (element_double(type, element_load(items.bytes, i, shift)) !=
            element_double(type, element_load(others, i, shift)))
            return false;
    return true;
}

WIDE static bool floats_equal_wide(element_type type, span items, const uint8_t *others) {
    return type == napi_float64_array ? floats_equal(napi_float64_array, items, others)
                                      : floats_equal(napi_float32_array, items, others);
}

/* On both supported processors a long double holds every 64-bit integer. */
static long double exact_value(element_type type, const uint8_t *bytes, size_t index) {
    uint64_t bits = element_load(bytes, index, element_shift(type));
    if (type == napi_biguint64_array) return bits;
    return type_is_float(type) ? element_double(type, bits)
                               : (long double)element_integer(type, bits);
}

bool elements_equal(element_type type, span items, element_type other_type, const uint8_t *others) {
    if (items.length == 0) return true;
    if (type == other_type && !type_is_float(type))
        return memcmp(items.bytes, others, items.length << element_shift(type)) == 0;
    if (type == other_type)
        return processor_is_wide() ? floats_equal_wide(type, items, others)
                                   : floats_equal(type, items, others);
    for (size_t i = 0; i < items.length; i++)
        if (exact_value(type, items.bytes, i) != exact_value(other_type, others, i)) return false;
    return true;
}
