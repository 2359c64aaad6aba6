#include "api/napi/descriptors.h"

#include "containers/array/array.h"
#include "object/property.h"
#include "object/unicode.h"

value api_name(napi_env env, const char *utf8name, size_t length) {
    size_t before_nul = utf8name == NULL             ? 0
                        : length == NAPI_AUTO_LENGTH ? strlen(utf8name)
                                                     : strnlen(utf8name, length);
    return cell_value(string_from_utf8(env, utf8name, before_nul));
}

static bool is_name(value v) {
    return value_is(v, ark_kind_string) || value_is(v, ark_kind_symbol) || value_is_number(v);
}

static napi_status read_key(napi_env env, napi_value handle, value *key) {
    API_REQUIRE(handle != NULL, napi_name_expected);
    API_VALUE_IF(is_name, name, handle, napi_name_expected);
    return (*key = key_from_value(env, name)) != VALUE_EMPTY ? napi_ok : api_failure(env);
}

static value member_function(napi_env env, value key, napi_callback callback, void *data,
                             bool is_local) {
    if (callback == NULL) return VALUE_UNDEFINED;
    /* Upstream's Sendable methods have no names. */
    value name = is_local && value_is(key, ark_kind_string) ? key : api_name(env, NULL, 0);
    return cell_value(
        function_new(env, name, (function_body){.callback = callback, .data = data}, is_local));
}

static NOINLINE value member_functions(napi_env env, value key,
                                       const napi_property_descriptor *descriptor, bool is_local) {
    if (descriptor->getter == NULL && descriptor->setter == NULL)
        return member_function(env, key, descriptor->method, descriptor->data, is_local);
    value getter = member_function(env, key, descriptor->getter, descriptor->data, is_local);
    value setter = member_function(env, key, descriptor->setter, descriptor->data, is_local);
    return getter != VALUE_EMPTY && setter != VALUE_EMPTY ? accessor_new(env, getter, setter)
                                                          : VALUE_EMPTY;
}

static bool has_callbacks(const napi_property_descriptor *descriptor) {
    return descriptor->getter != NULL || descriptor->setter != NULL || descriptor->method != NULL;
}

static void flag_function(value f, uint64_t flags) {
    if (f != VALUE_UNDEFINED) cell_set_flags(value_cell(f), flags);
}

void descriptor_mark(const napi_property_descriptor *descriptor, value content, uint64_t flags) {
    if (descriptor_is_method(descriptor)) {
        flag_function(content, flags);
    } else if (has_callbacks(descriptor)) {
        const accessor *pair = value_cell(content);
        flag_function(pair->getter, flags & ~(uint64_t)FUNCTION_IS_METHOD);
        flag_function(pair->setter, flags & ~(uint64_t)FUNCTION_IS_METHOD);
    }
}

napi_status descriptor_read(napi_env env, const napi_property_descriptor *descriptor, bool is_local,
                            value *key, value *content) {
    if (descriptor->utf8name == NULL) {
        napi_status status = read_key(env, descriptor->name, key);
        if (status != napi_ok) return status;
    } else if ((*key = key_from_c_string(env, descriptor->utf8name)) == VALUE_EMPTY) {
        return api_failure(env);
    }
    if (has_callbacks(descriptor))
        return (*content = member_functions(env, *key, descriptor, is_local)) != VALUE_EMPTY
                   ? napi_ok
                   : api_failure(env);
    API_VALUE_OR(given, descriptor->value, VALUE_UNDEFINED);
    *content = given;
    return napi_ok;
}

napi_status descriptor_add(napi_env env, const napi_property_descriptor *descriptor, bool is_local,
                           ark_sendable_type data_type, member_list *list) {
    value key = VALUE_EMPTY, content = VALUE_EMPTY;
    napi_status status = descriptor_read(env, descriptor, is_local, &key, &content);
    if (status != napi_ok) return status;
    int mask = is_local
                   ? ark_field_none
                   : field_infer_mask(
                         env, has_callbacks(descriptor) ? ark_sendable_object : data_type, content);
    if (mask < 0) return api_failure(env);
    members_add(list, key, content, descriptor->attributes & PROPERTY_ATTRIBUTES, (unsigned)mask, 0,
                VALUE_EMPTY);
    return napi_ok;
}

static napi_status read_class(napi_env env, value given, value *result) {
    if (value_is(given, ark_kind_string)) {
        const string *brand = value_cell(given);
        return (*result = cell_value(string_intern(env, brand->bytes, string_length(brand)))) !=
                       VALUE_EMPTY
                   ? napi_ok
                   : api_failure(env);
    }
    *result = given;
    return value_is_sendable_class(given)
               ? napi_ok
               : api_fail(env, napi_invalid_arg, ark_cause_bad_argument,
                          "A field's classes must be Sendable classes or their brands");
}

static napi_status read_classes(napi_env env, napi_value handle, value *result) {
    API_VALUE(given, handle);
    if (!value_is(given, ark_kind_array)) return read_class(env, given, result);
    vector *choices = vector_new(env, array_length(value_cell(given)), false);
    if (choices == NULL) return api_failure(env);
    for (size_t i = 0; i < vector_length(choices); i++) {
        napi_status status = read_class(env, array_at(value_cell(given), i), result);
        if (status != napi_ok) return status;
        slot_init(&choices->items[i], *result);
    }
    *result = cell_value(choices);
    return napi_ok;
}

static napi_status add_declared(napi_env env, const ark_property *given, value key, value first,
                                member_list *list) {
    const ark_field_type *type = given->type;
    const unsigned number_refinements = ark_refine_integer | ark_refine_float;
    API_REQUIRE(type->mask <= UINT8_MAX &&
                    type->refinements <= (number_refinements | ark_refine_exact) &&
                    (type->refinements & number_refinements) != number_refinements,
                napi_invalid_arg);
    value classes = VALUE_EMPTY;
    napi_status status =
        type->classes != NULL ? read_classes(env, type->classes, &classes) : napi_ok;
    if (status != napi_ok) return status;
    members_add(list, key, first, given->attributes & PROPERTY_ATTRIBUTES, type->mask,
                type->refinements, classes);
    member *added = &list->items[list->count - 1];
    if (given->value == NULL || (added->property.flags & PROPERTY_ACCESSOR)) return napi_ok;
    return (added->first = field_convert(env, &added->property, first, NUMBERS_LOOSE)) !=
                   VALUE_EMPTY
               ? napi_ok
               : api_failure(env);
}

static napi_status property_add(napi_env env, const ark_property *given, member_list *list) {
    value key = VALUE_EMPTY;
    napi_status status = read_key(env, given->key, &key);
    if (status != napi_ok) return status;
    API_VALUE_OR(first, given->value, VALUE_UNDEFINED);
    API_REQUIRE(given->sendable_type <= ark_sendable_generic, napi_invalid_arg);
    if (given->type != NULL) return add_declared(env, given, key, first, list);
    int mask = field_infer_mask(
        env, value_is(first, ark_kind_accessor) ? ark_sendable_object : given->sendable_type,
        first);
    if (mask < 0) return api_failure(env);
    members_add(list, key, first, given->attributes & PROPERTY_ATTRIBUTES, (unsigned)mask, 0,
                VALUE_EMPTY);
    return napi_ok;
}

napi_status properties_add(napi_env env, ark_property_list properties, bool as_fields,
                           member_list *list) {
    API_NOT_NULL(properties.items || properties.count == 0);
    for (size_t i = 0; i < properties.count; i++) {
        napi_status status = property_add(env, &properties.items[i], list);
        if (status != napi_ok) return status;
        if (as_fields && properties.items[i].value == NULL)
            list->items[list->count - 1].first = VALUE_EMPTY;
    }
    return napi_ok;
}
