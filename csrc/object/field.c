#include "object/field.h"

#include <stdlib.h>

#include "heap/roots.h"

#define UNKNOWN_POSITION UINT32_MAX

ark_field field_new(napi_env env, const char *name, size_t length) {
    value key = key_from_utf8(env, name, length);
    if (key == VALUE_EMPTY) return NULL;
    slot *root = root_new(env_mutator(env), key);
    ark_field field =
        root != NULL && heap_may_malloc(env_mutator(env)) ? malloc(sizeof *field) : NULL;
    if (field == NULL) {
        if (root != NULL) root_release(root);
        env_out_of_memory(env);
        return NULL;
    }
    *field = (struct ark_field__){.key = key, .root = root, .position = UNKNOWN_POSITION};
    return field;
}

void field_free(ark_field field) {
    root_release(field->root);
    free(field);
}

void field_learn(napi_env env, ark_field field, const shape *s) {
    /* Only once: threads that kept rewriting it would fight over its cache line. */
    if (LOAD_RELAXED(&field->position) != UNKNOWN_POSITION) return;
    const property *p = shape_find(env, s, field->key);
    if (p == NULL) return;
    STORE_RELAXED(&field->word, p->word);
    STORE_RELAXED(&field->position, (uint32_t)(p - s->table->entries));
}

value field_get_slowly(napi_env env, object *o, ark_field field) {
    field_learn(env, field, object_shape(o));
    return object_get(env, o, field->key);
}

bool field_set_slowly(napi_env env, object *o, ark_field field, value v, number_rule numbers) {
    const shape *s = object_shape(o);
    const property *p = field_guess(field, s);
    if (p != NULL) return store_property(env, o, s, p, v, numbers);
    field_learn(env, field, s);
    return object_set_by_rule(env, o, field->key, v, numbers);
}

update_outcome object_update(napi_env env, object *o, value key, value expected, value v) {
    const shape *s = object_shape(o);
    const property *p = shape_find(env, s, key);
    if (p != NULL && !(p->flags & PROPERTY_ACCESSOR))
        return update_property(env, o, s, p, expected, v, NUMBERS_EXACT);
    return object_set_by_rule(env, o, key, v, NUMBERS_EXACT) ? UPDATE_DONE : UPDATE_FAILED;
}
