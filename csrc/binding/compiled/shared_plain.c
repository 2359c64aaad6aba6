/* The items of a PlainObject, which are its own properties. */
#include "binding/compiled/native.h"
#include "binding/compiled/shared_kinds.h"
#include "object/property.h"

bool jit_find_property(jit_run *run, value o, value name, const property **result) {
    const shape *s = object_shape(value_cell(o));
    if (UNLIKELY(!value_is(name, ark_kind_string))) return false;
    if (LIKELY((*result = cached_data_property(run->env, s, name)) != NULL)) return true;
    value key = key_from_value(run->env, name);
    if (key == VALUE_EMPTY) return false;
    if ((*result = shape_find(run->env, s, key)) == NULL) return true;
    *property_cache_entry(run->env, s, name) = (struct property_cache_entry){s->id, name, *result};
    return !((*result)->flags & PROPERTY_ACCESSOR);
}

value jit_plain_get(jit_run *run, value o, value name) {
    const property *p;
    if (!jit_find_property(run, o, name, &p)) return VALUE_EMPTY;
    return p != NULL ? slot_load(property_slot(value_cell(o), object_shape(value_cell(o)), p))
                     : VALUE_REMOVED;
}

bool jit_plain_set(jit_run *run, value o, value name, value v) {
    const property *p;
    return jit_find_property(run, o, name, &p) && p != NULL &&
           store_property(run->env, value_cell(o), object_shape(value_cell(o)), p, v,
                          NUMBERS_EXACT);
}

value jit_plain_update(jit_run *run, value o, value name, value expected, value v) {
    const shape *s = object_shape(value_cell(o));
    const property *p;
    if (!jit_find_property(run, o, name, &p) || p == NULL) return VALUE_EMPTY;
    value found = slot_load(property_slot(value_cell(o), s, p));
    if (!jit_is_still(found, expected)) return VALUE_FALSE;
    return jit_was_updated(update_property(run->env, value_cell(o), s, p, found, v, NUMBERS_EXACT));
}

JIT_NATIVE(plain_get, 2, 3) {
    value found = jit_is_plain_object(args[0]) ? jit_plain_get(run, args[0], args[1]) : VALUE_EMPTY;
    return found != VALUE_REMOVED ? jit_defined(found) : count > 2 ? args[2] : VALUE_NULL;
}
