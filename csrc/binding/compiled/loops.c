/* The native functions that the front end needs to turn built-ins into loops. */
#include "binding/compiled/loops.h"

#include "binding/compiled/local.h"
#include "binding/compiled/text.h"

#define SORTS(...) sorts_of((const jit_sort[]){__VA_ARGS__, JIT_UNBOUND})

static uint64_t sorts_of(const jit_sort *list) {
    uint64_t mask = 0;
    for (; *list != JIT_UNBOUND; list++) mask |= UINT64_C(1) << *list;
    return mask;
}

static bool is_among(value v, uint64_t sorts) { return sorts >> jit_sort_of(v) & 1; }

static bool is_primitive(value v) {
    return is_among(v, SORTS(JIT_NONE, JIT_BOOL, JIT_INT, JIT_LONG, JIT_FLOAT, JIT_STR));
}

JIT_NATIVE(is_primitive, 1, 1) { return boolean_value(is_primitive(args[0])); }
JIT_NATIVE(is_text, 1, 1) { return boolean_value(jit_is_text(args[0])); }
JIT_NATIVE(is_array, 1, 1) { return boolean_value(jit_has_shape(args[0], jit_shapes.array)); }

JIT_NATIVE(is_concurrent_map, 1, 1) {
    return boolean_value(jit_has_shape(args[0], jit_shapes.concurrent_map));
}

JIT_NATIVE(is_list, 1, 1) {
    const jit_local *list = value_cell(args[0]);
    return boolean_value(value_is(args[0], KIND_JIT_LIST) && list->twin == VALUE_EMPTY);
}

JIT_NATIVE(is_dict, 1, 1) { return boolean_value(jit_local_as(args[0], KIND_JIT_DICT) != NULL); }

/* An item, what the name `range` means, and one or two bounds. */
JIT_NATIVE(in_range, 3, 4) {
    int64_t item, start = 0, stop;
    bool are_ints = jit_as_int(args[0], &item) && jit_as_int(args[count - 1], &stop) &&
                    (count == 3 || jit_as_int(args[2], &start));
    if (!are_ints || args[1] != jit_foreign.range_class) return VALUE_EMPTY;
    return boolean_value(start <= item && item < stop);
}

/* To a `match` statement. */
JIT_NATIVE(is_sequence, 1, 1) {
    if (is_among(args[0], SORTS(JIT_TUPLE, JIT_LIST, JIT_DEQUE, JIT_ARRAY, JIT_SHARED_TUPLE)))
        return VALUE_TRUE;
    bool is_other = is_among(args[0], SORTS(JIT_DICT, JIT_SET, JIT_MAP, JIT_SHARED_SET));
    return is_other || is_primitive(args[0]) ? VALUE_FALSE : VALUE_EMPTY;
}

JIT_NATIVE(range_step, 1, 1) {
    int64_t step;
    return jit_as_int(args[0], &step) && step != 0 ? args[0] : VALUE_EMPTY;
}

JIT_NATIVE(range_continues, 3, 3) {
    int64_t current, stop, step;
    if (!jit_as_int(args[0], &current) || !jit_as_int(args[1], &stop) ||
        !jit_as_int(args[2], &step))
        return VALUE_EMPTY;
    return boolean_value(step > 0 ? current < stop : current > stop);
}

JIT_NATIVE(sum_start, 1, 1) {
    return jit_is_text(args[0]) || is_among(args[0], SORTS(JIT_FOREIGN, JIT_OTHER)) ? VALUE_EMPTY
                                                                                    : VALUE_NULL;
}

JIT_NATIVE(sum_begin, 1, 1) {
    int64_t integer;
    return jit_as_int(args[0], &integer) ? ZERO_WORD : VALUE_TRUE;
}

static value state_now(value total, value state) {
    if (state != VALUE_TRUE) return state;
    return value_is_double(total) ? double_value(0) : VALUE_NULL;
}

static bool is_added_as_float(value item, double *result) {
    int64_t integer;
    return (value_is_double(item) || jit_python_minor >= 14 || jit_as_index(item, &integer)) &&
           jit_as_double(item, result);
}

value jit_sum_settle_slowly(value total, value state, value item) {
    double number;
    if (!value_is_double(state) || is_added_as_float(item, &number)) return total;
    return double_value(jit_compensated(value_double(total), value_double(state)));
}

value jit_sum_error_slowly(value total, value state, value item) {
    state = state_now(total, state);
    double number;
    int64_t sum, integer;
    if (state == ZERO_WORD) {
        if (!jit_as_int(total, &sum)) return VALUE_NULL;
        if (!jit_as_index(item, &integer)) return VALUE_TRUE;
        return __builtin_add_overflow(sum, integer, &sum) ? VALUE_NULL : state;
    }
    if (!value_is_double(state) || !is_added_as_float(item, &number)) return VALUE_NULL;
    if (!value_is_double(item) && jit_python_minor < 14) return state;
    return double_value(value_double(state) + jit_rounding_error(value_double(total), number));
}

JIT_NATIVE(sum_settle, 3, 3) { return jit_sum_settle(args[0], args[1], args[2]); }
JIT_NATIVE(sum_error, 3, 3) { return jit_sum_error(args[0], args[1], args[2]); }
