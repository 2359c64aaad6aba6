/*
 * Fields: inline caches that any thread may share.
 *
 * A field remembers a position in a property table and checks the key that it finds there. So it
 * needs no invalidation, and it serves every shape that has the key at that position.
 */
#pragma once

#include "ark/field.h"
#include "object/property.h"

struct ark_field__ {
    value key;
    slot *root; /* holds the key */
    _Atomic uint32_t position;
    _Atomic uint32_t word; /* where that entry said the slot was; only a guess, like the position */
};

ark_field field_new(napi_env env, const char *name, size_t length);
void field_free(ark_field field);

/* The own data property, if it is where the field last saw it. It needs no running mutator. */
INLINE const property *field_guess(ark_field field, const shape *s) {
    uint32_t position = LOAD_RELAXED(&field->position);
    if (UNLIKELY(position >= s->count)) return NULL;
    const property *p = &s->table->entries[position];
    return LIKELY(p->key == field->key && !(p->flags & PROPERTY_ACCESSOR)) ? p : NULL;
}

/*
 * The slot of what field_guess found. With the remembered word its address is known long before the
 * table has been read, so the access need not wait for the checks.
 */
INLINE slot *field_guessed_slot(ark_field field, const object *o, const shape *s,
                                const property *p) {
    uint32_t word = LOAD_RELAXED(&field->word), unproven = word;
    __asm__("" : "+r"(unproven)); /* hides that it equals `p->word`, which arrives later */
    return LIKELY(word == p->word && word < s->words) ? object_word(o, unproven)
                                                      : property_slot(o, s, p);
}

void field_learn(napi_env env, ark_field field, const shape *s);

/* The read, if it needs no lookup; else empty. It calls nothing and throws nothing. */
INLINE value field_try_get(const object *o, ark_field field) {
    const shape *s = object_shape(o);
    const property *p = field_guess(field, s);
    return LIKELY(p != NULL) ? slot_load(field_guessed_slot(field, o, s, p)) : VALUE_EMPTY;
}

/* The write, if it needs no lookup, conversion or barrier. It calls nothing and throws nothing. */
INLINE bool field_try_set(mutator *m, object *o, ark_field field, value v) {
    const shape *s = object_shape(o);
    const property *p = field_guess(field, s);
    return LIKELY(p != NULL && store_passes(o, p, v)) &&
           heap_try_store(m, field_guessed_slot(field, o, s, p), v);
}

value field_get_slowly(napi_env env, object *o, ark_field field) ARK_PRIVATE(field_get_slowly);
bool field_set_slowly(napi_env env, object *o, ark_field field, value v, number_rule numbers)
    ARK_PRIVATE(field_set_slowly);

INLINE value field_get(napi_env env, object *o, ark_field field) {
    value v = field_try_get(o, field);
    return LIKELY(v != VALUE_EMPTY) ? v : field_get_slowly(env, o, field);
}

INLINE bool field_set(napi_env env, object *o, ark_field field, value v, number_rule numbers) {
    return LIKELY(field_try_set(env_mutator(env), o, field, v)) ||
           field_set_slowly(env, o, field, v, numbers);
}

/* As update_property, by key. What is no data property of the object itself is simply set. */
update_outcome object_update(napi_env env, object *o, value key, value expected, value v);
