#include "object/store.h"

#include "object/error.h"
#include "object/function.h"
#include "object/number.h"

enum { SORTS_NUMBER = SORT_INTEGER | SORT_DOUBLE };

static unsigned declared_sorts(unsigned mask, unsigned refinements) {
    bool exact = refinements & ark_refine_exact;
    if (mask == ark_field_none || (mask & ark_field_generic)) return SORTS_SENDABLE;
    unsigned sorts = exact ? 0 : SORT_UNDEFINED;
    if (mask & ark_field_number) sorts |= SORTS_NUMBER;
    if (mask & ark_field_string) sorts |= SORT_STRING | (exact ? 0 : SORT_NULL);
    if (mask & ark_field_boolean) sorts |= SORT_BOOLEAN;
    if (mask & ark_field_sendable)
        sorts |= SORT_SHARED_OBJECT | (exact ? 0 : SORT_NULL | SORT_STRING | SORT_BIGINT);
    if (mask & ark_field_big_int) sorts |= SORT_BIGINT;
    if (mask & ark_field_null) sorts |= SORT_NULL;
    if (mask & ark_field_undefined) sorts |= SORT_UNDEFINED;
    return sorts;
}

unsigned field_fast_sorts(unsigned mask, unsigned refinements, bool has_classes) {
    unsigned need_a_look = (refinements & ark_refine_integer ? SORT_DOUBLE : 0) |
                           (refinements & ark_refine_float ? SORT_INTEGER : 0) |
                           (has_classes ? SORT_SHARED_OBJECT : 0);
    return declared_sorts(mask, refinements) & ~need_a_look;
}

int field_infer_mask(napi_env env, ark_sendable_type sendable_type, value first) {
    if (sendable_type == ark_sendable_object) return ark_field_sendable;
    if (sendable_type == ark_sendable_generic) return ark_field_generic;
    switch (value_sort(first)) {
    case SORT_UNDEFINED: return ark_field_none;
    case SORT_BOOLEAN: return ark_field_boolean;
    case SORT_INTEGER:
    case SORT_DOUBLE: return ark_field_number;
    case SORT_STRING: return ark_field_string;
    case SORT_UNSENDABLE:
        throw_type_error(env, ark_cause_not_sendable, "Unknown SharedFieldType");
        return -1;
    default: return ark_field_sendable;
    }
}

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
    if (!(field->flags & PROPERTY_WRITABLE)) return throw_read_only(env, ark_cause_read_only, key);
    return field_convert(env, field, v, numbers);
}
