/*
 * The module `math`. Where CPython calls the C library, so does this. Whatever is not finite may be
 * an error, or a special case of CPython's, so most of these decline it.
 */
#include "binding/compiled/cursor.h"
#include "binding/compiled/native.h"
#include "binding/compiled/operators.h"

INLINE bool as_finite(value v, double *result) {
    return jit_as_double(v, result) && isfinite(*result);
}

INLINE value if_finite(double number) {
    return LIKELY(isfinite(number)) ? double_value(number) : VALUE_EMPTY;
}

#define OF_ONE(name, result)                                                                       \
    JIT_NATIVE(math_##name, 1, 1) {                                                                \
        double x;                                                                                  \
        return as_finite(args[0], &x) ? if_finite(result) : VALUE_EMPTY;                           \
    }

#define OF_TWO(name, result)                                                                       \
    JIT_NATIVE(math_##name, 2, 2) {                                                                \
        double x, y;                                                                               \
        return as_finite(args[0], &x) && as_finite(args[1], &y) ? if_finite(result) : VALUE_EMPTY; \
    }

#define TEST(name)                                                                                 \
    JIT_NATIVE(math_##name, 1, 1) {                                                                \
        double x;                                                                                  \
        return jit_as_double(args[0], &x) ? boolean_value(__builtin_##name(x) != 0) : VALUE_EMPTY; \
    }

#define TO_WHOLE(name)                                                                             \
    JIT_NATIVE(math_##name, 1, 1) {                                                                \
        return value_is_double(args[0]) ? jit_int_of_float(run->env, name(value_double(args[0])))  \
                                        : jit_plain_int(args[0]);                                  \
    }

OF_ONE(sqrt, sqrt(x))
OF_ONE(cbrt, cbrt(x))
OF_ONE(exp, exp(x))
OF_ONE(exp2, exp2(x))
OF_ONE(expm1, expm1(x))
OF_ONE(log2, log2(x))
OF_ONE(log10, log10(x))
OF_ONE(log1p, log1p(x))
OF_ONE(sin, sin(x))
OF_ONE(cos, cos(x))
OF_ONE(tan, tan(x))
OF_ONE(asin, asin(x))
OF_ONE(acos, acos(x))
OF_ONE(atan, atan(x))
OF_ONE(sinh, sinh(x))
OF_ONE(cosh, cosh(x))
OF_ONE(tanh, tanh(x))
OF_ONE(asinh, asinh(x))
OF_ONE(acosh, acosh(x))
OF_ONE(atanh, atanh(x))
OF_ONE(erf, erf(x))
OF_ONE(erfc, erfc(x))
OF_ONE(fabs, fabs(x))
OF_ONE(degrees, (180 / M_PI) * x)
OF_ONE(radians, (M_PI / 180) * x)
OF_ONE(ulp, nextafter(fabs(x), INFINITY) - fabs(x))
OF_TWO(atan2, atan2(x, y))
OF_TWO(copysign, copysign(x, y))
OF_TWO(fmod, fmod(x, y))
OF_TWO(nextafter, nextafter(x, y))
OF_TWO(remainder, remainder(x, y))
TEST(isfinite)
TEST(isinf)
TEST(isnan)
TO_WHOLE(floor)
TO_WHOLE(ceil)
TO_WHOLE(trunc)

JIT_NATIVE(math_pow, 2, 2) {
    double x, y, power;
    return jit_as_double(args[0], &x) && jit_as_double(args[1], &y) && jit_float_pow(x, y, &power)
               ? double_value(power)
               : VALUE_EMPTY;
}

JIT_NATIVE(math_log, 1, 2) {
    double x, base;
    if (!as_finite(args[0], &x)) return VALUE_EMPTY;
    if (count == 1) return if_finite(log(x));
    return as_finite(args[1], &base) && base > 0 ? if_finite(log(x) / log(base)) : VALUE_EMPTY;
}

JIT_NATIVE(math_ldexp, 2, 2) {
    double x;
    int64_t exponent;
    return as_finite(args[0], &x) && jit_as_index(args[1], &exponent) && exponent == (int)exponent
               ? if_finite(ldexp(x, (int)exponent))
               : VALUE_EMPTY;
}

JIT_NATIVE(math_frexp, 1, 1) {
    double x;
    int exponent;
    if (!as_finite(args[0], &x)) return VALUE_EMPTY;
    x = frexp(x, &exponent);
    return jit_tuple_new(run, (value[]){double_value(x), small_integer_value(exponent)}, 2);
}

JIT_NATIVE(math_modf, 1, 1) {
    double x, whole;
    if (!as_finite(args[0], &x)) return VALUE_EMPTY;
    x = modf(x, &whole);
    return jit_tuple_new(run, (value[]){double_value(x), double_value(whole)}, 2);
}

static value are_close(const value *pair, value relative_tolerance, value absolute_tolerance) {
    double a, b, relative, absolute;
    if (!as_finite(pair[0], &a) || !as_finite(pair[1], &b) ||
        !as_finite(relative_tolerance, &relative) || !as_finite(absolute_tolerance, &absolute) ||
        relative < 0 || absolute < 0)
        return VALUE_EMPTY;
    double gap = fabs(a - b);
    return boolean_value(gap <= relative * fmax(fabs(a), fabs(b)) || gap <= absolute);
}

#define USUAL_TOLERANCE double_value(1e-9)

JIT_NATIVE(math_isclose, 2, 2) { return are_close(args, USUAL_TOLERANCE, ZERO_WORD); }
JIT_NATIVE(math_isclose__rel_tol, 3, 3) { return are_close(args, args[2], ZERO_WORD); }
JIT_NATIVE(math_isclose__abs_tol, 3, 3) { return are_close(args, USUAL_TOLERANCE, args[2]); }
JIT_NATIVE(math_isclose__rel_tol__abs_tol, 4, 4) { return are_close(args, args[2], args[3]); }

/* ---- Sums that are rounded once ---- */

/* Gives the sum, and what rounding took from it. */
INLINE double exact_sum(double a, double b, double *error) {
    double sum = a + b, from_b = sum - a;
    *error = (a - (sum - from_b)) + (b - from_b);
    return sum;
}

enum { MOST_COORDINATES = 32 };

/*
 * Each version of CPython finds this to about 100 bits, in its own way, and then rounds it. So all
 * give the nearest double, unless the exact length is all but halfway between two.
 */
static value length_of(const double *coordinates, size_t count) {
    double sum = 0, errors = 0;
    bool is_origin = true;
    for (size_t i = 0; i < count; i++) {
        double error;
        sum = exact_sum(sum, coordinates[i] * coordinates[i], &error);
        errors += error + jit_square_error(coordinates[i]);
        is_origin &= coordinates[i] == 0;
    }
    if (!(sum > 0x1p-800 && sum < 0x1p800)) return is_origin ? double_value(0) : VALUE_EMPTY;
    double root = sqrt(sum), doubt = root * 0x1p-80;
    double excess = ((sum - root * root) - jit_square_error(root) + errors) / (2 * root);
    double least = root + (excess - doubt), most = root + (excess + doubt);
    return least == most ? double_value(least) : VALUE_EMPTY;
}

JIT_NATIVE(math_hypot, 0, SIZE_MAX) {
    double coordinates[MOST_COORDINATES];
    if (count > MOST_COORDINATES) return VALUE_EMPTY;
    for (size_t i = 0; i < count; i++)
        if (!jit_as_double(args[i], &coordinates[i])) return VALUE_EMPTY;
    return length_of(coordinates, count);
}

JIT_NATIVE(math_dist, 2, 2) {
    jit_items p, q;
    double gaps[MOST_COORDINATES], x, y;
    if (!jit_all_items(run, args[0], &p) || !jit_all_items(run, args[1], &q) ||
        p.count != q.count || p.count > MOST_COORDINATES)
        return VALUE_EMPTY;
    for (size_t i = 0; i < p.count; i++) {
        if (!jit_as_double(jit_item(p, i), &x) || !jit_as_double(jit_item(q, i), &y))
            return VALUE_EMPTY;
        gaps[i] = x - y;
    }
    return length_of(gaps, p.count);
}

/* Shewchuk's sum: parts that are not zero and do not overlap, the smallest first. */
typedef struct {
    double parts[64];
    size_t count;
} expansion;

static bool expand(expansion *sum, double x) {
    size_t kept = 0;
    for (size_t i = 0; i < sum->count; i++) {
        x = exact_sum(x, sum->parts[i], &sum->parts[kept]);
        kept += sum->parts[kept] != 0;
    }
    if (kept == COUNT_OF(sum->parts)) return false;
    sum->parts[kept] = x;
    sum->count = kept + (x != 0);
    return true;
}

static double rounded(const expansion *sum) {
    double total = 0, error = 0;
    size_t left = sum->count;
    while (left > 0 && error == 0) total = exact_sum(total, sum->parts[--left], &error);
    /* What looked like a tie is none, if the parts below lean the same way. */
    bool leans = left > 0 && (error < 0) == (sum->parts[left - 1] < 0);
    return leans && (total + 2 * error) - total == 2 * error ? total + 2 * error : total;
}

JIT_NATIVE(math_fsum, 1, 1) {
    jit_items own;
    expansion sum;
    sum.count = 0;
    if (!jit_all_items(run, args[0], &own) || !jit_may_work(run, own.count)) return VALUE_EMPTY;
    for (size_t i = 0; i < own.count; i++) {
        double x;
        /* Terms of this size cannot add up to an overflow. */
        if (!jit_as_double(jit_item(own, i), &x) || !(fabs(x) < 0x1p960) || !expand(&sum, x))
            return VALUE_EMPTY;
        jit_breathe(run);
    }
    return double_value(rounded(&sum));
}

/* ---- Whole numbers ---- */

JIT_NATIVE(math_prod, 1, 1) {
    jit_items own;
    value product = jit_size(1);
    if (!jit_all_items(run, args[0], &own) || own.count > JIT_SHORT_WORK) return VALUE_EMPTY;
    for (size_t i = 0; i < own.count && product != VALUE_EMPTY; i++) {
        double unused;
        if (!jit_as_double(jit_item(own, i), &unused)) return VALUE_EMPTY;
        product = jit_mul(run, product, jit_item(own, i));
    }
    return product;
}

static jit_long common_divisor(jit_magnitude a, jit_magnitude b) {
    for (jit_magnitude rest; (a | b) >> 64 != 0 && b != 0; a = b, b = rest) rest = a % b;
    if (b == 0) return (jit_long)a;
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    for (uint64_t rest; y != 0; x = y, y = rest) rest = x % y;
    return x;
}

JIT_NATIVE(math_gcd, 0, SIZE_MAX) {
    jit_long divisor = 0, n;
    for (size_t i = 0; i < count; i++) {
        if (!jit_as_whole(args[i], &n)) return VALUE_EMPTY;
        divisor = common_divisor(jit_magnitude_of(n), (jit_magnitude)divisor);
    }
    return jit_long_int(run->env, divisor);
}

JIT_NATIVE(math_lcm, 0, SIZE_MAX) {
    jit_long multiple = 1, n;
    for (size_t i = 0; i < count; i++) {
        if (!jit_as_whole(args[i], &n)) return VALUE_EMPTY;
        n = n < 0 ? -n : n;
        if (n != 0) n /= common_divisor((jit_magnitude)n, (jit_magnitude)multiple);
        if (!jit_long_mul(multiple, n, &multiple)) return VALUE_EMPTY;
    }
    return jit_long_int(run->env, multiple);
}

JIT_NATIVE(math_isqrt, 1, 1) {
    jit_long n;
    if (!jit_as_whole(args[0], &n) || n < 0) return VALUE_EMPTY;
    jit_magnitude square = (jit_magnitude)n, root = (uint64_t)sqrt(jit_long_as_double(n));
    if (square >> 100 != 0) root = (root + square / root) / 2;
    while (root * root > square) root--;
    while ((root + 1) * (root + 1) <= square) root++;
    return jit_long_int(run->env, (jit_long)root);
}

/* The ways to choose `k` of `n`. They soon outgrow 128 bits, so the loop is short. */
static value count_choices(jit_run *run, value from, value chosen, bool in_order) {
    int64_t n, k;
    if (!jit_as_index(from, &n) || !jit_as_index(chosen, &k) || n < 0 || k < 0) return VALUE_EMPTY;
    if (k > n) return jit_size(0);
    if (!in_order) k = SMALLER(k, n - k);
    jit_long ways = 1;
    for (int64_t i = 0; i < k; i++) {
        if (!jit_long_mul(ways, n - i, &ways)) return VALUE_EMPTY;
        if (!in_order) ways /= i + 1;
    }
    return jit_long_int(run->env, ways);
}

JIT_NATIVE(math_comb, 2, 2) { return count_choices(run, args[0], args[1], false); }
JIT_NATIVE(math_perm, 1, 2) { return count_choices(run, args[0], args[count - 1], true); }
JIT_NATIVE(math_factorial, 1, 1) { return count_choices(run, args[0], args[0], true); }
