/*
 * The fields of a rooted shared object, for the extension and for compiled code.
 *
 * - The caller is not running, and no argument is NULL.
 * - The inline functions call nothing and never throw. When one gives up it has changed nothing,
 *   and `ark_root_get_field` or `ark_root_set_field` then does the work or says why not.
 * - Every write happens while the mutator runs, through the core's one field path.
 */
#pragma once

#include "binding/datum.h"
#include "object/field.h"

/*
 * VALUE_EMPTY if it gives up. It needs no running mutator, since the root holds the object and a
 * shared layout never changes. But nothing holds a cell that it gives, so only use immediates.
 */
INLINE value root_try_get(ark_root root, ark_field field) {
    value holder = root_value(root);
    return LIKELY(value_is_object(holder)) ? field_try_get(value_cell(holder), field) : VALUE_EMPTY;
}

/* The text is good for as long as a datum's. */
INLINE bool root_try_get_ascii(napi_env env, ark_root root, ark_field field, ark_text *result) {
    mutator *m = env_mutator(env);
    value v = mutator_start(m, MUTATOR_FRESH) ? root_try_get(root, field) : VALUE_EMPTY;
    const string *text = value_cell(v);
    bool is_ascii = value_is(v, ark_kind_string) && cell_has(text, STRING_ASCII);
    if (LIKELY(is_ascii)) {
        env->held_text = v;
        *result = (ark_text){text->bytes, string_length(text)};
    }
    mutator_leave(m);
    return is_ascii;
}

/* `v` is an immediate, or a shared object that another root holds. */
INLINE bool root_try_set(napi_env env, ark_root root, ark_field field, value v) {
    mutator *m = env_mutator(env);
    value holder = root_value(root);
    bool stored = mutator_start(m, MUTATOR_FRESH) && LIKELY(value_is_object(holder)) &&
                  field_try_set(m, value_cell(holder), field, v);
    mutator_leave(m);
    return stored;
}

/* Where a field lies in the usual instances of one class. It is good while the class lives. */
typedef struct {
    /* NULL if the field has no such place. */
    const shape *shape;
    uint32_t word, accepts;
    /* The brand whose objects it takes with no more checks, or VALUE_REMOVED. */
    value brand;
} field_site;

/* It needs no running mutator, since the root holds the class and a shared layout never changes. */
static inline field_site root_find_site(ark_root shared_class, ark_field field) {
    const shape *s = class_instance_shape(value_cell(root_value(shared_class)));
    for (uint32_t i = 0; s != NULL && i < s->count; i++) {
        const property *p = &s->table->entries[i];
        if (p->key == field->key && !(p->flags & PROPERTY_ACCESSOR) && p->word < s->words)
            return (field_site){s, p->word, p->fast_accepts,
                                field_takes_objects(p) ? p->classes : VALUE_REMOVED};
    }
    return (field_site){0};
}

/* `fits` is whether the site takes `v`. */
INLINE bool root_try_store_at(napi_env env, ark_root root, const field_site *site, value v,
                              bool fits) {
    mutator *m = env_mutator(env);
    const object *o = value_cell(root_value(root));
    bool stored = mutator_start(m, MUTATOR_FRESH) &&
                  LIKELY(object_shape(o) == site->shape && !cell_has(o, CELL_FROZEN) && fits) &&
                  heap_try_store(m, object_word(o, site->word), v);
    mutator_leave(m);
    return stored;
}

/* As root_try_set for a shared object and an immediate, with the property already looked up. */
INLINE bool root_try_set_at(napi_env env, ark_root root, const field_site *site, value v) {
    return root_try_store_at(env, root, site, v, site->accepts & value_sort(v));
}

/* As root_try_set for an object whose class has `brand`, if the field asks for just that. */
INLINE bool root_try_set_branded(napi_env env, ark_root root, ark_field field, value v,
                                 value brand) {
    mutator *m = env_mutator(env);
    bool stored = false;
    if (mutator_start(m, MUTATOR_FRESH) && LIKELY(value_is_object(root_value(root)))) {
        const object *o = value_cell(root_value(root));
        const shape *s = object_shape(o);
        const property *p = field_guess(field, s);
        stored = LIKELY(p != NULL && store_passes_branded(o, p, brand)) &&
                 heap_try_store(m, field_guessed_slot(field, o, s, p), v);
    }
    mutator_leave(m);
    return stored;
}

/* The same if the field still holds the very word `expected`. This one may make a call. */
INLINE bool root_try_update(napi_env env, ark_root root, ark_field field, value expected, value v) {
    mutator *m = env_mutator(env);
    bool stored = false;
    if (mutator_start(m, MUTATOR_FRESH) && LIKELY(value_is_object(root_value(root)))) {
        const object *o = value_cell(root_value(root));
        const shape *s = object_shape(o);
        const property *p = field_guess(field, s);
        stored = LIKELY(p != NULL && store_passes(o, p, v)) &&
                 heap_update(m, o, field_guessed_slot(field, o, s, p), expected, v);
    }
    mutator_leave(m);
    return stored;
}

/* As `ark_root_set_field` with ASCII text. It allocates and so may collect, and is not inline. */
napi_status root_set_ascii(napi_env env, ark_root root, ark_field field, ark_text text)
    ARK_PRIVATE(root_set_ascii);
