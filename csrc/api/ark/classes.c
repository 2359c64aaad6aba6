/* Defining classes, and making instances without their constructors. */
#include "api/napi/descriptors.h"
#include "api/napi/dialect.h"

static member_list *list_for(class_definition *definition,
                             const napi_property_descriptor *descriptor,
                             ark_sendable_type *data_type) {
    unsigned bits = descriptor->attributes;
    if (bits & NATIVE_STATIC) return &definition->statics;
    if (definition->style == CLASS_LOCAL ||
        !(bits & (NATIVE_INSTANCE | NATIVE_INSTANCE_OBJECT | NATIVE_INSTANCE_GENERIC)))
        return &definition->prototype;
    if (!(bits & NATIVE_INSTANCE))
        *data_type = bits & NATIVE_INSTANCE_OBJECT ? ark_sendable_object : ark_sendable_generic;
    return &definition->instance;
}

static napi_status define_class(napi_env env, class_style style, dialect as, const char *utf8name,
                                size_t length, function_body constructor, size_t count,
                                const napi_property_descriptor *properties, napi_value parent,
                                napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(utf8name && constructor.callback && result && (properties || count == 0));
    API_REQUIRE(api_is_text_length(length),
                as == AS_NODE ? napi_invalid_arg : napi_object_expected);
    API_VALUE_OR(base, parent, VALUE_EMPTY);
    class_definition definition;
    API_TRY(
        class_definition_start(env, &definition, style, api_name(env, utf8name, length), count) &&
        definition.name);
    definition.parent = base;
    definition.constructor = constructor;
    definition.as_node = as == AS_NODE;
    uint64_t manner = as == AS_NODE ? FUNCTION_AS_NODE : 0;
    for (size_t i = 0; i < count; i++) {
        ark_sendable_type data_type = ark_sendable_none;
        member_list *list = list_for(&definition, &properties[i], &data_type);
        API_TRY_STATUS(descriptor_add(env, &properties[i], style == CLASS_LOCAL, data_type, list));
        descriptor_mark(&properties[i], list->items[list->count - 1].first,
                        manner | (list == &definition.prototype ? FUNCTION_IS_METHOD : 0));
    }
    function *f = class_define(env, &definition);
    if (f != NULL) cell_set_flags(f, manner);
    API_RETURN_HANDLE(result, cell_value(f));
}

napi_status napi_define_class(napi_env env, const char *utf8name, size_t length,
                              napi_callback constructor, void *data, size_t property_count,
                              const napi_property_descriptor *properties, napi_value *result) {
    return define_class(env, CLASS_LOCAL, AS_NODE, utf8name, length,
                        (function_body){.callback = constructor, .data = data}, property_count,
                        properties, NULL, result);
}

napi_status ark_ohos_define_class(napi_env env, const char *utf8name, size_t length,
                                  napi_callback constructor, void *data, size_t property_count,
                                  const napi_property_descriptor *properties, napi_value *result) {
    return define_class(env, CLASS_LOCAL, AS_OPENHARMONY, utf8name, length,
                        (function_body){.callback = constructor, .data = data}, property_count,
                        properties, NULL, result);
}

napi_status napi_define_sendable_class(napi_env env, const char *utf8name, size_t length,
                                       napi_callback constructor, void *data, size_t property_count,
                                       const napi_property_descriptor *properties,
                                       napi_value parent, napi_value *result) {
    return define_class(env, CLASS_NATIVE, AS_OPENHARMONY, utf8name, length,
                        (function_body){.callback = constructor, .data = data}, property_count,
                        properties, parent, result);
}

static napi_status define_from(napi_env env, class_style style, const ark_class_definition *given,
                               napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(given && result && (given->constructor.callback || style == CLASS_RECORD));
    API_CELL(string, name, given->name, ark_kind_string, napi_string_expected);
    API_VALUE_OR(brand, given->brand, VALUE_EMPTY);
    API_VALUE_OR(parent, given->parent, VALUE_EMPTY);
    API_REQUIRE(brand == VALUE_EMPTY || value_is(brand, ark_kind_string), napi_string_expected);
    class_definition definition;
    API_TRY(class_definition_start(
        env, &definition, style, cell_value(name),
        LARGER(given->instance.count + given->prototype.count, given->statics.count)));
    const string *spelling = value_cell(brand);
    API_TRY(spelling == NULL || (definition.brand = cell_value(string_intern(
                                     env, spelling->bytes, string_length(spelling)))));
    const ark_native_body *body = &given->constructor;
    definition.parent = parent;
    definition.constructor = (function_body){.callback = body->callback, .data = body->data};
    API_TRY_STATUS(properties_add(env, given->instance, true, &definition.instance));
    API_TRY_STATUS(properties_add(env, given->statics, false, &definition.statics));
    API_TRY_STATUS(properties_add(env, given->prototype, false, &definition.prototype));
    function *f = class_define(env, &definition);
    API_TRY(f && locals_reserve(env, 1) &&
            function_own_data(
                env, f, (native_data){body->data, body->finalize, body->hint, body->native_size}));
    API_RETURN_HANDLE(result, cell_value(f));
}

napi_status ark_new_sendable_class_function(napi_env env, const ark_class_definition *definition,
                                            napi_value *result) {
    return define_from(env, CLASS_NATIVE, definition, result);
}
napi_status ark_define_record_class(napi_env env, const ark_class_definition *definition,
                                    napi_value *result) {
    return define_from(env, CLASS_RECORD, definition, result);
}

napi_status ark_infer_field_mask(napi_env env, ark_sendable_type sendable_type, napi_value handle,
                                 uint32_t *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_REQUIRE(sendable_type <= ark_sendable_generic, napi_invalid_arg);
    API_VALUE(first, handle);
    int mask = field_infer_mask(env, sendable_type, first);
    API_TRY(mask >= 0);
    API_RETURN(result, (uint32_t)mask);
}

static value handle_source(napi_env env, const void *handles, size_t index) {
    napi_value handle = ((const napi_value *)handles)[index];
    return handle != NULL ? handle_value(env, handle) : VALUE_REMOVED;
}

napi_status ark_new_record(napi_env env, napi_value sendable_class, size_t count,
                           const napi_value *values, napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (values || count == 0));
    API_VALUE_IF(value_is_sendable_class, f, sendable_class, napi_function_expected);
    for (size_t i = 0; i < count; i++)
        if (handle_source(env, values, i) == VALUE_EMPTY)
            return api_bad_handle(env, values[i], napi_invalid_arg);
    object *fresh = object_new(env, class_instance_shape(value_cell(f)));
    API_TRY(fresh && record_fill(env, fresh, count, handle_source, values, NUMBERS_LOOSE));
    API_RETURN_HANDLE(result, cell_value(fresh));
}

napi_status ark_new_blank_instance(napi_env env, napi_value sendable_class, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_VALUE_IF(value_is_sendable_class, f, sendable_class, napi_function_expected);
    API_RETURN_HANDLE(result, cell_value(object_new(env, class_instance_shape(value_cell(f)))));
}

napi_status ark_inherit(napi_env env, napi_value child, napi_value parent) {
    API_ENTER_GUARDED(env);
    API_CELL(function, derived, child, ark_kind_function, napi_function_expected);
    API_CELL(function, base, parent, ark_kind_function, napi_function_expected);
    API_TRY(class_inherit(env, derived, base));
    return api_ok(env);
}
