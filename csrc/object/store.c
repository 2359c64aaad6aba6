#include "object/store.h"

#include "object/error.h"
#include "object/frozen_class.h"
#include "object/number.h"

static bool descends_from(const function *candidate, value class_or_brand) {
    for (; candidate != NULL; candidate = value_cell(slot_load(&candidate->parent)))
        if (cell_value(candidate) == class_or_brand ||
            slot_load(&candidate->brand) == class_or_brand)
            return true;
    return false;
}

static bool is_instance(const object *o, value classes) {
    const function *its_class = object_shape(o)->class_function;
    if (!value_is(classes, KIND_VECTOR)) return descends_from(its_class, classes);
    const vector *choices = value_cell(classes);
    for (size_t i = 0; i < vector_length(choices); i++)
        if (descends_from(its_class, slot_load(&choices->items[i]))) return true;
    return false;
}

static bool throw_mismatch(napi_env env, value key, value v) {
    return throw_about_key(env,
                           value_is_sendable(v) ? ark_cause_field_type : ark_cause_not_sendable,
                           key, "Cannot set sendable property with mismatched type");
}

value field_convert(napi_env env, const property *field, value v, number_rule numbers) {
    unsigned sort = value_sort(v);
    int64_t integer;
    if (!(declared_sorts(field->mask, field->refinements) & sort))
        return throw_mismatch(env, field->key, v);
    if (sort == SORT_INTEGER && (field->refinements & ark_refine_float))
        return double_value(value_number(v));
    if (sort == SORT_DOUBLE && (field->refinements & ark_refine_integer)) {
        bool narrows = numbers == NUMBERS_LOOSE && double_as_integer(value_double(v), &integer);
        return narrows ? integer_value(env, integer) : throw_mismatch(env, field->key, v);
    }
    if (sort == SORT_SHARED_OBJECT && field->classes != VALUE_EMPTY &&
        !is_instance(value_cell(v), field->classes))
        return throw_mismatch(env, field->key, v);
    return v;
}

value store_admit_slowly(napi_env env, const void *holder, const property *field, value v,
                         number_rule numbers) {
    value key = field != NULL ? field->key : VALUE_EMPTY;
    if (cell_has(holder, field != NULL ? CELL_FROZEN : OBJECT_CONTENTS_FROZEN))
        return throw_read_only(env, ark_cause_frozen, key);
    if (field == NULL) return throw_mismatch(env, key, v);
    if (!(field->flags & PROPERTY_WRITABLE) && !record_may_initialize(holder, field))
        return throw_read_only(env, ark_cause_read_only, key);
    return field_convert(env, field, v, numbers);
}
