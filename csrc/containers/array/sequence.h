/*
 * The ArkTS methods that arrays and typed arrays have in common, local and Sendable alike.
 *
 * - A method checks its receiver, takes its scope, and only then converts its arguments.
 * - A callback may shorten a local array or detach a buffer, so every access is checked afresh.
 * - Arrays are dense once the receiver has been checked.
 * - A result is of the built-in class, never of the receiver's subclass.
 */
#pragma once

#include "containers/array/array.h"
#include "containers/buffer/typed_array.h"
#include "object/convert.h"

/* The receivers that a method accepts: its `data`. */
typedef struct {
    ark_kind kind;
    bool is_local;
} family;

/* By `is_local`. */
extern const family array_families[2], typed_array_families[2];

INLINE const family *call_family(const call *c) { return c->callee->data; }
INLINE bool family_has(const family *f, value v) {
    return value_is(v, f->kind) && object_is_local(value_cell(v)) == f->is_local;
}

/* A BusinessError for a Sendable class, and a TypeError for a local one. */
COLD bool throw_bad_receiver(napi_env env, const call *c);
COLD bool throw_needs_new(napi_env env, const call *c, const char *class_name);
INLINE bool throw_bad_parameter(napi_env env, ark_cause cause, const char *message) {
    return throw_business_error(env, BUSINESS_BAD_PARAMETER, cause, "%s", message);
}

/* Declares `self`, or makes the method fail. */
#define RECEIVER(type)                                                                             \
    if (UNLIKELY(!family_has(call_family(c), c->receiver))) return throw_bad_receiver(env, c);     \
    type *self = value_cell(c->receiver)
#define SEQUENCE_RECEIVER(type, SCOPE)                                                             \
    RECEIVER(type);                                                                                \
    SCOPE(env, self);                                                                              \
    if (!sequence_prepare(env, self)) return VALUE_EMPTY

/* ECMAScript's ToIntegerOrInfinity, cut to the safe integers. These are safepoints. */
bool integer_argument(napi_env env, value v, int64_t if_undefined, int64_t *result);
/* ToIndex. */
bool size_argument(napi_env env, value v, const char *refusal, size_t *result);
/* Two arguments from `first` on, each of which counts from the end if it is negative. */
bool range_arguments(napi_env env, const call *c, size_t first, size_t length, index_range *result);
function *callback_argument(napi_env env, value v, const char *refusal);

INLINE size_t position_within(int64_t index, size_t length) {
    return index < 0 ? (size_t)LARGER(index + (int64_t)length, 0) : SMALLER((size_t)index, length);
}

INLINE bool sequence_is_array(const void *s) { return cell_kind(s) == ark_kind_array; }

INLINE size_t sequence_length(const void *s) {
    return sequence_is_array(s) ? array_length(s) : view_span(s).length;
}

/* Makes an array dense, and throws for a detached view. */
INLINE bool sequence_prepare(napi_env env, void *s) {
    if (sequence_is_array(s)) return array_make_dense(env, s);
    return view_buffer(s) == NULL || !buffer_is_detached(view_buffer(s)) ||
           throw_detached(env, "The ViewedArrayBuffer of O is detached buffer.");
}

/* VALUE_REMOVED for a hole, and past the end. */
INLINE value sequence_entry(napi_env env, const void *s, size_t index) {
    if (!sequence_is_array(s)) return typed_array_get(env, s, index);
    const slot *place = array_slot(s, index);
    value element = place != NULL ? slot_load(place) : VALUE_EMPTY;
    if (LIKELY(element != VALUE_EMPTY)) return element;
    return place == NULL || object_is_local(s) ? VALUE_REMOVED : VALUE_UNDEFINED;
}

INLINE value sequence_at(napi_env env, const void *s, size_t index) {
    value element = sequence_entry(env, s, index);
    return element != VALUE_REMOVED ? element : VALUE_UNDEFINED;
}

/* The check of an Array method, which words its refusal otherwise than an index write does. */
INLINE bool array_accepts(napi_env env, const array *a, value v) {
    return holder_accepts(a, v) ||
           throw_bad_parameter(env, ark_cause_not_sendable,
                               "Parameter error.Only accept sendable value.");
}

/* The words that are SameValueZero to a value, so that a search need look into few cells. */
typedef struct {
    value word[3];
    bool may_be_cell;
} value_words;

value_words words_equal_to(value v);
INLINE bool words_match(const value_words *words, value item) {
    return item == words->word[0] || item == words->word[1] || item == words->word[2] ||
           (words->may_be_cell && value_is_cell(item) && values_equal_slowly(words->word[0], item));
}

/* Under the write scope. It ignores an index that is out of range. A safepoint. */
bool sequence_put(napi_env env, void *s, size_t index, value v);
/* A new sequence of the same built-in class. It is rooted until the builtin returns. */
void *sequence_like(napi_env env, const void *s, size_t length);
/* Likewise, with a copy of a range; but only an array is rooted. A safepoint. */
void *sequence_slice(napi_env env, void *s, index_range range);
bool sequence_fill(napi_env env, void *s, index_range range, value v);
bool sequence_reverse(napi_env env, void *s);
/* Appends to an array that nobody else can see what `Array.from` would, given these arguments. */
bool array_collect(napi_env env, array *fresh, value source, value mapper, value receiver);

/* sequence.c */
value sequence_get_length(napi_env env, const call *c);
value sequence_species(napi_env env, const call *c);
value sequence_at_method(napi_env env, const call *c);
value sequence_slice_method(napi_env env, const call *c);
value sequence_fill_method(napi_env env, const call *c);
value sequence_reverse_method(napi_env env, const call *c);
value sequence_copy_within(napi_env env, const call *c);
value sequence_includes(napi_env env, const call *c);
value sequence_index_of(napi_env env, const call *c);
value sequence_last_index_of(napi_env env, const call *c);
value sequence_values(napi_env env, const call *c);
value sequence_keys(napi_env env, const call *c);
value sequence_entries(napi_env env, const call *c);
/* sequence_callbacks.c */
value sequence_for_each(napi_env env, const call *c);
value sequence_every(napi_env env, const call *c);
value sequence_some(napi_env env, const call *c);
value sequence_find(napi_env env, const call *c);
value sequence_find_index(napi_env env, const call *c);
value sequence_find_last(napi_env env, const call *c);
value sequence_find_last_index(napi_env env, const call *c);
value sequence_map(napi_env env, const call *c);
value sequence_filter(napi_env env, const call *c);
value sequence_reduce(napi_env env, const call *c);
value sequence_reduce_right(napi_env env, const call *c);
/* sequence_text.c */
value sequence_join(napi_env env, const call *c);
value sequence_to_string(napi_env env, const call *c);
value sequence_to_locale_string(napi_env env, const call *c);
/* sequence_sort.c */
value sequence_sort(napi_env env, const call *c);
/* buffer_class.c: what typed arrays have in common with data views. */
value view_get_buffer(napi_env env, const call *c);
value view_get_byte_length(napi_env env, const call *c);
value view_get_byte_offset(napi_env env, const call *c);
/* The arguments are a buffer, an offset and a length. */
bool view_init_from_arguments(napi_env env, const call *c, buffer_view *v);

// clang-format off
#define METHOD(f, its_name, body) {.name = its_name, .method = body, .data = f}
#define GETTER(f, its_name, body) {.name = its_name, .getter = body, .data = f}
#define STATIC_METHOD(f, its_name, body) \
    {.name = its_name, .method = body, .data = f, .is_static = true}
#define ITERATOR_METHOD(f, body) \
    {.name = "values", .symbol = SYMBOL_ITERATOR, .method = body, .data = f}
#define TAG_GETTER(f, body) \
    {.name = "[Symbol.toStringTag]", .symbol = SYMBOL_TO_STRING_TAG, .getter = body, .data = f}
#define SPECIES_GETTER \
    {.name = "[Symbol.species]", .symbol = SYMBOL_SPECIES, .getter = sequence_species, \
     .is_static = true}

#define SEQUENCE_MEMBERS(f) \
    METHOD(f, "at", sequence_at_method), \
    METHOD(f, "copyWithin", sequence_copy_within), \
    METHOD(f, "entries", sequence_entries), \
    METHOD(f, "every", sequence_every), \
    METHOD(f, "fill", sequence_fill_method), \
    METHOD(f, "filter", sequence_filter), \
    METHOD(f, "find", sequence_find), \
    METHOD(f, "findIndex", sequence_find_index), \
    METHOD(f, "forEach", sequence_for_each), \
    METHOD(f, "includes", sequence_includes), \
    METHOD(f, "indexOf", sequence_index_of), \
    METHOD(f, "join", sequence_join), \
    METHOD(f, "keys", sequence_keys), \
    METHOD(f, "lastIndexOf", sequence_last_index_of), \
    METHOD(f, "map", sequence_map), \
    METHOD(f, "reduce", sequence_reduce), \
    METHOD(f, "reduceRight", sequence_reduce_right), \
    METHOD(f, "reverse", sequence_reverse_method), \
    METHOD(f, "slice", sequence_slice_method), \
    METHOD(f, "some", sequence_some), \
    METHOD(f, "sort", sequence_sort), \
    METHOD(f, "toLocaleString", sequence_to_locale_string), \
    METHOD(f, "toString", sequence_to_string), \
    METHOD(f, "values", sequence_values), \
    ITERATOR_METHOD(f, sequence_values), \
    SPECIES_GETTER

/* Sendable typed arrays lack these. */
#define FIND_LAST_MEMBERS(f) \
    METHOD(f, "findLast", sequence_find_last), \
    METHOD(f, "findLastIndex", sequence_find_last_index)

#define VIEW_MEMBERS(f) \
    GETTER(f, "buffer", view_get_buffer), \
    GETTER(f, "byteLength", view_get_byte_length), \
    GETTER(f, "byteOffset", view_get_byte_offset)
#define VIEW_LAYOUT(kind, type) {kind, type, sizeof(buffer_view), offsetof(buffer_view, buffer)}
// clang-format on
