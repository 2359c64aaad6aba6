/*
 * `sum` over a generator, one item at a time. From Python 3.12 on it has a state beside the total:
 *
 * - 0 while it adds ints, and True just after the first item that is no int.
 * - While it adds floats, the rounding error so far, which joins the total when they end.
 * - None from then on, when it just adds.
 */
#pragma once

#include "binding/compiled/sum.h"

value jit_sum_settle_slowly(value total, value state, value item)
    ARK_PRIVATE(jit_sum_settle_slowly);
value jit_sum_error_slowly(value total, value state, value item) ARK_PRIVATE(jit_sum_error_slowly);

/* The total that `item` is added to. At the end, `item` is None. */
INLINE value jit_sum_settle(value total, value state, value item) {
    if (LIKELY(value_is_double(item) || !value_is_double(state))) return total;
    return jit_sum_settle_slowly(total, state, item);
}

/* The state once `item` has been added. */
INLINE value jit_sum_error(value total, value state, value item) {
    if (state == VALUE_TRUE && value_is_double(total)) state = double_value(0);
    if (LIKELY(value_is_double(state) && value_is_double(item)))
        return double_value(value_double(state) +
                            jit_rounding_error(value_double(total), value_double(item)));
    if (value_is_double(item) && state == ZERO_WORD && total == ZERO_WORD) return VALUE_TRUE;
    return jit_sum_error_slowly(total, state, item);
}
