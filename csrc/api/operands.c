/* Calls and properties for language bindings, with no handles. */
#include "ark/operands.h"

#include "api/datum.h"
#include "object/property.h"

INLINE value referenced(napi_env env, napi_ref ref) {
    const reference *entry = reference_find(&env->realm->references, (uintptr_t)ref);
    return LIKELY(entry != NULL) ? slot_load(&entry->content) : VALUE_EMPTY;
}

napi_status ark_call_reference(napi_env env, napi_ref callee, napi_ref receiver, size_t count,
                               const ark_datum *arguments, ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(result && (arguments || count == 0));
    value f = referenced(env, callee),
          self = receiver != NULL ? referenced(env, receiver) : VALUE_UNDEFINED;
    if (UNLIKELY(f == VALUE_EMPTY || self == VALUE_EMPTY)) return api_stale_reference(env);
    API_REQUIRE(value_is_function(f), napi_function_expected);
    /* As closing a scope would. A finalizer may delete either reference, so this starts over. */
    if (UNLIKELY(env->realm->due_natives != NULL) && env->call == NULL && !env->realm->finalizing) {
        natives_finalize_due(env);
        goto api_retry;
    }
    uint32_t top = env->top;
    API_TRY(call_begin(env, value_cell(f), self, count));
    for (size_t i = 0; i < count; i++) {
        value argument = datum_value(env, &arguments[i]);
        if (UNLIKELY(argument == VALUE_EMPTY)) env->top = top;
        API_TRY(argument);
        locals_push(env, argument != VALUE_REMOVED ? argument : VALUE_UNDEFINED);
    }
    API_RETURN_DATUM(result, call_finish(env, count));
}

napi_status ark_find_method(napi_env env, napi_ref target, const char *utf8name, uint64_t *result) {
    API_ENTER(env);
    API_NOT_NULL(utf8name && result);
    value v = referenced(env, target), key = key_from_c_string(env, utf8name);
    API_REQUIRE(value_is_object(v), napi_object_expected);
    API_TRY(key);
    object *holder;
    const property *p = key_is_index(key) ? NULL : object_lookup(env, value_cell(v), key, &holder);
    value found = p != NULL && cell_value(holder) != v
                      ? slot_load(property_slot(holder, object_shape(holder), p))
                      : VALUE_UNDEFINED;
    API_RETURN(result, value_is_function(found) ? found : 0);
}

/* A safepoint only if the datum is an object. */
INLINE value key_of(napi_env env, const ark_datum *datum) {
    if (datum->type == ark_datum_ascii)
        return key_from_bytes(env, datum->as.text.bytes, datum->as.text.length);
    value name = datum_value(env, datum);
    if (value_is_small_integer(name) && (uint64_t)value_integer(name) <= MAX_INDEX) return name;
    if (name == VALUE_EMPTY) return VALUE_EMPTY;
    return key_from_value(env, name != VALUE_REMOVED ? name : VALUE_UNDEFINED);
}

napi_status ark_reference_get(napi_env env, napi_ref target, const ark_datum *name,
                              ark_datum *result) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(name && result);
    value key = key_of(env, name);
    API_TRY(key);
    value v = referenced(env, target);
    API_REQUIRE(value_is_object(v), napi_object_expected);
    API_RETURN_DATUM(result, key_is_index(key) ? object_get_element(env, value_cell(v),
                                                                    (uint32_t)value_integer(key))
                                               : object_get(env, value_cell(v), key));
}

napi_status ark_define_entry(napi_env env, napi_value target, const ark_datum *name,
                             const ark_datum *datum) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(name && datum);
    API_OBJECT(o, target);
    API_REQUIRE(object_is_local(o), napi_invalid_arg);
    value key = key_of(env, name);
    API_TRY(key);
    API_DATUM(content, datum);
    API_TRY(object_define(env, o, key, content, napi_default_jsproperty));
    return api_ok(env);
}
