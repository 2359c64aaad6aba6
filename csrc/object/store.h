/*
 * Field types, and the admission check: what a user's value must pass to enter a cell.
 *
 * - It checks the frozen bit, the field's type, and that nothing local enters a shared object.
 * - No safepoint comes between the check and the write, so a freeze cannot slip in between.
 */
#pragma once

#include "ark/sendable.h"
#include "heap/solo.h"
#include "object/error.h"
#include "object/object.h"

enum {
    SORT_UNDEFINED = 1,
    SORT_NULL = 2,
    SORT_BOOLEAN = 4,
    SORT_INTEGER = 8,
    SORT_DOUBLE = 16,
    SORT_STRING = 32,
    SORT_BIGINT = 64,
    SORT_SHARED_OBJECT = 128,
    SORT_UNSENDABLE = 256,
    SORTS_SENDABLE = SORT_UNSENDABLE - 1,
    SORTS_ALL = SORTS_SENDABLE | SORT_UNSENDABLE,
};

INLINE unsigned value_sort(value v) {
    _Static_assert(SORT_BIGINT == 1 << ark_kind_bigint, "a primitive's sort is its kind's bit");
    ark_kind kind = value_kind(v);
    return kind <= ark_kind_bigint     ? 1u << kind
           : value_is_shared_object(v) ? SORT_SHARED_OBJECT
                                       : SORT_UNSENDABLE;
}

INLINE unsigned declared_sorts(unsigned mask, unsigned refinements) {
    bool exact = refinements & ark_refine_exact;
    if (mask == ark_field_none || (mask & ark_field_generic)) return SORTS_SENDABLE;
    unsigned sorts = exact ? 0 : SORT_UNDEFINED;
    if (mask & ark_field_number) sorts |= SORT_INTEGER | SORT_DOUBLE;
    if (mask & ark_field_string) sorts |= SORT_STRING | (exact ? 0 : SORT_NULL);
    if (mask & ark_field_boolean) sorts |= SORT_BOOLEAN;
    if (mask & ark_field_sendable)
        sorts |= SORT_SHARED_OBJECT | (exact ? 0 : SORT_NULL | SORT_STRING | SORT_BIGINT);
    if (mask & ark_field_big_int) sorts |= SORT_BIGINT;
    if (mask & ark_field_null) sorts |= SORT_NULL;
    if (mask & ark_field_undefined) sorts |= SORT_UNDEFINED;
    return sorts;
}

/* `classes` is empty or as in `property`, with its brands interned. */
INLINE property shared_property(value key, unsigned flags, unsigned mask, unsigned refinements,
                                value classes) {
    unsigned need_a_look = (refinements & ark_refine_integer ? SORT_DOUBLE : 0) |
                           (refinements & ark_refine_float ? SORT_INTEGER : 0) |
                           (classes != VALUE_EMPTY ? SORT_SHARED_OBJECT : 0);
    unsigned sorts = flags & PROPERTY_WRITABLE ? declared_sorts(mask, refinements) : 0;
    return (property){.key = key,
                      .classes = classes,
                      .flags = flags,
                      .refinements = refinements,
                      .mask = mask,
                      .fast_accepts = sorts & ~need_a_look};
}

INLINE property local_property(value key, unsigned flags) {
    return (property){
        .key = key, .flags = flags, .fast_accepts = flags & PROPERTY_WRITABLE ? SORTS_ALL : 0};
}

/* The mask that upstream infers, or -1 with a TypeError. */
INLINE int field_infer_mask(napi_env env, ark_sendable_type sendable_type, value first) {
    if (sendable_type == ark_sendable_object) return ark_field_sendable;
    if (sendable_type == ark_sendable_generic) return ark_field_generic;
    if (value_is_number(first)) return ark_field_number;
    if (value_is(first, ark_kind_string)) return ark_field_string;
    if (value_is_boolean(first)) return ark_field_boolean;
    if (value_is_sendable(first))
        return first == VALUE_UNDEFINED ? ark_field_none : ark_field_sendable;
    throw_type_error(env, ark_cause_not_sendable, "Unknown SharedFieldType");
    return -1;
}

/* Whether an integer field may take an integral double. C has one number type; Python has two. */
typedef enum { NUMBERS_LOOSE, NUMBERS_EXACT } number_rule;

/* What a shared object's field would store for `v`, frozen or read-only as it may be; else throws.
 */
value field_convert(napi_env env, const property *field, value v, number_rule numbers)
    ARK_PRIVATE(field_convert);
value store_admit_slowly(napi_env env, const void *holder, const property *field, value v,
                         number_rule numbers) ARK_PRIVATE(store_admit_slowly);

/* Whether a place outside the heap that any thread can reach, such as a root, may hold `v`. */
INLINE bool process_accepts(value v) { return LIKELY(value_is_sendable(v)); }

/* Whether a cell may refer to `v` at all. Callers that word their own refusal start with this. */
INLINE bool holder_accepts(const void *holder, value v) {
    return process_accepts(v) || cell_has(holder, CELL_LOCAL);
}

INLINE bool field_accepts(const property *field, value v) {
    return field->fast_accepts & value_sort(v);
}

/* Throws if the contents are frozen. No safepoint may come between this and the write. */
INLINE bool contents_admit(napi_env env, const void *o) {
    if (LIKELY(!cell_has(o, OBJECT_CONTENTS_FROZEN))) return true;
    /* Returning the cold call's result would make GCC treat the caller's success path as cold. */
    throw_read_only(env, ark_cause_frozen, VALUE_EMPTY);
    return false;
}

/* Whether `v` can be written as it is. If not, store_admit converts it or says why. */
INLINE bool store_passes(const void *holder, const property *field, value v) {
    return field != NULL ? !cell_has(holder, CELL_FROZEN) && field_accepts(field, v)
                         : !cell_has(holder, OBJECT_CONTENTS_FROZEN) && holder_accepts(holder, v);
}

INLINE bool field_takes_objects(const property *field) {
    return (field->flags & PROPERTY_WRITABLE) && (field->mask & ark_field_sendable);
}

/* Likewise for a shared object whose class has `brand`. No is not final. */
INLINE bool store_passes_branded(const void *holder, const property *field, value brand) {
    return !cell_has(holder, CELL_FROZEN) && field->classes == brand && field_takes_objects(field);
}

/*
 * What to write for `v`, or a failure. `field` is a data property of `holder`, or NULL for an
 * element or entry. Call it alone only before a compare-and-swap, or to check a batch first.
 */
INLINE value store_admit(napi_env env, const void *holder, const property *field, value v,
                         number_rule numbers) {
    return LIKELY(store_passes(holder, field, v))
               ? v
               : store_admit_slowly(env, holder, field, v, numbers);
}

/* Admits `v` to a data property of the object, whose shape is `s`, and writes it. */
INLINE bool store_property(napi_env env, object *o, const shape *s, const property *p, value v,
                           number_rule numbers) {
    ASSERT_SLOW(!(p->flags & PROPERTY_ACCESSOR), "an accessor is called, not overwritten");
    value admitted = store_admit(env, o, p, v, numbers);
    if (UNLIKELY(admitted == VALUE_EMPTY)) return false;
    property_write(env, o, s, p, admitted);
    return true;
}

/* The same, if the property still holds the very word `expected`. */
INLINE update_outcome update_property(napi_env env, object *o, const shape *s, const property *p,
                                      value expected, value v, number_rule numbers) {
    value admitted = store_admit(env, o, p, v, numbers);
    if (UNLIKELY(admitted == VALUE_EMPTY)) return UPDATE_FAILED;
    return heap_update(env_mutator(env), property_holder(o, s, p), property_slot(o, s, p), expected,
                       admitted)
               ? UPDATE_DONE
               : UPDATE_STALE;
}
