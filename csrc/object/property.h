/*
 * Reading, writing, defining and deleting properties, by ECMAScript's rules in strict mode and, on
 * shared objects, ArkTS's.
 *
 * - `key` is a key as in object/key.h, except where a function takes any `name`.
 * - Getting and setting may run an accessor, so both are safepoints. The caller roots the object.
 */
#pragma once

#include "object/store.h"

typedef struct {
    cell cell;
    value getter, setter;
} accessor; /* each a function or undefined */

/* It is shared if both halves are. */
value accessor_new(napi_env env, value getter, value setter);

/* Finds a property in the object or its prototypes, elements aside. NULL if there is none. */
const property *object_lookup(napi_env env, object *o, value key, object **holder);
/* Reads what object_lookup found. */
value property_read(napi_env env, object *receiver, const object *holder, const property *p);

value object_get_slowly(napi_env env, object *o, value name) ARK_PRIVATE(object_get_slowly);
bool object_set_slowly(napi_env env, object *o, value name, value v, number_rule numbers)
    ARK_PRIVATE(object_set_slowly);

/* The cache also knows a name as it was given, so an own property needs no key. */
INLINE const property *cached_data_property(napi_env env, const shape *s, value name) {
    const struct property_cache_entry *entry = property_cache_entry(env, s, name);
    const property *p = entry->found;
    return LIKELY(entry->shape_id == s->id && entry->key == name && p != NULL &&
                  !(p->flags & PROPERTY_ACCESSOR))
               ? p
               : NULL;
}

/* A missing property is undefined. */
INLINE value object_get(napi_env env, object *o, value name) {
    const shape *s = object_shape(o);
    const property *p = cached_data_property(env, s, name);
    return LIKELY(p != NULL) ? slot_load(property_slot(o, s, p)) : object_get_slowly(env, o, name);
}

INLINE bool object_set_by_rule(napi_env env, object *o, value name, value v, number_rule numbers) {
    const shape *s = object_shape(o);
    const property *p = cached_data_property(env, s, name);
    return LIKELY(p != NULL) ? store_property(env, o, s, p, v, numbers)
                             : object_set_slowly(env, o, name, v, numbers);
}

INLINE bool object_set(napi_env env, object *o, value name, value v) {
    return object_set_by_rule(env, o, name, v, NUMBERS_LOOSE);
}

INLINE value object_get_element(napi_env env, object *o, uint32_t index) {
    const object_descriptor *kind = object_descriptor_of(o);
    return LIKELY(kind->get_element != NULL) ? kind->get_element(env, o, index)
                                             : object_get(env, o, small_integer_value(index));
}

INLINE bool object_set_element(napi_env env, object *o, uint32_t index, value v,
                               element_write how) {
    const object_descriptor *kind = object_descriptor_of(o);
    return LIKELY(kind->set_element != NULL) ? kind->set_element(env, o, index, v, how)
                                             : object_set(env, o, small_integer_value(index), v);
}

INLINE value object_get_named(napi_env env, object *o, const char *name) {
    value key = key_from_c_string(env, name);
    return key != VALUE_EMPTY ? object_get(env, o, key) : VALUE_EMPTY;
}

/* Drops the pending exception if it is only a local object's refusal of a write. */
COLD bool object_forgive_refusal(napi_env env, const object *o);

bool object_has_own(napi_env env, const object *o, value key);
bool object_has(napi_env env, const object *o, value key);
/* VALUE_TRUE if the property is gone, VALUE_FALSE if it is not configurable. */
value object_delete(napi_env env, object *o, value key);

/* Adds or redefines a local object's property; `v` may be an accessor. Throws if it cannot. */
bool object_define(napi_env env, object *local_object, value key, value v, unsigned attributes);
/* For an object that is being built: the same with no checks, and with a property's own flags. */
bool object_put(napi_env env, object *o, value key, value v, unsigned flags);
/* As object_define, with a C name. An empty `v` is a failure passing through. */
bool object_define_named(napi_env env, object *local_object, const char *name, value v,
                         unsigned attributes);

/* The attributes as they are now, after any freezing or sealing. */
unsigned property_attributes(const object *o, const property *p);
unsigned element_attributes(const object *o);

/* Shallow, as Object.freeze and Object.seal. Freezing a shared object is a safepoint. */
bool object_freeze(napi_env env, object *o);
void object_seal(object *o);
