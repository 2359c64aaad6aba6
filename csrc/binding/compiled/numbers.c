#include "binding/compiled/numbers.h"

#include "ason/decimal.h"

jit_order jit_compare_numbers_slowly(value a, value b) {
    jit_long x, y;
    bool a_is_whole = jit_as_whole(a, &x), b_is_whole = jit_as_whole(b, &y);
    if (a_is_whole && b_is_whole) return (jit_order)((x > y) - (x < y));
    if (a_is_whole && value_is_double(b)) return jit_compare_long_float(x, value_double(b));
    if (!value_is_double(a)) return JIT_UNKNOWN_ORDER;
    if (value_is_double(b)) return jit_compare_floats(value_double(a), value_double(b));
    if (!b_is_whole) return JIT_UNKNOWN_ORDER;
    jit_order reversed = jit_compare_long_float(y, value_double(a));
    return reversed == JIT_UNORDERED ? reversed : (jit_order)-reversed;
}

bool jit_long_truediv(jit_long a, jit_long b, double *result) {
    jit_magnitude top = jit_magnitude_of(a), bottom = jit_magnitude_of(b);
    /* The quotient needs two bits more than a double has. The last says if anything was left. */
    if (bottom == 0 || jit_bit_length(bottom) > 128 - 56) return false;
    int shift = top != 0 ? 128 - jit_bit_length(top) : 0;
    top <<= shift;
    double magnitude = ldexp((double)(top / bottom | (top % bottom != 0)), -shift);
    *result = (a < 0) != (b < 0) ? -magnitude : magnitude;
    return true;
}

NOINLINE double jit_library_pow(double a, double b) {
    volatile double base = a, exponent = b;
    return pow(base, exponent);
}

static jit_long ten_to_the(int64_t power) {
    int64_t first = SMALLER(power, 19);
    return (jit_long)small_powers_of_ten[first] * small_powers_of_ten[power - first];
}

bool jit_scale_to_places(double a, int64_t places, jit_long *result) {
    if (!(fabs(a) < 0x1p52) || places < 0 || places > JIT_MOST_EXACT_PLACES) return false;
    const uint64_t leading_bit = UINT64_C(1) << FRACTION_BITS;
    uint64_t bits = double_value(fabs(a)) - FIRST_DOUBLE_WORD;
    int shift = EXPONENT_BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS);
    if (shift > 126) return *result = 0, true;
    jit_long exact = (jit_long)(bits % leading_bit | leading_bit) * ten_to_the(places);
    *result = (exact + ((jit_long)1 << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift;
    return true;
}

bool jit_float_round(double a, int64_t places, double *result) {
    if (places >= 0 && !(fabs(a) < 0x1p52)) return *result = a, true;
    jit_long scaled;
    if (!jit_scale_to_places(a, places, &scaled)) return false;
    if (scaled <= MAX_SAFE_INTEGER) {
        *result = (double)(int64_t)scaled / jit_long_as_double(ten_to_the(places));
    } else if (!jit_long_truediv(scaled, ten_to_the(places), result)) {
        return false;
    }
    *result = copysign(*result, a);
    return true;
}

INLINE bool read_bound(value bound, int64_t length, bool backwards, int64_t *result) {
    if (bound == VALUE_NULL) return true;
    if (!jit_as_index(bound, result)) return false;
    if (*result < 0) *result += length;
    *result = LARGER(SMALLER(*result, length - backwards), -(int64_t)backwards);
    return true;
}

bool jit_slice_of(const value bounds[3], size_t length, jit_slice *result) {
    int64_t step = 1, size = (int64_t)length;
    if (bounds[2] != VALUE_NULL &&
        (!jit_as_index(bounds[2], &step) || step == 0 || !integer_is_safe(step)))
        return false;
    bool backwards = step < 0;
    int64_t start = backwards ? size - 1 : 0, stop = backwards ? -1 : size;
    if (!read_bound(bounds[0], size, backwards, &start) ||
        !read_bound(bounds[1], size, backwards, &stop))
        return false;
    int64_t count = LARGER(backwards ? start - stop : stop - start, 0);
    if (step != 1 && count != 0) count = (count - 1) / (backwards ? -step : step) + 1;
    *result = (jit_slice){start, step, (size_t)count};
    return true;
}
