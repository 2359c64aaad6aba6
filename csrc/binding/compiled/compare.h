/*
 * Python's equality, order, identity, truth and hashing.
 *
 * - Nothing here changes a container. Only what says so breathes.
 * - Values that are equal have one hash, as 1, 1.0 and True do. It is not CPython's hash.
 * - Whether two NaNs are one object is not known, so whatever depends on that is left undecided.
 */
#pragma once

#include "binding/compiled/local.h"
#include "containers/immutable.h"

typedef enum { JIT_UNDECIDED = -1, JIT_NO, JIT_YES } jit_answer;

#define JIT_NAN ((UINT64_C(0x7FF8) << 48) + FIRST_DOUBLE_WORD)

INLINE value jit_answer_value(jit_answer answer) {
    return LIKELY(answer != JIT_UNDECIDED) ? boolean_value(answer) : VALUE_EMPTY;
}

INLINE bool jit_are_small_integers(value a, value b) {
    return value_is_small_integer(a) && value_is_small_integer(b);
}

INLINE bool jit_strings_equal(const string *a, const string *b) {
    return string_has_bytes(a, b->bytes, string_length(b));
}

/* Whether two coded values are one member. The first is an enum's. */
INLINE bool jit_members_equal(value a, value b) {
    const tuple *x = value_cell(a), *y = value_cell(b);
    if (a == b) return true;
    if (x->hash != y->hash || object_shape(x) != object_shape(y)) return false;
    value key = tuple_at(x, ark_coded_key), other = tuple_at(y, ark_coded_key);
    if (LIKELY(value_is(key, ark_kind_string) && value_is(other, ark_kind_string)))
        return jit_strings_equal(value_cell(key), value_cell(other));
    return object_descriptor_of(&x->base)->equals(&x->base, &y->base);
}

/* This one breathes. */
jit_answer jit_equal_slowly(jit_run *run, value a, value b) ARK_PRIVATE(jit_equal_slowly);
jit_answer jit_item_equal_slowly(jit_run *run, value a, value b) ARK_PRIVATE(jit_item_equal_slowly);
jit_answer jit_less_slowly(jit_run *run, value a, value b) ARK_PRIVATE(jit_less_slowly);
jit_answer jit_identical_slowly(jit_run *run, value a, value b) ARK_PRIVATE(jit_identical_slowly);
jit_answer jit_truth_slowly(jit_run *run, value v) ARK_PRIVATE(jit_truth_slowly);

/* `a == b`. It may breathe. */
INLINE jit_answer jit_equal(jit_run *run, value a, value b) {
    if (jit_are_small_integers(a, b)) return a == b;
    if (value_is(a, ark_kind_string) && value_is(b, ark_kind_string))
        return a == b || jit_strings_equal(value_cell(a), value_cell(b));
    return jit_equal_slowly(run, a, b);
}

/* As containers compare their items: `a is b or a == b`. */
INLINE jit_answer jit_item_equal(jit_run *run, value a, value b) {
    if (a == b) return LIKELY(a != JIT_NAN) ? JIT_YES : JIT_UNDECIDED;
    return jit_are_small_integers(a, b) ? JIT_NO : jit_item_equal_slowly(run, a, b);
}

/* Undecided unless the two are numbers of one sort that differ, neither of them a NaN. */
INLINE jit_answer jit_number_less(value a, value b) {
    if (jit_are_small_integers(a, b)) return a != b ? a < b : JIT_UNDECIDED;
    if (!value_is_double(a) || !value_is_double(b)) return JIT_UNDECIDED;
    double x = value_double(a), y = value_double(b);
    return LIKELY(__builtin_islessgreater(x, y)) ? x < y : JIT_UNDECIDED;
}

/* `a < b`, for sorts and heaps. It is undecided unless they are in a total order, so for a NaN. */
INLINE jit_answer jit_less(jit_run *run, value a, value b) {
    value x = a, y = b;
    if (value_is(a, KIND_JIT_TUPLE) && value_is(b, KIND_JIT_TUPLE)) {
        const jit_tuple *left = value_cell(a), *right = value_cell(b);
        size_t common = SMALLER(cell_payload(left), cell_payload(right));
        for (size_t i = 0; i < common; i++) {
            x = jit_word(&left->items[i]);
            y = jit_word(&right->items[i]);
            if (LIKELY(x != y) || x == JIT_NAN) break;
        }
    }
    jit_answer answer = jit_number_less(x, y);
    return LIKELY(answer != JIT_UNDECIDED) ? answer : jit_less_slowly(run, a, b);
}

/* `a is b`. Numbers, strings and tuples have no identity here but their type and their value. */
INLINE jit_answer jit_identical(jit_run *run, value a, value b) {
    if (a == b && !value_is(a, ark_kind_coded)) return JIT_YES;
    if (a <= VALUE_TRUE || b <= VALUE_TRUE) return JIT_NO;
    return jit_identical_slowly(run, a, b);
}

INLINE jit_answer jit_truth(jit_run *run, value v) {
    if (v >= VALUE_NULL && v <= VALUE_TRUE) return v == VALUE_TRUE;
    return value_is_small_integer(v) ? v != ZERO_WORD : jit_truth_slowly(run, v);
}

/* A digest is a word that equal keys share. It is 0 if the key is left to Python. */
uint64_t jit_digest_slowly(jit_run *run, value key) ARK_PRIVATE(jit_digest_slowly);

INLINE uint64_t jit_digest(jit_run *run, value key) {
    if (value_is_small_integer(key)) return key;
    if (value_is(key, ark_kind_string)) return string_hash(value_cell(key));
    if (value_is(key, ark_kind_object) && jit_has_trait(run, key, JIT_EQUALS_ITSELF)) return key;
    return jit_digest_slowly(run, key);
}

/* Its high bits are the good ones. It is odd, or 0 if the key is left to Python. */
INLINE uint32_t jit_hash(jit_run *run, value key) {
    uint64_t digest = jit_digest(run, key);
    return LIKELY(digest != 0) ? (uint32_t)(digest * GOLDEN_RATIO >> 32) | 1 : 0;
}

enum { JIT_MOST_COMPARED_FIELDS = 16 };

/* Copies what `==` compares of a record that is a value. False if it is none, or has too many. */
bool jit_compared_fields(jit_run *run, value v, slot room[JIT_MOST_COMPARED_FIELDS], size_t *count);

/* The first of `count` items from `at` on that equals `item`. It may breathe. */
jit_answer jit_search(jit_run *run, const slot *items, size_t count, value item, size_t *at);
jit_answer jit_deque_search(jit_run *run, value deque, value item, size_t *at);
/* `len`, as a value. */
value jit_length(jit_run *run, value v);
