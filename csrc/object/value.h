/*
 * What the one word of a value means.
 *
 *   0..7           VALUE_EMPTY, VALUE_REMOVED, undefined, null, false, true
 *   8..2^48        a cell, whose kind is an ark_kind or one of the runtime's own
 *   2^50..2^51     an integer of 50 bits; wider ones, up to 2^53 - 1, are cells
 *   2^51..         a double, whose only NaN is the canonical one
 *
 * Throughout the runtime, a function that fails returns VALUE_EMPTY, NULL or false, having thrown
 * an exception or noted that memory ran out (object/env.h).
 */
#pragma once

#include <string.h>

#include "ark/values.h"
#include "heap/cell.h"

/* For tables: an entry that was in use. Like VALUE_EMPTY, users never see it. */
#define VALUE_REMOVED ((value)1)
#define VALUE_UNDEFINED ((value)2)
#define VALUE_NULL ((value)3)
#define VALUE_FALSE ((value)4)
#define VALUE_TRUE ((value)5)

#define FIRST_INTEGER_WORD (UINT64_C(1) << 50)
#define FIRST_DOUBLE_WORD (UINT64_C(1) << 51)
#define ZERO_WORD (UINT64_C(3) << 49)
#define MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

/* Kinds of cell that are never a user's value. Each layer below numbers its own from its base. */
enum {
    KIND_VECTOR = 64,
    KIND_SHAPE,
    KIND_PROPERTY_TABLE,
    KIND_ANNEX,
    KIND_NATIVE,
    KIND_BASE_CONTAINERS = 80,
    KIND_BASE_SYNC = 128,
};

typedef struct {
    cell cell;
    int64_t integer;
} wide_integer;

INLINE bool value_is(value v, unsigned kind) {
    return value_is_cell(v) && cell_kind(value_cell(v)) == kind;
}
INLINE bool value_is_object(value v) {
    return value_is_cell(v) && cell_has(value_cell(v), CELL_OBJECT);
}
INLINE bool value_is_nullish(value v) { return (v | 1) == VALUE_NULL; }
INLINE bool value_is_boolean(value v) { return (v | 1) == VALUE_TRUE; }
INLINE value boolean_value(bool truth) { return VALUE_FALSE + truth; }

INLINE bool value_is_double(value v) { return v >= FIRST_DOUBLE_WORD; }
INLINE bool value_is_small_integer(value v) { return v - FIRST_INTEGER_WORD < FIRST_INTEGER_WORD; }
INLINE bool value_is_integer(value v) {
    return value_is_small_integer(v) || value_is(v, ark_kind_integer);
}
INLINE bool value_is_number(value v) {
    return v >= FIRST_INTEGER_WORD || value_is(v, ark_kind_integer);
}

INLINE bool integer_is_small(int64_t integer) {
    return value_is_small_integer((uint64_t)integer + ZERO_WORD);
}
INLINE bool integer_is_safe(int64_t integer) {
    return integer >= -MAX_SAFE_INTEGER && integer <= MAX_SAFE_INTEGER;
}
INLINE value small_integer_value(int64_t integer) { return (uint64_t)integer + ZERO_WORD; }

INLINE value double_value(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (__builtin_isnan(number) ? UINT64_C(0x7FF8) << 48 : bits) + FIRST_DOUBLE_WORD;
}

/* Each of these three takes only what its predicate above accepts. */
INLINE int64_t value_integer(value v) {
    return LIKELY(v >= FIRST_INTEGER_WORD) ? (int64_t)(v - ZERO_WORD)
                                           : ((const wide_integer *)value_cell(v))->integer;
}

INLINE double value_double(value v) {
    uint64_t bits = v - FIRST_DOUBLE_WORD;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

INLINE double value_number(value v) {
    return value_is_double(v) ? value_double(v) : (double)value_integer(v);
}

/* True if the double is a safe integer, -0 included. */
INLINE bool double_as_integer(double number, int64_t *integer) {
    if (!(__builtin_fabs(number) <= (double)MAX_SAFE_INTEGER)) return false;
    *integer = (int64_t)number;
    return (double)*integer == number;
}

INLINE ark_kind value_kind(value v) {
    if (value_is_cell(v)) return (ark_kind)cell_kind(value_cell(v));
    if (v >= FIRST_INTEGER_WORD) return value_is_double(v) ? ark_kind_double : ark_kind_integer;
    return value_is_boolean(v) ? ark_kind_boolean
           : v == VALUE_NULL   ? ark_kind_null
                               : ark_kind_undefined;
}

INLINE bool value_is_shared_object(value v) {
    return value_is_cell(v) &&
           (cell_header(value_cell(v)) & (CELL_OBJECT | CELL_LOCAL)) == CELL_OBJECT;
}

INLINE bool value_is_sendable(value v) {
    return !value_is_cell(v) || value_is_shared_object(v) ||
           cell_kind(value_cell(v)) <= ark_kind_bigint;
}
