/*
 * `sum`, one term at a time, with the bits that the running CPython gives.
 *
 * It adds ints while they fit in 64 bits, and after the first float goes on in floats, from 3.12 on
 * with Neumaier's compensation. Once an int has overflowed it compensates no more.
 */
#pragma once

#include "binding/compiled/native.h"
#include "binding/compiled/numbers.h"

typedef struct {
    jit_long whole;
    double high, low;
    bool is_float, compensates;
} jit_sum;

INLINE double jit_rounding_error(double total, double term) {
    double sum = total + term;
    return __builtin_fabs(total) >= __builtin_fabs(term) ? (total - sum) + term
                                                         : (term - sum) + total;
}

INLINE double jit_compensated(double total, double error) {
    return error != 0 && __builtin_isfinite(error) ? total + error : total;
}

INLINE bool jit_sum_start(jit_sum *sum, value start) {
    *sum = (jit_sum){.is_float = value_is_double(start), .compensates = jit_python_minor >= 12};
    if (sum->is_float) return sum->high = value_double(start), true;
    return jit_as_long(start, &sum->whole) && sum->whole == (int64_t)sum->whole;
}

INLINE void jit_sum_add_float(jit_sum *sum, double term) {
    if (UNLIKELY(!sum->is_float)) {
        sum->high = jit_long_as_double(sum->whole) + term;
        sum->is_float = true;
        return;
    }
    if (sum->compensates) sum->low += jit_rounding_error(sum->high, term);
    sum->high += term;
}

/* If this is false, the sum is as it was. */
INLINE bool jit_sum_add_int(jit_sum *sum, jit_long term) {
    bool fits = term == (int64_t)term;
    if (LIKELY(!sum->is_float)) {
        jit_long total;
        if (UNLIKELY(__builtin_add_overflow(sum->whole, term, &total))) return false;
        if (UNLIKELY(!fits || total != (int64_t)total)) sum->compensates = false;
        return sum->whole = total, true;
    }
    if (!fits) return false;
    if (jit_python_minor >= 14) return jit_sum_add_float(sum, (double)(int64_t)term), true;
    return sum->high += (double)(int64_t)term, true;
}

INLINE bool jit_sum_add(jit_sum *sum, value term) {
    jit_long whole;
    if (value_is_double(term)) return jit_sum_add_float(sum, value_double(term)), true;
    return jit_as_whole(term, &whole) && jit_sum_add_int(sum, whole);
}

INLINE value jit_sum_result(jit_run *run, const jit_sum *sum) {
    if (!sum->is_float) return jit_long_int(run->env, sum->whole);
    return double_value(jit_compensated(sum->high, sum->low));
}
