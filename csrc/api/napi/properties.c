/* Access to one property, by handle, by C string, by index or by field. */
#include "api/napi/dialect.h"
#include "ark/facade.h"
#include "containers/array/array.h"
#include "object/convert.h"
#include "object/field.h"
#include "object/function.h"

INLINE napi_status get_property(napi_env env, napi_value target, napi_value key, napi_value *result,
                                dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(key && result);
    API_TARGET(o, target, as);
    API_VALUE(name, key);
    API_RETURN_HANDLE(result, object_get(env, o, name));
}

INLINE napi_status get_named_property(napi_env env, napi_value target, const char *utf8name,
                                      napi_value *result, dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(utf8name && result);
    API_TARGET(o, target, as);
    API_RETURN_HANDLE(result, object_get_named(env, o, utf8name));
}

API_IN_BOTH_DIALECTS(get_property,
                     (napi_env env, napi_value target, napi_value key, napi_value *result),
                     (env, target, key, result))
API_IN_BOTH_DIALECTS(get_named_property,
                     (napi_env env, napi_value target, const char *utf8name, napi_value *result),
                     (env, target, utf8name, result))

/* Arrays are the usual case, and skip the call through their descriptor. */
INLINE value get_any_element(napi_env env, object *o, uint32_t index) {
    if (UNLIKELY(cell_kind(o) != ark_kind_array)) return object_get_element(env, o, index);
    value element = array_get(env, (array *)o, index);
    return element != VALUE_REMOVED ? element : VALUE_UNDEFINED;
}

INLINE bool set_any_element(napi_env env, object *o, uint32_t index, value v, element_write how) {
    return LIKELY(cell_kind(o) == ark_kind_array)
               ? array_set(env, (array *)o, index, v, object_is_local(o) ? ELEMENT_MAY_APPEND : how)
               : object_set_element(env, o, index, v, how);
}

INLINE napi_status get_element(napi_env env, napi_value target, uint32_t index, napi_value *result,
                               dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(result);
    API_TARGET(o, target, as);
    API_RETURN_HANDLE(result, get_any_element(env, o, index));
}
API_IN_BOTH_DIALECTS(get_element,
                     (napi_env env, napi_value target, uint32_t index, napi_value *result),
                     (env, target, index, result))

/* Node.js writes in sloppy mode: a local object that refuses a write ignores it. */
INLINE bool is_forgiven(napi_env env, dialect as, const object *o) {
    return as == AS_NODE && object_forgive_refusal(env, o);
}

INLINE napi_status set_property(napi_env env, napi_value target, napi_value key, napi_value content,
                                dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(key && content);
    API_TARGET(o, target, as);
    API_VALUE(name, key);
    API_VALUE(v, content);
    API_TRY(object_set(env, o, name, v) || is_forgiven(env, as, o));
    return api_ok(env);
}

INLINE napi_status set_named_property(napi_env env, napi_value target, const char *utf8name,
                                      napi_value content, dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(utf8name && content);
    API_TARGET(o, target, as);
    API_VALUE(v, content);
    value key = key_from_c_string(env, utf8name);
    API_TRY(key && (object_set(env, o, key, v) || is_forgiven(env, as, o)));
    return api_ok(env);
}

INLINE napi_status set_element(napi_env env, napi_value target, uint32_t index, napi_value content,
                               dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(content);
    API_TARGET(o, target, as);
    API_VALUE(v, content);
    API_TRY(set_any_element(env, o, index, v, ELEMENT_MAY_APPEND) || is_forgiven(env, as, o));
    return api_ok(env);
}

API_IN_BOTH_DIALECTS(set_property,
                     (napi_env env, napi_value target, napi_value key, napi_value content),
                     (env, target, key, content))
API_IN_BOTH_DIALECTS(set_named_property,
                     (napi_env env, napi_value target, const char *utf8name, napi_value content),
                     (env, target, utf8name, content))
API_IN_BOTH_DIALECTS(set_element,
                     (napi_env env, napi_value target, uint32_t index, napi_value content),
                     (env, target, index, content))

napi_status ark_overwrite_element(napi_env env, napi_value target, uint32_t index,
                                  napi_value content) {
    API_ENTER_GUARDED(env);
    API_OBJECT(o, target);
    API_VALUE(v, content);
    API_TRY(set_any_element(env, o, index, v, ELEMENT_MUST_EXIST));
    return api_ok(env);
}

static napi_value index_handle(uint32_t index) {
    return (napi_value)(uintptr_t)small_integer_value(index);
}

INLINE napi_status has_property(napi_env env, napi_value target, napi_value key, bool *result,
                                dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(key && result);
    API_TARGET(o, target, as);
    API_VALUE(name, key);
    value its_key = key_from_value(env, name);
    API_TRY(its_key);
    API_RETURN(result, object_has(env, o, its_key));
}
API_IN_BOTH_DIALECTS(has_property, (napi_env env, napi_value target, napi_value key, bool *result),
                     (env, target, key, result))

napi_status napi_has_own_property(napi_env env, napi_value target, napi_value key, bool *result) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(key && result);
    API_TARGET(o, target, AS_NODE);
    API_VALUE(name, key);
    API_REQUIRE(value_is(name, ark_kind_string) || value_is(name, ark_kind_symbol),
                napi_name_expected);
    value its_key = key_from_value(env, name);
    API_TRY(its_key && function_complete_for(env, o, its_key));
    API_RETURN(result, object_has_own(env, o, its_key));
}

INLINE napi_status has_named_property(napi_env env, napi_value target, const char *utf8name,
                                      bool *result, dialect as) {
    API_ENTER_INSPECTING(env);
    API_NOT_NULL(utf8name && result);
    API_TARGET(o, target, as);
    value key = key_from_c_string(env, utf8name);
    API_TRY(key);
    API_RETURN(result, object_has(env, o, key));
}
API_IN_BOTH_DIALECTS(has_named_property,
                     (napi_env env, napi_value target, const char *utf8name, bool *result),
                     (env, target, utf8name, result))

INLINE napi_status has_element(napi_env env, napi_value target, uint32_t index, bool *result,
                               dialect as) {
    return has_property(env, target, index_handle(index), result, as);
}
API_IN_BOTH_DIALECTS(has_element, (napi_env env, napi_value target, uint32_t index, bool *result),
                     (env, target, index, result))

static napi_status delete_property(napi_env env, napi_value target, napi_value key, bool *result,
                                   dialect as) {
    API_ENTER_GUARDED(env);
    API_NOT_NULL(key);
    API_TARGET(o, target, as);
    API_VALUE(name, key);
    value its_key = key_from_value(env, name), gone;
    API_TRY(its_key && (gone = object_delete(env, o, its_key)));
    if (result != NULL) *result = gone == VALUE_TRUE;
    return api_ok(env);
}
API_IN_BOTH_DIALECTS(delete_property,
                     (napi_env env, napi_value target, napi_value key, bool *result),
                     (env, target, key, result))

static napi_status delete_element(napi_env env, napi_value target, uint32_t index, bool *result,
                                  dialect as) {
    return delete_property(env, target, index_handle(index), result, as);
}
API_IN_BOTH_DIALECTS(delete_element,
                     (napi_env env, napi_value target, uint32_t index, bool *result),
                     (env, target, index, result))
