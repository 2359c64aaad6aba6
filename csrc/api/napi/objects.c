/* Whole objects: making them, listing their keys, and freezing them. */
#include "api/device.h"
#include "api/napi/descriptors.h"
#include "api/napi/dialect.h"
#include "containers/array/array.h"
#include "object/enumerate.h"
#include "object/property.h"
#include "object/unicode.h"

napi_status napi_create_object(napi_env env, napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result);
    API_RETURN_HANDLE(result, cell_value(plain_object_new(env, true)));
}

/* Upstream reports a refused property as success, with undefined and a pending exception. */
static napi_status as_upstream_reports(napi_env env, napi_status status, napi_value *result) {
    return status == napi_pending_exception ? napi_get_undefined(env, result) : status;
}

static value sendable_object_from(napi_env env, member_list *members) {
    return members_add_vestige(env, members, VALUE_NULL)
               ? cell_value(members_object(env, plain_shape(env, false), members))
               : VALUE_EMPTY;
}

static napi_status create_sendable_object(napi_env env, size_t count,
                                          const napi_property_descriptor *properties,
                                          napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result && (properties || count == 0));
    member_list members;
    API_TRY(members_start(env, &members, count));
    for (size_t i = 0; i < count; i++)
        API_TRY_STATUS(descriptor_add(env, &properties[i], false, ark_sendable_none, &members));
    API_RETURN_HANDLE(result, sendable_object_from(env, &members));
}

napi_status napi_create_sendable_object_with_properties(napi_env env, size_t property_count,
                                                        const napi_property_descriptor *properties,
                                                        napi_value *result) {
    return as_upstream_reports(env, create_sendable_object(env, property_count, properties, result),
                               result);
}

napi_status ark_new_s_with_properties(napi_env env, size_t count, const ark_property *properties,
                                      napi_value *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    member_list members;
    API_TRY(members_start(env, &members, count));
    API_TRY_STATUS(properties_add(env, (ark_property_list){count, properties}, false, &members));
    API_RETURN_HANDLE(result, sendable_object_from(env, &members));
}

static napi_status add_new_property(napi_env env, object *o,
                                    const napi_property_descriptor *descriptor) {
    value key = VALUE_EMPTY, content = VALUE_EMPTY;
    napi_status status = descriptor_read(env, descriptor, true, &key, &content);
    if (status != napi_ok) return status;
    const char *refusal = !value_is(key, ark_kind_string)
                              ? "property key must be string and can not convert into element index"
                          : object_has_own(env, o, key) ? "property keys can not duplicate"
                                                        : NULL;
    bool added = refusal != NULL ? throw_about_key(env, ark_cause_bad_argument, key, refusal)
                                 : object_define(env, o, key, content, descriptor->attributes);
    return added ? napi_ok : api_failure(env);
}

/* From descriptors if there are any, else from keys and values. */
static napi_status create_local_object(napi_env env, size_t count,
                                       const napi_property_descriptor *properties,
                                       const char **keys, const napi_value *values,
                                       napi_value *result) {
    API_ENTER(env);
    API_NOT_NULL(result && (properties || (keys && values) || count == 0));
    object *o = plain_object_new(env, true);
    API_TRY(o);
    for (size_t i = 0; i < count; i++) {
        napi_property_descriptor next =
            properties != NULL ? properties[i]
                               : (napi_property_descriptor){.utf8name = keys[i],
                                                            .value = values[i],
                                                            .attributes = napi_default_jsproperty};
        API_TRY_STATUS(add_new_property(env, o, &next));
    }
    API_RETURN_HANDLE(result, cell_value(o));
}

napi_status napi_create_object_with_properties(napi_env env, napi_value *result,
                                               size_t property_count,
                                               const napi_property_descriptor *properties) {
    return as_upstream_reports(
        env, create_local_object(env, property_count, properties, NULL, NULL, result), result);
}

napi_status napi_create_object_with_named_properties(napi_env env, napi_value *result,
                                                     size_t property_count, const char **keys,
                                                     const napi_value *values) {
    return as_upstream_reports(
        env, create_local_object(env, property_count, NULL, keys, values, result), result);
}

static bool define_or_write(napi_env env, object *o, value key, value content,
                            unsigned attributes) {
    if (object_is_local(o)) return object_define(env, o, key, content, attributes);
    return value_is(content, ark_kind_accessor)
               ? throw_about_key(env, ark_cause_fixed_layout, key, "Cannot define property")
               : object_set(env, o, key, content);
}

/* Node.js throws nothing, and has a status for each sort of property. */
static napi_status refuse_definition(napi_env env, const napi_property_descriptor *refused) {
    env->exception = VALUE_EMPTY;
    return api_fail(env, descriptor_is_method(refused) ? napi_generic_failure : napi_invalid_arg,
                    ark_cause_fixed_layout, "Cannot define property");
}

static napi_status define_properties(napi_env env, napi_value target, size_t count,
                                     const napi_property_descriptor *properties, dialect as) {
    API_ENTER_GUARDED(env);
    API_DEVICE_ARGUMENT(as, properties, "a list of properties, even an empty one");
    API_NOT_NULL(properties || count == 0);
    API_TARGET(o, target, as);
    for (const napi_property_descriptor *p = properties; count != 0 && p < properties + count;
         p++) {
        value key = VALUE_EMPTY, content = VALUE_EMPTY;
        API_REQUIRE(p->utf8name != NULL || !value_is_number(handle_value(env, p->name)),
                    napi_name_expected);
        API_TRY_STATUS(descriptor_read(env, p, object_is_local(o), &key, &content));
        bool as_node = as == AS_NODE && object_is_local(o);
        if (as_node) descriptor_mark(p, content, FUNCTION_AS_NODE);
        bool defined = define_or_write(env, o, key, content, p->attributes);
        if (!defined && as_node && !env->out_of_memory) return refuse_definition(env, p);
        API_TRY(defined);
        mutator_commit(env_mutator(env));
    }
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(define_properties,
                     (napi_env env, napi_value target, size_t count,
                      const napi_property_descriptor *properties),
                     (env, target, count, properties))

INLINE napi_status get_prototype(napi_env env, napi_value target, napi_value *result, dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    API_TARGET(o, target, as);
    API_RETURN_HANDLE(result, object_prototype(o));
}
API_IN_BOTH_DIALECTS(get_prototype, (napi_env env, napi_value target, napi_value *result),
                     (env, target, result))

static napi_status list_keys(napi_env env, napi_value target, key_query query, napi_value *result,
                             dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_TARGET(o, target, as);
    size_t count = 0;
    vector *keys = object_keys(env, o, query, &count);
    API_RETURN_HANDLE(result, cell_value(array_adopt(env, keys, count)));
}

static napi_status get_all_property_names(napi_env env, napi_value target,
                                          napi_key_collection_mode key_mode,
                                          napi_key_filter key_filter,
                                          napi_key_conversion key_conversion, napi_value *result,
                                          dialect as) {
    API_CHECK_ENV(env);
    API_REQUIRE(key_mode <= napi_key_own_only && key_conversion <= napi_key_numbers_to_strings,
                napi_invalid_arg);
    key_query query = {.filter = key_filter,
                       .inherited = key_mode == napi_key_include_prototypes,
                       .indices_as_names = key_conversion == napi_key_numbers_to_strings};
    return list_keys(env, target, query, result, as);
}
API_IN_BOTH_DIALECTS(get_all_property_names,
                     (napi_env env, napi_value target, napi_key_collection_mode key_mode,
                      napi_key_filter key_filter, napi_key_conversion key_conversion,
                      napi_value *result),
                     (env, target, key_mode, key_filter, key_conversion, result))

napi_status napi_get_property_names(napi_env env, napi_value target, napi_value *result) {
    return list_keys(env, target,
                     (key_query){.filter = napi_key_enumerable | napi_key_skip_symbols,
                                 .inherited = true,
                                 .indices_as_names = true},
                     result, AS_NODE);
}

napi_status ark_get_keys(napi_env env, napi_value target, napi_value *result) {
    return list_keys(env, target,
                     (key_query){.filter = napi_key_enumerable | napi_key_skip_symbols,
                                 .as_defined = true,
                                 .indices_as_names = true},
                     result, AS_OPENHARMONY);
}

static napi_status freeze(napi_env env, napi_value target, dialect as) {
    API_ENTER_GUARDED(env);
    API_TARGET(o, target, as);
    API_TRY(object_freeze(env, o));
    return api_ok(env);
}

napi_status napi_object_freeze(napi_env env, napi_value target) {
    return freeze(env, target, AS_NODE);
}
napi_status ark_ohos_object_freeze(napi_env env, napi_value target) {
    return freeze(env, target, AS_OPENHARMONY);
}

static napi_status seal(napi_env env, napi_value target, dialect as) {
    API_ENTER_GUARDED(env);
    API_TARGET(o, target, as);
    object_seal(o);
    return api_ok(env);
}

napi_status napi_object_seal(napi_env env, napi_value target) { return seal(env, target, AS_NODE); }
napi_status ark_ohos_object_seal(napi_env env, napi_value target) {
    return seal(env, target, AS_OPENHARMONY);
}

static COLD napi_status refuse_constructor(napi_env env, napi_value constructor) {
    napi_status status = api_box(env, constructor, AS_NODE, napi_object_expected);
    if (status != napi_ok) return status;
    value code = cell_value(string_from_c(env, "ERR_NAPI_CONS_FUNCTION"));
    if (code != VALUE_EMPTY)
        throw_value(env,
                    error_new(env, ERROR_TYPE, ark_cause_bad_argument, code,
                              cell_value(string_from_c(env, "Constructor must be a function"))));
    return api_failure_as(env, napi_function_expected);
}

INLINE napi_status instanceof(napi_env env, napi_value target, napi_value constructor, bool *result,
                              dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result);
    API_VALUE(v, target);
    API_VALUE(judge, constructor);
    if (as == AS_NODE && UNLIKELY(!value_is_function(judge))) {
        *result = false;
        API_TRY_STATUS(refuse_constructor(env, constructor));
    }
    API_REQUIRE(as == AS_NODE || value_is_object(v), napi_object_expected);
    API_REQUIRE(value_is_function(judge), napi_function_expected);
    value answer = class_claims(env, value_cell(judge), v);
    if (as == AS_NODE && UNLIKELY(env->exception != VALUE_EMPTY))
        return api_failure_as(env, napi_generic_failure);
    API_TRY(answer);
    API_RETURN(result, answer == VALUE_TRUE);
}
API_IN_BOTH_DIALECTS(instanceof,
                     (napi_env env, napi_value target, napi_value constructor, bool *result),
                     (env, target, constructor, result))
