/* sum, min, max, any and all, and a Counter's total. */
#include "binding/compiled/cursor.h"
#include "binding/compiled/sum.h"

static value sum_of(jit_run *run, value iterable, value start) {
    jit_reader reader;
    jit_sum sum;
    if (!jit_sum_start(&sum, start) || !jit_reader_start(run, &reader, iterable))
        return VALUE_EMPTY;
    for (value item; (item = jit_read(run, &reader)) != JIT_END;)
        if (!jit_sum_add(&sum, item)) return VALUE_EMPTY;
    /* A sum of floats depends on their order. */
    return sum.is_float && value_is(iterable, KIND_JIT_SET) ? VALUE_EMPTY
                                                            : jit_sum_result(run, &sum);
}

JIT_NATIVE(builtin_sum, 1, 2) { return sum_of(run, args[0], count == 2 ? args[1] : ZERO_WORD); }
JIT_NATIVE(builtin_sum__start, 2, 2) { return sum_of(run, args[0], args[1]); }

JIT_NATIVE(dict_total, 1, 1) {
    if (((const jit_table *)value_cell(args[0]))->flavor != JIT_COUNTER) return VALUE_EMPTY;
    value counts = jit_view_of(run, args[0], JIT_VALUES);
    return sum_of(run, counts, ZERO_WORD);
}

/* Whether `item` takes the place of `best`. */
INLINE jit_answer beats(jit_run *run, value item, value best, bool wants_most) {
    value a = wants_most ? best : item, b = wants_most ? item : best;
    jit_order order = a >= FIRST_INTEGER_WORD || b >= FIRST_INTEGER_WORD ? jit_compare_numbers(a, b)
                                                                         : JIT_UNKNOWN_ORDER;
    return order != JIT_UNKNOWN_ORDER ? order == JIT_LESS : jit_less(run, a, b);
}

/* `otherwise` may be empty. */
INLINE value extreme_in(jit_run *run, value iterable, value otherwise, bool wants_most) {
    jit_reader reader;
    if (!jit_reader_start(run, &reader, iterable)) return VALUE_EMPTY;
    value best = jit_read(run, &reader);
    if (best == VALUE_EMPTY || best == JIT_END) return best == JIT_END ? otherwise : VALUE_EMPTY;
    jit_keep(run, best);
    for (value item; (item = jit_read(run, &reader)) != JIT_END;) {
        jit_answer answer = beats(run, item, best, wants_most);
        if (answer == JIT_UNDECIDED) return VALUE_EMPTY;
        if (answer == JIT_YES) best = item;
        if (run->may_poll) run->top[-1] = best;
    }
    return best;
}

INLINE value extreme(jit_run *run, const value *args, size_t count, bool wants_most) {
    if (count == 1) return extreme_in(run, args[0], VALUE_EMPTY, wants_most);
    value best = args[0];
    for (size_t i = 1; i < count; i++) {
        jit_answer answer = beats(run, args[i], best, wants_most);
        if (answer == JIT_UNDECIDED) return VALUE_EMPTY;
        if (answer == JIT_YES) best = args[i];
    }
    return best;
}

JIT_NATIVE(builtin_min, 1, SIZE_MAX) { return extreme(run, args, count, false); }
JIT_NATIVE(builtin_max, 1, SIZE_MAX) { return extreme(run, args, count, true); }
JIT_NATIVE(builtin_min__default, 2, 2) { return extreme_in(run, args[0], args[1], false); }
JIT_NATIVE(builtin_max__default, 2, 2) { return extreme_in(run, args[0], args[1], true); }

/* Whether some item has that truth. */
static jit_answer has_truth(jit_run *run, value iterable, jit_answer wanted) {
    jit_reader reader;
    if (!jit_reader_start(run, &reader, iterable)) return JIT_UNDECIDED;
    bool is_unordered = value_is(iterable, KIND_JIT_SET), is_found = false;
    for (value item; (item = jit_read(run, &reader)) != JIT_END;) {
        jit_answer truth = jit_truth(run, item);
        if (truth == JIT_UNDECIDED) return JIT_UNDECIDED;
        is_found |= truth == wanted;
        /* In a set, CPython might first meet an item whose truth runs code. */
        if (is_found && !is_unordered) break;
    }
    return is_found;
}

JIT_NATIVE(builtin_any, 1, 1) { return jit_answer_value(has_truth(run, args[0], JIT_YES)); }

JIT_NATIVE(builtin_all, 1, 1) {
    jit_answer some_false = has_truth(run, args[0], JIT_NO);
    return some_false != JIT_UNDECIDED ? boolean_value(some_false == JIT_NO) : VALUE_EMPTY;
}
