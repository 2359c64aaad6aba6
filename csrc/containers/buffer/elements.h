/*
 * The elements of typed arrays: conversions, and loops over plain memory.
 *
 * - An element travels as its bits, zero-extended to a word.
 * - The loops need no env. They stay in bounds even if another thread writes the memory meanwhile.
 */
#pragma once

#include "containers/buffer/buffer.h"
#include "object/number.h"

typedef napi_typedarray_type element_type;

INLINE bool type_is_bigint(element_type type) { return type >= napi_bigint64_array; }
INLINE bool type_is_float(element_type type) {
    return type == napi_float32_array || type == napi_float64_array;
}
INLINE bool type_is_signed_integer(element_type type) {
    return type == napi_int8_array || type == napi_int16_array || type == napi_int32_array ||
           type == napi_bigint64_array;
}

INLINE uint64_t element_mask(unsigned shift) { return UINT64_MAX >> (64 - (8u << shift)); }

INLINE uint64_t element_load(const uint8_t *bytes, size_t index, unsigned shift) {
    switch (shift) {
    case 0: return LOAD_RELAXED((const _Atomic uint8_t *)bytes + index);
    case 1: return LOAD_RELAXED((const _Atomic uint16_t *)bytes + index);
    case 2: return LOAD_RELAXED((const _Atomic uint32_t *)bytes + index);
    default: return LOAD_RELAXED((const _Atomic uint64_t *)bytes + index);
    }
}

INLINE void element_store(uint8_t *bytes, size_t index, unsigned shift, uint64_t bits) {
    switch (shift) {
    case 0: STORE_RELAXED((_Atomic uint8_t *)bytes + index, (uint8_t)bits); break;
    case 1: STORE_RELAXED((_Atomic uint16_t *)bytes + index, (uint16_t)bits); break;
    case 2: STORE_RELAXED((_Atomic uint32_t *)bytes + index, (uint32_t)bits); break;
    default: STORE_RELAXED((_Atomic uint64_t *)bytes + index, bits);
    }
}

/* Gives the bits that were there. The address is aligned. */
INLINE uint64_t element_compare_swap(void *address, unsigned shift, uint64_t old, uint64_t bits) {
    switch (shift) {
    case 0: return __sync_val_compare_and_swap((uint8_t *)address, (uint8_t)old, (uint8_t)bits);
    case 1: return __sync_val_compare_and_swap((uint16_t *)address, (uint16_t)old, (uint16_t)bits);
    case 2: return __sync_val_compare_and_swap((uint32_t *)address, (uint32_t)old, (uint32_t)bits);
    default: return __sync_val_compare_and_swap((uint64_t *)address, old, bits);
    }
}

/*
 * As heap_update. It is not atomic against a write from outside the heap, as through a borrow, nor
 * in a host's memory that is not aligned.
 */
INLINE bool element_update(mutator *m, uint8_t *bytes, size_t index, unsigned shift,
                           uint64_t expected, uint64_t bits) {
    if (LIKELY(m->is_alone) || (uintptr_t)bytes % (1u << shift) != 0) {
        if (UNLIKELY(element_load(bytes, index, shift) != expected)) return false;
        element_store(bytes, index, shift, bits);
        return true;
    }
    solo_count(m);
    return element_compare_swap(bytes + (index << shift), shift, expected, bits) == expected;
}

/* As element_load and element_store, for loops, which the compiler may then run on vectors. */
INLINE uint64_t element_load_plain(const uint8_t *bytes, size_t index, unsigned shift) {
    uint32_t narrow;
    uint64_t wide;
    if (shift < 2) return element_load(bytes, index, shift);
    if (shift == 2) return memcpy(&narrow, bytes + index * 4, 4), narrow;
    return memcpy(&wide, bytes + index * 8, 8), wide;
}

INLINE void element_store_plain(uint8_t *bytes, size_t index, unsigned shift, uint64_t bits) {
    if (shift < 2) {
        element_store(bytes, index, shift, bits);
    } else if (shift == 2) {
        memcpy(bytes + index * 4, &(uint32_t){(uint32_t)bits}, 4);
    } else {
        memcpy(bytes + index * 8, &bits, 8);
    }
}

typedef union {
    uint64_t bits;
    double wide;
    float narrow;
} element_pun;

/* For a type that is no float. A BigUint64 comes in two's complement. */
INLINE int64_t element_integer(element_type type, uint64_t bits) {
    unsigned unused = 64 - (8u << element_shift(type));
    return type_is_signed_integer(type) ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
}

/* For a type that is no BigInt. */
INLINE double element_double(element_type type, uint64_t bits) {
    element_pun pun = {bits};
    return type == napi_float64_array   ? pun.wide
           : type == napi_float32_array ? pun.narrow
                                        : (double)element_integer(type, bits);
}

INLINE value element_value(napi_env env, element_type type, uint64_t bits) {
    if (type_is_float(type)) return double_value(element_double(type, bits));
    if (!type_is_bigint(type)) return small_integer_value(element_integer(type, bits));
    return type == napi_bigint64_array ? bigint_from_int64(env, (int64_t)bits)
                                       : bigint_new(env, false, 1, &bits);
}

/* These three wrap, clamp or round, as ECMAScript does. The first takes no BigInt type. */
INLINE uint64_t element_of_double(element_type type, double number) {
    element_pun pun = {0};
    if (type == napi_float64_array) {
        pun.wide = number;
    } else if (type == napi_float32_array) {
        pun.narrow = (float)number;
    } else if (type == napi_uint8_clamped_array) {
        pun.bits = number > 0 ? (uint64_t)__builtin_rint(SMALLER(number, 255)) : 0;
    } else {
        pun.bits =
            __builtin_fabs(number) < 0x1p63 ? (uint64_t)(int64_t)number : double_low_bits(number);
        pun.bits &= element_mask(element_shift(type));
    }
    return pun.bits;
}

INLINE uint64_t element_of_integer(element_type type, int64_t integer) {
    return type_is_float(type) || type == napi_uint8_clamped_array
               ? element_of_double(type, (double)integer)
               : (uint64_t)integer & element_mask(element_shift(type));
}

/* Python's rule, under which nothing wraps. Floats and the clamped type take any integer. */
INLINE bool type_wraps(element_type type) {
    return !type_is_float(type) && type != napi_uint8_clamped_array;
}
INLINE bool element_fits_integer(element_type type, int64_t integer) {
    if (type == napi_biguint64_array) return integer >= 0;
    return !type_wraps(type) || element_integer(type, element_of_integer(type, integer)) == integer;
}
/* Throws unless `v` is a boolean, a number or a BigInt that fits. A double fits no type that wraps.
 */
bool element_of_exact(napi_env env, element_type type, value v, uint64_t *bits)
    ARK_PRIVATE(element_of_exact);
COLD bool throw_element_overflow(napi_env env, element_type type);

/* `v` is a BigInt, or a number. If it is a double, the type is no BigInt. */
uint64_t element_of_value(element_type type, value v);
/* The nearest double. */
double bigint_to_double(const bigint *big);

/* Matches the elements whose bits under `mask` are `bits`; or else every NaN. */
typedef struct {
    uint64_t bits, mask;
    bool any_nan;
} element_pattern;

/* False if no element of the type can be strictly equal to `v`, NaN aside. */
bool element_pattern_of(element_type type, value v, element_pattern *pattern);

typedef enum { SCAN_FIRST, SCAN_LAST, SCAN_COUNT } scan_goal;

/* An index or -1; or the count. */
int64_t elements_scan(element_type type, span items, element_pattern pattern, scan_goal goal);
void elements_fill(element_type type, span items, uint64_t bits);
void elements_reverse(element_type type, span items);
/* Both types are BigInts or neither is. Unless the bits stay the same, the two do not overlap. */
void elements_convert(element_type to_type, span to, element_type from_type, const uint8_t *from);
bool elements_convert_keeps_bits(element_type to_type, element_type from_type);
/* By exact value, so NaN equals nothing. `others` are as many. */
bool elements_equal(element_type type, span items, element_type other_type, const uint8_t *others);

/* Ascending, with -0 before 0 and NaN last. */
size_t elements_sort_room(element_type type, size_t count);
void elements_sort(element_type type, span items, void *room);
