/* Describing classes and properties. */
#include "api/api.h"
#include "containers/array/array.h"
#include "object/property.h"

enum { HANDLES_PER_DESCRIPTION = 5 };

napi_status ark_get_class(napi_env env, napi_value target, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_OBJECT(o, target);
    API_TRY(locals_reserve(env, 1));
    API_RETURN(result, handle_new(env, cell_value(object_shape(o)->class_function)));
}

napi_status ark_get_class_info(napi_env env, napi_value handle, ark_class_info *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_CELL(function, f, handle, ark_kind_function, napi_function_expected);
    API_TRY(locals_reserve(env, HANDLES_PER_DESCRIPTION));
    const shape *instances = class_instance_shape(f);
    *result = (ark_class_info){
        .id = f->class_id,
        .name = handle_new(env, slot_load(&f->name)),
        .brand = handle_new(env, slot_load(&f->brand)),
        .parent = handle_new(env, slot_load(&f->parent)),
        .prototype = instances != NULL ? handle_new(env, instances->prototype) : NULL,
        .instance_kind = instances != NULL ? instances->kind : ark_kind_undefined,
        .field_count = instances != NULL ? class_field_count(instances) : 0,
        .data = f->builtin == NULL ? f->data : NULL,
    };
    return api_ok(env);
}

static value classes_for_users(napi_env env, value classes) {
    if (!value_is(classes, KIND_VECTOR)) return classes;
    size_t count = vector_length(value_cell(classes));
    return cell_value(
        array_adopt(env, vector_resized(env, value_cell(classes), count, true), count));
}

static napi_value half_handle(napi_env env, value half) {
    return half != VALUE_UNDEFINED ? handle_new(env, half) : NULL;
}

static bool describe(napi_env env, const property *p, value content, unsigned attributes,
                     ark_property_info *result) {
    value key = key_as_name(env, p->key), classes = classes_for_users(env, p->classes);
    if (key == VALUE_EMPTY || (classes == VALUE_EMPTY && p->classes != VALUE_EMPTY) ||
        !locals_reserve(env, HANDLES_PER_DESCRIPTION))
        return false;
    const accessor *pair = p->flags & PROPERTY_ACCESSOR ? value_cell(content) : NULL;
    *result = (ark_property_info){
        .key = handle_new(env, key),
        .value = pair == NULL ? handle_new(env, content) : NULL,
        .getter = pair != NULL ? half_handle(env, pair->getter) : NULL,
        .setter = pair != NULL ? half_handle(env, pair->setter) : NULL,
        .attributes = attributes,
        .type = {p->mask, p->refinements, handle_new(env, classes)},
    };
    return true;
}

napi_status ark_get_class_field(napi_env env, napi_value sendable_class, uint32_t index,
                                ark_property_info *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_sendable_class, f, sendable_class, napi_function_expected);
    const shape *instances = class_instance_shape(value_cell(f));
    API_REQUIRE(index < class_field_count(instances), napi_invalid_arg);
    uint32_t position = class_first_field(instances) + index;
    const property *field = &instances->table->entries[position];
    API_TRY(describe(env, field, class_default(value_cell(f), position),
                     field->flags & PROPERTY_ATTRIBUTES, result));
    return api_ok(env);
}

napi_status ark_get_own_property(napi_env env, napi_value target, napi_value key,
                                 ark_property_info *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(name, key);
    API_OBJECT(o, target);
    value its_key = key_from_value(env, name);
    API_TRY(its_key);
    const shape *s = object_shape(o);
    const property *p = shape_find(env, s, its_key);
    if (p == NULL) API_RETURN(result, (ark_property_info){0});
    API_TRY(describe(env, p, slot_load(property_slot(o, s, p)), property_attributes(o, p), result));
    return api_ok(env);
}
