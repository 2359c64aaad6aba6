/*
 * Immutable shared objects that compare by value: tuples, bytes and coded values.
 *
 * - Each is one cell, complete and frozen before anything else sees it.
 * - A tag is a class, one per name in the process, and the name is its brand. So a field can demand
 *   it. The tag "a:b" extends the tag "a".
 * - A coded value is a tuple of its ark_coded_parts, under another kind.
 * - A tuple's tag takes no part in comparisons. A coded value equals one with its tag and key.
 * - An enum's member or a decimal may have a twin as its detail: the number, string or bytes that
 *   it equals in Python. It then has the twin's hash.
 */
#pragma once

#include "ark/immutable.h"
#include "object/builtin.h"

/* On a tuple that leads to an object which is not immutable. */
enum { TUPLE_HOLDS_MUTABLE = OBJECT_KIND_FLAG };

typedef struct {
    object base;
    uint32_t length, hash;
    uint64_t weight : 49; /* its items, and those of the tuples in it, each time that they occur */
    uint64_t has_twin : 1;
    uint64_t depth : 14; /* of tuples in tuples, from 1; it stops counting past MAX_KEY_DEPTH */
    slot items[];
} tuple;

typedef struct {
    object base;
    size_t length;
    _Atomic uint32_t hash; /* 0 until it is needed */
    _Alignas(8) char data[];
} bytes;

INLINE bool kind_is_immutable(unsigned kind) {
    return kind >= ark_kind_tuple && kind <= ark_kind_coded;
}
INLINE bool value_has_items(value v) {
    return value_is(v, ark_kind_tuple) || value_is(v, ark_kind_coded);
}
INLINE value tuple_at(const tuple *t, size_t index) { return slot_load(&t->items[index]); }

/* Hosts hash a key by recursion, and comparing one reaches no safepoint, so keys are bounded. */
enum { MAX_KEY_DEPTH = 1000, MAX_KEY_WEIGHT = 1 << 28 };
INLINE bool tuple_fits_key(const tuple *t) {
    return t->depth <= MAX_KEY_DEPTH && t->weight <= MAX_KEY_WEIGHT;
}

/* What a value equals in Python, if it has a twin; otherwise the value itself. */
INLINE value twin_or_self(value v) {
    const tuple *t = value_cell(v);
    return value_is(v, ark_kind_coded) && t->has_twin ? tuple_at(t, ark_coded_detail) : v;
}
/* Python's == between keys, but that all NaNs are equal. It is coarser than same_value_zero. */
bool python_keys_equal(value a, value b);

/* The tag for tuples or for coded values. A NULL name gives the class of those with no tag. */
function *immutable_tag(napi_env env, ark_kind kind, const string *name) ARK_PRIVATE(immutable_tag);

/* The process's one cell that equals a coded value. It is never collected. */
value coded_intern(napi_env env, value coded);

/* Two steps with no safepoint between, in which the caller sets the items with slot_init. */
tuple *tuple_start(napi_env env, const function *tag, size_t length) ARK_PRIVATE(tuple_start);
/* Throws if an item is not sendable. */
value tuple_finish(napi_env env, tuple *t) ARK_PRIVATE(tuple_finish);

/* With NULL `data`, the caller fills it in. */
bytes *bytes_new(napi_env env, const void *data, size_t length);
