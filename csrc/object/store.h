/*
 * Field types, and the one gate through which a user's value enters an object.
 *
 * - It checks the frozen bit, the field's type, and that nothing local enters a shared object.
 * - No safepoint comes between the check and the write, so a freeze cannot slip in between.
 */
#pragma once

#include "ark/sendable.h"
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

unsigned field_fast_sorts(unsigned mask, unsigned refinements, bool has_classes);

/* `classes` is empty or as in `property`, with its brands interned. */
INLINE property shared_property(value key, unsigned flags, unsigned mask, unsigned refinements,
                                value classes) {
    unsigned fast = (flags & PROPERTY_WRITABLE) == 0 ? 0
                    : mask == ark_field_none && refinements == 0 && classes == VALUE_EMPTY
                        ? SORTS_SENDABLE
                        : field_fast_sorts(mask, refinements, classes != VALUE_EMPTY);
    return (property){.key = key,
                      .classes = classes,
                      .flags = (uint8_t)flags,
                      .mask = (uint8_t)mask,
                      .refinements = refinements,
                      .fast_accepts = fast};
}

INLINE property local_property(value key, unsigned flags) {
    return (property){.key = key,
                      .flags = (uint8_t)flags,
                      .fast_accepts = flags & PROPERTY_WRITABLE ? SORTS_ALL : 0};
}

/* The mask that upstream infers, or -1 with a TypeError. */
int field_infer_mask(napi_env env, ark_sendable_type sendable_type, value first);

/* Whether an integer field may take an integral double. C has one number type; Python has two. */
typedef enum { NUMBERS_LOOSE, NUMBERS_EXACT } number_rule;

/* What a shared object's field would store for `v`, frozen or read-only as it may be; else throws.
 */
value field_convert(napi_env env, const property *field, value v, number_rule numbers);
value store_admit_slowly(napi_env env, const void *holder, const property *field, value v,
                         number_rule numbers);

/*
 * What to write for `v`, or a failure. `field` is a data property of `holder`, or NULL for an
 * element or entry. Call it alone only before a compare-and-swap, or to check a batch first.
 */
INLINE value store_admit(napi_env env, const void *holder, const property *field, value v,
                         number_rule numbers) {
    uint64_t header = cell_header(holder);
    bool passes = field != NULL ? !(header & CELL_FROZEN) && (field->fast_accepts & value_sort(v))
                                : !(header & OBJECT_CONTENTS_FROZEN) &&
                                      (value_is_sendable(v) || (header & CELL_LOCAL));
    return LIKELY(passes) ? v : store_admit_slowly(env, holder, field, v, numbers);
}

INLINE bool store(napi_env env, const void *holder, const property *field, slot *place, value v,
                  number_rule numbers) {
    value admitted = store_admit(env, holder, field, v, numbers);
    if (UNLIKELY(admitted == VALUE_EMPTY)) return false;
    slot_publish(place, admitted);
    return true;
}
