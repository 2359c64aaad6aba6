/*
 * Classes: a constructor, a prototype and the shape of their instances.
 *
 * - A Sendable class extends only a Sendable class, and a local one only a local one.
 * - A subclass's instances are of its parent's kind, and have all of its parent's fields.
 * - Defining one reaches no safepoint.
 */
#pragma once

#include "object/function.h"
#include "object/members.h"

typedef enum {
    CLASS_LOCAL,
    CLASS_RECORD, /* as in ArkTS: the parent's fields come first, and fields may have defaults */
    CLASS_NATIVE, /* as upstream's C API: its own fields first, all undefined, and the vestiges */
} class_style;

typedef struct {
    class_style style;
    bool as_node; /* `constructor` is the last key of its prototype, not the first */
    value name;
    value brand;          /* an interned string, or empty */
    value parent;         /* empty or undefined for none; null for no prototype either */
    object_layout layout; /* of instances; if its size is 0, that of the parent or a plain one */
    function_body constructor; /* with no body, it fills the fields from its arguments */
    member_list instance, statics, prototype;
} class_definition;

/* Zeroes it and starts its lists. `capacity` covers the statics, and the other two together. */
bool class_definition_start(napi_env env, class_definition *definition, class_style style,
                            value name, size_t capacity);
function *class_define(napi_env env, class_definition *definition);
bool class_inherit(napi_env env, function *child, function *parent);
/* As `instanceof`. For a function that is no class, it reads `prototype`: a safepoint. */
value class_has_instance(napi_env env, function *f, value v);
/* The same, unless the function has a `Symbol.hasInstance` method: then what that says. */
value class_claims(napi_env env, function *f, value v);

INLINE bool value_is_sendable_class(value v) {
    return value_is_function(v) && !object_is_local(value_cell(v)) &&
           ((const function *)value_cell(v))->class_id != 0;
}

/* A Sendable class's fields are the entries of its instance shape, less a leading vestige. */
INLINE uint32_t class_first_field(const shape *s) {
    return s->count > 0 && (s->table->entries[0].flags & PROPERTY_VESTIGE);
}
INLINE uint32_t class_field_count(const shape *s) { return s->count - class_first_field(s); }

INLINE value class_default(const function *sendable_class, uint32_t position) {
    const vector *defaults = value_cell(slot_load(&sendable_class->defaults));
    return slot_load(&defaults->items[position]);
}

COLD bool record_refuse_count(napi_env env, const function *sendable_class, size_t count)
    ARK_PRIVATE(record_refuse_count);
value record_default(napi_env env, const function *sendable_class, uint32_t position)
    ARK_PRIVATE(record_default);

/* Gives the value for field `index`: VALUE_REMOVED for its default, or a failure. */
typedef value (*record_source)(napi_env env, const void *context, size_t index);

/* Sets every field of a new instance that nobody else can see. */
INLINE bool record_fill(napi_env env, object *fresh, size_t count, record_source source,
                        const void *context, number_rule numbers) {
    const shape *s = object_shape(fresh);
    uint32_t first = class_first_field(s);
    if (UNLIKELY(count > s->count - first))
        return record_refuse_count(env, s->class_function, count);
    for (uint32_t position = first; position < s->count; position++) {
        const property *field = &s->table->entries[position];
        value v = position - first < count ? source(env, context, position - first) : VALUE_REMOVED;
        if (UNLIKELY(v == VALUE_REMOVED)) {
            v = record_default(env, s->class_function, position);
        } else if (UNLIKELY(v != VALUE_EMPTY && !field_accepts(field, v))) {
            v = field_convert(env, field, v, numbers);
        }
        if (UNLIKELY(v == VALUE_EMPTY)) return false;
        slot_init(object_word(fresh, field->word), v);
    }
    return true;
}

/* The new target for running a class's constructor on an instance; NULL if that is not allowed. */
const function *constructor_target(napi_env env, function *its_class, value instance);
