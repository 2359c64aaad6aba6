/*
 * What generated C is written in. A function that gives a value declines with VALUE_EMPTY, with
 * nothing changed, and the generated code then leaves by an exit or asks the extension.
 */
#pragma once

#include "ark_build_id.h"
#include "binding/compiled/compare.h"
#include "binding/compiled/cursor.h"
#include "binding/compiled/exits.h"
#include "binding/compiled/fields.h"
#include "binding/compiled/heaps.h"
#include "binding/compiled/items.h"
#include "binding/compiled/keyed.h"
#include "binding/compiled/loops.h"

extern jit_unit_head jit_unit;

/* Code that was built with no profile has so many turns of its loops stepped, to get one. */
enum { JIT_SAMPLED_TURNS = 128 };

INLINE value jit_after_safepoint(jit_run *run, value result, value *top) {
    if (UNLIKELY(result == VALUE_EMPTY)) return result;
    *top = result;
    run->unit_holds = run->services->holds(run, jit_unit.unit, top + 1);
    return run->has_raised ? VALUE_EMPTY : result;
}

/* These three are safepoints. Each notes whether the unit's assumptions still hold. */

static COLD value jit_perform(jit_run *run, void *site, value *operands, int depth) {
    return jit_after_safepoint(run, run->services->perform(run, site, operands, depth), operands);
}

static COLD value jit_resume(jit_run *run, value *frame, int depth) {
    return jit_after_safepoint(run, run->services->resume(run, frame, depth), frame);
}

static COLD bool jit_poll(jit_run *run, value *top) {
    run->has_raised = !run->services->refuel(run, top);
    return !run->has_raised && run->services->holds(run, jit_unit.unit, top);
}

static COLD bool jit_poll_and_sample(jit_run *run, value *top) {
    static _Atomic unsigned samples;
    if (!jit_poll(run, top)) return false;
    return LOAD_RELAXED(&samples) >= JIT_SAMPLED_TURNS || samples++ >= JIT_SAMPLED_TURNS;
}

INLINE value jit_leave(jit_run *run, uint32_t exit) {
    run->exit_unit = jit_unit.unit;
    run->exit = exit;
    return JIT_EXIT;
}

INLINE value jit_float(double number) {
    if (LIKELY(!__builtin_isnan(number))) return double_value(number);
    __asm__ volatile(""); /* so that this stays a branch, off the path of the result */
    return JIT_NAN;
}

INLINE uint64_t jit_bits_of(double number) { return (element_pun){.wide = number}.bits; }

INLINE jit_long jit_long_of(int64_t high, uint64_t low) {
    return (jit_long)((unsigned __int128)high << 64 | low);
}

INLINE bool jit_is_among(value v, uint64_t sorts) { return sorts >> jit_sort_of(v) & 1; }

INLINE value jit_answered(jit_answer answer, jit_answer wanted) {
    return LIKELY(answer != JIT_UNDECIDED) ? boolean_value(answer == wanted) : VALUE_EMPTY;
}

/* `v is member`. So is `==`, among the members of an enum that keeps Enum's own. */
INLINE jit_answer jit_is_member(value v, value member) {
    if (LIKELY(jit_has_shape(v, object_shape(value_cell(member)))))
        return jit_members_equal(member, v);
    return v == VALUE_NULL ? JIT_NO : JIT_UNDECIDED;
}

INLINE value jit_false_if_alike(value v, value record) {
    return v >= FIRST_INTEGER_WORD || jit_has_shape(v, object_shape(value_cell(record)))
               ? VALUE_FALSE
               : VALUE_EMPTY;
}

/* For operands whose sorts vary. */
#define JIT_TRY_OPERATOR(name, sign)                                                               \
    INLINE value jit_try_##name(value a, value b) {                                                \
        int64_t result;                                                                            \
        if (value_is_double(a) && value_is_double(b))                                              \
            return jit_float(value_double(a) sign value_double(b));                                \
        bool fits = jit_are_small_integers(a, b) &&                                                \
                    !__builtin_##name##_overflow(value_integer(a), value_integer(b), &result) &&   \
                    integer_is_small(result);                                                      \
        return fits ? small_integer_value(result) : VALUE_EMPTY;                                   \
    }
JIT_TRY_OPERATOR(add, +)
JIT_TRY_OPERATOR(sub, -)
JIT_TRY_OPERATOR(mul, *)

INLINE value jit_try_truth(jit_run *run, value v) {
    if (value_is(v, ark_kind_object) && jit_has_trait(run, v, JIT_ALWAYS_TRUE)) return VALUE_TRUE;
    return jit_answer_value(jit_truth(run, v));
}

/* A field that holds a small integer takes any other. */
INLINE value jit_try_atomic_add(mutator *m, value holder, uint32_t word, value amount) {
    value old = jit_field_load(holder, word);
    value sum = jit_are_small_integers(old, amount) ? jit_try_add(old, amount) : VALUE_EMPTY;
    return sum != VALUE_EMPTY && jit_field_update(m, holder, word, old, sum) == UPDATE_DONE
               ? sum
               : VALUE_EMPTY;
}
